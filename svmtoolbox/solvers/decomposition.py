"""Large problems, solved a working set at a time, without ever holding n by n."""

import numpy as np

from ..conventions.inputs import Array, Index
from ..kernels.gram import Stored
from . import loops
from .smo import solve_block
from .state import State

TINY = 400  # variables, among which choosing costs more than it saves
IN_PLACE = 1500  # variables of a stored matrix, up to which SMO sweeps them all
MOST_HELD = 7000  # variables in one block, which then takes 400 MB


def decompose(
    state: State, tol: float, slack: float = 0, floor: float = 0, most_free: float = np.inf
) -> None:
    """Bring the gap down to `tol` in the problem's scale, or to `floor`, unless progress stops.

    The equalities must be sums. With a `slack`, each update of the gradient may be wrong by that
    fraction of the gap, and the call returns as soon as little is left to decide. It also
    returns once over `most_free` variables are free.
    """
    size, best, waited = len(state), np.inf, 0
    held = isinstance(state.gram, Stored) and (
        state.count < 2 or (np.diff(state.groups) >= 0).all()
    )
    while waited < 200 + size // 50:
        gap, violations = survey(state)
        scale = state.scale()
        target = max(state.goal(gap, tol), floor)
        state.log.report(size, gap, scale, violations)
        if not gap > target:
            return
        best, waited = (gap, 0) if gap < best / 2 else (best, waited + 1)
        free, near = len(state.free()), int(np.count_nonzero(violations > -gap / 2))
        if free > most_free:
            return
        entering = int(max(size**0.5, min(free / (3 if state.log.stiff else 8), 500), 50))

        if held and (size <= TINY or (3 * near > size and (size <= IN_PLACE or 3 * free > size))):
            deep = size <= TINY or 2 * free > size  # shrinking would gain nothing
            if not solve_block(state, max(target, gap * (1e-12 if deep and scale else 0.01)), deep):
                return
            continue
        decided = near - free <= 4 * entering
        if slack and not floor and decided and gap < 0.3 * scale:
            return
        if (decided or 4 * near < size) and not (near > 0.8 * size and near > MOST_HELD):
            # Shrink: leave out the variables that rest firmly on a bound.
            index = undecided(state, violations, near)
            part = state.part(index, dense=decided and len(index) <= MOST_HELD)
            decompose(part, tol, slack, max(target, gap / 100))
        else:
            # While many variables have yet to enter, it is too early to settle all the free ones.
            early = np.count_nonzero(violations > 0) > 1.3 * free or free > MOST_HELD
            quotas = [entering, entering, min(free + 1, 600 if early else MOST_HELD // 3)]
            index = _working_set(state, violations, quotas)
            part = state.part(index, dense=True)
            solve_block(part, max(target, gap / 10), False)
        state.absorb(index, part, slack * min(gap, scale or gap))


def survey(state: State) -> tuple[float, Array]:
    """Return the gap, which is zero at the optimum, and each variable's violation."""
    if not state.pairwise:
        violations = state.violations()
        return violations.max(), violations
    s, violations = state, np.empty(len(state))
    return loops.survey(
        s.a, s.gradient, s.lower, s.upper, s.groups, s.multipliers, violations
    ), violations


def undecided(state: State, violations: Array, near: int) -> Index:
    """The free variables, and the `near` ones that are closest to moving, with some to spare."""
    free = state.free()
    violations[free] = np.inf
    keep = min(len(state), max(near, len(free)) + max(50, (near - len(free)) // 2))
    return _by_group(state, np.sort(np.argpartition(-violations, keep - 1)[:keep]))


def _working_set(s: State, violations: Array, quotas: list[int]) -> Index:
    every_group = np.array(quotas * max(s.count, 1), np.intp)
    return _by_group(s, loops.working_set(s.a, s.lower, s.upper, s.groups, violations, every_group))


def _by_group(state: State, index: Index) -> Index:
    return index[np.argsort(state.groups[index], kind="stable")] if state.count > 1 else index
