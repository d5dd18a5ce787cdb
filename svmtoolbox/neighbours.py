"""Nearest neighbours, in the space of the data or of the features."""

from dataclasses import replace

import numpy as np

from .conventions.errors import fewer_outputs
from .conventions.frames import column_names, in_order
from .conventions.inputs import (
    as_count,
    as_points,
    as_rows,
    as_vector,
    default,
    dense,
    is_column,
    is_sparse,
    shape_of,
)
from .conventions.results import Result, oriented, returns_first
from .conventions.types import (
    Array,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
    Row,
    Scalar,
)
from .kernels.distances import Differences
from .kernels.kernel import Kernel, unchanged
from .kernels.memory import check_output
from .kernels.table import make_kernel
from .kernels.tiles import kernel_diagonal, kernel_matrix
from .kernels.widths import resolved
from .nearest import least_ranked, nearest_points


class Neighbours(Result[Array], outputs="ypred tabkppv distance"):
    ypred: Row
    tabkppv: Array
    distance: Array


class _Euclidean:
    """The squared distances to the points `z`, feature by feature so that equal ones tie."""

    def __init__(self, z: Points) -> None:
        self.z = z

    def squared(self, x: Points) -> Array:
        return kernel_matrix(Kernel(Differences(1.0, 2), np.abs, name="distance"), x, self.z)

    def nearest(self, x: Points, k: int) -> Index:
        return nearest_points(x, self.z, k)


class InFeatureSpace(_Euclidean):
    """k(u, u) + k(v, v) - 2 k(u, v) rounds to a constant where k is small, so it cannot rank."""

    def __init__(self, z: Points, kernel: Kernel) -> None:
        kernel.check_similarity()
        self.z, self.kernel = z, replace(kernel, measure=kernel.measure.direct())
        self.norms = kernel_diagonal(self.kernel, z)
        self.coordinates = (
            kernel.measure.coordinates(z) if kernel.linear and not is_sparse(z) else None
        )

    def squared(self, x: Points) -> Array:
        if self.coordinates is not None:
            return _Euclidean(self.coordinates).squared(self.kernel.measure.coordinates(dense(x)))
        values = kernel_matrix(self.kernel, x, self.z)
        return kernel_diagonal(self.kernel, x)[:, None] + self.norms - 2 * values

    def nearest(self, x: Points, k: int) -> Index:
        if self.coordinates is not None:
            return nearest_points(self.kernel.measure.coordinates(dense(x)), self.coordinates, k)
        return least_ranked(lambda band: self.ranks(x[band], k), (x.shape[0], len(self.norms)), k)

    def ranks(self, x: Points, k: int) -> Array:
        """Numbers that order the `k` nearest points as the distances do."""
        if self.kernel.decreasing:
            measure = self.kernel.measure.unscaled()
            return -kernel_matrix(replace(self.kernel, measure=measure, shape=unchanged), x, self.z)
        values, excess = kernel_matrix(self.kernel, x, self.z), self.norms - self.norms.min()
        blind = np.count_nonzero(values, axis=1) < k
        if blind.any() and self.norms.all() and not excess.any():
            raise ValueError(
                f"kernel {self.kernel.name!r} is 0 between some row of X and all but fewer than "
                f"k={k} points, so it cannot tell the nearest; widen the kernel, or scale the data"
            )
        return excess - 2 * values


def _points(xapp: PointsLike, yapp: Numbers, X: PointsLike) -> tuple[Points, Points]:
    points = as_rows("xapp", xapp, len(as_vector("yapp", yapp)), "yapp")
    return points, as_points("X", in_order("X", X, column_names(xapp)), points.shape[1])


def _vote(
    metric: _Euclidean, new: Points, yapp: Numbers, valY: Numbers, k: int, with_distance: bool
) -> Neighbours:
    labels, codes, count = as_vector("yapp", yapp), as_vector("valY", valY), new.shape[0]
    if k % 2 == 0 or k > len(labels):
        raise ValueError(
            f"k is {k}; give an odd number, of at most {len(labels)} (the rows of xapp)"
        )
    if not np.isin(labels, codes).all():
        raise ValueError(
            f"valY lacks the label {np.setdiff1d(labels, codes)[0]:g}; list all of yapp's"
        )
    if with_distance:
        check_output("the output distance", count * len(labels), fewer_outputs(2))
    nearest = labels[metric.nearest(new, k)]
    votes = np.stack([(nearest == code).sum(axis=1) for code in codes], axis=1)
    # A row of labels asks for a row, as in MATLAB; with a plain list, yapp's shape decides.
    ypred = oriented(
        codes[votes.argmax(axis=1)], is_column(valY if len(shape_of(valY)) == 2 else yapp)
    )
    distance = metric.squared(new).T if with_distance else np.empty((0, 0))
    return Neighbours(ypred=ypred, tabkppv=nearest.T, distance=distance)


@returns_first
def knn(
    xapp: PointsLike,
    yapp: Numbers,
    valY: Numbers,
    X: PointsLike,
    k: Scalar = 3,
    *,
    nargout: int | None = None,
) -> Neighbours:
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
    (points, new), count = _points(xapp, yapp, X), as_count("k", default(k, 3), least=1)
    return _vote(_Euclidean(points), new, yapp, valY, count, nargout == 3)


@returns_first
def kernelknn(
    xapp: PointsLike,
    yapp: Numbers,
    valY: Numbers,
    kernel: KernelLike,
    kerneloption: OptionLike,
    X: PointsLike,
    k: Scalar = 3,
    *,
    nargout: int | None = None,
) -> Neighbours:
    """Classify as `knn` does, by the squared distance k(u, u) + k(v, v) - 2 k(u, v).

    Under a kernel that decreases with the Euclidean distance, the neighbours are those of `knn`.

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
    (points, new), count = _points(xapp, yapp, X), as_count("k", default(k, 3), least=1)
    option = resolved(kernel, kerneloption, points)
    metric = InFeatureSpace(points, make_kernel(kernel, option, points.shape[1]))
    return _vote(metric, new, yapp, valY, count, nargout == 3)
