"""A function as a sum of parts, each with its own kernel and its own regularisation."""

from dataclasses import replace

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import as_array, as_dense, as_vector, is_omitted
from ..conventions.results import Result, returns_all, returns_first
from ..conventions.types import Array, Numbers, OptionLike, PointsLike
from ..core.network import least_squares
from ..kernels.kernel import Kernel
from ..kernels.memory import check_output
from ..kernels.tiles import kernel_matrix
from ..kernels.wavelet import TensorWavelet
from ..machines.networks import MOST_POINTS
from ..solvers.limits import UNLIMITED


class Bands(Result[Array], outputs="K Kt"):
    K: Array
    Kt: Array


class Parts(Result[Array], outputs="ypred parts"):
    ypred: Array
    parts: Array


@returns_all
def CreateMultiLevelKernel(
    xapp: PointsLike,
    xtest: PointsLike,
    kerneloption: OptionLike,
    level: Numbers,
    *,
    nargout: int | None = None,
) -> Bands:
    """Split the tensor wavelet kernel into bands of levels, for `backfitting`.

    Parameters
    ----------
    xapp, xtest : array_like, shapes (n, d) and (m, d)
        `xtest` may be empty.
    kerneloption : struct
        As in `tensorwavkernel`.
    level : array_like, shape (S, 2)
        The first and the last level of each band, from the option's jmin to its jmax. Only the
        first band has the father wavelets.

    Returns
    -------
    K, Kt : ndarray, shapes (n, n, S) and (m, n, S)
        Each may hold 10^9 values.

    Examples
    --------
    >>> CreateMultiLevelKernel([0.1, 0.7], [], {"wname": "Haar"}, [[0, 1], [2, 4]]).K.shape
    (2, 2, 2)
    """
    points, bands = as_dense("xapp", xapp), as_dense("level", level, 2)
    new = points[:0] if is_omitted(xtest) else as_dense("xtest", xtest, points.shape[1])
    whole = TensorWavelet.of(kerneloption)
    if (
        not len(bands)
        or (bands % 1).any()
        or (bands[:, 0] > bands[:, 1]).any()
        or ((bands[0, 0], bands[-1, 1], bands.min(), bands.max()) != (whole.first, whole.last) * 2)
    ):
        raise ValueError(
            f"level must list bands of whole numbers that run from jmin={whole.first} to "
            f"jmax={whole.last}; change it, or change those fields of kerneloption"
        )
    check_output(
        "the bands", max(len(points), len(new)) * len(points) * len(bands), "use fewer bands"
    )
    pages = [np.empty((len(rows), len(points), len(bands)), order="F") for rows in (points, new)]
    for number, (first, last) in enumerate(bands.astype(int).tolist()):
        band = replace(whole.between(first, last), father=whole.father and not number)
        for page, rows in zip(pages, (points, new) if len(new) else (points,)):
            kernel = Kernel(band.spanning(rows, points), name="tensorwavkernel")
            page[:, :, number] = kernel_matrix(kernel, rows, points)
    return Bands(K=pages[0], Kt=pages[1] if len(new) else np.empty((0, 0)))


def _as_pages(K: Numbers) -> Array:
    pages = as_array("K", K)
    if pages.ndim not in (2, 3):
        raise ValueError(f"K has shape {pages.shape}; give kernel matrices, as pages along axis 3")
    return np.atleast_3d(pages)


def backfitting(
    y: Numbers, K: Numbers, lambda_: Numbers, MaxIter: object = 200, verbose: object = 0
) -> Array:
    """Fit y by a sum of kernel expansions, each with its own ridge::

        min  |y - sum_s K_s c_s|^2 + sum_s lambda_s c_s'K_s c_s

    The optimum is c_s = r / lambda_s, where (I + sum_s K_s / lambda_s) r = y.

    Parameters
    ----------
    y : array_like, shape (n,)
        At most 20000 targets.
    K : array_like, shape (n, n, S)
    lambda_ : array_like, shape (S,)
        All above 0. `MaxIter` and `verbose` are ignored, since one system gives the optimum.

    Returns
    -------
    C : ndarray, shape (n, S)
        For `backfittingval`.

    Examples
    --------
    >>> backfitting([3], [[[1, 1]]], [1, 1])
    array([[1., 1.]])
    """
    targets, pages = as_vector("y", y), _as_pages(K)
    check_size(
        "backfitting", len(targets), MOST_POINTS, "points", "use svmreg on the summed kernel"
    )
    if pages.shape[:2] != (len(targets),) * 2 or not pages.size:
        raise ValueError(
            f"K has shape {pages.shape}; each page must be {(len(targets),) * 2}, as y has it"
        )
    ridges = as_vector("lambda_", lambda_, pages.shape[2])
    if ridges.min() <= 0:
        raise ValueError(f"lambda_ holds {ridges.min():g}; give each page a ridge above 0")
    no_basis = np.empty((len(targets), 0))
    residual, _, report = least_squares(pages @ (1 / ridges), targets, 1.0, no_basis, UNLIMITED)
    if report.failure:
        raise ConvergenceError(report.failure)
    return residual[:, None] / ridges


@returns_first
def backfittingval(K: Numbers, C: Numbers, *, nargout: int | None = None) -> Parts:
    """Evaluate the sum that `backfitting` found.

    Parameters
    ----------
    K : array_like, shape (m, n, S)
        The kernels between the new points and the training points.
    C : array_like, shape (n, S)
    nargout : int, optional
        Up to 2. Without it, `ypred` alone is returned.

    Returns
    -------
    ypred : ndarray, shape (m,)
    parts : ndarray, shape (m, S)
        K_s c_s for each s.

    Examples
    --------
    >>> backfittingval([[[1, 1]]], [[1, 1]])
    array([2.])
    """
    pages, weights = _as_pages(K), as_dense("C", C)
    if weights.shape != pages.shape[1:]:
        raise ValueError(f"C has shape {weights.shape}; for this K it must be {pages.shape[1:]}")
    parts = np.einsum("mns,ns->ms", pages, weights)
    return Parts(ypred=parts.sum(axis=1), parts=parts)
