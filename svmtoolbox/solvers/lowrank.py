"""Newton's method in the primal, for K = LL' with few columns in L.

Working sets crawl where K is nearly singular: under a linear kernel, and where only the ridge
holds thousands of free variables. But then a step d of the variables acts through w = L'd alone,
and for given w and multipliers each variable is known: d_i = -(slope_i + (Lw)_i) / ridge_i,
clipped to its box. So Newton need only find w. Where the ridge is too small for that, a proximal
term damping |d|^2 / 2 stands in for it, and shrinks from step to step (Rockafellar's method).
"""

import numpy as np

from ..conventions.inputs import dense
from ..conventions.types import Array, Index, Points
from ..kernels.exact import exact_product
from ..kernels.measures import squared_norms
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
        damping = 0 if state.gram.linear else tuning.FIRST_DAMPING * state.gram.diagonal.mean()
    else:  # at first, a slope of one margin takes a variable across its box
        damping = (now.scale or now.gap) / np.median(widths[widths > 0])
    # What the columns from each one on add to the trace. Damping hides the last ones.
    tails = np.cumsum(squared_norms(factor.T)[::-1])
    both: Points = np.empty((len(state), 0))
    for _ in range(tuning.PRIMAL_STEPS if held or damping > 0 else 0):
        if now.gap <= max(tol * now.scale, 0 if state.gram.linear else now.noise):
            break
        damping *= not held or damping > least_ridge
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
        _primal_step(state, index, both[index], target, state.ridge[index] + damping, accuracy)
        previous, now = now.gap, survey(state, everything)
        state.history.watch(state, now.gap)
        few_free = now.free <= min(2 * both.shape[1], tuning.MANY_FREE)
        if (not damping and now.gap > tuning.STALLED * previous) if held else few_free:
            break
        damping /= tuning.UNDAMPING
    noise = max(tuning.NOISY * now.noise, state.gram.linear * MOST_ROUNDING * now.scale)
    return now.gap <= max(tol * now.scale, held * noise)


def _primal_step(
    state: State, index: Index | slice, both: Points, target: Array, ridge: Array, accuracy: float
) -> None:
    """Move the variables `index` to the optimum in which LL' stands for K.

    `both` holds their rows of L, then those of the basis.
    """
    rank = both.shape[1] - state.basis.shape[1]
    own = np.arange(both.shape[1]) < rank  # the unknowns are w, then the multipliers' change
    ridge = np.where(ridge > 0, ridge, 1)  # a variable without one has no room
    start, box = state.a[index], (state.lower[index], state.upper[index])
    lower, upper = box[0] - start, box[1] - start
    strict = not held_by_ridge(state)
    unknowns, wish = np.zeros(len(own)), -state.slope()[index] / ridge  # the step, but for the box

    excess = np.append(np.zeros(rank), exact_product(state.basis.T, state.a) - target)

    def clipped(wish: Array) -> Array:
        return np.minimum(np.maximum(wish, lower), upper)

    step = clipped(wish)
    for _ in range(tuning.PRIMAL_NEWTON_STEPS):
        state.history.checkpoint()
        free = ((lower < step) & (step < upper)).nonzero()[0]
        hessian = weighted_gram(both[free], 1 / ridge[free]) + np.diag(
            np.where(own, 1, tuning.FLAT / ridge.max())
        )
        descent = step @ both + excess - own * unknowns
        newton = np.linalg.solve(hessian, descent)
        change = both @ newton
        # Regula falsi on the derivative along the line, which is piecewise linear and rises.
        short, long, length, rate = (0.0, -descent @ newton), (1.0, 0.0), 1.0, change / ridge
        for attempt in range(tuning.LINE_STEPS):
            step = clipped(wish - length * rate)
            rise = (own * newton) @ (unknowns + length * newton) - change @ step - excess @ newton
            if abs(rise) <= tuning.LINE_ACCURACY * descent @ newton or (length == 1 and rise < 0):
                break
            short, long = ((length, rise), long) if rise < 0 else (short, (length, rise))
            part = 0.5 if attempt % 2 else short[1] / (short[1] - long[1])
            length = short[0] + part * (long[0] - short[0])
        else:
            step = clipped(wish - length * rate)
        unknowns, wish = unknowns + length * newton, wish - length * rate
        state.history.count(steps=1, nanoseconds=step_nanoseconds(both, len(free)))
        if np.abs(change).max() <= accuracy:
            # Variables that crossed a bound leave a residual, which goes whole into the slopes.
            crossed = np.count_nonzero((lower < step) & (step < upper)) != len(free)
            residual = np.linalg.norm((step @ both - unknowns)[own]) * state.gram.largest_root
            if not (strict and crossed) or residual <= accuracy:
                break
    ends, a = np.select([step == lower, step == upper], box, start + step), state.a.copy()
    if state.gram.linear:
        _carry_rounding(box, both, ends, step - (ends - start), accuracy)
    a[index] = ends
    state.move(np.arange(len(a)), feasible_point(state, a, target))
    state.multipliers += unknowns[rank:]


def _carry_rounding(
    box: tuple[Array, Array], both: Points, a: Array, lost: Array, accuracy: float
) -> None:
    """Huge weights are too coarse to take a small step. Let the small ones take what is `lost`."""
    missing, free = lost @ both, ((box[0] < a) & (a < box[1])).nonzero()[0]
    if len(free) > both.shape[1] and np.abs(both @ missing).max() > accuracy / 4:
        fineness = 1 / np.abs(a[free])
        shares = np.linalg.lstsq(dense(both[free]).T * fineness, missing, rcond=None)[0]
        a[free] = np.clip(a[free] + fineness * shares, box[0][free], box[1][free])
