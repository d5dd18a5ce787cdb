"""MATLAB's output lists: result classes, ``nargout``, and the orientation of vectors."""

import functools
import html
import inspect
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Protocol,
    Self,
    dataclass_transform,
    overload,
)

import numpy as np

from .errors import ConvergenceError, release_frames
from .inputs import as_count
from .types import Array, Solver

KINDS: dict[str, type[Result[Any]]] = {}  # stored results name their class, so keep these names


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Result[First](tuple[Any, ...]):
    """A function's outputs, as a named tuple whose further fields do not unpack.

    A subclass declares its fields as a dataclass does, and lists those that unpack:
    ``class Pair(Result[Array], outputs="c d")``. `First` is the type of the first.
    """

    _outputs: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, outputs: str = "") -> None:
        super().__init_subclass__()
        if outputs:
            cls._outputs, KINDS[cls.__name__] = tuple(outputs.split()), cls
            setattr(cls, "__match_args__", cls._outputs)  # noqa: B010

    def __new__(cls, **fields: Any) -> Self:
        return cls._build(fields, len(cls._outputs))

    @classmethod
    def _build(cls, fields: dict[str, Any], count: int) -> Self:
        result = tuple.__new__(cls, [fields[name] for name in cls._outputs[:count]])
        vars(result).update(fields)
        return result

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        """The outputs that are dropped when ``nargout`` stops short of them."""
        return cls._outputs

    def _first(self, count: int) -> Self:
        unwanted = set(self._outputs[count:]).intersection(self._on_request())
        return self._build({k: v for k, v in vars(self).items() if k not in unwanted}, count)

    @property
    def _fields(self) -> tuple[str, ...]:
        return self._outputs[: len(self)]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self))

    def _replace(self, **changes: Any) -> Self:
        return self._build(vars(self) | changes, len(self))

    if not TYPE_CHECKING:  # which would take any attribute to be settable

        def __setattr__(self, name: str, value: object) -> None:
            if name in vars(self):
                raise AttributeError(f"{name} is read-only; _replace({name}=...) makes a copy")
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (type(self).__name__, vars(self), len(self))

    def _summary(self) -> dict[str, str]:
        if "info" in vars(self):
            return vars(self)["info"].summary() | {"unpacks as": ", ".join(self._fields)}
        return {name: _brief(value) for name, value in self._asdict().items()}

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


def rebuild(kind: str, fields: dict[str, Any], count: int) -> Result[Any]:
    """Make the result that a pickle or a file describes."""
    return KINDS[kind]._build(fields, count)


def _brief(value: object) -> str:
    if isinstance(value, Result):
        return f"({', '.join(value._fields)})"
    if isinstance(value, dict):
        return f"struct of {', '.join(value)}"
    shape = getattr(value, "shape", ())
    return f"array of shape {shape}" if np.prod(shape) > 6 else " ".join(str(value).split())


class Struct(dict[str, Any]):
    """A MATLAB struct: a dict whose fields, which a subclass declares, also read as attributes."""

    if not TYPE_CHECKING:  # which would let any attribute pass

        def __getattr__(self, field: str) -> Any:
            if field not in self:
                raise AttributeError(field)
            return self[field]


class ReturnsAll[**Arguments, Whole: Result[Any]](Protocol):
    """A function that returns its result, or with ``nargout=1`` the first output alone."""

    @overload
    def __call__[Only](  # type: ignore[overload-overlap]
        self: ReturnsAll[Arguments, Result[Only]],
        *args: Any,
        nargout: Literal[1],
        solver: Solver = ...,
        **kwargs: Any,
    ) -> Only: ...
    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Whole: ...

    def __wrapped__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Whole:
        """The result even if it is not certified, for another name that will raise it."""


class ReturnsFirst[**Arguments, Whole: Result[Any]](Protocol):
    """A function that returns its first output, unless ``nargout`` asks for more."""

    @overload
    def __call__(self, *args: Any, nargout: Literal[2, 3], **kwargs: Any) -> Whole: ...
    @overload
    def __call__[Only](
        self: ReturnsFirst[Arguments, Result[Only]],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Only: ...


def returns_all[**Arguments, Whole: Result[Any]](
    function: Callable[Arguments, Whole],
) -> ReturnsAll[Arguments, Whole]:
    """Give ``nargout`` its meaning, for a function that returns a `Result`.

    A result whose ``info`` tells of a failure is raised in a `ConvergenceError`, not returned.
    """
    return _with_nargout(function, None)


def returns_first[**Arguments, Whole: Result[Any]](
    function: Callable[Arguments, Whole],
) -> ReturnsFirst[Arguments, Whole]:
    """The same for a function that evaluates, whose ``nargout`` is 1 by default."""
    call, signature = _with_nargout(function, 1), inspect.signature(function)
    call.__signature__ = signature.replace(return_annotation=np.ndarray | call.result)
    return call


def _with_nargout(function: Callable[..., Result[Any]], usual: int | None) -> Any:
    kind = function.__annotations__["return"]
    names = kind._outputs

    @functools.wraps(function)
    def call(*args: Any, nargout: Any = None, **kwargs: Any) -> Any:
        count = usual if nargout is None else as_count("nargout", nargout, least=1)
        if count is not None and count > len(names):
            raise ValueError(
                f"nargout is {count}, but {function.__name__} has {len(names)} outputs: "
                f"{', '.join(names)}" + (RELEASE_ORDER if "tps" in names else "")
            )
        try:
            result = function(*args, nargout=count, **kwargs)
        except BaseException as error:
            release_frames(error)
            raise
        if failure := getattr(vars(result).get("info"), "failure", ""):
            raise ConvergenceError(failure, result)
        return result if count is None else result[0] if count == 1 else result._first(count)

    call.__annotations__ = function.__annotations__
    vars(call).update(result=kind, outputs=names)
    return call


RELEASE_ORDER = "; for the release's seven, import it from svmtoolbox.svmkm"


def oriented(vector: Any, column: bool) -> Array:
    return vector[:, None] if column else vector
