"""Statistics that need no machine: of single columns, and of two methods' results."""

import math
from typing import Annotated

import numpy as np

from ..conventions.inputs import as_vector, is_omitted
from ..conventions.results import Result, returns_all
from ..conventions.types import Array, Index, Indices, Numbers, PointsLike, Row, Trait
from ..kernels.measures import EPS
from .arguments import as_columns


class Correlations(Result[Index], outputs="ranked val"):
    ranked: Annotated[Indices, Trait.ROW]
    val: Row


class MannWhitney(Result[float], outputs="u z"):
    u: float
    z: float


class Wilcoxon(Result[float], outputs="Tp Tm z p"):
    Tp: float
    Tm: float
    z: float
    p: float


def _unit_columns(x: Array) -> Array:
    """Centred, and of length 1; but 0 where only rounding varies."""
    varies = np.ptp(x, axis=0) > 4 * EPS * np.abs(x).max(axis=0)
    centred = (x - x.mean(axis=0)) / np.where(varies, np.ptp(x, axis=0), np.inf)
    return centred / np.where(varies, np.linalg.norm(centred, axis=0), 1)


@returns_all
def featselcorrcoeff(x: PointsLike, y: Numbers, *, nargout: int | None = None) -> Correlations:
    """Rank columns by the size of their Pearson correlation with y.

    Parameters
    ----------
    x, y : array_like, shapes (n, D) and (n,)

    Returns
    -------
    ranked : ndarray, shape (D,)
        The 0-based columns, best first.
    val : ndarray, shape (D,)
        Minus their absolute correlations; 0 for a constant column.

    Examples
    --------
    >>> featselcorrcoeff([[5, 3], [5, 2], [5, 1]], [1, 2, 3]).ranked
    array([1, 0])
    """
    targets = as_vector("y", y)
    columns = _unit_columns(as_columns(x, len(targets)))
    values = 0.0 - np.minimum(np.abs((columns * _unit_columns(targets[:, None])).sum(axis=0)), 1)
    ranked = np.argsort(values, kind="stable")
    return Correlations(ranked=ranked, val=values[ranked])


def lambdawilks(x: PointsLike, y: Numbers) -> float:
    """Compute Wilks's lambda, det(within-class scatter) / det(total scatter). Near 0 is separable.

    Parameters
    ----------
    x : array_like, shape (n, D)
    y : array_like, shape (n,)
        Any labels.

    Returns
    -------
    LW : float
        NaN if `x` is empty, or if its total scatter is singular.

    Examples
    --------
    >>> round(lambdawilks([0, 1, 3, 4], [-1, -1, 1, 1]), 6)
    0.1
    """
    if is_omitted(x):
        return math.nan
    classes = np.unique(as_vector("y", y), return_inverse=True)[1]
    columns = _unit_columns(as_columns(x, len(classes)))
    if np.linalg.matrix_rank(columns) < columns.shape[1]:
        return math.nan
    # On orthonormal columns the total scatter is the identity, so nothing underflows.
    basis, means = np.linalg.qr(columns)[0], np.zeros((classes.max() + 1, columns.shape[1]))
    np.add.at(means, classes, basis / np.bincount(classes)[classes, None])
    return float(np.prod(np.linalg.svd(basis - means[classes], compute_uv=False) ** 2))


@returns_all
def mwustat(data1: Numbers, data2: Numbers, *, nargout: int | None = None) -> MannWhitney:
    """Compute Mann and Whitney's statistic for two independent samples.

    Parameters
    ----------
    data1, data2 : array_like, shapes (m,) and (n,)

    Returns
    -------
    u : float
        min(U, mn - U), where U counts the pairs in which `data1` is the larger, ties as a half.
    z : float
        abs(u - mn / 2) / sqrt(mn (m + n + 1) / 12), not corrected for ties.

    Examples
    --------
    >>> mwustat([1, 2, 3], [3, 4]).u
    0.5
    """
    from scipy.stats import rankdata

    first, second = as_vector("data1", data1), as_vector("data2", data2)
    m, n = len(first), len(second)
    if not m * n:
        raise ValueError(f"data{2 if m else 1} is empty; give at least one value in each sample")
    wins = float(rankdata(np.append(first, second))[:m].sum() - m * (m + 1) / 2)
    u = min(wins, m * n - wins)
    return MannWhitney(u=u, z=abs(u - m * n / 2) / math.sqrt(m * n * (m + n + 1) / 12))


@returns_all
def wstat(data1: Numbers, data2: Numbers, *, nargout: int | None = None) -> Wilcoxon:
    """Compute Wilcoxon's signed-rank statistic for two paired samples.

    Parameters
    ----------
    data1, data2 : array_like, shape (m,)

    Returns
    -------
    Tp, Tm : float
        The sums of the ranks of the positive and of the negative differences, of which n are not 0.
    z, p : float
        (Tp - Tm - 1/2) / sqrt(n (n + 1) (2n + 1) / 6), and its lower tail: p is near 1 if `data1`
        is the larger. Both are NaN if n is 0.

    Examples
    --------
    >>> wstat([5, 3, 1], [2, 1, 2])[:2]
    (5.0, 1.0)
    """
    from scipy.special import ndtr
    from scipy.stats import rankdata

    first = as_vector("data1", data1)
    differences = first - as_vector("data2", data2, len(first))
    differences = differences[differences != 0]
    ranks, n = rankdata(np.abs(differences)), len(differences)
    above, below = float(ranks[differences > 0].sum()), float(ranks[differences < 0].sum())
    z = (above - below - 0.5) / math.sqrt(n * (n + 1) * (2 * n + 1) / 6) if n else math.nan
    return Wilcoxon(Tp=above, Tm=below, z=z, p=float(ndtr(z)))
