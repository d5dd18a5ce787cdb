"""Regression with an epsilon-insensitive loss, and its squared, nu and sparse forms."""

import numpy as np

from ..conventions.inputs import as_scalar, default
from ..conventions.results import oriented, returns_all
from ..conventions.training import as_fraction, as_ridge, one_basis
from ..conventions.types import (
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Solver,
)
from ..core.regression import regress, regress_nu, regress_sparsely, regress_squared
from ..models.model import Model
from ..models.single import L2RegFit, NuRegFit, RegFit, SparseFit
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .training import StartLike, Targets, as_epsilon


@returns_all
@on_cores
def svmreg(
    x: PointsLike,
    y: Numbers,
    C: Numbers = 1000,
    epsilon: Scalar = 0.1,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    lambda_: Scalar = 1e-7,
    verbose: Scalar = 0,
    span: BasisLike = None,
    framematrix: object = None,
    vector: object = None,
    dual: object = None,
    alphainit: StartLike = None,
    *,
    phi: BasisLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> RegFit:
    """Train a support vector regression, with the loss max(abs(f(x) - y) - epsilon, 0).

    With v = a - a*, the multipliers solve::

        max  y'v - epsilon sum(a + a*) - v'Kv / 2 - lambda (a'a + a*'a*) / 2
        with 0 <= a, a* <= C,  and  span'v = 0

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    y : array_like, shape (n,) or (n, 1)
    C : float, or array_like of shape (n,) or (2n,)
        A cost for all points, for each point, or for each multiplier in (a, a*).
    epsilon : float
        The half-width of the tube.
    kernel, kerneloption, lambda_, verbose, span, phi, solver, max_seconds, nargout
        As in `svmclass`.
    framematrix, vector, dual
        Ignored: they serve kernels that never worked in the release.
    alphainit : array_like of shape (2n,) or fit, optional
        An earlier fit, or a guess at (a, a*).
    tol : float
        The largest KKT violation, in standard deviations of `y`.

    Returns
    -------
    xsup, ysup : ndarray, shapes (n_sv, d) and (n_sv,)
        The support vectors and their targets.
    w, b
        The non-zero v, and the bias or the coefficients of `span`, for `svmval`.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of the support vectors.
    alpha : ndarray, shape (2n,)
        All of (a, a*).
    obj : float
        The maximum, without the ridge.

    Examples
    --------
    >>> xsup, ysup, w, b = svmreg(range(6), [1, 3, 5, 7, 9, 11], 100, 0.1, "linear", nargout=4)
    >>> round(float(w @ xsup), 4), round(b, 4)
    (1.96, 1.1)
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-7)
    data = Targets("x y span", x, y, kernel, kerneloption, one_basis(phi, span))
    cost, width, start = data.costs(default(C, 1000)), as_epsilon(epsilon), data.start(alphainit)
    gram = data.tube_gram(settings)
    fit = regress(gram, data.y, cost, width, ridge, data.basis, settings, start)
    return RegFit(**data.fields(fit, settings))


@returns_all
@on_cores
def svmregL2(
    x: PointsLike,
    y: Numbers,
    C: Numbers = 1000,
    epsilon: Scalar = 0.1,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    lambda_: Scalar = 1e-7,
    verbose: Scalar = 0,
    span: BasisLike = None,
    framematrix: object = None,
    vector: object = None,
    dual: object = None,
    *,
    phi: BasisLike = None,
    alphainit: StartLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> L2RegFit:
    """Train a regression whose slacks cost C xi^2 / 2.

    This is `svmreg` with the ridge lambda + 1 / C, and no upper bound on the multipliers.

    Parameters
    ----------
    C : float
    x, y, epsilon, kernel, kerneloption, lambda_, verbose, span, phi, alphainit, solver, tol
        As in `svmreg`; `framematrix`, `vector` and `dual` are ignored.

    Returns
    -------
    xsup, ysup, w, b, alpha
        As in `svmreg`. Note that `alpha` comes before `pos` here.
    pos : ndarray, shape (n_sv,)
        The 0-based places of the non-zeros in `alpha`, which has 2n entries.

    Examples
    --------
    >>> svmregL2([-1, 1], [-1, 1], 1, 0, "linear", 1, 0).w.round(4)
    array([-0.3333,  0.3333])
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-7)
    data = Targets("x y span", x, y, kernel, kerneloption, one_basis(phi, span))
    cost, width = as_scalar("C", default(C, 1000), above=0, finite=False), as_epsilon(epsilon)
    start, gram = data.start(alphainit), data.tube_gram(settings)
    fit = regress_squared(gram, data.y, cost, width, ridge, data.basis, settings, start)
    fields = data.fields(fit, settings)
    fields["pos"] = np.flatnonzero(fields["alpha"])
    return L2RegFit(**fields)


@returns_all
@on_cores
def svmnureg(
    x: PointsLike,
    y: Numbers,
    C: Numbers = 1000,
    nu: Scalar = None,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    lambda_: Scalar = 1e-7,
    verbose: Scalar = 0,
    *,
    alphainit: StartLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> NuRegFit:
    """Train a nu regression, which finds the width of its own tube.

    With v = a* - a, it minimises v'Kv / 2 - y'v / C + lambda (a'a + a*'a*) / 2, with
    sum(v) = 0, sum(a + a*) = nu and 0 <= a, a* <= 1/n. So each point costs C / n.

    Parameters
    ----------
    C : float
        Finite.
    nu : float
        Required. At most this fraction of the points lie outside the tube. A ridge above 1e-4
        of k(x, x) is taken as part of the loss, and lets a point lie lambda abs(w) further out.
    x, y, kernel, kerneloption, lambda_, verbose, alphainit, solver, tol, max_seconds, nargout
        As in `svmreg`.

    Returns
    -------
    xsup, ysup, w, b
        As in `svmreg`, with w = C v.
    alpha : ndarray, shape (2n,)
        All of (a, a*). Its second half marks the points above the tube.
    epsilon : float
        The half-width of the tube.

    Examples
    --------
    >>> fit = svmnureg([0, 0, 1, 1], [-1, 1, 0, 2], 1000, 0.5, "linear")
    >>> round(fit.epsilon, 3)
    1.0
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-7)
    data = Targets("x y span", x, y, kernel, kerneloption)
    cost, fraction = as_scalar("C", default(C, 1000), above=0), as_fraction(nu)
    start = data.start(alphainit)
    if start is not None and not isinstance(alphainit, Model):
        start = -cost * np.roll(start, data.size)  # alpha is in other units, and in another order
    gram = data.tube_gram(settings)
    fit = regress_nu(
        gram, data.y, np.full(data.size, cost / data.size), fraction, ridge, settings, start
    )
    alpha = oriented(np.roll(np.abs(fit.variables), data.size) / cost, data.column)
    return NuRegFit(**data.fields(fit, settings))._replace(alpha=alpha)


@returns_all
@on_cores
def svmsparse(
    Xapp: PointsLike,
    yi: Numbers,
    mu: Scalar,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    lambda_: Scalar = 1e-7,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> SparseFit:
    """Fit Girosi's sparse approximation, min a'(K + lambda I)a - 2 y'a + mu sum(abs(a)).

    This is `svmreg` with epsilon = mu / 2, C = inf and no bias. It passes within
    mu / 2 + lambda abs(a_i) of each point, so it suits smooth signals, not noisy ones.

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
    yi : array_like, shape (n,) or (n, 1)
        Real targets.
    mu : float
        The price of the weights: the larger, the fewer.
    kernel, kerneloption, lambda_, solver, tol, max_seconds, nargout
        As in `svmreg`.

    Returns
    -------
    xsup, w, w0
        The model, for `svmval`, with w0 = 0. The attributes ``pos`` and ``obj`` (the minimum,
        without the ridge) ride beside them.

    Examples
    --------
    >>> svmsparse([0, 7], [1, 0.1], 0.5).w.round(4)
    array([0.75])
    """
    settings, ridge = Settings.of(solver, tol, 0, max_seconds), as_ridge(lambda_, 1e-7)
    data = Targets("Xapp yi phi", Xapp, yi, kernel, kerneloption, centre=False)
    price = as_scalar("mu", mu, least=0)
    fit = regress_sparsely(data.tube_gram(settings), data.y, price, ridge, settings)
    return SparseFit(**data.fields(fit, settings))
