"""Regression with an epsilon-insensitive loss, and its squared, nu and sparse forms."""

from dataclasses import replace

import numpy as np

from ..conventions.types import Array
from ..kernels.gram import Gram, Reindexed
from ..kernels.measures import EPS
from ..kernels.tiles import SMALL
from ..solvers.choice import solve
from ..solvers.problem import Problem, Solution
from ..solvers.settings import Settings
from .fit import Fit, basis_or_ones, signed_box, softens

NO_FIT = (
    "no function of this kernel stays within epsilon of every point (to working precision), "
    "so C=inf has no solution; give a finite C"
)
NO_SPARSE_FIT = (
    "no minimum exists: no function of this kernel passes within mu/2 of every point (to "
    "working precision), or the kernel is indefinite; raise mu or lambda_"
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
        Reindexed(gram, points),
        np.full(2 * size, ridge),
        epsilon * signs - y[points],
        *signed_box(signs, cost),
        phi,
        np.zeros(phi.shape[1]),
        scale=lambda multipliers: spread,
        unbounded=NO_FIT,
    )


def halves_of(v: Array) -> Array:
    """The variables (a, -a*) for the weights v, with a or a* zero at each point."""
    return np.append(np.maximum(v, 0), np.minimum(v, 0))


def _weights(solution: Solution) -> Array:
    """v = a - a*. With epsilon = 0 the two can cancel, and what rounding leaves is no weight."""
    above, below = solution.a.reshape(2, -1)
    v = above + below
    return np.where(np.abs(v) > 1e-13 * np.minimum(above, -below), v, 0)


def _solved(problem: Problem, epsilon: float, settings: Settings, start: Array | None) -> Fit:
    """Solve a `tube_problem`, and certify the weights as they will be returned."""
    size = len(problem.linear) // 2
    solution = solve(problem, settings.for_points(size), start)
    if not solution.report.failure and solution.a.reshape(2, -1).all(axis=0).any():
        finish = replace(settings, solver="activeset" if size <= SMALL else "smo", verbose=False)
        first, solution = solution.report, solve(problem, finish, halves_of(_weights(solution)))
        solution.report.solvers = first.solvers
        solution.report.trace[:0] = first.trace
        solution.report.steps[0] += first.steps[0]
    return replace(Fit.of(problem, solution, _weights(solution)), level=epsilon)


def regress(
    gram: Gram,
    y: Array,
    cost: Array,
    epsilon: float,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """Support vector regression. `cost` and `start` have an entry for each of (a, -a*)."""
    return _solved(tube_problem(gram, y, cost, epsilon, ridge, basis), epsilon, settings, start)


def regress_squared(
    gram: Gram,
    y: Array,
    cost: float,
    epsilon: float,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """Slacks cost C xi^2 / 2: no bound, and 1 / C more ridge."""
    unbounded = np.full(2 * len(y), np.inf)
    fit = regress(gram, y, unbounded, epsilon, ridge + 1 / cost, basis, settings, start)
    return replace(fit, objective=fit.objective - float(fit.weights @ fit.weights) / (2 * cost))


def regress_sparsely(gram: Gram, y: Array, price: float, ridge: float, settings: Settings) -> Fit:
    """Girosi's approximation: a hard tube of half the `price` of the weights, with no bias."""
    unbounded, no_basis = np.full(2 * len(y), np.inf), np.empty((len(y), 0))
    problem = replace(
        tube_problem(gram, y, unbounded, price / 2, ridge, no_basis),
        remedy="scale the data (see normalizemeanstd), or raise mu or lambda_",
        unbounded=NO_SPARSE_FIT,
    )
    fit = _solved(problem, price / 2, settings, None)
    return replace(fit, bias=np.zeros((1, 1)), objective=-2 * fit.objective)


def regress_nu(
    gram: Gram,
    y: Array,
    cost: Array,
    nu: float,
    ridge: float,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """`regress`, where epsilon is the multiplier of sum(a + a*) = nu sum(cost) over the points."""
    size = len(y)
    signs, bound = np.repeat([1.0, -1.0], size), np.tile(cost, 2)
    problem = replace(
        tube_problem(gram, y, bound, 0, ridge, None),
        equalities=np.column_stack([np.ones(2 * size), signs]),
        rhs=np.array([0, cost.sum() * nu]),
        groups=(signs < 0).astype(np.intp),
    )
    solution = solve(problem, settings.for_points(size), start)
    a, (bias, epsilon) = solution.a, solution.multipliers
    # The free support vectors lie on the tube, up to the tolerance and the ridge. Widen it by
    # that much, so that only the bounded ones, which are at most nu n, are found outside.
    beyond = -signs * (solution.gradient + bias - (0 if softens(ridge, gram) else ridge * a))
    rounding = settings.tol / 100 * problem.scale(solution.multipliers) + 8 * EPS * np.abs(y).max()
    epsilon = beyond.max(where=np.abs(a) < bound, initial=epsilon) + rounding
    fit = Fit.of(problem, solution, _weights(solution))
    return replace(fit, bias=fit.bias[:, :1], level=float(epsilon))
