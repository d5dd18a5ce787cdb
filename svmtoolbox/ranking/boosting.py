"""RankBoost with stumps (Freund, Iyer, Schapire and Singer, 2003)."""

from typing import Annotated

import numpy as np

from ..conventions.inputs import as_count, as_dense, as_index, as_rows, as_vector, default, dense
from ..conventions.results import Result, returns_all
from ..conventions.training import check_both_classes
from ..conventions.types import (
    Array,
    Indices,
    IndicesLike,
    Mask,
    Numbers,
    PointsLike,
    Row,
    Scalar,
    Trait,
)
from ..runtime.progress import progress

MOST_EDGE = 0.99999  # keeps the weight of a perfect stump finite
TIED = 1e-12  # edges this close are equal but for rounding


class Stumps(Result[Array], outputs="alpha threshold rankfeat"):
    alpha: Row
    threshold: Row
    rankfeat: Annotated[Indices, Trait.ROW]


@returns_all
def rankboostAUC(
    xapp: PointsLike, yapp: Numbers, T: Scalar, *, verbose: bool = False, nargout: int | None = None
) -> Stumps:
    """Learn a score f(u) = sum_t alpha_t [u[rankfeat_t] > threshold_t] by boosting.

    Each round weighs the points by exp(-y f), to a sum of 1 within each class. It adds the stump h
    with the largest abs(r), where r = sum_i y_i v_i h(x_i), with the weight atanh(r).

    Parameters
    ----------
    xapp : array_like, shape (n, d)
    yapp : array_like, shape (n,)
        Labels -1 and +1. Points with any other label are left out.
    T : int
        The number of rounds.
    verbose : bool
        Show a progress bar.

    Returns
    -------
    alpha, threshold, rankfeat : ndarray, shape (T,)
        For `rankboostAUCval`. `rankfeat` holds 0-based columns.

    Examples
    --------
    >>> rankboostAUC([[0, 1], [0, 2], [1, 3], [0, 4]], [-1, -1, 1, 1], 1)[1:]
    (array([2.5]), array([1]))
    """
    labels, rounds = as_vector("yapp", yapp), as_count("T", T, least=1)
    kept = np.abs(labels) == 1
    x, y = dense(as_rows("xapp", xapp, len(labels), "yapp"))[kept].T, labels[kept]
    check_both_classes("yapp", y > 0)
    if not len(x):
        raise ValueError("xapp has no column; give at least one feature")
    # With the values falling, a stump selects the first so many of them.
    order = np.argsort(-x, axis=1, kind="stable")
    values = np.take_along_axis(x, order, axis=1)
    candidates = values + np.diff(values, axis=1).max(axis=1, keepdims=True) / 2
    above = np.array([np.searchsorted(-v, -c) for v, c in zip(values, candidates)])
    places = (above + (len(y) + 1) * np.arange(len(x))[:, None]).ravel()

    stumps, f, sums = [], np.zeros(len(y)), np.zeros((len(x), len(y) + 1))
    with progress(bool(verbose), "rounds", rounds) as advance:
        for done in range(rounds):
            np.cumsum((y * _weights(-y * f, y > 0))[order], axis=1, out=sums[:, 1:])
            edges = sums.take(places)
            sizes = np.abs(edges)
            best = int(np.argmax(sizes >= sizes.max() - TIED))
            edge = edges[best] * (sizes[best] > TIED)
            alpha, column = np.arctanh(np.clip(edge, -MOST_EDGE, MOST_EDGE)), best // len(y)
            stumps.append((alpha, candidates.flat[best], column))
            f += alpha * (x[column] > candidates.flat[best])
            advance(done + 1)
    alphas, thresholds, columns = map(np.array, zip(*stumps))
    return Stumps(alpha=alphas, threshold=thresholds, rankfeat=columns)


def _weights(exponents: Array, positive: Mask) -> Array:
    weights = np.empty(len(exponents))
    for members in positive, ~positive:
        own = np.exp(exponents[members] - exponents[members].max())
        weights[members] = own / own.sum()
    return weights


def rankboostAUCval(
    x: PointsLike, alpha: Numbers, threshold: Numbers, rankfeat: IndicesLike, T: Scalar = None
) -> Array:
    """Evaluate the score of `rankboostAUC`.

    Parameters
    ----------
    x : array_like, shape (m, d)
    alpha, threshold, rankfeat
        From `rankboostAUC`.
    T : int, optional
        Use only the first T stumps.

    Returns
    -------
    ypred : ndarray, shape (m,)

    Examples
    --------
    >>> rankboostAUCval([[0, 1], [0, 3]], [2], [2.5], [1])
    array([0., 2.])
    """
    points, weights = as_dense("x", x), as_vector("alpha", alpha)
    thresholds = as_vector("threshold", threshold, len(weights))
    columns = as_index("rankfeat", as_vector("rankfeat", rankfeat, len(weights)), points.shape[1])
    count, scores = as_count("T", default(T, len(weights))), np.zeros(len(points))
    if count > len(weights):
        raise ValueError(f"T is {count}, but there are only {len(weights)} stumps; lower it")
    for weight, level, column in zip(weights[:count], thresholds, columns):
        scores += weight * (points[:, column] > level)
    return scores
