"""Kernel discriminant analysis."""

from dataclasses import replace

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import (
    as_count,
    default,
)
from ..conventions.results import returns_all
from ..conventions.training import (
    as_classes,
    check_present,
)
from ..conventions.types import (
    Array,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..kernels.table import is_numerical, numerical
from ..machines.training import Targets
from .axes import (
    MOST_POINTS,
    Projection,
    centred_expansion,
    centred_matrix,
    eigenvalue_noise,
    fixed_signs,
)

RANGE = 1000  # the toolbox keeps the eigenvalues of JKJ within this factor of the largest
LEAST_BETA = 1e-5  # and reports the ratios of variances above this


class Discriminants(Projection[Array], outputs="Xt Xapp Alpha kM valBeta wM"):
    Xt: Array
    Xapp: Array
    Alpha: Array
    kM: Array
    valBeta: Array
    wM: Array

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        return ("kM", "wM")

    def _term_weights(self) -> Array:
        return self.Alpha


@returns_all
def gda(
    xi: PointsLike,
    yi: Numbers,
    X: PointsLike,
    nbclass: Scalar,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    ndimfin: Scalar = None,
    *,
    nargout: int | None = None,
) -> Discriminants:
    """Find the axes in feature space that best separate the classes' means.

    The axes solve kM wM kM a = beta kM kM a, within the range of kM, with a'kM a = 1.

    Parameters
    ----------
    xi : array_like, shape (n, d)
        At most 15000 points.
    yi : array_like, shape (n,)
        Labels from 1 to `nbclass`.
    X : array_like, shape (m, d)
        Other points to project.
    nbclass : int
    kernel, kerneloption
        As in `svmkernel`.
    ndimfin : int, optional
        The number of axes, k. By default, ``nbclass - 1``.

    Returns
    -------
    Xt, Xapp : ndarray, shapes (m, k) and (n, k)
        The projections of `X` and `xi`, centred as in `kernelpcaproj`.
    Alpha : ndarray, shape (n, k)
        The axes. Here and below, the points are sorted stably by label.
    kM : ndarray, shape (n, n)
        The centred kernel matrix, without its eigenvalues below 1/1000 of the largest.
    valBeta : ndarray
        The diagonal matrix of the beta above 1e-5, descending.
    wM : ndarray, shape (n, n)
        1 / n_s between two points of class s, and 0 elsewhere.

    Examples
    --------
    >>> gda([0, 1, 3, 4], [1, 1, 2, 2], [2], 2, "linear").Xapp.round(4).ravel()
    array([ 2.,  1., -1., -2.])
    """
    from scipy.linalg import eigh

    classes, count = as_classes("yi", yi, nbclass)
    wanted = as_count("ndimfin", default(ndimfin, count - 1), least=1)
    if is_numerical(kernel):
        numerical(kerneloption, 0)
    data = Targets("xi yi phi", xi, yi, kernel, kerneloption)
    data.sample.kernel.check_similarity()
    check_size("gda", data.size, MOST_POINTS, "points", "train on a subset, and pass the rest as X")
    order = np.argsort(classes, kind="stable")
    members = classes[order, None] == np.arange(count)
    for label in range(count):
        check_present("yi", str(label + 1), members[:, label])

    matrix, row_means, largest = centred_matrix(
        replace(data.sample, inputs=data.sample.inputs[order])
    )
    values, vectors = eigh(matrix, driver="evd", overwrite_a=True)
    kept = (values >= values[-1] / RANGE) & (values > eigenvalue_noise(data.size, largest))
    if not kept.any():
        raise ValueError("the points of xi coincide under this kernel, so no axis exists; scale xi")
    values, vectors = values[kept], vectors[:, kept]
    means = members / np.sqrt(members.sum(axis=0))  # wM is means @ means.T
    directions, roots = np.linalg.svd(vectors.T @ means)[:2]
    directions, beta = directions[:, :wanted], roots[roots**2 > LEAST_BETA] ** 2
    axes, base = vectors @ (directions / values[:, None]), data.sample.points[order]
    axes = fixed_signs(axes / np.sqrt((1 / values) @ directions**2), base)
    described, offset = data.described(), row_means @ (axes - axes.mean(axis=0))

    def project(x: PointsLike) -> Array:
        new = centred_expansion("X xi yi", x, base, axes, described["origin"], None, None)
        return new.times(new.weights) - offset

    return Discriminants(
        Xt=project(default(X, [])),
        Xapp=project(data.sample.points),
        Alpha=axes,
        kM=(vectors * values) @ vectors.T,
        valBeta=np.diag(beta),
        wM=means @ means.T,
        xpca=base,
        offset=offset,
        **described,
    )
