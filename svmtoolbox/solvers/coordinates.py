"""Dual coordinate descent through the primal weights, for a linear kernel on sparse points.

A step costs as much as its point has non-zeros (Hsieh and others, as in LIBLINEAR). Steps on one
variable cannot keep equalities, so these become further features, under the method of
multipliers: the weights of those features are the multipliers plus rho times the residuals.
"""

import numpy as np

from ..conventions.types import Array, Index, Points
from ..kernels.measures import filled_means, minus_row, squared_norms
from ..runtime.jit import compiled
from . import tuning
from .feasible import feasible_point
from .state import State


@compiled
def _epoch(
    starts: Index,
    columns: Index,
    values: Array,
    curvature: Array,
    ridge: Array,
    linear: Array,
    lower: Array,
    upper: Array,
    a: Array,
    w: Array,
    order: Index,
    firm: float,
) -> tuple[int, float]:
    """Step on each variable in `order`, and drop from it those that press a bound by `firm`.

    Returns how many are left, and the largest violation that was met.
    """
    kept, worst = 0, 0.0
    for i in order:
        slope = linear[i] + ridge[i] * a[i]
        for k in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            slope += values[k] * w[columns[k]]
        blocked = a[i] == (lower[i] if slope > 0 else upper[i])
        if not (blocked and abs(slope) > firm):
            order[kept], kept = i, kept + 1
        if not blocked:
            worst, old = max(worst, abs(slope)), a[i]
            a[i] = min(max(old - slope / curvature[i], lower[i]), upper[i])
            step = a[i] - old
            for k in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                w[columns[k]] += step * values[k]
    return kept, worst


def coordinate_descent(state: State, features: Points, target: Array, tol: float) -> None:
    """Go towards `tol`, for as long as that gains quickly."""
    from scipy.sparse import csr_array, hstack

    state.history.begin("coordinates", len(state))
    size, rng, basis = len(state), np.random.default_rng(0), state.basis
    if state.pairwise and state.count and not target.any():  # then the origin is free to choose
        features = minus_row(features, filled_means(features))
    diagonal = squared_norms(features)
    rho = tuning.COORDINATE_PENALTY * diagonal.mean() * size / ((basis**2).sum() or 1)
    tall, root = basis * np.sqrt(rho), np.sqrt(rho)
    matrix = hstack([features, csr_array(tall)], format="csr")
    curvature = (diagonal + (tall**2).sum(axis=1) + state.ridge) / tuning.COORDINATE_OVERSHOOT
    rows = matrix.indptr.astype(np.intp), matrix.indices.astype(np.uint32), matrix.data
    arrays = *rows, curvature, state.ridge, state.linear, state.lower, state.upper, state.a
    w = matrix.T @ state.a
    forces = w[features.shape[1] :]
    forces += state.multipliers / root - root * target
    residual = state.a @ basis - target
    step_cost = tuning.ROW_COST + 2 * tuning.ENTRY_COST * matrix.nnz / size
    active, worst, best, spent, reached = np.arange(size), np.inf, np.inf, 0, 0
    while spent - reached < tuning.COORDINATE_PATIENCE * size:
        state.history.checkpoint()
        rng.shuffle(active)
        whole, before = len(active) == size, forces.copy()
        kept, worst = _epoch(*arrays, w, active, worst)
        state.history.count(len(active), nanoseconds=len(active) * step_cost)
        residual += (forces - before) / root
        state.multipliers = root * forces
        forces += root * residual
        spent, active = spent + len(active), active[:kept]
        goal = tol * state.scale() / 2
        if whole and not worst > goal:
            break
        if worst < best / 10 or not worst > goal:  # look at all again
            active, best, reached = (
                np.arange(size),
                min(best, worst),
                spent if worst < best / 10 else reached,
            )
    state.a = feasible_point(state, state.a, target)
    state.refresh(np.arange(size))
