"""Machines without labels: the one-class machine, and the smallest enclosing sphere."""

import numpy as np

from ..conventions.errors import fewer_outputs
from ..conventions.inputs import as_scalar, default, is_column, is_omitted
from ..conventions.results import oriented, returns_all
from ..conventions.training import as_fraction
from ..conventions.types import Array, KernelLike, Numbers, OptionLike, PointsLike, Scalar, Solver
from ..core.oneclass import ONE_CLASS_RIDGE, one_class, smallest_sphere
from ..kernels.functions import inverse_norms
from ..kernels.gram import Reindexed
from ..kernels.memory import check_output
from ..models.expansion import expand
from ..models.model import Model
from ..models.single import OneClassFit, SphereFit
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .evaluation import of_kind
from .training import StartLike, Training


class Unlabelled(Training):
    machine = "region"

    def __init__(self, x: PointsLike, kernel: KernelLike, option: OptionLike, centre: bool) -> None:
        kernel = "numerical" if is_omitted(x) else kernel
        super().__init__("x y phi", x, None, kernel, option, centre=centre)


@returns_all
@on_cores
def svmoneclass(
    x: PointsLike,
    kernel: KernelLike,
    kerneloption: OptionLike,
    nu: Scalar,
    verbose: Scalar = 0,
    alphainit: StartLike = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> OneClassFit:
    """Train a one-class machine, which is positive on most of the data.

    With G the normalised kernel, it minimises alpha'(G + 1e-8 I)alpha / 2, with sum(alpha) = 1
    and 0 <= alpha <= 1 / (nu n).

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        If it is empty, G is ``kerneloption.matrix`` as given.
    nu : float
        At most this fraction of the training points score below 0.
    kernel, kerneloption, verbose, alphainit, solver, tol, max_seconds, nargout
        As in `svmclass`.

    Returns
    -------
    xsup, alpha : ndarray, shapes (n_sv, d) and (n_sv,)
    rho : float
        Minus the textbook offset: `svmoneclassval` adds it. Within the tolerance, it is chosen
        so that the free support vectors, which lie on the frontier, count as inside.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of the support vectors.
    Ksup : ndarray, shape (n_sv, n_sv)
        G between them, of at most 10^9 values. ``nargout=4`` spares it.

    Examples
    --------
    >>> svmoneclass([0, 3], "gaussian", 1, 0.5).alpha
    array([0.5, 0.5])
    """
    settings, fraction = Settings.of(solver, tol, verbose, max_seconds), as_fraction(nu)
    data, with_block = Unlabelled(x, kernel, kerneloption, centre=False), nargout in (None, 5)
    if with_block:
        check_output("the output Ksup", int(fraction * data.size) ** 2, fewer_outputs(4))
    start, gram = data.start(alphainit), data.gram(settings)
    if data.sample.points is not None and (gram.diagonal != 1).any():
        gram = Reindexed(gram, np.arange(data.size), inverse_norms("x", gram.diagonal)[:, None])
    fit = one_class(gram, 1 / (fraction * data.size), ONE_CLASS_RIDGE, settings, start)
    if with_block:
        check_output("the output Ksup", len(fit.support) ** 2, fewer_outputs(4))
    return OneClassFit(
        xsup=data.sample.rows(fit.support),
        alpha=fit.weights,
        rho=fit.bias.item(),
        pos=fit.support,
        Ksup=gram.square(fit.support) if with_block else np.empty((0, 0)),
        info=data.info(fit, settings),
        **data.described(),
    )


def svmoneclassval(
    x: PointsLike,
    xsup: PointsLike | OneClassFit,
    alpha: Numbers = None,
    rho: Scalar = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
) -> Array:
    """Evaluate a one-class machine: ``normalizekernel(x, ..., xsup) @ alpha + rho``.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, alpha, rho
        From `svmoneclass`; or the whole fit, alone.
    kernel, kerneloption
        As in `svmval`. A 'numerical' matrix, of shape (n, n_sv), is used as given.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Positive inside the region. It is a column if `alpha` is one.

    Examples
    --------
    >>> svmoneclassval([0, 50], [0], [1], -0.5)
    array([ 0.5, -0.5])
    """
    if isinstance(xsup, Model):
        fit = of_kind(xsup, OneClassFit, "svmoneclassval", alpha, rho)
        return fit._evaluate(x, None, kernel, kerneloption)
    offset = as_scalar("rho", rho)
    new = expand("x xsup alpha", x, xsup, alpha, kernel, kerneloption)
    return oriented(new.normalised() + offset, is_column(alpha))


@returns_all
@on_cores
def r2smallestsphere(
    x: PointsLike,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    C: Numbers = np.inf,
    betainit: StartLike = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> SphereFit:
    """Find the smallest sphere around the points, in feature space.

    With G = K + I / C, it maximises beta'diag(G) - beta'G beta - 1e-7 beta'beta / 2, with
    sum(beta) = 1 and beta >= 0.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        If it is empty, K is ``kerneloption.matrix``, whatever `kernel` is.
    C : float
        inf or 0 adds nothing to K.
    betainit : array_like of shape (n,) or fit, optional
        An earlier fit, or a guess at beta.
    kernel, kerneloption, solver, tol, max_seconds, nargout
        As in `svmclass`.

    Returns
    -------
    beta : ndarray, shape (n,)
        The centre's weights.
    r2 : float
        The squared radius, beta'diag(G) - beta'G beta.
    pos : ndarray
        The 0-based rows with beta > 0.

    Examples
    --------
    >>> round(r2smallestsphere([0, 1, 4], "linear").r2, 6)
    4.0
    """
    settings, data = (
        Settings.of(solver, tol, 0, max_seconds),
        Unlabelled(x, kernel, kerneloption, centre=True),
    )
    softness = 1 / (as_scalar("C", default(C, np.inf), least=0, finite=False) or np.inf)
    start = data.start(betainit, "betainit")
    fit = smallest_sphere(data.gram(settings), softness, settings, start)
    return SphereFit(
        beta=fit.variables,
        r2=fit.objective,
        pos=fit.support,
        xsup=data.sample.rows(fit.support),
        rho=fit.bias.item(),
        middle=default(data.sample.centre, np.empty(0)),
        info=data.info(fit, settings),
        **data.described(),
    )
