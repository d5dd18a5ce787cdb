"""Two classes: the slides' machine, its squared-slack form and its nu form."""

import numpy as np

from ..conventions.inputs import as_scalar
from ..conventions.results import returns_all
from ..conventions.training import as_ridge, one_basis
from ..conventions.types import (
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Solver,
)
from ..core.classification import classify, classify_nu, classify_squared
from ..models.single import ClassFit, NuClassFit, ReleaseClassFit
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .training import StartLike, TwoClasses


@returns_all
@on_cores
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
) -> ClassFit:
    """Train a support vector classifier, f(x) = sum_i w_i k(x, xsup_i) + sum_j w0_j phi_j(x).

    With H_ij = y_i y_j k(x_i, x_j), the multipliers solve the slides' dual::

        min  alpha'(H + lambda I)alpha / 2 - sum(alpha)
        with 0 <= alpha_i <= C_i,  and  sum_i alpha_i y_i phi_j(x_i) = 0 for each j

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
        One point per row. It may be empty with kernel 'numerical'.
    yi : array_like, shape (n,) or (n, 1)
        Labels, -1 or +1. A column gives columns back.
    C : float or array_like of shape (n,)
        The cost of a unit of slack. inf is a hard margin.
    lambda_ : float
        The ridge. It is part of the problem, and may be 0.
    kernel, kerneloption
        As in `svmkernel`. The width of a radial kernel may be "scale", which suits it to the
        spread of `Xapp`; the result's ``kerneloption`` is then the number.
    verbose : bool
        Print a summary, and show a progress bar if the fit lasts.
    phi, span : array_like of shape (n, m) or callable, optional
        The whole basis at `Xapp`, under either name: no constant is added. Omitted, empty or 1,
        it is the constant. A function is given the points as an (n, d) array, and is remembered.
    alphainit : array_like of shape (n,) or fit, optional
        An earlier fit, or a guess at the multipliers of all points. It need not be feasible.
    solver : {'auto', 'cvxopt', 'activeset', 'smo', 'simplex'}
        'auto' is cvxopt up to 250 points, and SMO beyond or from a warm start.
    tol : float
        The largest KKT violation that the certificate accepts, in units of the margin.
    max_seconds : float, optional
        Stop after about this long. Measuring the model that was reached takes one pass over the
        points, for which the solver tries to leave time.
    max_iter : int, optional
        Stop after this many of the solver's steps, to see where it is on its way.
    nargout : int, optional
        Return only the first `nargout` outputs.

    Returns
    -------
    xsup : ndarray, shape (n_sv, d)
        The support vectors.
    w : ndarray, shape (n_sv,)
        Their weights, ``alpha * yi[pos]``.
    w0 : float or ndarray of shape (m,)
        The bias, or the coefficients of `phi`.
    tps : float
        Seconds taken.
    alpha : ndarray, shape (n_sv,)
        The non-zero multipliers.

    Raises
    ------
    ConvergenceError
        If float64 cannot certify an optimum, or a limit is reached first. Its ``fit`` is the best
        model found.

    Notes
    -----
    The tuple also has the attributes ``pos`` (0-based rows of the support vectors), ``obj``
    (the dual maximum, without the ridge) and ``info`` (``solver``, ``iterations``,
    ``kkt_violation``), the slides' ``slack``, ``margin``, ``primal`` and ``gap``, and the methods
    ``predict`` and ``decision_function``. For the release's seven outputs, use
    `svmtoolbox.svmkm.svmclass`.

    Examples
    --------
    >>> fit = svmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear")
    >>> xsup, w, w0, tps, alpha = fit
    >>> fit.pos, w, round(w0, 6)
    (array([1, 2]), array([-0.5,  0.5]), -2.0)
    >>> fit.predict([1.5, 2.5]), round(fit.margin, 6)
    (array([-1.,  1.]), 1.0)
    """
    settings = Settings.of(solver, tol, verbose, max_seconds, max_iter)
    ridge = as_ridge(lambda_, 1e-9)
    data = TwoClasses("Xapp yi phi", Xapp, yi, kernel, kerneloption, one_basis(phi, span))
    cost, start = data.costs(C), data.start(alphainit)
    settings.on_overlap = data.run.warn_of_overlap  # such a fit can last: do not wait for its end
    fit = classify(data.gram(settings), data.y, cost, ridge, data.basis, settings, start)
    return ClassFit(**data.fields(fit, settings))


@returns_all
@on_cores
def svmclassL2(
    x: PointsLike,
    y: Numbers,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    span: BasisLike = None,
    alphainit: StartLike = None,
    *,
    phi: BasisLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> ReleaseClassFit:
    """Train a classifier whose slacks cost C xi^2 / 2.

    This is `svmclass` with K + diag(1 / C) for K, and no upper bound on the multipliers.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, phi, alphainit, solver, tol
        As in `svmclass`.
    max_seconds, nargout
        Likewise.

    Returns
    -------
    xsup, w, b, pos, timeps, alpha, obj
        As in `svmtoolbox.svmkm.svmclass`. `obj` includes the 1 / C term.

    Examples
    --------
    >>> svmclassL2([-1, 1], [-1, 1], 1, 0, "linear").alpha.round(4)
    array([0.3333, 0.3333])
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data = TwoClasses("x y span", x, y, kernel, kerneloption, one_basis(phi, span))
    cost, start = data.costs(C), data.start(alphainit)
    fit = classify_squared(data.gram(settings), data.y, cost, ridge, data.basis, settings, start)
    return ReleaseClassFit(**data.fields(fit, settings))


@returns_all
@on_cores
def svmnuclass(
    x: PointsLike,
    y: Numbers,
    nu: Scalar,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    span: BasisLike = None,
    alphainit: StartLike = None,
    *,
    phi: BasisLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> NuClassFit:
    """Train a nu classifier.

    It minimises alpha'(H + lambda I)alpha / 2, with 0 <= alpha <= 1/n, sum(alpha) = nu and the
    equalities of `svmclass`. The model is not rescaled: its margin is `rho`.

    Parameters
    ----------
    nu : float
        At least this fraction of the points are support vectors, and at most this fraction are
        misclassified. It cannot pass twice the smaller class's share. If it is too small for
        overlapping classes to leave a margin, that is a `ConvergenceError`.
    x, y, lambda_, kernel, kerneloption, verbose, span, phi, alphainit, solver, tol
        As in `svmclass`.
    max_seconds, nargout
        Likewise.

    Returns
    -------
    xsup, w, b
        The model, for `svmval`.
    rho : float
        y f(x) = rho - lambda alpha on the free support vectors.
    pos, timeps, alpha, obj
        As in `svmtoolbox.svmkm.svmclass`, with `obj` = -alpha'H alpha / 2.

    Examples
    --------
    >>> round(svmnuclass([0, 1, 3, 4], [-1, -1, 1, 1], 0.2, 0, "linear").rho, 6)
    0.2
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data = TwoClasses("x y span", x, y, kernel, kerneloption, one_basis(phi, span))
    fraction, start = as_scalar("nu", nu, above=0), data.start(alphainit)
    weights, gram = data.costs(1), data.gram(settings)
    fit = classify_nu(fraction, gram, data.y, weights, ridge, data.basis, settings, start)
    return NuClassFit(**data.fields(fit, settings), rho=fit.level)
