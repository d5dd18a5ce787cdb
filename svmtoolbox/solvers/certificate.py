"""The one judge of every solver: feasibility and the KKT conditions, over all variables."""

from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..kernels.tiles import cut
from .problem import Problem

MOST_ROUNDING = 1e-3  # of the problem's scale: past this, float64 cannot tell an optimum


@dataclass
class Verdict:
    """`violation` and `rounding` are in the problem's scale."""

    certified: bool
    violation: float
    rounding: float


def gradient_at(problem: Problem, a: Array) -> Array:
    """The gradient, from scratch and in float64."""
    support = np.flatnonzero(a)
    if not len(support):
        return problem.linear.copy()
    return problem.gram.product(support, a[support]) + problem.ridge * a + problem.linear


def certify(problem: Problem, a: Array, multipliers: Array, gradient: Array, tol: float) -> Verdict:
    """Judge `a` and `multipliers`, given ``gradient_at(problem, a)``."""
    scale = problem.scale(multipliers)
    if not (scale > 0 and ((problem.lower <= a) & (a <= problem.upper)).all()):
        return Verdict(False, np.inf, 0.0 if scale > 0 else np.inf)
    slope = gradient + problem.equalities @ multipliers
    downhill = np.where(slope < 0, a < problem.upper, a > problem.lower)
    stationarity = np.abs(slope * downhill).max() / scale

    magnitudes = np.abs(problem.equalities)
    terms = np.abs(a) @ magnitudes + np.abs(problem.rhs)
    residual = np.abs(a @ problem.equalities - problem.rhs)
    # A column that is itself rounding on every support vector has no terms to compare with.
    terms += 1e-6 * np.abs(a).max() * magnitudes.max(axis=0)
    feasibility = (residual / np.where(terms > 0, terms, 1)).max(initial=0)

    # Rounding is eps times the largest sum of absolute terms in a slope. Where K is positive
    # definite its diagonal bounds that sum, which usually settles the matter.
    others = np.abs(problem.linear) + magnitudes @ np.abs(multipliers)
    rounding = (
        EPS * (problem.gram.largest_root * (problem.gram.roots @ np.abs(a)) + others.max()) / scale
    )
    limit = max(tol, min(8 * rounding, MOST_ROUNDING))
    if rounding > MOST_ROUNDING or tol < stationarity <= (limit if problem.gram.definite else 1):
        rounding = EPS * (_absolute_product(problem, a) + others).max() / scale
        limit = max(tol, min(8 * rounding, MOST_ROUNDING))
    certified = stationarity <= limit and feasibility <= max(tol, 1e-13)  # NaN fails too
    return Verdict(
        bool(certified and rounding <= MOST_ROUNDING),
        float(max(stationarity, feasibility)),
        float(rounding),
    )


def _absolute_product(problem: Problem, a: Array) -> Array:
    support: Index = np.flatnonzero(a)
    rows, weights = np.arange(len(a)), np.abs(a[support])
    bands = cut(len(a), 1 + 2**22 // (len(support) + 1))
    return np.concatenate([np.abs(problem.gram.block(rows[b], support)) @ weights for b in bands])
