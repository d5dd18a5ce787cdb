"""Two classes: the slides' machine, its squared-slack form and its nu form."""

from typing import Any

import numpy as np

from ..conventions.inputs import Array, as_scalar, default, is_column
from ..conventions.outputs import Named, as_bias, oriented, outputs
from ..conventions.training import as_basis, as_costs, as_signs, as_start, check_present
from ..kernels.gram import Gram
from ..kernels.sample import as_sample
from ..runtime.threads import on_cores
from ..solvers.choice import Settings, solve
from ..solvers.problem import Infeasible, Problem, Solution
from .fitting import FitInfo, Run, as_ridge, basis_or_ones, signed_box

NOT_SEPARABLE = (
    "the classes are not separable with this kernel (to working precision), "
    "so C=inf has no solution; give a finite C"
)


def margin_problem(gram: Gram, y: Array, cost: Array, ridge: Any, basis: Array | None) -> Problem:
    """The slides' dual in a = alpha * y: min a'(K + ridge)a/2 - y'a, with phi'a = 0."""
    phi = basis_or_ones(basis, len(y))
    lower, upper = signed_box(y, cost)
    ridges, zeros = np.full(len(y), ridge), np.zeros(phi.shape[1])
    return Problem(gram, ridges, -y, lower, upper, phi, zeros, unbounded=NOT_SEPARABLE)


def solve_margin(
    problem: Problem, settings: Settings, start: Array | None, points: int | None = None
) -> Solution:
    """Solve a `margin_problem`, and note whether a hard margin had to give way."""
    solution = solve(problem, settings, start, points)
    hard = np.isinf(problem.upper - problem.lower)
    if hard.any():
        slack = np.abs(problem.ridge * solution.a)[hard].max()
        # A ridge that is large against the kernel is meant as a soft margin.
        meant = problem.ridge.max() > 1e-4 * problem.gram.diagonal.mean()
        solution.overlap = slack > (0.999 if meant else 0.02)
    return solution


class TwoClasses:
    """The arguments that the binary trainers share, under the `names` of x, y and the basis."""

    def __init__(
        self, names: str, x: Any, y: Any, kernel: Any, option: Any, basis: Any, alphainit: Any
    ) -> None:
        x_name, self.y_name, basis_name = names.split()
        self.y, self.column = as_signs(self.y_name, y), is_column(y)
        size = len(self.y)
        self.sample = as_sample(x_name, x, kernel, option, (self.y_name, size))
        self.basis = as_basis(basis_name, basis, size, self.y_name)
        start = as_start("alphainit", alphainit, size)
        self.start = None if start is None else start * self.y

    def costs(self, C: Any) -> Array:
        cost = as_costs(default(C, np.inf), len(self.y))
        check_present(self.y_name, "+1", self.y > 0, cost)
        check_present(self.y_name, "-1", self.y < 0, cost)
        return cost

    def model(self, a: Array, multipliers: Array, info: FitInfo) -> Named:
        pos = np.flatnonzero(a)
        w, w0 = oriented(a[pos], self.column), as_bias(multipliers, self.basis, self.column)
        named = {"xsup": self.sample.rows(pos), "w": w, "alpha": np.abs(w), "pos": pos}
        named |= {"w0": w0, "b": w0, "tps": info.seconds, "timeps": info.seconds}
        return named | {"obj": info.objective, "info": info}


@outputs("xsup w w0 tps alpha")
@on_cores
def svmclass(
    Xapp: Any,
    yi: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    phi: Any = None,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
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
        As in `svmkernel`.
    verbose : bool
        Print a summary, and show a progress bar if the fit lasts.
    phi : array_like, shape (n, m), optional
        The whole basis at `Xapp`: no constant is added. Omitted, empty or 1, it is the constant.
    alphainit : array_like, shape (n,), optional
        A starting guess for the multipliers of all points. It need not be feasible.
    solver : {'auto', 'cvxopt', 'activeset', 'smo', 'simplex'}
        'auto' is cvxopt up to 250 points, and SMO beyond or from a warm start.
    tol : float
        The largest KKT violation that the certificate accepts, in units of the margin.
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
        If float64 cannot certify an optimum.

    Notes
    -----
    The tuple also has the attributes ``pos`` (0-based rows of the support vectors), ``obj``
    (the dual maximum, without the ridge) and ``info`` (``solver``, ``iterations``,
    ``kkt_violation``). For the release's seven outputs, use `svmtoolbox.svmkm.svmclass`.

    Examples
    --------
    >>> fit = svmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear")
    >>> xsup, w, w0, tps, alpha = fit
    >>> fit.pos, w, round(w0, 6)
    (array([1, 2]), array([-0.5,  0.5]), -2.0)
    """
    run, ridge = Run(solver, tol, verbose), as_ridge(lambda_, 1e-9)
    data = TwoClasses("Xapp yi phi", Xapp, yi, kernel, kerneloption, phi, alphainit)
    cost = data.costs(C)
    problem = margin_problem(run.gram(data.sample), data.y, cost, ridge, data.basis)
    solution = solve_margin(problem, run.settings, data.start)
    return data.model(solution.a, solution.multipliers, run.report(data.sample.name, [solution]))


@outputs("xsup w b pos timeps alpha obj")
@on_cores
def svmclassL2(
    x: Any,
    y: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    span: Any = None,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train a classifier whose slacks cost C xi^2 / 2.

    This is `svmclass` with K + diag(1 / C) for K, and no upper bound on the multipliers.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, alphainit, solver, tol, nargout
        As in `svmclass`, where `span` is called phi.

    Returns
    -------
    xsup, w, b, pos, timeps, alpha, obj
        As in `svmtoolbox.svmkm.svmclass`. `obj` includes the 1 / C term.

    Examples
    --------
    >>> svmclassL2([-1, 1], [-1, 1], 1, 0, "linear").alpha.round(4)
    array([0.3333, 0.3333])
    """
    run, ridge = Run(solver, tol, verbose), as_ridge(lambda_, 1e-9)
    data = TwoClasses("x y span", x, y, kernel, kerneloption, span, alphainit)
    cost = data.costs(C)
    softness, bound = 1 / np.where(cost > 0, cost, np.inf), np.where(cost > 0, np.inf, 0)
    gram = run.gram(data.sample)
    problem = margin_problem(gram, data.y, bound, ridge + softness, data.basis)
    solution = (solve_margin if np.isinf(cost).all() else solve)(problem, run.settings, data.start)
    objective = -solution.objective - softness @ solution.a**2 / 2
    info = run.report(data.sample.name, [solution], objective)
    return data.model(solution.a, solution.multipliers, info)


@outputs("xsup w b rho pos timeps alpha obj")
@on_cores
def svmnuclass(
    x: Any,
    y: Any,
    nu: Any,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    span: Any = None,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train a nu classifier.

    It minimises alpha'(H + lambda I)alpha / 2, with 0 <= alpha <= 1/n, sum(alpha) = nu and the
    equalities of `svmclass`. The model is not rescaled: its margin is `rho`.

    Parameters
    ----------
    nu : float
        At least this fraction of the points are support vectors, and at most this fraction lie
        inside the margin. It cannot pass twice the smaller class's share.
    x, y, lambda_, kernel, kerneloption, verbose, span, alphainit, solver, tol, nargout
        As in `svmclass`, where `span` is called phi.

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
    run, ridge = Run(solver, tol, verbose), as_ridge(lambda_, 1e-9)
    data = TwoClasses("x y span", x, y, kernel, kerneloption, span, alphainit)
    nu, y, size = as_scalar("nu", nu, above=0), data.y, len(data.y)
    lower, upper = signed_box(y, data.costs(1 / size))
    phi = basis_or_ones(data.basis, size)
    problem = Problem(
        run.gram(data.sample),
        np.full(size, ridge),
        np.zeros(size),
        lower,
        upper,
        np.column_stack([phi, -y]),
        np.append(np.zeros(phi.shape[1]), -nu),
        scale=lambda multipliers: abs(multipliers[-1]),
        groups=(y > 0).astype(np.intp),
        remedy="raise nu or lambda_: below some nu, overlapping classes leave no margin at all",
    )
    try:
        solution = solve(problem, run.settings, data.start)
    except Infeasible:
        raise ValueError(
            f"nu is {nu:g}, which these classes cannot reach; the largest nu is "
            f"{_largest_nu(y, phi):.6g}"
        ) from None
    info = run.report(data.sample.name, [solution])
    rho = float(solution.multipliers[-1])
    return data.model(solution.a, solution.multipliers[:-1], info) | {"rho": rho}


def _largest_nu(y: Array, phi: Array) -> float:
    from scipy.optimize import linprog

    result = linprog(-np.ones(len(y)), A_eq=phi.T * y, b_eq=np.zeros(phi.shape[1]), bounds=(0, 1))
    return abs(result.fun) / len(y)
