"""Two classes: the slides' machine, its squared-slack form and its nu form."""

from dataclasses import replace

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array
from ..kernels.gram import Gram
from ..solvers.choice import Settings, solve
from ..solvers.problem import Equalities, Infeasible, Problem
from .fit import Fit, basis_or_ones, signed_box, softens

NOT_SEPARABLE = (
    "the classes are not separable with this kernel (to working precision), "
    "so C=inf has no solution; give a finite C"
)
OVERLAP = 0.02  # of the margin: a slack that a hard margin was not meant to have


def margin_problem(
    gram: Gram, y: Array, cost: Array, ridge: Array | float, basis: Array | None
) -> Problem:
    """The slides' dual in a = alpha * y: min a'(K + ridge)a/2 - y'a, with phi'a = 0."""
    phi = basis_or_ones(basis, len(y))
    lower, upper = signed_box(y, cost)
    ridges, zeros = np.full(len(y), ridge), np.zeros(phi.shape[1])
    return Problem(gram, ridges, -y, lower, upper, phi, zeros, unbounded=NOT_SEPARABLE)


def classify(
    gram: Gram,
    y: Array,
    cost: Array,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """The slides' machine, for labels -1 and +1. `start` is a guess at each point's weight."""
    problem = margin_problem(gram, y, cost, ridge, basis)
    fit = Fit.of(problem, solve(problem, settings, start))
    if (hard := np.isinf(cost)).any():
        slack = ridge * np.abs(fit.variables[hard]).max()
        fit.report.overlap = slack > (0.999 if softens(ridge, gram) else OVERLAP)
    return fit


def classify_squared(
    gram: Gram,
    y: Array,
    cost: Array,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """Slacks cost C xi^2 / 2: a hard margin on K + diag(1 / C)."""
    if np.isinf(cost).all():
        return classify(gram, y, cost, ridge, basis, settings, start)
    softness = 1 / np.where(cost > 0, cost, np.inf)
    problem = margin_problem(gram, y, np.where(cost > 0, np.inf, 0), ridge + softness, basis)
    fit = Fit.of(problem, solve(problem, settings, start))
    return replace(fit, objective=fit.objective - float(softness @ fit.variables**2) / 2)


def classify_nu(
    gram: Gram,
    y: Array,
    nu: float,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """The nu machine, whose margin's level rho is the multiplier of sum(alpha) = nu."""
    size, phi = len(y), basis_or_ones(basis, len(y))
    problem = Problem(
        gram,
        np.full(size, ridge),
        np.zeros(size),
        *signed_box(y, np.full(size, 1 / size)),
        np.column_stack([phi, -y]),
        np.append(np.zeros(phi.shape[1]), -nu),
        scale=lambda multipliers: abs(multipliers[-1]),
        groups=(y > 0).astype(np.intp),
        remedy="raise nu or lambda_: below some nu, overlapping classes leave no margin at all",
    )
    try:
        solution = solve(problem, settings, start)
    except Infeasible:
        raise ValueError(
            f"nu is {nu:g}, which these classes cannot reach; the largest nu is "
            f"{_largest_nu(y, phi):.6g}"
        ) from None
    fit, bias, rho = Fit.of(problem, solution), solution.multipliers[:-1], solution.multipliers[-1]
    outputs = solution.gradient - ridge * solution.a + phi @ bias
    wrong = np.mean(y * outputs <= solution.report.violation * abs(rho))
    if wrong > nu:
        raise ConvergenceError(
            f"at nu={nu:g} the classes leave no margin but what the ridge lambda_ holds, and "
            f"{wrong:.0%} of the points would be misclassified; raise nu, or use svmclass"
        )
    return replace(fit, bias=bias[None], level=float(rho), margin=rho * fit.margin)


def _largest_nu(y: Array, phi: Array) -> float:
    from scipy.optimize import linprog

    rows = Equalities.of(phi, np.zeros(phi.shape[1])).basis.T * y  # whatever phi's units
    result = linprog(-np.ones(len(y)), A_eq=rows, b_eq=np.zeros(len(rows)), bounds=(0, 1))
    return abs(result.fun) / len(y)
