"""Projections in feature space: kernel PCA and kernel discriminant analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import Array, as_count, as_dense, as_index, default, is_omitted
from ..conventions.outputs import Named, outputs
from ..conventions.training import as_classes, check_present
from ..kernels.functions import MOST_VALUES
from ..kernels.sample import Sample, as_sample
from ..kernels.table import is_numerical, numerical
from ..kernels.tiles import EPS, cut, kernel_product
from ..runtime.threads import on_cores, share
from .prediction import Expansion

MOST_POINTS = 15_000  # for a whole eigendecomposition
MOST_HELD = 16_000  # points whose kernel matrix the partial eigensolver holds unasked


@on_cores
def centred(sample: Sample) -> tuple[Array, float]:
    """JKJ, with J = I - 11'/n, and the largest absolute value in K."""
    matrix = sample.whole() if sample.matrix is None else sample.matrix.copy()
    means = matrix @ np.full(len(matrix), 1 / len(matrix))
    means -= means.mean() / 2
    definite = sample.kernel and sample.kernel.definite
    largest = matrix.diagonal().max() if definite else max(matrix.max(), -matrix.min())

    def centre(band: slice) -> None:
        matrix[band] -= means[band, None] + means

    share(centre, cut(len(matrix), 1 + 2**17 // len(matrix)), matrix.size)
    return matrix, largest


def fixed_signs(vectors: Array) -> Array:
    """Make positive, in each column, the first entry that is largest up to rounding."""
    sizes = np.abs(vectors)
    first = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return vectors * np.sign(vectors[first, np.arange(vectors.shape[1])])


def _leading(times: Callable[[Array], Array], size: int, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenpairs of the operator `times`, by Lanczos iteration.

    Lanczos can miss copies of a repeated eigenvalue, as symmetric data has. So it runs again
    with what it found taken out, until nothing larger than that is left.
    """
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    rng, values, vectors = np.random.default_rng(0), np.zeros(0), np.zeros((size, 0))

    def largest_left(count: int, **options: Any) -> tuple[Array, Array]:
        def rest(v: Array) -> Array:
            return times(v) - np.einsum(
                "ik,k->i", vectors, values * np.einsum("ik,i->k", vectors, v)
            )

        start = rng.standard_normal(size)
        try:
            return eigsh(
                LinearOperator((size, size), rest, dtype=float),
                count,
                which="LA",
                v0=start,
                **options,
            )
        except ArpackError as error:
            if rest(start).any():
                raise ConvergenceError(f"Lanczos failed ({error}); omit n_components") from None
            return np.zeros(count), np.zeros((size, count))

    while True:
        more, their = largest_left(count, tol=1e-10)
        values, vectors = np.append(values, more), np.hstack([vectors, their])
        least = max(np.sort(values)[-count] + 1e-9 * abs(values.max()), 0)
        left = (largest_left(1, tol=tol, ncv=10)[0][0] * (1 + 2 * tol) for tol in (1e-2, 1e-10))
        if count == 1 or any(bound <= least for bound in left):
            return values, vectors


@outputs("eigvect eigval Kt")
def kernelpca(
    x: Any,
    kernel: Any = "poly",
    kerneloption: Any = 1,
    *,
    n_components: int | None = None,
    nargout: int | None = None,
) -> Named:
    """Find the principal components in feature space: the eigenvectors of Kt / n.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    kernel, kerneloption
        As in `svmkernel`.
    n_components : int, optional
        Find only the leading components, with a partial eigensolver. Without it, n is limited
        to 15000. With it, `Kt` is limited to 10^9 values, and with ``nargout=2`` nothing is.

    Returns
    -------
    eigvect : ndarray, shape (n, k)
        Unit eigenvectors divided by sqrt(eigval). The largest entry of each is positive.
    eigval : ndarray, shape (k,)
        Descending. Those that are only rounding, up to max(1e-15, n eps max(abs(K))), are left out.
    Kt : ndarray, shape (n, n)
        The centred kernel matrix JKJ, with J = I - 11'/n.

    Examples
    --------
    >>> kernelpca([[t, 2 * t] for t in range(1, 6)]).eigval
    array([10.])
    """
    from scipy.linalg import blas, eigh

    sample = as_sample("x", x, default(kernel, "poly"), kerneloption)
    size, matrix = len(sample), None
    count = min(size, as_count("n_components", default(n_components, size), least=1))
    partial = size > 200 and count < size / 8
    if not partial:
        check_size("a full kernelpca", size, MOST_POINTS, "points", "give a small n_components")
    if partial and nargout in (1, 2) and size > MOST_HELD and sample.kernel:
        built, points = sample.kernel, sample.points
        largest = np.abs(sample.gram().diagonal).max()

        def times(v: Array) -> Array:
            product = kernel_product(built, points, points, v - v.mean())
            return product - product.mean()

    else:
        check_size("the output Kt", size**2, MOST_VALUES, "values", "pass nargout=2")
        matrix, largest = centred(sample)

        def times(v: Array) -> Array:
            return blas.dsymv(1.0, matrix.T, v, lower=1)

    values, vectors = _leading(times, size, count) if partial else eigh(matrix, driver="evd")
    order = np.argsort(-values, kind="stable")[:count]
    order = order[values[order] / size > max(1e-15, size * EPS * largest)]
    eigval = values[order] / size
    eigvect = fixed_signs(vectors[:, order]) / np.sqrt(eigval)
    return {"eigvect": eigvect, "eigval": eigval, "Kt": matrix}


def _project(names: str, x: Any, base: Any, axes: Array, kernel: Any, option: Any) -> Array:
    """K(x, base), centred on the feature-space mean of `base`, times `axes`."""
    if is_numerical(kernel):
        numerical(option, 0)
    axes = axes - axes.mean(axis=0)
    new = Expansion(names, x, base, len(axes), kernel, option)
    means = kernel_product(new.kernel, new.centres, new.centres, np.full(len(axes), 1 / len(axes)))
    return new.times(axes) - means @ axes


def kernelpcaproj(
    xpca: Any,
    xtest: Any,
    eigvect: Any,
    kernel: Any = "poly",
    kerneloption: Any = 1,
    eigvectind: Any = None,
) -> Array:
    """Project points on principal components. The result is sqrt(n) times the textbook's.

    Parameters
    ----------
    xpca : array_like or sparse, shape (n, d)
        The points that `kernelpca` was given.
    xtest : array_like or sparse, shape (m, d)
    eigvect : array_like, shape (n, k)
        From `kernelpca`.
    kernel, kerneloption
        As given to `kernelpca`.
    eigvectind : array_like of int, optional
        The 0-based components to keep. By default, all.

    Returns
    -------
    feature : ndarray, shape (m, len(eigvectind))
        K(xtest, xpca), centred on the mean of `xpca` in feature space, times the components.

    Examples
    --------
    >>> kernelpcaproj([0, 2], [3], kernelpca([0, 2]).eigvect).round(4)
    array([[-2.8284]])
    """
    axes = as_dense("eigvect", eigvect)
    if not is_omitted(eigvectind):
        axes = axes[:, as_index("eigvectind", eigvectind, axes.shape[1])]
    return _project("xtest xpca eigvect", xtest, xpca, axes, default(kernel, "poly"), kerneloption)


@outputs("Xt Xapp Alpha kM valBeta wM")
def gda(
    xi: Any,
    yi: Any,
    X: Any,
    nbclass: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    ndimfin: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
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
    sample = as_sample("xi", xi, kernel, kerneloption, ("yi", len(classes)))
    check_size(
        "gda", len(classes), MOST_POINTS, "points", "train on a subset, and pass the rest as X"
    )
    if sample.kernel is None:
        numerical(kerneloption, 0)
    order = np.argsort(classes, kind="stable")
    members = classes[order, None] == np.arange(count)
    for label in range(count):
        check_present("yi", str(label + 1), members[:, label])
    points, sample.points = sample.points, sample.rows(order).reshape(len(order), -1)

    matrix, largest = centred(sample)
    values, vectors = eigh(matrix, driver="evd", overwrite_a=True)
    kept = (values >= values[-1] / 1000) & (values > len(values) * EPS * largest)
    if not kept.any():
        raise ValueError("the points of xi coincide under this kernel, so no axis exists; scale xi")
    values, vectors = values[kept], vectors[:, kept]
    means = members / np.sqrt(members.sum(axis=0))  # wM is means @ means.T
    directions, roots = np.linalg.svd(vectors.T @ means)[:2]
    directions, beta = directions[:, :wanted], roots[roots**2 > 1e-5] ** 2
    axes = vectors @ (directions / values[:, None])
    axes = fixed_signs(axes / np.sqrt((1 / values) @ directions**2))

    names, base = "X xi yi", sample.points
    return {
        "Xt": _project(names, default(X, []), base, axes, kernel, kerneloption),
        "Xapp": _project(names, points, base, axes, kernel, kerneloption),
        "Alpha": axes,
        "kM": (vectors * values) @ vectors.T,
        "valBeta": np.diag(beta),
        "wM": means @ means.T,
    }
