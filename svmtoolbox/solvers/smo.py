"""SMO on one block held in memory, with iterative refinement, and Newton steps where it crawls."""

import math

import numpy as np

from ..conventions.types import Index
from ..kernels.blocks import Blocks
from ..kernels.measures import EPS32
from . import tuning
from .activeset import active_set, minimise_face
from .state import State
from .steps import Pace, Variables, smo
from .survey import Survey, survey


def solve_block(state: State, index: Index, now: Survey, goal: float) -> None:
    """Bring the gap over the variables `index` down to `goal`.

    The block may be float32. SMO then stops where the gradient's error begins, float64 measures
    the gradient again, and SMO solves for the correction, whose own error is smaller in turn.
    """
    state.history.checkpoint()
    machines = now.machines
    if state.count > state.gram.machines:
        index = index[np.argsort(state.groups[index], kind="stable")]
    gap, free, crawled = now.gap, min(now.free, len(index)) // machines, False
    if tuning.CLEAR_OF_ERROR * state.error[index].max() > gap:  # there may be nothing to do
        _measure(state, index, goal)
        gap = survey(state, index).gap
    single = len(index) > tuning.LEAST_SINGLE * machines and state.has_single()
    if single and gap > goal:
        gap, crawled = _refine_in_single(state, index, gap, goal, free)
    if gap > goal and (len(index) <= tuning.MOST_DOUBLE * machines or not single):
        _measure(state, index, goal)
        finish = _alternate_in_double if state.gram.machines == 1 else _alternate_apart
        finish(state, index, gap, goal / 2 if state.error.any() else goal, free, crawled)


def _measure(state: State, rows: Index, goal: float) -> None:
    """Compute again, in float64, those slopes that are too inexact for the `goal`."""
    state.refresh(rows[state.inexact(rows, goal)])


def _refine_in_single(
    state: State, index: Index, gap: float, goal: float, free: int
) -> tuple[float, bool]:
    """Return about the gap that is left, and whether SMO crawled."""
    blocks = _counted(state, state.gram.working_blocks(index, single=True))
    near = np.ones(len(index), bool)  # the others rest too firmly for their error to matter
    for _ in range(tuning.REFINEMENTS):
        a, gradient, errors = state.a[index], state.gradient[index], state.error[index]
        error = errors[near].max(initial=0)
        reach = max(goal, tuning.CLEAR_OF_ERROR * error)
        steps, left = pair_steps(state, index, blocks, gap, reach / 2, free)
        step, crawled = state.a[index] - a, left > reach / 2
        added = state.single_error(index, step) + EPS32 * gap * math.sqrt(steps) / 8
        state.add_error(index, added)
        trusted, before = tuning.CLEAR_OF_ERROR * added < gap, gap
        gap = max(left, reach / 2) + 2 * math.hypot(error, added)
        if trusted and (crawled or gap <= goal):
            return gap, crawled
        if not crawled:
            near = (survey(state, index).violations > -tuning.OUT_OF_REACH * gap) | (not trusted)
            rows = index[near]
            if tuning.CLEAR_OF_ERROR * errors[near].max(initial=0) <= goal:  # only the step erred
                state.gradient[rows] = gradient[near] + state.ridge[rows] * step[near]
                state.error[rows] = errors[near]
                state.add_product(rows, index, step)
                gap = gap if trusted else survey(state, index).gap
            else:
                _measure(state, rows, goal)
                gap = survey(state, index).gap
        if not (trusted or gap < before / 2):  # the steps are too long for float32
            state.a[index], state.gradient[index], state.error[index] = a, gradient, errors
            state.history.needs_double = True
            return before, False
        if gap <= goal:
            break
    return gap, False


def _alternate_in_double(
    state: State, index: Index, gap: float, goal: float, free: int, crawled: bool
) -> None:
    """SMO finds out which variables are free, and Newton steps settle those."""
    block = state.gram.working_block(index, single=False)
    blocks = _counted(state, Blocks.of(block))
    for _ in range(tuning.NEWTON_ATTEMPTS):
        if crawled:
            part = state.part(index, block)
            free = len(part.free())
            minimise_face(part, part.free(), goal)
            state.adopt(index, part)
        gap, crawled = pair_steps(state, index, blocks, gap, goal, free, crawled)[1], True
        if gap <= goal:
            return
    part = state.part(index, block)
    active_set(part, 0, floor=goal / 2, rounds=tuning.LAST_ROUNDS)
    state.adopt(index, part)


def _alternate_apart(
    state: State, index: Index, gap: float, goal: float, free: int, crawled: bool
) -> None:
    """SMO settles most machines side by side. Those on which it crawls go on one by one."""
    blocks = _counted(state, state.gram.working_blocks(index, single=False))
    if pair_steps(state, index, blocks, gap, goal, free, crawled)[1] <= goal:
        return
    now = survey(state, index)
    for machine in np.flatnonzero(now.gaps > goal).tolist():
        with state.machine(machine) as (own, variables):
            mine = index[slice(*index.searchsorted([variables.start, variables.stop]))]
            gap, free = now.gaps[machine], len(own.free())
            _alternate_in_double(own, mine - variables.start, gap, goal, free, crawled=True)


def _counted(state: State, blocks: Blocks) -> Blocks:
    values = 0 if blocks.on_demand else int(blocks.layout[:, 1] @ blocks.layout[:, 1])
    state.history.count(0, values, blocks.values.itemsize == 4, tuning.ENTRY_COST * values)
    return blocks


def pair_steps(
    state: State,
    index: Index,
    blocks: Blocks,
    gap: float,
    goal: float,
    free: int,
    after_newton: bool = False,
) -> tuple[int, float]:
    """Give SMO about as long as Newton steps would take. Return its steps, and the gap left.

    For machines side by side, `free` and the steps are those of the average one.
    """
    s, history = state, state.history
    machines, itemsize = len(blocks.layout), blocks.values.itemsize
    size, taken, burst = len(index) // machines, 0, tuning.BURST // len(index)
    step_cost = tuning.STEP_COST + tuning.SWEEP_COST * size * itemsize
    newton_cost = tuning.NEWTON_COST + free**3 * tuning.CHOLESKY_COST
    newton_cost *= tuning.AFTER_NEWTON if after_newton else 1
    patience = tuning.SWEEPS * size + newton_cost / step_cost
    most = int(min(patience, history.steps_left()))
    variables = Variables(s.groups, s.multipliers, s.ridge, s.lower, s.upper, s.a, s.gradient)
    for done in range(0, max(most, 1), burst):
        history.checkpoint()
        pace = Pace(float(gap), float(goal), min(burst, most - done))
        each, left, curved, values = smo(blocks, index, variables, pace)
        steps = sum(each.tolist())
        if state.gram.machines > 1:
            history.machine_steps[state.groups[index[blocks.layout[:, 0]]]] += each
        nanoseconds = tuning.CALL_COST + steps * step_cost + values * tuning.ENTRY_COST
        history.count(steps, values, itemsize == 4, nanoseconds)
        history.indefinite |= curved and itemsize == 8
        taken += steps
        if steps < burst or left <= goal:
            break
    return taken // machines, left
