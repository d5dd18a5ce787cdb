"""The types of arguments and results. Wherever None is allowed, it stands for MATLAB's ``[]``."""

import enum
import functools
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Protocol, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Trait(enum.Enum):
    """What a declaration tells the bridge and the file format, through ``Annotated``."""

    INDICES = "counts from 0 here, and from 1 in MATLAB"
    ROW = "is a row in MATLAB, where other vectors are columns"


# What the package holds and returns.
Array: TypeAlias = NDArray[np.floating]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = Any  # one point per row: an Array or a CSR array, for which SciPy has no type
Indices: TypeAlias = Annotated[Index, Trait.INDICES]
Row: TypeAlias = Annotated[Array, Trait.ROW]


class Sparse(Protocol):
    def tocsr(self) -> Any: ...


class HasMatrix(Protocol):
    @property
    def matrix(self) -> Any: ...


class HasMetric(Protocol):
    @property
    def metric(self) -> Any: ...


# What callers may pass. ``loadmat`` makes arrays of scalars and of text.
Scalar: TypeAlias = float | np.number | np.bool_ | np.ndarray | None
Text: TypeAlias = str | np.ndarray
Numbers: TypeAlias = ArrayLike | None
IndicesLike: TypeAlias = Annotated[Numbers, Trait.INDICES]
PointsLike: TypeAlias = ArrayLike | Sparse | None
KernelFunction: TypeAlias = Callable[[Points, Points], ArrayLike]
KernelLike: TypeAlias = Text | KernelFunction | None
OptionLike: TypeAlias = ArrayLike | Mapping[str, Any] | HasMatrix | HasMetric | None
BasisFunction: TypeAlias = Callable[[Points], PointsLike]
BasisLike: TypeAlias = PointsLike | BasisFunction
ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None
Solver: TypeAlias = Literal["auto", "cvxopt", "activeset", "smo", "simplex"]
Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, to leave numpy.random unloaded
PathLike: TypeAlias = str | os.PathLike[str]


@functools.cache
def declared(owner: Any) -> dict[str, Any]:
    """The declared type of each field of a class, or of each parameter of a function."""
    hints = get_type_hints(owner, localns={"np": np}, include_extras=True)
    return {name: hint for name, hint in hints.items() if not name.startswith("_")}


def has_trait(hint: Any, trait: Trait) -> bool:
    # Python 3.10 wraps the type of a parameter whose default is None in Optional.
    parts = (hint, *getattr(hint, "__args__", ()))
    return any(trait in getattr(part, "__metadata__", ()) for part in parts)


def as_matlab_holds(value: Any, hint: Any, row: bool = False) -> Array:
    """Numbers as doubles, indices from 1, and a vector as a column unless it is a row."""
    array = np.asarray(value, float)
    array = array + 1 if has_trait(hint, Trait.INDICES) else array
    shape = (1, -1) if row or has_trait(hint, Trait.ROW) else (-1, 1)
    return np.reshape(array, shape) if array.ndim < 2 else array
