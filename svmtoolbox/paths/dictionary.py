"""Dictionaries of kernel columns for `LAR`, and the evaluation of its solutions."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ..conventions.inputs import (
    as_count,
    as_dense,
    as_index,
    as_points,
    as_scalar,
    as_vector,
    default,
    is_omitted,
)
from ..conventions.results import Result, returns_all
from ..conventions.structs import as_field, as_structs
from ..conventions.types import (
    Array,
    Index,
    IndicesLike,
    KernelLike,
    Numbers,
    PointsLike,
    Row,
    Scalar,
    Seed,
)
from ..kernels.distances import Differences
from ..kernels.functions import svmkernel
from ..kernels.kernel import Kernel
from ..kernels.measures import EPS
from ..kernels.memory import check_output
from ..kernels.tiles import kernel_matrix, row_bands

TRAP_VALUE = 1e-3  # of the trap's Gaussian, between the two nearest points
TRAP_COLUMNS = 10


class HasColumns(Protocol):
    indxsup: IndicesLike


type SolutionLike = HasColumns | Mapping[str, Any] | np.ndarray | None


class Standardised(Result[Array], outputs="K meanK stdK"):
    K: Array
    meanK: Row
    stdK: Row


def _one(solution: SolutionLike) -> Any:
    structs = as_structs(solution)
    if len(structs) != 1:
        raise ValueError(f"solution holds {len(structs)} solutions; pass one of them")
    return structs[0]


def _columns(solution: SolutionLike, count: int) -> Index:
    return as_index("solution.indxsup", as_field("solution", _one(solution), "indxsup"), count)


def multiplekernel(
    x: PointsLike,
    kernel: KernelLike,
    kerneloptionvec: Numbers,
    xapp: PointsLike = None,
    solution: SolutionLike = None,
) -> Array:
    """Put the kernel matrices of several options side by side, as a dictionary for `LAR`.

    Parameters
    ----------
    x : array_like, shape (m, d)
    kernel : str
    kerneloptionvec : array_like, shape (S,)
        One scalar option for each block.
    xapp : array_like, shape (n, d), optional
        The centres; by default, `x`.
    solution : struct, optional
        From `LAR`. Only its columns are then computed, in its order.

    Returns
    -------
    K : ndarray, shape (m, S n)

    Examples
    --------
    >>> multiplekernel([1, 2], "poly", [1, 2])
    array([[ 1.,  2.,  4.,  9.],
           [ 2.,  4.,  9., 25.]])
    """
    centres, options = (
        as_points("xapp", default(xapp, x)),
        as_vector("kerneloptionvec", kerneloptionvec),
    )
    points, size = as_points("x", x, centres.shape[1]), centres.shape[0]
    total = size * len(options)
    columns = np.arange(total) if is_omitted(solution) else _columns(solution, total)
    check_output("multiplekernel", points.shape[0] * len(columns), "use fewer centres or options")
    values = np.empty((points.shape[0], len(columns)))
    for block, option in enumerate(options):
        if (own := columns // size == block).any():
            values[:, own] = svmkernel(points, kernel, option, centres[columns[own] % size])
    return values


@returns_all
def normalizekernelLAR(
    K: PointsLike,
    meanK: Numbers = None,
    stdK: Numbers = None,
    solution: SolutionLike = None,
    *,
    nargout: int | None = None,
) -> Standardised:
    """Standardise the columns of a dictionary, or treat new rows as those were.

    Parameters
    ----------
    K : array_like, shape (m, p)
    meanK, stdK : array_like, optional
        From the call on the training dictionary.
    solution : struct, optional
        From `LAR`, if `K` holds only its columns.

    Returns
    -------
    K : ndarray, shape (m, p)
    meanK, stdK : ndarray
        For all the columns. The divisor is n - 1, and a constant column's stdK is 1.

    Examples
    --------
    >>> normalizekernelLAR([[1, 5], [2, 5], [3, 5]]).K.T
    array([[-1.,  0.,  1.],
           [ 0.,  0.,  0.]])
    """
    if is_omitted(meanK) != is_omitted(stdK):
        raise ValueError("meanK and stdK go together; give both, or neither")
    if is_omitted(meanK):
        values = as_dense("K", K)
        if not len(values):
            raise ValueError("K is empty; give a dictionary with one row for each point")
        constant = np.ptp(values, axis=0) <= 4 * EPS * np.abs(values[0])
        means = np.where(constant, values[0], values.mean(axis=0))
        spreads = np.where(constant, 1, values.std(axis=0, ddof=min(len(values) - 1, 1)))
        return Standardised(K=(values - means) / spreads, meanK=means, stdK=spreads)
    means = as_vector("meanK", meanK).copy()
    spreads = as_vector("stdK", stdK, len(means))
    spreads = np.where(spreads == 0, 1, spreads)
    columns = np.arange(len(means)) if is_omitted(solution) else _columns(solution, len(means))
    values = as_dense("K", K, len(columns))
    return Standardised(K=(values - means[columns]) / spreads[columns], meanK=means, stdK=spreads)


def LARval(K: PointsLike, solution: SolutionLike) -> Array:
    """Evaluate a solution of `LAR` or `HingeLAR`: ``K[:, indxsup] @ Beta + b``.

    Parameters
    ----------
    K : array_like, shape (m, p)
        The dictionary at the new points; or only the solution's columns, in its order.
    solution : struct

    Returns
    -------
    ypred : ndarray, shape (m,)

    Examples
    --------
    >>> LARval([[1, 2, 3]], {"indxsup": [2], "Beta": [10], "b": 0.5})
    array([30.5])
    """
    struct = _one(solution)
    weights, values = (
        as_vector("solution.Beta", as_field("solution", struct, "Beta")),
        as_dense("K", K),
    )
    if values.shape[1] != len(weights):
        values = values[:, _columns(struct, values.shape[1])]
    bias = as_scalar("solution.b", as_field("solution", struct, "b"))
    return values @ as_vector("solution.Beta", weights, values.shape[1]) + bias


def calcdistance(x1: PointsLike, x2: PointsLike = None) -> Array:
    """Compute city-block distances, sum_l abs(u_l - v_l).

    Parameters
    ----------
    x1, x2 : array_like, shapes (n, d) and (m, d)
        By default, `x2` is `x1`.

    Returns
    -------
    distance : ndarray, shape (n, m)

    Examples
    --------
    >>> calcdistance([[0, 0]], [[3, 4]])
    array([[7.]])
    """
    left = as_dense("x1", x1)
    right = as_dense("x2", default(x2, left), left.shape[1])
    check_output("calcdistance", len(left) * len(right), "work on blocks of rows")
    return kernel_matrix(Kernel(Differences(1.0, 1), np.abs, name="distance"), left, right)


def CalcTrapScale(x: PointsLike) -> float:
    """Find a Gaussian width so narrow that its columns can fit only noise.

    Parameters
    ----------
    x : array_like, shape (n, d)

    Returns
    -------
    sigma : float
        d / sqrt(2 ln 1000), where d is the least non-zero city-block distance between rows.

    Examples
    --------
    >>> round(CalcTrapScale([0, 0, 2, 5]), 4)
    0.5381
    """
    points = np.unique(as_dense("x", x), axis=0)
    if len(points) < 2:
        raise ValueError("x has no two different rows, so it has no scale; give more points")
    bands = (calcdistance(points[b], points) for b in row_bands(len(points), len(points)))
    least = min(band.min(where=band > 0, initial=np.inf) for band in bands)
    return float(least / math.sqrt(-2 * math.log(TRAP_VALUE)))


def BuildTrapScale(n: Scalar, *, rng: Seed = None) -> Array:
    """Draw ten columns of standard normal noise, to add to a dictionary as traps.

    Parameters
    ----------
    n : int
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    K : ndarray, shape (n, 10)

    Examples
    --------
    >>> BuildTrapScale(3, rng=0).shape
    (3, 10)
    """
    check_output("BuildTrapScale", (size := as_count("n", n)) * TRAP_COLUMNS, "lower n")
    return np.random.default_rng(rng).standard_normal((size, TRAP_COLUMNS))
