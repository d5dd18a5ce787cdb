"""SMO on one block held in memory, with iterative refinement, and Newton steps where it crawls."""

import math
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.components import BlockDiagonal
from ..kernels.measures import EPS32
from . import loops, tuning
from .activeset import active_set, minimise_face
from .state import State
from .survey import Survey


def solve_block(state: State, index: Index, now: Survey, goal: float) -> None:
    """Bring the gap over the variables `index` down to `goal`.

    The block may be float32. SMO then stops where the gradient's error begins, float64 measures
    the gradient again, and SMO solves for the correction, whose own error is smaller in turn.
    """
    if state.count > 1:
        index = index[np.argsort(state.groups[index], kind="stable")]
    gap, free, crawled = now.gap, min(now.free, len(index)), False
    if single := len(index) > tuning.LEAST_SINGLE and state.has_single():
        gap, crawled = _refine_in_single(state, index, gap, goal, free)
    if gap > goal and (len(index) <= tuning.MOST_DOUBLE or not single):
        state.refresh(index[2 * tuning.CLEAR_OF_ERROR * state.error[index] > goal])
        _alternate_in_double(
            state, index, gap, goal / 2 if state.error.any() else goal, free, crawled
        )


def _refine_in_single(
    state: State, index: Index, gap: float, goal: float, free: int
) -> tuple[float, bool]:
    """Return about the gap that is left, and whether SMO crawled."""
    block = _block(state, index, single=True)
    for _ in range(tuning.REFINEMENTS):
        a, gradient, error = state.a[index], state.gradient[index], state.error[index].max()
        reach = max(goal, tuning.CLEAR_OF_ERROR * error)
        steps, left = pair_steps(state, index, block, gap, reach / 2, free)
        step = state.a[index] - a
        added = state.single_error(index, step) + EPS32 * gap * math.sqrt(steps) / 8
        if not tuning.CLEAR_OF_ERROR * added < gap:  # the steps are too long for float32
            state.a[index], state.gradient[index], state.history.needs_double = a, gradient, True
            return gap, False
        state.add_error(index, added)
        gap = max(left, reach / 2) + 2 * math.hypot(error, added)
        if left > reach / 2 or gap <= goal:
            return gap, left > reach / 2
        if tuning.CLEAR_OF_ERROR * error <= goal:  # it was good enough before these steps
            state.gradient[index], state.error[index] = gradient + state.ridge[index] * step, error
            state.add_product(index, index, step)
        else:
            state.refresh(index[2 * tuning.CLEAR_OF_ERROR * state.error[index] > goal])
    return gap, False


def _alternate_in_double(
    state: State, index: Index, gap: float, goal: float, free: int, crawled: bool
) -> None:
    """SMO finds out which variables are free, and Newton steps settle those."""
    block = _block(state, index, single=False)
    for _ in range(tuning.NEWTON_ATTEMPTS):
        if crawled:
            part = state.part(index, block)
            earlier, free = free, len(part.free())
            if free < 2 * earlier + tuning.STILL_GROWING:
                minimise_face(part, part.free(), goal)
                state.adopt(index, part)
        gap, crawled = pair_steps(state, index, block, gap, goal, free, crawled)[1], True
        if gap <= goal:
            return
    part = state.part(index, block)
    active_set(part, 0, floor=goal / 2, rounds=tuning.LAST_ROUNDS)
    state.adopt(index, part)


def _block(state: State, index: Index, single: bool) -> Array:
    state.history.checkpoint()
    state.history.count(0, len(index) ** 2, single, tuning.ENTRY_COST * len(index) ** 2)
    return state.gram.working_block(index, single)


def pair_steps(
    state: State,
    index: Index,
    block: Array,
    gap: float,
    goal: float,
    free: int,
    after_newton: bool = False,
) -> tuple[int, float]:
    """Give SMO about as long as Newton steps would take. Return its steps, and the gap left."""
    s, size, taken = state, len(index), 0
    patience = _patience(size, block.itemsize, free, s.history.stiff, after_newton)
    most = int(min(patience, s.history.steps_left()))
    overshoot = tuning.OVERSHOOT if 2 * free > size else tuning.LOW_OVERSHOOT
    overshoot = overshoot if size >= tuning.LEAST_OVERSHOT else 1.0
    arrays = index, *_variables(s)
    while True:
        state.history.checkpoint()
        burst = min(most - taken, tuning.BURST // len(index))
        steps, left, curved = loops.smo(
            block, *arrays, gap, goal, burst, overshoot, tuning.SLIGHT, tuning.COUPLED
        )
        s.history.count(
            steps, nanoseconds=tuning.CALL_COST + steps * _step_cost(size, block.itemsize)
        )
        s.history.indefinite |= curved and block.itemsize == 8
        taken += steps
        if steps < burst or taken == most:
            return taken, left


def pair_steps_on_each(state: State, gram: BlockDiagonal, gap: float, goal: float) -> Array:
    """`pair_steps` on every component, in one call that is free of the GIL. Returns their gaps."""
    state.history.checkpoint()
    most = _patience(gram.layout[:, 1], gram.values.itemsize).astype(np.intp)
    pace = tuning.LOW_OVERSHOOT, tuning.SLIGHT, tuning.COUPLED
    steps, gaps = loops.smo_on_each(
        gram.values, gram.layout, _variables(state), gap, goal, most, pace
    )
    state.history.count(steps, values=len(gram.values))
    return gaps


def _variables(s: State) -> tuple[Any, ...]:
    return s.groups, s.multipliers, s.ridge, s.lower, s.upper, s.a, s.gradient


def _patience(
    size: Any, itemsize: int, free: int = 0, stiff: bool = False, after_newton: bool = False
) -> Any:
    """The steps of SMO on `size` variables that take about as long as Newton steps would."""
    newton = tuning.NEWTON_COST + (0 if stiff else free**3 * tuning.CHOLESKY_COST)
    newton *= tuning.AFTER_NEWTON if after_newton else 1
    return (1 if stiff else tuning.SWEEPS) * size + newton / _step_cost(size, itemsize)


def _step_cost(size: Any, itemsize: int) -> Any:
    return tuning.STEP_COST + tuning.SWEEP_COST * size * itemsize
