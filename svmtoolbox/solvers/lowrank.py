"""Newton's method in the primal, for K = LL' with few columns in L.

Working sets crawl where K is nearly singular: under a linear kernel, and where only the ridge
holds thousands of free variables. But then a step d of the variables acts through w = L'd alone,
and for given w and multipliers each variable is known: d_i = -(slope_i + (Lw)_i) / ridge_i,
clipped to its box. So Newton need only find w. Where the ridge is too small for that, a proximal
term damping |d|^2 / 2 stands in for it, and shrinks from step to step (Rockafellar's method).
"""

import numpy as np
from scipy.linalg import lapack

from ..conventions.inputs import dense, take_rows
from ..conventions.types import Array, Index, Points
from ..kernels.exact import exact_product
from ..kernels.measures import squared_norms
from ..runtime.jit import compiled
from . import tuning
from .barrier import beside_basis, step_nanoseconds, weighted_gram
from .certificate import MOST_ROUNDING
from .feasible import feasible_point
from .state import State
from .survey import survey


def held_by_ridge(state: State) -> bool:
    """Tell whether the ridge stops the variables before their bounds do."""
    widths = state.upper - state.lower
    pull = (state.ridge * widths)[widths > 0]
    return bool(
        state.gram.definite and len(pull) and pull.min() > tuning.RIDGE_HOLDS * state.scale()
    )


def solve_in_primal(state: State, factor: Points, target: Array, tol: float) -> bool:
    """Go towards `tol`. Return whether it is done; SMO must otherwise settle the free variables."""
    everything, widths, held = (
        np.arange(len(state)),
        state.upper - state.lower,
        held_by_ridge(state),
    )
    state.history.begin("primal", len(state))
    state.a = feasible_point(state, state.a, target)
    state.refresh(everything)
    now, least_ridge = survey(state, everything), state.ridge[widths > 0].min()
    if held:  # from a ridge that is mild for Newton, down to the real one
        damping = 0.0 if state.gram.linear else tuning.FIRST_DAMPING * state.gram.diagonal.mean()
    else:  # at first, a slope of one margin takes a variable across its box
        damping = (now.scale or now.gap) / np.median(widths[widths > 0])
    # What the columns from each one on add to the trace. Damping hides the last ones.
    tails = np.cumsum(squared_norms(factor.T)[::-1])
    both: Points = np.empty((len(state), 0))
    for _ in range(tuning.PRIMAL_STEPS if held or damping > 0 else 0):
        if now.gap <= max(tol * now.scale, 0 if state.gram.linear else now.noise):
            break
        damping = 0.0 if held and damping <= least_ridge else damping
        rank = len(tails) if state.gram.linear else np.sum(tails > tuning.TRACE_LEFT * damping)
        if both.shape[1] != rank + state.basis.shape[1]:
            both = beside_basis(factor[:, :rank], state.basis)
        # Only the last steps need accuracy: a linear kernel's at once, others' as L allows.
        accuracy = now.gap * (tuning.DAMPED_ACCURACY if held and damping else tuning.STEP_ACCURACY)
        if held and not damping:
            accuracy = tol * now.scale if state.gram.linear else max(accuracy, now.noise)
        # Shrinking: a step moves the slopes by less than the gap, so most variables cannot move.
        near = now.violations > (-np.inf if held else -tuning.PRIMAL_BAND * now.gap)
        index = near.nonzero()[0] if near.mean() < tuning.SHRINK_BELOW else slice(None)
        rows = both[index] if isinstance(index, slice) else take_rows(both, index)
        a = primal_step(state, index, rows, target, state.ridge[index] + damping, accuracy, held)
        unnoticed = state.gram.linear * tol * now.scale / tuning.CLEAR_OF_ERROR**2
        state.move(everything, feasible_point(state, a, target), everything, unnoticed)
        previous, now = now.gap, survey(state, everything)
        state.history.watch(state, now.gap)
        few_free = now.free <= min(2 * both.shape[1], tuning.MANY_FREE)
        if (not damping and now.gap > tuning.STALLED * previous) if held else few_free:
            break
        damping /= tuning.UNDAMPING
    noise = max(tuning.NOISY * now.noise, state.gram.linear * MOST_ROUNDING * now.scale)
    return now.gap <= max(tol * now.scale, held * noise)


def primal_step(
    state: State,
    index: Index | slice,
    both: Points,
    target: Array,
    ridge: Array,
    accuracy: float,
    held: bool,
) -> Array:
    """The optimum over the variables `index`, with LL' for K. The state takes its multipliers.

    `both` holds their rows of L, then those of the basis.
    """
    rank = both.shape[1] - state.basis.shape[1]
    own = np.arange(both.shape[1]) < rank  # the unknowns are w, then the multipliers' change
    ridge = np.where(ridge > 0, ridge, 1)  # a variable without one has no room
    start, box = state.a[index], (state.lower[index], state.upper[index])
    lower, upper = box[0] - start, box[1] - start
    unknowns, wish = np.zeros(len(own)), -state.slope()[index] / ridge  # the step, but for the box

    excess = np.append(np.zeros(rank), exact_product(state.basis.T, state.a) - target)

    softness, regulariser = 1 / ridge, np.diag(np.where(own, 1, tuning.FLAT / ridge.max()))
    step = np.minimum(np.maximum(wish, lower), upper)
    inside = ((lower < step) & (step < upper)).nonzero()[0]
    free, count = np.empty(len(step), np.intp), len(inside)  # the first `count` are listed
    free[:count] = inside
    for _ in range(tuning.PRIMAL_NEWTON_STEPS):
        state.history.checkpoint()
        rows = free[:count]
        hessian = weighted_gram(take_rows(both, rows), softness[rows]) + regulariser
        descent = step @ both + excess - own * unknowns
        *_, newton, singular = lapack.dgesv(hessian, descent)
        if singular:
            raise np.linalg.LinAlgError
        change, weights = both @ newton, newton[:rank]
        line = descent @ newton, weights @ unknowns[:rank] - excess @ newton, weights @ weights
        length, count = _line_search(wish, change, softness, lower, upper, *line, step, free)
        unknowns += length * newton
        state.history.count(steps=1, nanoseconds=step_nanoseconds(both, len(rows)))
        if np.abs(change).max() <= accuracy:
            # Variables that crossed a bound leave a residual, which goes whole into the slopes.
            residual = np.linalg.norm((step @ both - unknowns)[own]) * state.gram.largest_root
            if held or count == len(rows) or residual <= accuracy:
                break
    ends, a = (
        np.where(step == lower, box[0], np.where(step == upper, box[1], start + step)),
        state.a.copy(),
    )
    if state.gram.linear and state.noise() > tuning.FINE * accuracy:
        _carry_rounding(box, both, ends, step - (ends - start), accuracy)
    a[index] = ends
    state.multipliers += unknowns[rank:]
    return a


@compiled
def _line_search(
    wish: Array,
    change: Array,
    softness: Array,
    lower: Array,
    upper: Array,
    descent: float,
    constant: float,
    curvature: float,
    step: Array,
    free: Index,
) -> tuple[float, int]:
    """Move `wish` along a Newton direction, and fill in its `step` and which variables are `free`.

    The derivative along the line is constant + curvature length - change'step. It is piecewise
    linear and rises from -`descent`, so regula falsi finds its root. Returns that length, and the
    number of free variables.
    """
    short, long, length = (0.0, -descent), (1.0, 0.0), 1.0
    for attempt in range(tuning.LINE_STEPS):
        rise = constant + curvature * length
        for i in range(len(wish)):
            rise -= change[i] * min(
                max(wish[i] - length * (change[i] * softness[i]), lower[i]), upper[i]
            )
        if abs(rise) <= tuning.LINE_ACCURACY * descent or (length == 1 and rise < 0):
            break
        short, long = ((length, rise), long) if rise < 0 else (short, (length, rise))
        part = 0.5 if attempt % 2 else short[1] / (short[1] - long[1])
        length = short[0] + part * (long[0] - short[0])
    count = 0
    for i in range(len(wish)):
        wish[i] -= length * (change[i] * softness[i])
        step[i], free[count] = min(max(wish[i], lower[i]), upper[i]), i
        count += (lower[i] < wish[i]) & (wish[i] < upper[i])
    return length, count


def _carry_rounding(
    box: tuple[Array, Array], both: Points, a: Array, lost: Array, accuracy: float
) -> None:
    """Huge weights are too coarse to take a small step. Let the small ones take what is `lost`."""
    missing, free = lost @ both, ((box[0] < a) & (a < box[1])).nonzero()[0]
    if len(free) > both.shape[1] and np.abs(both @ missing).max() > accuracy / 4:
        fineness = 1 / np.abs(a[free])
        shares = np.linalg.lstsq(dense(both[free]).T * fineness, missing, rcond=None)[0]
        a[free] = np.clip(a[free] + fineness * shares, box[0][free], box[1][free])
