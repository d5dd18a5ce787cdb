"""Where some variables stand, and which of them to work on next. Nothing here changes a state."""

from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.jit import compiled, larger
from .state import State

KINDS = 4  # for each group; a variable at its lower bound is of kind 0, at its upper 1, free 2


@dataclass(slots=True)
class Survey:
    """`gap` is the widest spread between two slopes that should be equal: 0 at the optimum."""

    active: Index
    violations: Array
    kinds: Index
    multipliers: Array
    gaps: Array  # within each group
    machines: int  # that the active variables belong to
    scale: float
    noise: float
    gap: float
    free: int
    violators: int  # among the variables at a bound
    near: int  # those too that come within a quarter of the gap of violating

    def split(self, floors: tuple[float, float], quotas: tuple[int, int]) -> tuple[Index, Index]:
        """`_choose`, with one floor and quota for the bounds, and one for the free."""
        order = np.empty_like(self.active)
        size = _choose(
            self.active,
            self.violations,
            self.kinds,
            np.array([floors[0], floors[0], floors[1]]),
            np.array([quotas[0], quotas[0], quotas[1]]),
            order,
        )
        return order[:size], order[size:]


def survey(state: State, active: Index) -> Survey:
    s, multipliers, gradient = state, state.multipliers.copy(), state.gradient
    if not s.pairwise:
        gradient = gradient + s.basis[:, s.count :] @ multipliers[s.count :]
    gaps, violations, kinds = np.empty(s.count), np.empty(len(active)), np.empty_like(active)
    arrays = s.a, gradient, s.error, s.lower, s.upper, s.groups, s.gram.diagonal
    levels = multipliers[: s.count]
    *counts, energy = _measure(active, *arrays, levels, gaps, violations, kinds)
    scale, noise = s.scale_of(multipliers), s.noise(energy)
    machines = max(int((gaps > -np.inf).sum()), 1) if s.gram.machines > 1 else 1
    return Survey(active, violations, kinds, multipliers, gaps, machines, scale, noise, *counts)


@compiled
def _measure(
    active: Index,
    a: Array,
    gradient: Array,
    error: Array,
    lower: Array,
    upper: Array,
    groups: Index,
    diagonal: Array,
    levels: Array,
    gaps: Array,
    violations: Array,
    kinds: Index,
) -> tuple[float, int, int, int, float]:
    """Fill in each group's level and gap, and each active variable's violation and kind.

    A gradient counts as wrong by its `error`, in the worse direction. Returns the largest gap;
    how many variables are free; how many others violate, and come within a quarter of the gap of
    it; and the sum of diagonal a^2.
    """
    count = max(len(levels), 1)
    rise, fall = np.full(count, -np.inf), np.full(count, -np.inf)
    total, free, energy = np.zeros(count), np.zeros(count), 0.0
    barrier = np.array([-np.inf, 0.0])  # a look-up, since a branch on a bound is unpredictable
    for k in range(len(active)):
        v = np.uintp(active[k])
        own, rises, falls = np.uintp(groups[v]), a[v] < upper[v], a[v] > lower[v]
        rise[own] = larger(rise[own], error[v] - gradient[v] + barrier[np.uintp(rises)])
        fall[own] = larger(fall[own], error[v] + gradient[v] + barrier[np.uintp(falls)])
        total[own] += gradient[v] * (rises & falls)
        free[own] += rises & falls
        kinds[k] = KINDS * groups[v] + falls * (1 + rises)
        energy += abs(diagonal[v]) * a[v] * a[v]
    gap = 0.0 if len(levels) else 2 * max(rise[0], fall[0], 0.0)
    for group in range(len(levels)):
        gaps[group] = rise[group] + fall[group]
        gap = max(gap, gaps[group])
        if free[group]:
            levels[group] = -total[group] / free[group]
        elif min(rise[group], fall[group]) > -np.inf:
            levels[group] = (rise[group] - fall[group]) / 2
        elif max(rise[group], fall[group]) > -np.inf:  # the interval has only one end
            levels[group] = rise[group] if rise[group] > -np.inf else -fall[group]
    violators = near = 0
    for k in range(len(active)):
        v = np.uintp(active[k])
        slope = gradient[v] + (levels[np.uintp(groups[v])] if len(levels) else 0.0)
        rises, falls = a[v] < upper[v], a[v] > lower[v]
        worst = error[v] + larger(
            barrier[np.uintp(rises)] - slope, barrier[np.uintp(falls)] + slope
        )
        violations[k] = worst
        violators += (worst > 0) & (rises != falls)
        near += (worst > -gap / 4) & (rises != falls)
    return gap, int(free.sum()), violators, near, energy


@compiled
def _choose(
    active: Index, violations: Array, kinds: Index, floors: Array, quotas: Index, order: Index
) -> int:
    """Put in `order` the chosen variables, then the others; and return how many were chosen.

    Of each kind, all are chosen whose violation passes its floor. Beyond those, the worst of each
    of `quota` interleaved lots are. These crowd together wherever f is most wrong, so as many
    again are spread evenly over the violators.
    """
    size, width, count = len(active), max(quotas[0], quotas[2]), 0
    chosen = np.zeros(size, np.bool_)
    for k in range(size):
        count = max(count, kinds[k] + 1)
    violators, credit, lots = (
        np.zeros(count, np.intp),
        np.zeros(count, np.intp),
        np.zeros(count, np.intp),
    )
    worst, level = np.full(count * width, -1), np.full(count * width, -np.inf)
    for k in range(size):
        kind, rest = np.uintp(kinds[k]), np.uintp(kinds[k] & (KINDS - 1))
        chosen[k] = taken = violations[k] > floors[rest]
        violators[kind] += (violations[k] > 0) & ~taken
        turn = lots[kind] + 1
        lots[kind] = turn = turn if turn < quotas[rest] else 0
        lot = np.uintp(kinds[k] * width + turn)
        if (violations[k] > level[lot]) & ~taken:
            worst[lot], level[lot] = k, violations[k]
    for k in range(size if violators.any() else 0):
        kind = np.uintp(kinds[k])
        credit[kind] += quotas[np.uintp(kinds[k] & (KINDS - 1))] * (
            (violations[k] > 0) & ~chosen[k]
        )
        if credit[kind] >= violators[kind] > 0 and violations[k] > 0:
            chosen[k], credit[kind] = True, credit[kind] - violators[kind]
    for k in worst:
        if k >= 0:
            chosen[k] = True
    first, second = 0, chosen.sum()
    for k in range(size):
        order[np.uintp(second + (first - second) * chosen[k])] = active[k]
        first, second = first + chosen[k], second + (not chosen[k])
    return first
