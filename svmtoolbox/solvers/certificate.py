"""The one judge of every solver: feasibility and the KKT conditions, over all variables."""

from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.measures import EPS, SUM_ERROR
from ..kernels.tiles import row_bands
from .problem import Problem

MOST_ROUNDING = 1e-3  # of the problem's scale: past this, float64 cannot tell an optimum
CLEARANCE = 1.1  # bounds; the tenth leaves room for the multipliers to be centred afterwards
WORTH_ESTIMATING = 10**5  # kernel values, below which float64 is as quick as float32 and its bound


@dataclass
class Measurement:
    """The gradient, from scratch. Each entry is float64, or else within its proven `error`."""

    gradient: Array
    error: Array
    single_values: int
    double_values: int


@dataclass
class Verdict:
    """`violation` and `rounding` are in the problem's scale."""

    certified: bool
    violation: float
    rounding: float


def measure(problem: Problem, a: Array, multipliers: Array | None = None) -> Measurement:
    """Compute the gradient at `a`.

    Given the `multipliers`, float32 may settle a variable that rests at 0, if it clears its
    condition by more than the bound on that value's error. All others are measured in float64.
    """
    gram, support = problem.gram, (a != 0).nonzero()[0]
    gradient, error, weights = problem.ridge * a + problem.linear, np.zeros(len(a)), a[support]
    if not len(support):
        return Measurement(gradient, error, 0, 0)
    rest = (a == 0).nonzero()[0]
    singles = 0 if multipliers is None else gram.entries(rest, support)
    found = gram.estimate(support, weights, rest) if singles > WORTH_ESTIMATING else None
    if found is None or multipliers is None:
        gradient += gram.product(support, weights)
        return Measurement(gradient, error, 0, gram.entries(np.arange(len(a)), support))
    values, bound = found
    values += gradient[rest]
    slope = values + (problem.equalities @ multipliers)[rest]
    rises, falls = (problem.upper > 0)[rest], (problem.lower < 0)[rest]
    blocked = ((slope > 0) & ~falls) | ((slope < 0) & ~rises)
    near = np.ones(len(a), bool)
    near[rest] = ~(blocked & (np.abs(slope) > CLEARANCE * bound))
    rows = near.nonzero()[0]
    exact = gradient[rows] + gram.product(support, weights, rows)
    gradient[rest], error[rest] = values, bound
    gradient[rows], error[rows] = exact, 0
    return Measurement(gradient, error, singles, gram.entries(rows, support))


def certify(
    problem: Problem, a: Array, multipliers: Array, found: Measurement, tol: float
) -> Verdict:
    """Judge `a` and `multipliers`, given what `measure` has `found` at `a`."""
    scale = problem.scale(multipliers)
    if not (scale > 0 and ((problem.lower <= a) & (a <= problem.upper)).all()):
        return Verdict(False, np.inf, 0.0 if scale > 0 else np.inf)
    slope = found.gradient + problem.equalities @ multipliers
    by_rising = ((found.error - slope) * (a < problem.upper)).max()
    by_falling = ((found.error + slope) * (a > problem.lower)).max()
    stationarity = np.maximum(by_rising, by_falling) / scale

    sizes, magnitudes = np.abs(a), abs(problem.equalities)
    residual, feasibility = np.abs(a @ problem.equalities - problem.rhs), 0.0
    if residual.any():
        # A column that is itself rounding on every support vector has no terms to compare with.
        terms = (
            sizes @ magnitudes + np.abs(problem.rhs) + 1e-6 * sizes.max() * magnitudes.max(axis=0)
        )
        feasibility = (residual / np.where(terms > 0, terms, 1)).max()

    # Rounding is eps times the largest sum of absolute terms in a slope. Where K is positive
    # definite its diagonal bounds that sum, which usually settles the matter.
    gram, others = problem.gram, np.abs(problem.linear) + magnitudes @ np.abs(multipliers)
    rounding = EPS * (gram.largest_root * float(gram.roots @ sizes) + others.max()) / scale
    limit = max(tol, min(8 * rounding, MOST_ROUNDING))
    if gram.linear:  # the primal weights are summed exactly, so the measurement errs far less
        norm = float(abs(a @ (found.gradient - problem.linear - problem.ridge * a))) ** 0.5
        if stationarity <= limit:
            rounding = (SUM_ERROR * gram.largest_root * norm + EPS * others.max()) / scale
    elif rounding > MOST_ROUNDING or tol < stationarity <= (limit if gram.definite else 1):
        rounding = EPS * (_absolute_product(problem, a) + others).max() / scale
        limit = max(tol, min(8 * rounding, MOST_ROUNDING))
    certified = stationarity <= limit and feasibility <= max(tol, 1e-13)  # NaN fails too
    return Verdict(
        bool(certified and rounding <= MOST_ROUNDING),
        float(max(stationarity, feasibility, 0)),
        float(rounding),
    )


def _absolute_product(problem: Problem, a: Array) -> Array:
    support: Index = np.flatnonzero(a)
    rows, weights = np.arange(len(a)), np.abs(a[support])
    bands = row_bands(len(a), len(support))
    return np.concatenate([np.abs(problem.gram.block(rows[b], support)) @ weights for b in bands])
