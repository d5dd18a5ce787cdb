"""Regression with an epsilon-insensitive loss, and its squared, nu and sparse forms."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..conventions.inputs import Array, as_scalar, as_vector, default, is_column
from ..conventions.outputs import Named, as_bias, oriented, outputs
from ..conventions.training import as_basis, as_costs, as_start
from ..kernels.gram import Coded, Gram
from ..kernels.sample import as_sample
from ..kernels.tiles import SMALL
from ..runtime.threads import on_cores
from ..solvers.choice import Settings, solve
from ..solvers.problem import Problem, Solution
from .fitting import FitInfo, Run, as_fraction, as_ridge, basis_or_ones, signed_box

NO_FIT = (
    "no function of this kernel stays within epsilon of every point (to working precision), "
    "so C=inf has no solution; give a finite C"
)


def tube_problem(
    gram: Gram, y: Array, cost: Array, epsilon: float, ridge: float, basis: Array | None
) -> Problem:
    """The dual in the 2n variables (a, -a*), whose two halves add up to the weights v.

    It is min v'Kv/2 - y'v + epsilon sum(a + a*) + ridge (|a|^2 + |a*|^2)/2, with phi'v = 0.
    """
    size = len(y)
    points, signs = np.arange(2 * size) % size, np.repeat([1.0, -1.0], size)
    phi = basis_or_ones(basis, size)[points]
    spread = (y.std() if y.min() < y.max() else abs(y[0])) or epsilon or 1.0
    return Problem(
        Coded(gram, points),
        np.full(2 * size, ridge),
        epsilon * signs - y[points],
        *signed_box(signs, cost),
        phi,
        np.zeros(phi.shape[1]),
        scale=lambda multipliers: spread,
        unbounded=NO_FIT,
    )


def tube_weights(solution: Solution) -> Array:
    """v = a - a*. With epsilon = 0 the two can cancel, and what rounding leaves is no weight."""
    above, below = solution.a.reshape(2, -1)
    v = above + below
    return np.where(np.abs(v) > 1e-13 * np.minimum(above, -below), v, 0)


def halves_of(v: Array) -> Array:
    """The variables (a, -a*) for the weights v, with a or a* zero at each point."""
    return np.append(np.maximum(v, 0), np.minimum(v, 0))


def solve_tube(problem: Problem, settings: Settings, start: Array | None = None) -> Solution:
    """Solve a `tube_problem`, and certify the weights as they will be returned."""
    size = len(problem.linear) // 2
    solution = solve(problem, settings, start, size)
    if not solution.a.reshape(2, -1).all(axis=0).any():
        return solution
    finish = Settings("activeset" if size <= SMALL else "smo", settings.tol)
    netted = solve(problem, finish, halves_of(tube_weights(solution)))
    return replace(
        netted, solvers=solution.solvers, iterations=solution.iterations + netted.iterations
    )


class Targets:
    """The arguments that the regression trainers share, under the `names` of x and y."""

    def __init__(self, names: str, x: Any, y: Any, kernel: Any, option: Any, span: Any) -> None:
        x_name, y_name = names.split()
        self.y, self.column = as_vector(y_name, y), is_column(y)
        self.size = len(self.y)
        self.sample = as_sample(x_name, x, kernel, option, (y_name, self.size))
        self.basis = as_basis("span", span, self.size, y_name)

    def costs(self, C: Any) -> Array:
        cost = as_costs(C, self.size, 2 * self.size)
        if not cost.any():
            raise ValueError("C is 0 for every point, so nothing would be fitted; give C > 0")
        return cost

    def problem(self, run: Run, C: Any, epsilon: Any, ridge: float) -> Problem:
        cost, epsilon = self.costs(C), as_scalar("epsilon", default(epsilon, 0.1), least=0)
        gram = run.gram(self.sample, 2 * self.size)
        return tube_problem(gram, self.y, cost, epsilon, ridge, self.basis)

    def model(self, solution: Solution, info: FitInfo) -> Named:
        v = tube_weights(solution)
        pos = np.flatnonzero(v)
        alpha = np.abs(halves_of(v))
        named = {"ysup": self.y[pos], "w": v[pos], "alpha": alpha}
        named = {name: oriented(vector, self.column) for name, vector in named.items()}
        return named | {"xsup": self.sample.rows(pos), "pos": pos, "info": info}

    def bias(self, solution: Solution) -> Named:
        return {"b": as_bias(solution.multipliers, self.basis, self.column)}


@outputs("xsup ysup w b pos alpha obj")
@on_cores
def svmreg(
    x: Any,
    y: Any,
    C: Any = 1000,
    epsilon: Any = 0.1,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    lambda_: Any = 1e-7,
    verbose: Any = 0,
    span: Any = None,
    framematrix: Any = None,
    vector: Any = None,
    dual: Any = None,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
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
    kernel, kerneloption, lambda_, verbose, span, solver, nargout
        As in `svmclass`, where `span` is called phi.
    framematrix, vector, dual
        Ignored: they serve the wavelet kernels, which are not ported.
    alphainit : array_like, shape (2n,), optional
        A starting guess for (a, a*).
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
    run, data = Run(solver, tol, verbose), Targets("x y", x, y, kernel, kerneloption, span)
    start = as_start("alphainit", alphainit, 2 * data.size)
    start = None if start is None else halves_of(start[: data.size] - start[data.size :])
    problem = data.problem(run, default(C, 1000), epsilon, as_ridge(lambda_, 1e-7))
    solution = solve_tube(problem, run.settings, start)
    info = run.report(data.sample.name, [solution])
    return data.model(solution, info) | data.bias(solution) | {"obj": info.objective}


@outputs("xsup ysup w b alpha pos")
@on_cores
def svmregL2(
    x: Any,
    y: Any,
    C: Any = 1000,
    epsilon: Any = 0.1,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    lambda_: Any = 1e-7,
    verbose: Any = 0,
    span: Any = None,
    framematrix: Any = None,
    vector: Any = None,
    dual: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train a regression whose slacks cost C xi^2 / 2.

    This is `svmreg` with the ridge lambda + 1 / C, and no upper bound on the multipliers.

    Parameters
    ----------
    C : float
    x, y, epsilon, kernel, kerneloption, lambda_, verbose, span, solver, tol, nargout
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
    run, data = Run(solver, tol, verbose), Targets("x y", x, y, kernel, kerneloption, span)
    softness = 1 / as_scalar("C", default(C, 1000), above=0, finite=False)
    problem = data.problem(run, np.inf, epsilon, as_ridge(lambda_, 1e-7) + softness)
    solution = solve_tube(problem, run.settings)
    objective = -solution.objective - softness * solution.a @ solution.a / 2
    named = data.model(solution, run.report(data.sample.name, [solution], objective))
    return named | data.bias(solution) | {"pos": np.flatnonzero(named["alpha"])}


@outputs("xsup ysup w b alpha epsilon")
@on_cores
def svmnureg(
    x: Any,
    y: Any,
    C: Any = 1000,
    nu: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    lambda_: Any = 1e-7,
    verbose: Any = 0,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train a nu regression, which finds the width of its own tube.

    With v = a* - a, it minimises v'Kv / 2 - y'v / C + lambda (a'a + a*'a*) / 2, with
    sum(v) = 0, sum(a + a*) = nu and 0 <= a, a* <= 1/n. So each point costs C / n.

    Parameters
    ----------
    C : float
        Finite.
    nu : float
        Required. At most this fraction of the points lie outside the tube.
    x, y, kernel, kerneloption, lambda_, verbose, solver, tol, nargout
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
    run, data = Run(solver, tol, verbose), Targets("x y", x, y, kernel, kerneloption, None)
    C, nu = as_scalar("C", default(C, 1000), above=0), as_fraction(nu)
    # In the variables C v, this is svmreg's problem with epsilon as one more multiplier.
    signs = np.repeat([1.0, -1.0], data.size)
    problem = replace(
        data.problem(run, C / data.size, 0, as_ridge(lambda_, 1e-7)),
        equalities=np.column_stack([np.ones(len(signs)), signs]),
        rhs=np.array([0, C * nu]),
        groups=(signs < 0).astype(np.intp),
    )
    solution = solve(problem, run.settings, None, data.size)
    b, epsilon = solution.multipliers.tolist()
    alpha = oriented(np.roll(np.abs(solution.a), data.size) / C, data.column)
    named = data.model(solution, run.report(data.sample.name, [solution]))
    return named | {"b": b, "alpha": alpha, "epsilon": epsilon}


@outputs("xsup w w0")
@on_cores
def svmsparse(
    Xapp: Any,
    yi: Any,
    mu: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    lambda_: Any = 1e-7,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Fit Girosi's sparse approximation, min a'(K + lambda I)a - 2 y'a + mu sum(abs(a)).

    This is `svmreg` with epsilon = mu / 2, C = inf and no bias. It passes within mu / 2 of every
    point, so it suits smooth signals, not noisy ones.

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
    yi : array_like, shape (n,) or (n, 1)
        Real targets.
    mu : float
        The price of the weights: the larger, the fewer.
    kernel, kerneloption, lambda_, solver, tol, nargout
        As in `svmreg`.

    Returns
    -------
    xsup, w, w0
        The model, for `svmval`, with w0 = 0. The attributes ``pos`` and ``obj`` (the minimum,
        without the ridge) ride beside them.

    Examples
    --------
    >>> svmsparse([0, 10], [1, 0.1], 0.5).w.round(4)
    array([0.75])
    """
    run, data = Run(solver, tol, 0), Targets("Xapp yi", Xapp, yi, kernel, kerneloption, None)
    data.basis = np.empty((data.size, 0))
    problem = data.problem(run, np.inf, as_scalar("mu", mu, least=0) / 2, as_ridge(lambda_, 1e-7))
    problem.remedy = "scale the data (see normalizemeanstd), or raise mu or lambda_"
    problem.unbounded = (
        "no minimum exists: no function of this kernel passes within mu/2 of every point (to "
        "working precision), or the kernel is indefinite; raise mu or lambda_"
    )
    solution = solve_tube(problem, run.settings)
    info = run.report(data.sample.name, [solution], 2 * solution.objective)
    return data.model(solution, info) | {"w0": 0.0, "obj": info.objective}
