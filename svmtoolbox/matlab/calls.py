"""One request from a script: the functions that it may name, and MATLAB's conventions for them."""

import array
import contextlib
import functools
import inspect
import io
import warnings
from dataclasses import is_dataclass
from typing import Any, get_args

import numpy as np

import svmtoolbox

from .. import svmkm
from ..conventions.inputs import as_array, is_omitted
from ..conventions.marks import Origin
from ..conventions.results import Result
from ..conventions.types import Array, Trait, declared, has_trait
from . import wire

# A script cannot hold a Python function or a whole fit; its own save and load keep a model.
PYTHON_ONLY = {"product_kernel", "svmload", "svmsave"}
NAMES = [
    name
    for name in svmtoolbox.__all__
    if inspect.isfunction(getattr(svmtoolbox, name)) and name not in PYTHON_ONLY
]
FOLDERS = {
    folder: {name: getattr(module, name) for name in NAMES}
    for folder, module in (("svmkm", svmkm), ("slides", svmtoolbox))
}

signature = functools.cache(inspect.signature)


def output_names(function: Any) -> tuple[str, ...]:
    return getattr(function, "outputs", ("result",))


def is_random(function: Any) -> bool:
    rng = signature(function).parameters.get("rng")
    return rng is not None and rng.default is None


def respond(request: Array) -> Array:
    """Run {folder, name, nargout, seed, arguments}; reply {error, text, warnings, outputs}."""
    printed, error, results = io.StringIO(), [], []
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(printed):
        warnings.simplefilter("always", svmtoolbox.SVMWarning)
        try:
            results = _call(wire.unpack(request))
        except Exception as failure:  # whatever it is, the script must hear of it
            error = [f"svmtoolbox:{type(failure).__name__}", str(failure) or repr(failure)]
    return wire.pack([error, printed.getvalue(), [str(w.message) for w in caught], results])


def respond_in_matlab(request: Any) -> "array.array[float]":
    """`respond`, in the type that MATLAB's ``double`` reads in every release."""
    return array.array("d", respond(np.array(request, float).ravel()).tobytes())


def _call(request: Any) -> list[Any]:
    match request:
        case [
            str(folder),
            str(name),
            np.ndarray(size=1) as count,
            np.ndarray() as seed,
            list(values),
        ]:
            function = FOLDERS.get(folder, {}).get(name)
        case _:
            raise wire.Malformed
    if function is None:
        raise ValueError(f"{name!r} is not a function of the toolbox")
    names, wanted = output_names(function), int(count.item())
    if not 1 <= wanted <= len(names):
        raise ValueError(f"{name} has {len(names)} outputs ({', '.join(names)}), not {wanted}")
    arguments, options = _arguments(function, values)
    if is_random(function):
        options["rng"] = int(seed.item())
    elif "rng" in options:
        options["rng"] = int(options["rng"].item())
    if hasattr(function, "outputs"):
        options["nargout"] = wanted
    result = function(*arguments, **options)
    fields = declared(function.result) if hasattr(function, "result") else {}
    outputs = zip(names, result if wanted > 1 else [result])
    return [_outgoing(value, fields.get(output)) for output, value in outputs]


def _arguments(function: Any, values: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Keyword-only options may follow the last positional argument, as name and value pairs."""
    parameters = signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.name != "nargout"]
    count = next(
        (i for i, v in enumerate(values) if isinstance(v, str) and v in keywords), len(values)
    )
    pairs = values[count:]
    if len(pairs) % 2 or not all(isinstance(name, str) for name in pairs[::2]):
        raise ValueError(f"the options {', '.join(keywords)} go last, each followed by its value")
    hints = declared(function)
    arguments = [_incoming(name, value, hints[name]) for name, value in zip(names, values[:count])]
    options = {
        name: _incoming(name, value, hints.get(name))
        for name, value in zip(pairs[::2], pairs[1::2])
    }
    return arguments + values[len(names) : count], options


def _fields_of(hint: Any) -> dict[str, Any]:
    """What the classes among a type's alternatives declare."""
    kinds = [kind for kind in (hint, *get_args(hint)) if isinstance(kind, type)]
    return {name: field for kind in kinds for name, field in declared(kind).items()}


def _incoming(name: str, value: Any, hint: Any) -> Any:
    if isinstance(value, dict):
        fields = _fields_of(hint)
        return {field: _incoming(field, item, fields.get(field)) for field, item in value.items()}
    if not has_trait(hint, Trait.INDICES) or is_omitted(value):
        return value
    index = as_array(name, value)
    if index.min() < 1:
        raise ValueError(f"{name} holds {index.min():g}; indices count from 1")
    return index - 1


def _outgoing(value: Any, hint: Any, row: bool = False) -> Any:
    row = row or has_trait(hint, Trait.ROW)
    if isinstance(value, Result | dict) or is_dataclass(value):
        items, fields = value if isinstance(value, dict) else vars(value), _fields_of(type(value))
        return {
            name: _outgoing(item, fields.get(name), row)
            for name, item in items.items()
            if not isinstance(item, Origin)
        }
    if isinstance(value, tuple):
        return [_outgoing(item, None) for item in value]
    if has_trait(hint, Trait.INDICES):
        value = value + 1
    column = isinstance(value, np.ndarray) and value.ndim == 1 and not row
    return value[:, None] if column else value
