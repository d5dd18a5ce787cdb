"""MATLAB's structs and cells, given as dicts, lists, objects, or what ``loadmat`` returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .errors import worded
from .inputs import default, is_number, is_omitted, is_text

MISSING = object()


def _field(struct: Any, field: str) -> Any:
    if isinstance(struct, np.ndarray) and struct.dtype == object and struct.size == 1:
        struct = struct.item()
    if isinstance(struct, Mapping) and field in struct:
        return struct[field]
    if isinstance(struct, np.ndarray | np.void):
        if field not in (struct.dtype.names or ()):
            return MISSING
        value = np.asarray(struct)[field]
        return value.item() if value.dtype == object else value
    return getattr(struct, field, MISSING)


def has_field(struct: Any, field: str) -> bool:
    return _field(struct, field) is not MISSING


def _not_a_struct(name: str, field: str, verb: str) -> ValueError:
    example = worded(f"{{{field!r}: ...}}", f"struct({field!r}, ...)")
    return ValueError(f"{name} must be a struct {verb} {field!r}, such as {example}")


def as_field(name: str, struct: Any, field: str) -> Any:
    if (value := _field(struct, field)) is MISSING:
        raise _not_a_struct(name, field, "with the field")
    return value


def field_or(name: str, struct: Any, field: str, usual: Any) -> Any:
    """A field that may be left out, as the whole struct may."""
    if is_omitted(struct):
        return usual
    numbers = isinstance(struct, np.ndarray) and struct.dtype.kind in "biuf"
    if numbers or is_number(struct) or is_text(struct) or isinstance(struct, list | tuple):
        raise _not_a_struct(name, field, "with fields like")
    return usual if (value := _field(struct, field)) is MISSING else default(value, usual)


def as_structs(value: Any) -> list[Any]:
    """The items of a cell of structs or of a struct array; or a lone struct, in a list."""
    if isinstance(value, np.ndarray):
        return list(value.ravel("F"))
    return list(value) if isinstance(value, list | tuple) else [value]
