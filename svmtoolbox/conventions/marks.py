"""The mark by which an unpacked array remembers the fit that it came from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .types import BasisFunction, KernelFunction


@dataclass(frozen=True, eq=False)
class Origin:
    """What a model's arrays do not say. No field is None, which ``savemat`` could not write."""

    machine: str = ""  # its kind, such as "function" or "one against one"
    kernel: str | KernelFunction = ""  # empty if it is not known
    kerneloption: Any = field(default_factory=lambda: np.empty((0, 0)))
    basis: bool | BasisFunction = False  # True for a basis that was given as a matrix
    columns: tuple[str, ...] = ()  # of the training points, if they had names
    basis_columns: tuple[str, ...] = ()
    points: int = 0  # how many it was trained on
    level: float = 1.0  # the value of f on a classifier's margin

    def as_fields(self) -> dict[str, Any]:
        """The fields by which a model remembers what it is."""
        return {"origin": self, "kernel": self.kernel, "kerneloption": self.kerneloption}

    def __getstate__(self) -> dict[str, Any]:
        return {name: _portable(value) for name, value in vars(self).items()}

    def __deepcopy__(self, memo: dict[int, object]) -> Origin:
        return self


def _portable(value: object) -> object:
    """Let a lambda, or a function of the user's script, be pickled with its code."""
    if not callable(value):
        return value
    from joblib import wrap_non_picklable_objects

    return wrap_non_picklable_objects(value, keep_wrapper=False)


class Marked(np.ndarray):
    """An array of a model. Its copies, parts and multiples keep the mark."""

    origin = Origin()
    role = ""  # "xsup", "w" or "w0"

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Marked):
            self.origin, self.role = source.origin, source.role

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        entrywise = context is not None and context[0].signature is None
        if entrywise and array.ndim and (array.shape, array.dtype) == (self.shape, self.dtype):
            return mark(array, self.origin, self.role)
        return array.view(np.ndarray)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return mark, (self.view(np.ndarray), self.origin, self.role)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def mark(value: Any, origin: Origin, role: str = "") -> Any:
    """A marked view of an array. A float or a sparse matrix cannot be marked."""
    if not isinstance(value, np.ndarray):
        return value
    marked = value.view(Marked)
    marked.origin, marked.role = origin, role
    return marked


def origin_of(*values: object) -> Origin:
    """The origin of the first marked value; without one, an origin that knows nothing."""
    return next((value.origin for value in values if isinstance(value, Marked)), Marked.origin)
