"""The compiled loops of SMO. Each takes plain arrays and a bounded number of steps.

They are free of branches, so that they vectorise: a bound is a huge additive mask, and an
arg-max is a max over values that carry their index in their lowest bits.
"""

from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.jit import compiled, larger

HUGE = 1e150
LOW_BITS = 2**15 - 1  # so a block has at most 32768 variables


@compiled
def _tagged(value: float, index: int) -> float:
    return np.int64(np.float64(value).view(np.int64) & ~LOW_BITS | index).view(np.float64)


@compiled
def _tag(value: float) -> Any:
    return np.float64(value).view(np.int64) & LOW_BITS


@compiled
def _update(g: Array, up: Array, down: Array, ki: Array, kj: Array, step: float) -> tuple:
    """Add step * (ki - kj) to g. Return max -g where a may rise, tagged; and max g for a fall."""
    rise = fall = -HUGE
    for k in range(len(g)):
        value = g[k] + step * (ki[k] - kj[k])
        g[k] = value
        rise = larger(rise, _tagged(up[k] - value, k))
        fall = larger(fall, value + down[k])
    return rise, fall


@compiled
def _partner(g: Array, down: Array, diagonal: Array, ki: Array, gi: float, kii: float) -> int:
    """The variable whose fall, against the rise of i, gains most: gap^2 / curvature."""
    best, least = 0.0, 1e-14 * abs(kii) + 1e-100
    for k in range(len(g)):
        gap = larger(g[k] + down[k] - gi, 0.0)
        best = larger(best, _tagged(gap * gap / larger(kii + diagonal[k] - 2 * ki[k], least), k))
    return _tag(best)


@compiled
def smo_steps(
    kernel: Array,
    starts: Index,
    ridge: Array,
    lower: Array,
    upper: Array,
    a: Array,
    g: Array,
    tol: float,
    most: int,
    overshoot: float,
) -> tuple[int, float, bool]:
    """Move pairs of variables, within the groups that begin at `starts`, until no gap passes tol.

    Returns the number of steps, the last gap, and whether a pair had negative curvature.
    """
    size = len(a)
    diagonal, up, down = np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        diagonal[k] = kernel[k, k] + ridge[k]
        up[k] = 0.0 if a[k] < upper[k] else -HUGE
        down[k] = 0.0 if a[k] > lower[k] else -HUGE
    i = j = lo = hi = steps = 0
    step, curved = 0.0, False
    while True:
        ki, kj, gap = kernel[i], kernel[j], -HUGE
        for group in range(len(starts) - 1):
            s, e = starts[group], starts[group + 1]
            rise, fall = _update(g[s:e], up[s:e], down[s:e], ki[s:e], kj[s:e], step)
            if rise + fall > gap:
                gap, i, lo, hi = rise + fall, s + _tag(rise), s, e
        if not gap > tol or steps == most:
            return steps, gap, curved
        j = lo + _partner(
            g[lo:hi], down[lo:hi], diagonal[lo:hi], kernel[i, lo:hi], g[i], diagonal[i]
        )
        curvature = diagonal[i] + diagonal[j] - 2 * kernel[i, j]
        curved |= curvature < -1e-5 * (abs(diagonal[i]) + abs(diagonal[j]))
        rise_room, fall_room = upper[i] - a[i], a[j] - lower[j]
        step = min(rise_room, fall_room)
        if curvature * step > g[j] - g[i]:
            step = min(step, overshoot * (g[j] - g[i]) / curvature)
        if not (0 < step < HUGE and g[j] > g[i]):  # a ray, or the end of float64
            return steps, gap, curved
        a[i] = upper[i] if step == rise_room else min(a[i] + step, upper[i])
        a[j] = lower[j] if step == fall_room else max(a[j] - step, lower[j])
        g[i] += step * ridge[i]
        g[j] -= step * ridge[j]
        up[i], down[i] = 0.0 if a[i] < upper[i] else -HUGE, 0.0 if a[i] > lower[i] else -HUGE
        up[j], down[j] = 0.0 if a[j] < upper[j] else -HUGE, 0.0 if a[j] > lower[j] else -HUGE
        steps += 1


@compiled
def survey(
    a: Array,
    g: Array,
    lower: Array,
    upper: Array,
    groups: Index,
    multipliers: Array,
    violations: Array,
) -> float:
    """Estimate each group's multiplier, fill in `violations`, and return the largest gap.

    Without groups, the gap is the largest violation.
    """
    gap = 0.0
    for group in range(max(1, len(multipliers))):
        rise = fall = -HUGE
        total = free = 0.0
        for k in range(len(a)):
            member = groups[k] == group
            rises, falls = member & (a[k] < upper[k]), member & (a[k] > lower[k])
            rise = larger(rise, -g[k] if rises else -HUGE)
            fall = larger(fall, g[k] if falls else -HUGE)
            total += g[k] if rises & falls else 0.0
            free += 1.0 if rises & falls else 0.0
        level = 0.0
        if len(multipliers):
            gap = max(gap, rise + fall)
            level = -fall if rise == -HUGE else rise if fall == -HUGE else (rise - fall) / 2
            level = -total / free if free else level if abs(level) < HUGE else 0.0
            multipliers[group] = level
        else:
            gap = max(gap, max(rise, fall))
        for k in range(len(a)):
            slope = g[k] + level
            worst = larger(
                -slope if a[k] < upper[k] else -HUGE, slope if a[k] > lower[k] else -HUGE
            )
            violations[k] = worst if groups[k] == group else violations[k]
    return gap


@compiled
def working_set(
    a: Array, lower: Array, upper: Array, groups: Index, violations: Array, quotas: Index
) -> Index:
    """Choose up to twice its quota of each kind of variable: 3 * group + (lower, upper, free).

    Half are the worst violators of as many interleaved lots. Those crowd together wherever f is
    most wrong, so the other half are spread evenly over all violators of the kind.
    """
    size, kinds = len(a), len(quotas)
    chosen, kind = np.zeros(size, np.bool_), np.empty(size, np.intp)
    violators, credit, lots = (
        np.zeros(kinds, np.intp),
        np.zeros(kinds, np.intp),
        np.zeros(kinds, np.intp),
    )
    for k in range(size):
        kind[k] = 3 * groups[k] + (a[k] > lower[k]) * (1 + (a[k] < upper[k]))
        violators[kind[k]] += violations[k] > 0
    worst = np.full((kinds, max(quotas)), -1)
    level = np.full(worst.shape, -HUGE)
    for k in range(size):
        c = kind[k]
        lot = lots[c] = lots[c] + 1 if lots[c] + 1 < quotas[c] else 0
        if violations[k] > level[c, lot]:
            worst[c, lot], level[c, lot] = k, violations[k]
        credit[c] += quotas[c] * (violations[k] > 0)
        if credit[c] >= violators[c] and violations[k] > 0:
            chosen[k] = True
            credit[c] -= violators[c]
    for k in worst.ravel():
        if k >= 0:
            chosen[k] = True
    return np.flatnonzero(chosen)
