"""MATLAB's output lists: named tuples, ``nargout``, and the orientation of vectors."""

import functools
import html
from collections import namedtuple
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from .inputs import Array, as_count

Arguments = ParamSpec("Arguments")
Named = dict[str, Any]


class Result(tuple):
    """A function's outputs, as a named tuple. Further attributes do not unpack."""

    _fields: tuple[str, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return _pack, (self._fields, self.named())

    def named(self) -> Named:
        """All outputs and attributes, by name."""
        return dict(zip(self._fields, self), **vars(self))

    def _summary(self) -> dict[str, str]:
        lines = {"unpacks as": ", ".join(self._fields)}
        if "info" in vars(self):
            return vars(self)["info"].summary() | lines
        return {name: _brief(value) for name, value in zip(self._fields, self)}

    def __repr__(self) -> str:
        lines = self._summary()
        width = max(map(len, lines))
        return "\n".join(f"{name:{width}}  {text}" for name, text in lines.items())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = (row.format(*map(html.escape, line)) for line in self._summary().items())
        return f"<table>{''.join(rows)}</table>"


def _brief(value: Any) -> str:
    if isinstance(value, Result):
        return f"({', '.join(value._fields)})"
    if isinstance(value, dict):
        return f"struct of {', '.join(value)}"
    if np.prod(getattr(value, "shape", ())) > 6:
        return f"array of shape {value.shape}"
    return " ".join(str(value).split())


@functools.cache
def _result_type(fields: tuple[str, ...]) -> Any:
    return type("Result", (Result, namedtuple("Result", fields)), {})


def _pack(fields: tuple[str, ...], named: Named) -> Result:
    result = _result_type(fields)._make([named.pop(field) for field in fields])
    vars(result).update(named)
    return result


def outputs(
    names: str, *, first_only: bool = False
) -> Callable[[Callable[Arguments, Named]], Callable[Arguments, Any]]:
    """Declare the output list of a function that returns its values by name.

    The caller gets the first ``nargout`` of `names`. Without ``nargout`` it gets a `Result`,
    with the other values as attributes, or with `first_only` the first output alone.
    """
    fields = tuple(names.split())

    def decorate(function: Callable[Arguments, Named]) -> Callable[Arguments, Any]:
        @functools.wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            count = kwargs.get("nargout")
            if count is None:
                named = function(*args, **kwargs)
                return named[fields[0]] if first_only else _pack(fields, named)
            count = kwargs["nargout"] = as_count("nargout", count, least=1)
            if count > len(fields):
                raise ValueError(
                    f"nargout is {count}, but {function.__name__} has {len(fields)} outputs: "
                    f"{', '.join(fields)}" + (RELEASE_ORDER if "tps" in fields else "")
                )
            named = function(*args, **kwargs)
            return named[fields[0]] if count == 1 else _pack(fields[:count], named)

        vars(call)["outputs"] = fields
        return call

    return decorate


RELEASE_ORDER = "; for the release's seven, import it from svmtoolbox.svmkm"


class Struct(dict):
    """A MATLAB struct: a dict whose fields also read as attributes."""

    def __getattr__(self, field: str) -> Any:
        if field not in self:
            raise AttributeError(field)
        return self[field]


class BasisWeight(np.ndarray):
    """The coefficient of a lone basis function, marked so that it cannot pass for a bias."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # The mark stays on w0 and its multiples, and off what is computed from it.
        return array.view(BasisWeight if array.shape == self.shape else np.ndarray)[()]


def oriented(vector: Any, column: bool) -> Any:
    return vector[:, None] if column else vector


def as_bias(multipliers: Array, basis: Array | None, column: bool) -> Any:
    """Shape w0: a float for the plain bias, else one entry per basis function."""
    if basis is None:
        return float(multipliers[0])
    w0 = oriented(multipliers, column)
    return w0.view(BasisWeight) if len(w0) == 1 else w0
