"""Every name of the 2008 release and of `svmtoolbox`, with `svmclass` in the release's order."""

import numpy as np

import svmtoolbox as slides
from svmtoolbox import *  # noqa: F403

from . import features, paths, ranking, wavelets
from .conventions.files import fileaccess  # noqa: F401
from .conventions.results import returns_all
from .conventions.types import (
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Solver,
)
from .features import *  # noqa: F403
from .machines.training import StartLike
from .models.single import ReleaseClassFit
from .paths import *  # noqa: F403
from .ranking import *  # noqa: F403
from .wavelets import *  # noqa: F403

# The spellings that the release's examples use.
dataset, svmregls = slides.datasets, slides.svmregLS

__all__ = sorted(
    {"dataset", "fileaccess", "svmregls"}.union(
        *(module.__all__ for module in (slides, features, paths, ranking, wavelets))
    )
)


@returns_all  # type: ignore[no-redef]
def svmclass(
    Xapp: PointsLike,
    yi: Numbers,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    phi: BasisLike = None,
    alphainit: StartLike = None,
    *,
    span: BasisLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    max_iter: Scalar = None,
    nargout: int | None = None,
) -> ReleaseClassFit:
    """Train a support vector classifier, and return the release's seven outputs.

    Parameters
    ----------
    Xapp, yi, C, lambda_, kernel, kerneloption, verbose, phi, alphainit, span, solver, tol
        As in `svmtoolbox.svmclass`, which states the problem.
    max_seconds, max_iter, nargout
        Likewise.

    Returns
    -------
    xsup, w : ndarray, shapes (n_sv, d) and (n_sv,)
        The support vectors and their weights, ``alpha * yi[pos]``.
    b : float or ndarray of shape (m,)
        The bias, or the coefficients of `phi`.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of the support vectors.
    timeps : float
        Seconds taken.
    alpha : ndarray, shape (n_sv,)
        The non-zero multipliers.
    obj : float
        sum(alpha) - alpha'H alpha / 2, without the ridge.

    Examples
    --------
    >>> xsup, w, b, pos = svmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear", nargout=4)
    >>> pos
    array([1, 2])
    """
    arguments = Xapp, yi, C, lambda_, kernel, kerneloption, verbose, phi, alphainit
    fit = slides.svmclass.__wrapped__(
        *arguments, span=span, solver=solver, tol=tol, max_seconds=max_seconds, max_iter=max_iter
    )
    return ReleaseClassFit(**vars(fit))
