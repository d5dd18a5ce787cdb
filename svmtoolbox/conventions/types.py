"""The types of arguments and results. Wherever None is allowed, it stands for MATLAB's ``[]``."""

import enum
import functools
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Protocol, TypeAliasType, get_args, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Trait(enum.Enum):
    """What a declaration tells the bridge and the file format, through ``Annotated``."""

    INDICES = "counts from 0 here, and from 1 in MATLAB"
    ROW = "is a row in MATLAB, where other vectors are columns"


# What the package holds and returns.
type Array = NDArray[np.float64]  # blocks of kernel values may be float32 instead
type Index = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Points = Any  # one point per row: an Array or a CSR array, for which SciPy has no type
type Indices = Annotated[Index, Trait.INDICES]
type Row = Annotated[Array, Trait.ROW]


class Sparse(Protocol):
    def tocsr(self) -> Any: ...


class HasMatrix(Protocol):
    @property
    def matrix(self) -> Any: ...


class HasMetric(Protocol):
    @property
    def metric(self) -> Any: ...


# What callers may pass. ``loadmat`` makes arrays of scalars and of text.
type Scalar = float | np.number | np.bool_ | np.ndarray | None
type Text = str | np.ndarray
type Numbers = ArrayLike | None
type IndicesLike = Annotated[Numbers, Trait.INDICES]
type PointsLike = ArrayLike | Sparse | None
type KernelFunction = Callable[[Points, Points], ArrayLike]
type KernelLike = Text | KernelFunction | None
type OptionLike = ArrayLike | Mapping[str, Any] | HasMatrix | HasMetric | None
type BasisFunction = Callable[[Points], PointsLike]
type BasisLike = PointsLike | BasisFunction
type ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
type Solver = Literal["auto", "cvxopt", "activeset", "smo", "simplex"]
type Seed = int | np.random.Generator | None
type PathLike = str | os.PathLike[str]


@functools.cache
def declared(owner: Any) -> dict[str, Any]:
    """The declared type of each field of a class, or of each parameter of a function."""
    hints = get_type_hints(owner, include_extras=True)
    return {name: _spelt_out(hint) for name, hint in hints.items() if not name.startswith("_")}


def _spelt_out(hint: Any) -> Any:
    return _spelt_out(hint.__value__) if isinstance(hint, TypeAliasType) else hint


def parts_of(hint: Any) -> list[Any]:
    """The alternatives or the items of a `declared` type."""
    return [_spelt_out(part) for part in get_args(hint)]


def has_trait(hint: Any, trait: Trait) -> bool:
    return any(trait in getattr(part, "__metadata__", ()) for part in (hint, *parts_of(hint)))


def as_matlab_holds(value: Any, hint: Any, row: bool = False) -> Array:
    """Numbers as doubles, indices from 1, and a vector as a column unless it is a row."""
    array = np.asarray(value, float)
    array = array + 1 if has_trait(hint, Trait.INDICES) else array
    shape = (1, -1) if row or has_trait(hint, Trait.ROW) else (-1, 1)
    return np.reshape(array, shape) if array.ndim < 2 else array
