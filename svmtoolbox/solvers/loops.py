"""The compiled loops of SMO. Each takes plain arrays, and a bounded number of steps.

The sweeps are free of branches, so that they vectorise: a bound is a huge additive mask, and an
arg-max is a max over values that carry their index in their lowest bits.
"""

from typing import Any

import numba
import numpy as np

from ..conventions.types import Array, Index
from ..runtime.jit import compiled, larger, tag, tagged

HUGE = 1e18  # the mask, in units of the gap: its square still fits in a float32
OFF_CENTRE = 8  # gaps, by which a level may be out before the slopes are centred again
KINDS = 4  # for each group; a variable at its lower bound is of kind 0, at its upper 1, free 2


@numba.njit(inline="always")
def _update(
    kernel: Any,
    i: int,
    j: int,
    move: Any,
    paired: Any,
    slope: Any,
    up: Any,
    down: Any,
    start: Any,
    stop: Any,
) -> Any:
    """Add row i, less row j if `paired`, to the slopes. Return the steepest rise and fall.

    The rows are subtracted first, so that a long move between two copies of a point adds exactly 0.
    """
    rise = fall = slope.dtype.type(-HUGE)
    for k in range(np.uintp(start), np.uintp(stop)):
        value = slope[k] + move * (kernel[np.uintp(i), k] - paired * kernel[np.uintp(j), k])
        slope[k] = value
        rise, fall = (
            larger(rise, tagged(up[k] - value, k)),
            larger(fall, tagged(value + down[k], k)),
        )
    return rise, fall


@numba.njit(inline="always")
def _partner(
    kernel: Any, i: int, own: Any, diagonal: Any, slope: Any, down: Any, start: Any, stop: Any
) -> int:
    """The variable whose fall, against the rise of i, gains most: (slope - own)^2 / curvature."""
    zero = best = slope.dtype.type(0)
    half = diagonal[i]
    least = slope.dtype.type(
        8 * np.finfo(slope.dtype).eps * abs(half) + np.finfo(slope.dtype).tiny ** 0.4
    )
    for k in range(np.uintp(start), np.uintp(stop)):
        gap = larger(slope[k] + down[k] - own, zero)
        curvature = larger(half + diagonal[k] - kernel[np.uintp(i), k], least)
        best = larger(best, tagged(gap * gap / curvature, k))
    return tag(best)


@compiled
def smo(
    kernel: Array,
    index: Index,
    groups: Index,
    levels: Array,
    ridge: Array,
    lower: Array,
    upper: Array,
    a: Array,
    gradient: Array,
    unit: float,
    goal: float,
    most: int,
    overshoot: float,
    slight: float,
    coupled: float,
) -> tuple[int, float, bool]:
    """Move pairs of the variables `index`, until no gap passes `goal` or `most` steps are taken.

    `kernel` is their block, in either precision. They are sorted by group, and a pair keeps the
    sum of its group, whose multiplier is about ``levels[group]``; without groups, variables move
    alone. A pair's slopes must differ by more than the share `slight` of the gap. Returns the
    number of steps, the last gap, and whether curvature was ever negative.
    """
    size, real = len(index), kernel.dtype.type
    # Slopes are measured from the levels and in units of the gap, so that the small ones, which
    # matter, keep their digits. Padding is a run of variables that cannot move.
    slope, diagonal = (
        np.zeros(kernel.shape[1], kernel.dtype),
        np.zeros(kernel.shape[1], kernel.dtype),
    )
    up, down = (
        np.full(kernel.shape[1], -HUGE, kernel.dtype),
        np.full(kernel.shape[1], -HUGE, kernel.dtype),
    )
    starts, count = np.empty(size + 1, np.intp), 0
    padded = min(kernel.shape[1], size + -size % 16)
    for k in range(size):
        v = index[k]
        if k == 0 or groups[v] != groups[index[k - 1]]:
            starts[count], count = k, count + 1
        level = levels[groups[v]] if len(levels) else 0.0
        slope[k] = min(max((gradient[v] + level) / unit, -HUGE / 1e6), HUGE / 1e6)
        gradient[v] -= unit * slope[k]
        diagonal[k] = (kernel[k, k] + ridge[v]) / 2
        up[k], down[k] = 0 if a[v] < upper[v] else -HUGE, 0 if a[v] > lower[v] else -HUGE
    starts[count] = padded

    i = j = steps = group = settled = 0
    move, paired = real(0), real(len(levels) > 0)
    gap, curved = 0.0, False
    while True:
        start, stop = starts[group], starts[group + 1]
        if count > 1 and move != 0:  # the groups take turns
            _update(kernel, i, j, move, paired, slope, up, down, 0, start)
            _update(kernel, i, j, move, paired, slope, up, down, stop, padded)
        rise, fall = _update(kernel, i, j, move, paired, slope, up, down, start, stop)
        group, move = group + 1 if group + 1 < count else 0, real(0)
        gap = unit * (rise + fall if len(levels) else 2 * max(rise, fall))
        settled = settled + 1 if gap <= goal else 0
        if settled == count or (steps == most and not settled):
            break
        if settled:
            continue
        if len(levels) and abs(rise - fall) > OFF_CENTRE * (rise + fall):
            shift = real((rise - fall) / 2)
            levels[groups[index[start]]] += unit * shift
            for k in range(start, min(stop, size)):
                slope[k], gradient[index[k]] = slope[k] + shift, gradient[index[k]] - unit * shift

        # The slides' step: a[i] rises and a[j] falls, to the minimum along that line or to a bound.
        if len(levels):
            i, rises, falls = min(tag(rise), size - 1), 1.0, 1.0  # a NaN can have any tag
            # A copy of point i has no curvature, so its slope's rounding would look like a gain.
            own = real(slope[i] + slight * gap / unit)
            j = min(_partner(kernel, i, own, diagonal, slope, down, start, stop), size - 1)
        else:
            i = j = min(tag(max(rise, fall)), size - 1)
            rises, falls = (1.0, 0.0) if rise > fall else (0.0, 1.0)
        u, v = index[i], index[j]
        descent = unit * (falls * slope[j] - rises * slope[i])
        curvature = rises * (kernel[i, i] + ridge[u]) + falls * (kernel[j, j] + ridge[v])
        curvature -= 2 * rises * falls * kernel[i, j]
        curved |= curvature < -1e-5 * (abs(diagonal[i]) + abs(diagonal[j]))
        rise_room = upper[u] - a[u] if rises else np.inf
        fall_room = a[v] - lower[v] if falls else np.inf
        step = min(rise_room, fall_room)
        if curvature * step > descent:
            likeness = 1 - curvature / (2 * (diagonal[i] + diagonal[j])) if len(levels) else 1.0
            beyond = (overshoot - 1) * min(max(likeness / coupled, 0.0), 1.0)
            step = min(step, (1 + beyond) * descent / curvature)
        if not (0 < step / unit < HUGE**8 and descent > 0):  # a ray, or the end of the precision
            break
        a[u] = upper[u] if step == rise_room else min(a[u] + rises * step, upper[u])
        a[v] = lower[v] if step == fall_room else max(a[v] - falls * step, lower[v])
        move = real(step / unit if rises else -step / unit)
        slope[i] += rises * step / unit * ridge[u]
        slope[j] -= falls * step / unit * ridge[v]
        up[i], down[i] = 0 if a[u] < upper[u] else -HUGE, 0 if a[u] > lower[u] else -HUGE
        up[j], down[j] = 0 if a[v] < upper[v] else -HUGE, 0 if a[v] > lower[v] else -HUGE
        steps += 1

    for k in range(size):
        gradient[index[k]] += unit * slope[k]
    return steps, gap, curved


@compiled
def smo_on_each(
    values: Array, layout: Index, variables: Any, unit: float, goal: float, most: Index, pace: Any
) -> tuple[int, Array]:
    """`smo` on each block of a `BlockDiagonal`. Returns all the steps, and each block's gap."""
    gaps, total = np.empty(len(layout)), 0
    for m in range(len(layout)):
        first, size, offset, stride = layout[m]
        block = values[offset : offset + size * stride].reshape(size, stride)
        index = np.arange(first, first + size)
        steps, gaps[m], _ = smo(block, index, *variables, unit, goal, most[m], *pace)
        total += steps
    return total, gaps


@compiled
def survey(
    active: Index,
    a: Array,
    gradient: Array,
    error: Array,
    lower: Array,
    upper: Array,
    groups: Index,
    diagonal: Array,
    levels: Array,
    violations: Array,
    kinds: Index,
) -> tuple[float, int, int, int, float]:
    """Fill in each group's level, and each active variable's violation and kind.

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
        gap = max(gap, rise[group] + fall[group])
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
def choose(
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
