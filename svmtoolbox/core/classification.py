"""Two classes: the slides' machine, its squared-slack form and its nu form."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array
from ..kernels.gram import Gram
from ..kernels.measures import EPS
from ..solvers.choice import solve
from ..solvers.equalities import Equalities
from ..solvers.problem import Infeasible, NoMinimum, Problem, Solution
from ..solvers.settings import Settings
from ..solvers.tuning import HUGE_WEIGHT
from .fit import Fit, basis_or_ones, signed_box, softens

NOT_SEPARABLE = (
    "the classes are not separable with this kernel (to working precision), "
    "so C=inf has no solution; give a finite C"
)
PROBED_FROM, NEIGHBOURS = (
    2000,
    200,
)  # points: a fit that could last, and a quick look at its overlap
OVERLAP = 0.02  # of the margin: a slack that a hard margin was not meant to have


def margin_problem(gram: Gram, y: Array, cost: Array, ridge: Array | float, basis: Any) -> Problem:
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
    return Fit.of(problem, solve_margin(problem, ridge, settings, start))


def solve_margin(
    problem: Problem, ridge: float, settings: Settings, start: Array | None
) -> Solution:
    """Solve a `margin_problem`, and note whether a hard margin had to give way."""
    hard = np.isinf(problem.upper - problem.lower).nonzero()[0]
    if not len(hard):
        return solve(problem, settings, start)
    allowed = 0.999 if softens(ridge, problem.gram) else OVERLAP

    probed = settings.on_overlap is None or len(problem.linear) < PROBED_FROM

    def gives_way(a: Array) -> bool:
        return bool(ridge * np.abs(a[hard]).max() > allowed)

    def watch(a: Array) -> None:
        nonlocal probed
        if not probed and np.abs(a * problem.gram.diagonal).max() > HUGE_WEIGHT:
            probed = True
            if settings.on_overlap and gives_way(_solved_around(problem, np.abs(a).argmax())):
                settings.on_overlap()

    solution = solve(replace(problem, watch=watch), settings, start)
    solution.report.overlap = not solution.report.failure and gives_way(solution.a)
    return solution


def _solved_around(problem: Problem, point: np.intp) -> Array:
    """The weights on the nearest neighbours of `point` alone, which overlap if all do."""
    gram, weights = problem.gram, np.zeros(len(problem.linear))
    distances = gram.diagonal - 2 * gram.row(int(point))
    rows = np.argpartition(distances, NEIGHBOURS)[:NEIGHBOURS]
    vectors = {
        name: getattr(problem, name)[rows]
        for name in ["ridge", "linear", "lower", "upper", "equalities"]
    }
    with suppress(ConvergenceError, NoMinimum):
        weights[rows] = solve(replace(problem, gram=gram.subset(rows), **vectors), Settings()).a
    return weights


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
    nu: float,
    gram: Gram,
    y: Array,
    weights: Array,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """The nu machine, whose margin's level rho is the multiplier of sum(alpha) = nu.

    Each alpha is at most its point's share of the `weights`.
    """
    size, phi, shares = len(y), basis_or_ones(basis, len(y)), weights / weights.sum()
    problem = Problem(
        gram,
        np.full(size, ridge),
        np.zeros(size),
        *signed_box(y, shares),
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
            f"nu is {nu:g}, which is infeasible for these classes; the largest nu is "
            f"{_largest_nu(y, phi, shares):.6g}"
        ) from None
    fit, bias, rho = Fit.of(problem, solution), solution.multipliers[:-1], solution.multipliers[-1]
    outputs, report = solution.gradient - ridge * solution.a + phi @ bias, solution.report
    wrong = shares @ (y * outputs <= report.violation * abs(rho))
    if not report.failure and wrong > nu * (1 + size * EPS):
        report.failure = (
            f"at nu={nu:g} the classes leave no margin but what the ridge lambda_ holds, and "
            f"{wrong:.0%} of the points would be misclassified; raise nu, or use svmclass"
        )
    return replace(fit, bias=bias[None], level=float(rho), margin=rho * fit.margin)


def _largest_nu(y: Array, phi: Array, shares: Array) -> float:
    from scipy.optimize import linprog

    rows = Equalities.of(phi, np.zeros(phi.shape[1])).basis.T * y  # whatever phi's units
    box = np.column_stack([0 * shares, shares * len(y)])
    result = linprog(-np.ones(len(y)), A_eq=rows, b_eq=np.zeros(len(rows)), bounds=box)
    return abs(result.fun) / len(y)
