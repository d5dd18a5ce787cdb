"""Dual coordinate descent through the primal weights w = X'a, for a linear kernel.

A step costs as much as its point has non-zeros (Hsieh and others, as in LIBLINEAR). Steps on one
variable cannot keep the equalities B'a = t, so the method of multipliers does: each slope gains
B (nu + rho r) for the residual r, and each pass adds rho r to nu. Between passes there is momentum,
as in `steps`.

Steps are longer on centred points. If the equalities fix the sum of a, the mean point m may be
taken from all, without touching them: w becomes w - s m, where s is the residual of that sum.
"""

from typing import Any

import numpy as np

from ..conventions.inputs import is_sparse
from ..conventions.types import Array, Index, Points
from ..kernels.blocks import read_only
from ..kernels.measures import squared_norms
from ..runtime.jit import compiled_in_place, subroutine
from ..runtime.lanes import prefetch
from . import tuning
from .feasible import feasible_point
from .state import State

# Variables are visited at random, so all that one needs is in one row of a table. ALONG is x'm.
A, A_BEFORE, LOWER, UPPER, LINEAR, RIDGE, SOFTNESS, ALONG, BASIS = range(9)
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407  # Knuth's generator
LINE = 8  # float64 values in a cache line


@subroutine
def _shuffle(order: Index, count: int, seed: int) -> None:
    random, half = np.uint64(seed), np.uint64(32)
    for k in range(count - 1, 0, -1):
        random = random * np.uint64(MULTIPLIER) + np.uint64(INCREMENT)
        other = (random >> half) * np.uint64(k + 1) >> half
        order[k], order[other] = order[other], order[k]


@subroutine
def _fetch_ahead(starts: Any, columns: Any, values: Any, table: Any, soon: int, later: int) -> None:
    prefetch(starts, later)
    prefetch(table, later * table.shape[1])
    prefetch(table, (later + 1) * table.shape[1] - 1)
    for entry in range(starts[soon], starts[soon + 1], LINE):
        prefetch(values, entry)
        if columns is not None:
            prefetch(columns, entry)


@compiled_in_place
def _passes(
    starts: Index,
    columns: Any,
    values: Array,
    table: Array,
    sums: Array,
    multipliers: Array,
    order: Index,
    constants: tuple[float, float],
    pace: tuple[float, float, int, int, int],
) -> tuple[float, float, int, int]:
    """Pass over the variables in `order`, dropping those that press on a bound.

    The points are in CSR form; dense ones have None for `columns`. The rows of `sums` hold s, m'w,
    r and w: as they are, and as they were a pass ago. It ends once no violation passes the aim, or
    after the most steps. Returns the worst violation of the first pass and of the last, the steps,
    and how many passes have gone downhill in a row.
    """
    (rho, centre_norm), (worst, aim, most, downhill, seed) = constants, pace
    now, before, count = sums[0], sums[1], len(multipliers)
    residuals, w = now[2 : 2 + count], now[2 + count :]
    first, active, steps = 0.0, len(order), 0
    while not steps or (worst > aim and steps < most):
        _shuffle(order, active, seed * len(order) + steps)
        inertia = downhill / (downhill + tuning.COORDINATE_GATHERING)
        overshoot = tuning.OVERSHOOT - tuning.FADING * inertia
        for k in range(len(now)):
            now[k], before[k] = now[k] + inertia * (now[k] - before[k]), now[k]
        firm, worst, kept, ascent = tuning.FIRM * worst, 0.0, 0, 0.0
        total, along = now[0], now[1]
        for k in range(active):
            if k + 2 * tuning.FETCHED_AHEAD < active:
                soon, later = order[k + tuning.FETCHED_AHEAD], order[k + 2 * tuning.FETCHED_AHEAD]
                _fetch_ahead(starts, columns, values, table, soon, later)
            i = np.uintp(order[k])
            own, start, stop = table[i], np.uintp(starts[i]), np.uintp(starts[i + np.uintp(1)])
            a = own[A] + inertia * (own[A] - own[A_BEFORE])
            slope = own[LINEAR] + own[RIDGE] * a + total * (centre_norm - own[ALONG]) - along
            for e in range(count):
                slope += own[BASIS + e] * (multipliers[e] + rho * residuals[e])
            for entry in range(start, stop):
                slope += values[entry] * w[entry - start if columns is None else columns[entry]]
            new = min(max(a - overshoot * own[SOFTNESS] * slope, own[LOWER]), own[UPPER])
            step, velocity = new - a, new - own[A]
            own[A], own[A_BEFORE], order[k], order[kept] = new, own[A], order[kept], order[k]
            kept += step != 0 or velocity != 0 or abs(slope) <= firm
            if step != 0:
                push = step / own[SOFTNESS]
                worst = max(worst, abs(slope if own[LOWER] <= a <= own[UPPER] else push))
                total, along, ascent = (
                    total + step,
                    along + step * own[ALONG],
                    ascent - push * velocity,
                )
                for e in range(count):
                    residuals[e] += step * own[BASIS + e]
                for entry in range(start, stop):
                    w[entry - start if columns is None else columns[entry]] += step * values[entry]
        for e in range(count):
            multipliers[e] += rho * residuals[e]
        now[0], now[1], downhill = total, along, downhill + 1 if ascent < 0 else 0
        first, steps, active = first if steps else worst, steps + active, kept
    return first, worst, steps, downhill


def coordinate_descent(state: State, features: Points, target: Array, tol: float) -> None:
    """Go towards `tol`, for as long as that gains quickly.

    The history counts whole passes, or a `max_iter` that suits SMO would run out at once.
    """
    state.history.begin("coordinates", len(state))
    size, basis, count = len(state), state.basis, state.count
    features, rows = _in_rows(features)
    centre = np.ones(size) @ features / size if count else np.zeros(features.shape[1])
    along, centre_norm = features @ centre, float(centre @ centre)
    diagonal, spans = np.abs(state.gram.diagonal - 2 * along + centre_norm), squared_norms(basis)
    rho = float(tuning.COORDINATE_PENALTY * diagonal.sum() / (spans.sum() or 1))
    softness = 1 / (diagonal + rho * spans + state.ridge)
    vectors = state.a, state.a, state.lower, state.upper, state.linear, state.ridge, softness, along
    table = np.ascontiguousarray(np.vstack([*vectors, basis.T]).T)
    w, residuals = state.a @ features, state.a @ basis - target
    sums = np.array([np.concatenate([[residuals[:count].sum(), centre @ w], residuals, w])] * 2)
    multipliers, in_groups = state.multipliers.copy(), np.arange(len(target)) < count
    multipliers += in_groups * sums[0, 1]

    step_cost = tuning.ROW_COST / 2 + tuning.ENTRY_COST * len(rows[2]) / size
    arrays = *rows, table, sums, multipliers, np.arange(size), (rho, centre_norm)
    worst, aim, spent, downhill = np.inf, np.inf, 0, 0
    most = min(tuning.PASSES * size, tuning.BURST / step_cost)
    while (left := _patience(state, is_sparse(features), worst, step_cost) - spent) >= 1:
        state.history.checkpoint()
        pace = (
            worst,
            aim,
            int(min(most, left, size * state.history.steps_left())),
            downhill,
            state.history.steps,
        )
        first, worst, steps, downhill = _passes(*arrays, pace)
        state.history.count(steps // size, nanoseconds=steps * step_cost)
        state.a, state.multipliers = table[:, A].copy(), multipliers - in_groups * sums[0, 1]
        goal, spent = tol * state.scale() / 2, spent + steps
        if not first > goal:
            break
        if goal < aim >= worst:  # look at all again, and go further
            aim, spent = max(goal / 2, worst / tuning.COORDINATE_GAIN), 0
    state.a = feasible_point(state, state.a, target)
    state.refresh(np.arange(size), tol * state.scale() / tuning.CLEAR_OF_ERROR**2)


def _patience(state: State, sparse: bool, worst: float, step_cost: float) -> float:
    """The steps in which the violation must fall, or another method would be quicker."""
    least, most = tuning.PASSES * len(state), tuning.SPARSE_PASSES * len(state)
    if not sparse:
        return least + tuning.PRIMAL_CALLS * tuning.CALL_COST / step_cost
    if worst > tuning.SETTLED * state.scale():
        return most
    newton_cost = tuning.NEWTON_ATTEMPTS * tuning.CHOLESKY_COST * len(state.free()) ** 3
    return min(least + newton_cost / step_cost, most)


def _in_rows(features: Points) -> tuple[Points, tuple[Index, Any, Array]]:
    """The features without their empty columns, which each pass would pay for; and their rows."""
    from scipy.sparse import csr_array

    size, width = features.shape
    if not is_sparse(features):
        return features, (np.arange(size + 1) * width, None, read_only(features.ravel()))
    used = np.zeros(width, bool)
    used[features.indices] = True
    columns = (used.cumsum(dtype=np.int32) - 1).take(features.indices)
    kept = csr_array((features.data, columns, features.indptr), (size, np.count_nonzero(used)))
    return kept, (kept.indptr.astype(np.intp), columns.view(np.uint32), read_only(kept.data))
