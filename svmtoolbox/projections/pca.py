"""Kernel principal component analysis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size, fewer_outputs
from ..conventions.inputs import (
    as_count,
    as_dense,
    as_index,
    default,
    is_omitted,
    is_sparse,
)
from ..conventions.marks import origin_of
from ..conventions.results import returns_all
from ..conventions.types import (
    Array,
    IndicesLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
)
from ..kernels.gram import Gram
from ..kernels.measures import EPS
from ..kernels.memory import ITERATED, check_output
from ..kernels.sample import Sample
from ..kernels.table import is_numerical, numerical
from ..machines.training import Training
from ..models.expansion import chosen_kernel
from ..runtime.threads import on_cores
from .axes import (
    MOST_POINTS,
    Projection,
    centred_expansion,
    centred_matrix,
    eigenvalue_noise,
    fixed_signs,
    row_means,
)

NARROW = 2000  # points or features, up to which a whole SVD of the data beats a few Lanczos vectors


class Components(Projection[Array], outputs="eigvect eigval Kt"):
    eigvect: Array
    eigval: Array
    Kt: Array
    _roles = {"eigvect": "w"}

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        return ("Kt",)

    def _term_weights(self) -> Array:
        return self.eigvect


def _by_svd(sample: Sample, coordinates: Array) -> tuple[Array, Array]:
    """Plain PCA. The data's singular values keep the small components that K's rounding hides."""
    vectors, singular, axes = np.linalg.svd(coordinates - coordinates.mean(axis=0), False)
    extent = sample.kernel.measure.coordinates(np.abs(sample.points).max(axis=0))
    noise = 4 * EPS * np.sqrt(len(sample)) * (np.abs(axes) @ extent)  # the data's own rounding
    # An axis is a combination of the points, whose rounding the first component would swamp.
    kept = (singular > noise) & (singular**2 > 64 * EPS * singular[0] ** 2)
    return singular[kept] ** 2, vectors[:, kept]


def _centred_product(gram: Gram, v: Array) -> Array:
    product = gram.product(np.arange(len(v)), v - v.mean())
    return product - product.mean()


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


@returns_all
def kernelpca(
    x: PointsLike,
    kernel: KernelLike = "poly",
    kerneloption: OptionLike = 1,
    *,
    n_components: int | None = None,
    nargout: int | None = None,
) -> Components:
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
        Descending. Those that are only rounding, up to 16 eps max(abs(K)), are left out. The
        linear kernel gives PCA's, down to 1e-14 of the first.
    Kt : ndarray, shape (n, n)
        The centred kernel matrix JKJ, with J = I - 11'/n.

    Notes
    -----
    ``fit.predict(X)`` projects new points on all the components, as `kernelpcaproj` does.

    Examples
    --------
    >>> kernelpca([[t, 2 * t] for t in range(1, 6)]).eigval
    array([10.])
    """
    from scipy.linalg import blas, eigh

    data = Training("x y phi", x, None, default(kernel, "poly"), kerneloption)
    sample, size = data.sample, data.size
    sample.kernel.check_similarity()
    count = min(size, as_count("n_components", default(n_components, size), least=1))
    few, with_matrix = size > 200 and count < size / 8, nargout in (None, 3)
    if not few:
        check_size("a full kernelpca", size, MOST_POINTS, "points", "give a small n_components")
    if with_matrix:
        check_output("the output Kt", size**2, fewer_outputs(2))
    by_svd = sample.kernel.linear and not is_sparse(sample.inputs)
    by_svd = by_svd and (not few or min(sample.inputs.shape) <= NARROW)
    coordinates = sample.kernel.measure.coordinates(sample.inputs) if by_svd else None
    if with_matrix or (coordinates is None and size <= ITERATED):
        matrix, means, largest = centred_matrix(sample)
        times = partial(blas.dsymv, 1.0, matrix.T, lower=1)
    else:
        gram, matrix = sample.gram(), np.empty((0, 0))
        means = row_means(sample.kernel, sample.inputs)
        largest, times = np.abs(gram.diagonal).max(), partial(on_cores(_centred_product), gram)

    if coordinates is None:
        values, vectors = _leading(times, size, count) if few else eigh(matrix, driver="evd")
        noise = eigenvalue_noise(size, largest)
    else:
        (values, vectors), noise = _by_svd(sample, coordinates), 0.0
    order = np.argsort(-values, kind="stable")[:count]
    order = order[values[order] > noise]
    eigval = values[order] / size
    eigvect = fixed_signs(vectors[:, order], sample.points) / np.sqrt(eigval)
    return Components(
        eigvect=eigvect,
        eigval=eigval,
        Kt=matrix,
        xpca=sample.rows(np.arange(size)),
        offset=means @ (eigvect - eigvect.mean(axis=0)),
        **data.described(),
    )


def kernelpcaproj(
    xpca: PointsLike,
    xtest: PointsLike,
    eigvect: Numbers,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    eigvectind: IndicesLike = None,
) -> Array:
    """Project points on principal components. The result is sqrt(n) times the textbook's.

    Parameters
    ----------
    xpca : array_like or sparse, shape (n, d)
        The points that `kernelpca` was given.
    xtest : array_like or sparse, shape (m, d)
    eigvect : array_like, shape (n, k)
        From `kernelpca`.
    kernel, kerneloption : optional
        By default, those that `eigvect` remembers; for an array from a file, 'poly' and 1.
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
    axes, origin = as_dense("eigvect", eigvect), origin_of(eigvect)
    if not is_omitted(eigvectind):
        axes = axes[:, as_index("eigvectind", eigvectind, axes.shape[1])]
    kernel, kerneloption = chosen_kernel(kernel, kerneloption, origin, usual="poly")
    if is_numerical(kernel):
        numerical(kerneloption, 0)
    new = centred_expansion("xtest xpca eigvect", xtest, xpca, axes, origin, kernel, kerneloption)
    return new.times(new.weights) - row_means(new.kernel, new.centres) @ new.weights
