"""Nearest neighbours, in the space of the data or of the features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import Array, Points, as_count, as_points, as_rows, as_vector, default
from ..conventions.outputs import Named, oriented, outputs
from ..kernels.functions import MOST_VALUES
from ..kernels.measures import Differences
from ..kernels.table import Kernel, make_kernel
from ..kernels.tiles import cut, kernel_diagonal, kernel_matrix


def _vote(
    xapp: Any,
    yapp: Any,
    valY: Any,
    X: Any,
    k: Any,
    nargout: int | None,
    metric: Callable[[Points], Callable[[Points], Array]],
) -> Named:
    """``metric(xapp)`` gives the squared distances from any rows of X to all of xapp."""
    labels, codes = as_vector("yapp", yapp), as_vector("valY", valY)
    points = as_rows("xapp", xapp, len(labels), "yapp")
    new, k = as_points("X", X, points.shape[1]), as_count("k", default(k, 3), least=1)
    if k % 2 == 0 or k > len(labels):
        raise ValueError(
            f"k is {k}; give an odd number, of at most {len(labels)} (the rows of xapp)"
        )
    if not np.isin(labels, codes).all():
        raise ValueError(
            f"valY lacks the label {np.setdiff1d(labels, codes)[0]:g}; list all of yapp's"
        )
    count, keep = new.shape[0], nargout == 3
    check_size(
        "the output distance", keep * count * len(labels), MOST_VALUES, "values", "pass nargout=2"
    )
    nearest, distance = np.empty((count, k)), np.empty((count * keep, len(labels)))
    distances_from = metric(points)
    for band in cut(count, 1 + 2**22 // len(labels)):
        squared = distances_from(new[band])
        # Sorting only what is within the k-th distance keeps ties in row order, cheaply.
        row, column = np.nonzero(squared <= np.partition(squared, k - 1)[:, k - 1 : k])
        column = column[np.lexsort((squared[row, column], row))]
        starts = np.searchsorted(row, np.arange(len(squared)))
        nearest[band] = labels[column[starts[:, None] + np.arange(k)]]
        if keep:
            distance[band] = squared
    votes = np.stack([(nearest == code).sum(axis=1) for code in codes], axis=1)
    # A row of labels asks for a row, as in MATLAB; with a plain list, yapp's shape decides.
    column_out = np.shape(valY if np.ndim(valY) == 2 else yapp)[1:] == (1,)
    ypred = oriented(codes[votes.argmax(axis=1)], column_out)
    return {"ypred": ypred, "tabkppv": nearest.T, "distance": distance.T}


@outputs("ypred tabkppv distance", first_only=True)
def knn(
    xapp: Any, yapp: Any, valY: Any, X: Any, k: Any = 3, *, nargout: int | None = None
) -> Named:
    """Classify by the majority of the k nearest points.

    Parameters
    ----------
    xapp, yapp : array_like, shapes (n, d) and (n,)
    valY : array_like
        The labels. A tied vote goes to the earliest.
    X : array_like, shape (m, d)
    k : int
        Odd.
    nargout : int, optional
        Up to 3. Without it, `ypred` alone is returned.

    Returns
    -------
    ypred : ndarray, shape (m,)
    tabkppv : ndarray, shape (k, m)
        The neighbours' labels, nearest first; equal distances go in row order.
    distance : ndarray, shape (n, m)
        Squared distances, of at most 10^9 values.

    Examples
    --------
    >>> knn([0, 1, 2, 8, 9], [1, 1, 1, 2, 2], [1, 2], [3, 7])
    array([1., 2.])
    """
    squared = Kernel(Differences(1.0, 2), np.abs, name="squared distance")
    return _vote(xapp, yapp, valY, X, k, nargout, lambda z: lambda x: kernel_matrix(squared, x, z))


@outputs("ypred tabkppv distance", first_only=True)
def kernelknn(
    xapp: Any,
    yapp: Any,
    valY: Any,
    kernel: Any,
    kerneloption: Any,
    X: Any,
    k: Any = 3,
    *,
    nargout: int | None = None,
) -> Named:
    """Classify as `knn` does, by the squared distance k(u, u) + k(v, v) - 2 k(u, v).

    Parameters
    ----------
    xapp, yapp, valY, X, k, nargout
        As in `knn`.
    kernel, kerneloption
        As in `svmkernel`.

    Returns
    -------
    ypred, tabkppv, distance
        As in `knn`.

    Examples
    --------
    >>> kernelknn([0, 1, 2, 8, 9], [1, 1, 1, 2, 2], [1, 2], "gaussian", 2, [3, 7])
    array([1., 2.])
    """

    def metric(z: Points) -> Callable[[Points], Array]:
        built = make_kernel(kernel, kerneloption, z.shape[1])
        built.measure = built.measure.direct()  # so that equal distances tie exactly
        norms = kernel_diagonal(built, z)
        return lambda x: kernel_diagonal(built, x)[:, None] + norms - 2 * kernel_matrix(built, x, z)

    return _vote(xapp, yapp, valY, X, k, nargout, metric)
