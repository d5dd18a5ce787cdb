"""MATLAB's values as Python's, and back: cells, structs, columns, and indices that count from 1."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any, get_args

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import as_array, is_omitted, is_sparse
from ..conventions.marks import Origin
from ..conventions.results import Result
from ..conventions.types import Trait, as_matlab_holds, declared, has_trait, parts_of

KEPT = "svmtoolbox_"  # begins the name that stands for a large array
MOST_ENTRIES = 2**28 - 2**10  # in one variable of a MAT file: 2 GB


class Forgotten(Exception):
    """A request names a large array that this process was never sent."""


def from_mat(value: Any, kept: Mapping[str, Any]) -> Any:
    """Text becomes a str, a cell or a struct array a list, and a struct a dict."""
    if is_sparse(value) or value.dtype.kind in "biufc":
        return value
    if value.dtype.kind == "U":
        text = "".join(value.ravel()) if value.size < 2 else value.tolist()
        if isinstance(text, str) and text.startswith(KEPT) and text[len(KEPT) :][:1].isdecimal():
            if text not in kept:
                raise Forgotten
            return kept[text]
        return text
    items = value.ravel("F")
    if fields := value.dtype.names:
        structs = [{name: from_mat(item[name], kept) for name in fields} for item in items]
        return structs[0] if len(structs) == 1 else structs
    if value.size == 1 and items[0] is None:  # how loadmat gives a struct without fields
        return {}
    return [from_mat(item, kept) for item in items]


def to_keep(array: Any) -> Any:
    """A large array, in the form that the functions take without a copy."""
    if is_sparse(array):
        return array.tocsr()
    if array.dtype.kind != "c":
        square = array.shape == array.shape[::-1]  # a kernel matrix serves in either order
        array = np.asarray(array, float, order="K" if square else "C")
    array.flags.writeable = False
    return array


def _fields_of(hint: Any) -> dict[str, Any]:
    """What the classes declare that a type is made of."""
    fields = declared(hint) if isinstance(hint, type) and not get_args(hint) else {}
    for part in parts_of(hint):
        fields = fields | _fields_of(part)
    return fields


def holds_indices(hint: Any) -> bool:
    return any(has_trait(part, Trait.INDICES) for part in (hint, *_fields_of(hint).values()))


def incoming(name: str, value: Any, hint: Any) -> Any:
    """Count from 0 whatever `hint` declares to be indices."""
    if isinstance(value, dict):
        fields = _fields_of(hint)
        return {field: incoming(field, item, fields.get(field)) for field, item in value.items()}
    if isinstance(value, list) and not has_trait(hint, Trait.INDICES):
        return [incoming(name, item, hint) for item in value]
    if not has_trait(hint, Trait.INDICES) or is_omitted(value):
        return value
    return as_array(name, value) - 1


def outgoing(value: Any, hint: Any = None, row: bool = False) -> Any:
    """What ``savemat`` writes as the script expects it: all numbers double, and vectors columns."""
    row = row or has_trait(hint, Trait.ROW)
    if isinstance(value, Result | dict) or is_dataclass(value):
        items, fields = value if isinstance(value, dict) else vars(value), _fields_of(type(value))
        return {
            name: outgoing(item, fields.get(name), row)
            for name, item in items.items()
            if not (isinstance(item, Origin) or name.startswith("_"))
        }
    if isinstance(value, tuple | list):
        cell = np.empty((min(len(value), 1), len(value)), object)
        for place, item in enumerate(value):
            cell[0, place] = outgoing(item)
        return cell
    if isinstance(value, str) or is_sparse(value):
        return value
    check_size("an output of the bridge", np.size(value), MOST_ENTRIES, "values", "work on blocks")
    return np.empty((0, 0)) if value is None else as_matlab_holds(value, hint, row)
