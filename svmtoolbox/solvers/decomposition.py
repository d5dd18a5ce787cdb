"""Large problems, solved a working set at a time, without ever holding n by n."""

from collections.abc import Callable

import numpy as np

from ..conventions.types import Array, Index
from . import loops
from .smo import solve_block
from .state import State

TINY = 400  # variables, among which choosing costs more than it saves
IN_PLACE = 1500  # variables of a stored matrix, up to which SMO sweeps them all
MOST_HELD = 7000  # variables in one block, which then takes 400 MB


class Survey:
    """Where a state stands. `gap` is zero at the optimum; `near` counts the variables in play."""

    def __init__(self, state: State) -> None:
        s = self.state = state
        if state.pairwise:
            self.violations: Array = np.empty(len(state))
            arrays = s.a, s.gradient, s.lower, s.upper, s.groups, s.multipliers, self.violations
            self.gap = loops.survey(*arrays)
        else:
            self.violations = state.violations()
            self.gap = self.violations.max()
        self.scale, self.free_index = state.scale(), state.free()
        self.free, self.near = len(self.free_index), self.within(self.gap / 4)
        # A round brings in about this many variables from each bound.
        growth = min(self.free / (3 if state.log.stiff else 8), 500)
        self.entering = int(max(len(state) ** 0.5, growth, 50))
        self.decided = self.near - self.free <= 4 * self.entering
        state.log.report(len(state), self.gap, self.scale, self.violations)

    def within(self, band: float) -> int:
        """Count the variables that violate optimality, or come within `band` of it."""
        return int(np.count_nonzero(self.violations > -band))

    def undecided(self, near: int) -> Index:
        """The free variables, and the `near` ones that are closest to moving, with a few more."""
        ranks = -self.violations
        ranks[self.free_index] = -np.inf
        keep = min(len(ranks), max(near, self.free) + max(50, (near - self.free) // 2))
        return self._by_group(np.sort(np.argpartition(ranks, keep - 1)[:keep]))

    def working_set(self) -> Index:
        # While many variables have yet to enter, it is too early to settle all the free ones.
        early = self.within(0) > 1.3 * self.free or self.free > MOST_HELD
        of_free = min(self.free + 1, 600 if early else MOST_HELD // 3)
        s = self.state
        quotas = np.array([self.entering, self.entering, of_free] * max(s.count, 1), np.intp)
        index = loops.working_set(s.a, s.lower, s.upper, s.groups, self.violations, quotas)
        return self._by_group(index)

    def _by_group(self, index: Index) -> Index:
        groups = self.state.groups
        return index[np.argsort(groups[index], kind="stable")] if self.state.count > 1 else index


def decompose(
    state: State,
    tol: float,
    *,
    floor: float = 0,
    slack: float = 0,
    until: Callable[[Survey], bool] = lambda now: False,
) -> None:
    """Bring the gap down to `tol` in the problem's scale, or to `floor`, unless progress stops.

    The equalities must be sums. Each update of the gradient may be wrong by the fraction `slack`
    of the gap. `until` may end the work early.
    """
    size, best, waited = len(state), np.inf, 0
    in_order = state.count < 2 or (np.diff(state.groups) >= 0).all()
    held = in_order and state.gram.held and size <= loops.LOW_BITS + 1
    while waited < 200 + size // 50:
        now = Survey(state)
        target = max(state.goal(now.gap, tol), floor)
        if not now.gap > target or until(now):
            return
        best, waited = (now.gap, 0) if now.gap < best / 2 else (best, waited + 1)

        # On a stored matrix of which much is in play, SMO works in place.
        busy = 3 * now.near > size and (size <= IN_PLACE or 3 * now.free > size)
        if held and (size <= TINY or busy):
            deep = size <= TINY or 2 * now.free > size  # shrinking would gain nothing
            fraction = 1e-12 if deep and now.scale else 0.05
            if not solve_block(state, max(target, now.gap * fraction), deep):
                return
            continue

        # Shrink, by leaving out the variables that rest firmly on a bound; or take a working set.
        index = now.undecided(now.near) if now.decided or 3 * now.near < size else np.arange(size)
        dense = now.decided and len(index) <= MOST_HELD
        if len(index) < 0.8 * size or (dense and not held):
            part = state.part(index, dense=dense)
            decompose(part, tol, floor=max(target, now.gap / 100), slack=slack)
        else:
            index = now.working_set()
            part = state.part(index, dense=True)
            solve_block(part, max(target, now.gap / 5), deep=False)
        state.absorb(index, part, slack * min(now.gap, now.scale or now.gap))
