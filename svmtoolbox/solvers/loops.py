"""The compiled loops of SMO. Each takes plain arrays, and a bounded number of steps.

The sweeps are free of branches, so that they vectorise: a bound is a huge additive mask, and an
arg-max is a max over values that carry their index in their lowest bits. numba's disk cache does
not notice an edit to `fill_row`, which they inline: delete ``__pycache__`` after one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from ..conventions.types import Array, Index
from ..kernels.blocks import SMO_LANES, Blocks, aligned, padded_length
from ..kernels.fused import fill_row, pack
from ..runtime.jit import compiled, compiled_in_place, larger, subroutine, tag, tagged
from . import tuning

HUGE = 1e18  # the mask, in units of the gap: its square still fits in a float32
OFF_CENTRE = 8  # gaps, by which a level may be out before the slopes are centred again
KINDS = 4  # for each group; a variable at its lower bound is of kind 0, at its upper 1, free 2


@numba.njit(inline="always")
def _update(
    kernel: Any,
    p: int,
    q: int,
    move: Any,
    paired: Any,
    slope: Any,
    up: Any,
    down: Any,
    start: Any,
    stop: Any,
) -> Any:
    """Add row p, less row q if `paired`, to the slopes. Return the steepest rise and fall.

    The rows are subtracted first, so that a long move between two copies of a point adds exactly 0.
    """
    rise = fall = slope.dtype.type(-HUGE)
    for k in range(np.uintp(start), np.uintp(stop)):
        value = slope[k] + move * (kernel[np.uintp(p), k] - paired * kernel[np.uintp(q), k])
        slope[k] = value
        rise, fall = (
            larger(rise, tagged(up[k] - value, k)),
            larger(fall, tagged(value + down[k], k)),
        )
    return rise, fall


@numba.njit(inline="always")
def _partner(
    kernel: Any,
    i: int,
    p: int,
    own: Any,
    diagonal: Any,
    slope: Any,
    down: Any,
    start: Any,
    stop: Any,
) -> int:
    """The variable whose fall, against the rise of i, gains most: (slope - own)^2 / curvature."""
    zero = best = slope.dtype.type(0)
    half = diagonal[i]
    least = slope.dtype.type(
        8 * np.finfo(slope.dtype).eps * abs(half) + np.finfo(slope.dtype).tiny ** 0.4
    )
    for k in range(np.uintp(start), np.uintp(stop)):
        gap = larger(slope[k] + down[k] - own, zero)
        curvature = larger(half + diagonal[k] - kernel[np.uintp(p), k], least)
        best = larger(best, tagged(gap * gap / curvature, k))
    return tag(best)


@subroutine
def _row(kernel: Any, slots: Any, filled: int, panels: Any, points: Any, i: int) -> Any:
    """Where variable i's row is, once it has been computed; and how many have been."""
    if slots[i] < 0:
        slots[i], filled = filled, filled + 1
        fill_row(kernel, slots[i] * kernel.shape[1], panels, points, i)
    return slots[i], filled


class Variables(NamedTuple):
    """Those of a `State`. A group's multiplier is about its level."""

    groups: Index
    levels: Array
    ridge: Array
    lower: Array
    upper: Array
    a: Array
    gradient: Array


class Pace(NamedTuple):
    unit: float  # of the slopes: about the gap
    goal: float  # the gap at which to stop
    most: int  # steps
    overshoot: float
    slight: float = tuning.SLIGHT
    coupled: float = tuning.COUPLED


@compiled_in_place
def _smo_on_block(
    kernel: Array, points: Array, index: Index, variables: Any, pace: Any, work: Array, marks: Index
) -> tuple[int, float, bool, int]:
    """Move pairs of the variables `index`, until no gap passes the goal or the steps run out.

    `kernel` is their block, in either precision; or room for it, if there are `points`. They are
    sorted by group, and a pair keeps the sum of its group; without groups, variables move alone.
    `work` and `marks` are room, since nothing is allocated here. Returns as `smo` does.
    """
    groups, levels, ridge, lower, upper, a, gradient = variables
    unit, goal, most, overshoot, slight, coupled = pace
    size, real, per_unit = len(index), kernel.dtype.type, 1 / unit
    # Slopes are measured from the levels and in units of the gap, so that the small ones, which
    # matter, keep their digits. Padding is a run of variables that cannot move.
    slope, diagonal, up, down, panels = work[0], work[1], work[2], work[3], work[4:]
    slots, starts, count, filled = marks[0], marks[1], 0, np.intp(0)
    pack(panels, points)
    padded = min(kernel.shape[1], size + -size % SMO_LANES)
    for k in range(size, padded):
        slope[k], diagonal[k], up[k], down[k] = 0, 0, -HUGE, -HUGE
    for k in range(size):
        v, slots[k] = index[k], -1 if len(points) else k
        if k == 0 or groups[v] != groups[index[k - 1]]:
            starts[count], count = k, count + 1
        level = levels[groups[v]] if len(levels) else 0.0
        slope[k] = min(max((gradient[v] + level) / unit, -HUGE / 1e6), HUGE / 1e6)
        gradient[v] -= unit * slope[k]
        diagonal[k] = ((1 if len(points) else kernel[k, k]) + ridge[v]) / 2
        up[k], down[k] = 0 if a[v] < upper[v] else -HUGE, 0 if a[v] > lower[v] else -HUGE
    starts[count] = padded

    # p and q are the rows of `kernel` that hold the variables i and j.
    i = j = q = steps = group = settled = 0
    p, filled = _row(kernel, slots, filled, panels, points, np.intp(0))
    move, paired = real(0), real(len(levels) > 0)
    gap, curved = 0.0, False
    while True:
        start, stop = starts[group], starts[group + 1]
        if count > 1 and move != 0:  # the groups take turns
            _update(kernel, p, q, move, paired, slope, up, down, 0, start)
            _update(kernel, p, q, move, paired, slope, up, down, stop, padded)
        rise, fall = _update(kernel, p, q, move, paired, slope, up, down, start, stop)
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
            own = real(slope[i] + slight * (rise + fall))
            p, filled = _row(kernel, slots, filled, panels, points, i)
            j = min(_partner(kernel, i, p, own, diagonal, slope, down, start, stop), size - 1)
        else:
            i = j = min(tag(max(rise, fall)), size - 1)
            rises, falls = (1.0, 0.0) if rise > fall else (0.0, 1.0)
        q, filled = _row(kernel, slots, filled, panels, points, j)
        p, u, v = slots[i], index[i], index[j]
        descent = unit * (falls * slope[j] - rises * slope[i])
        curvature = rises * (kernel[p, i] + ridge[u]) + falls * (kernel[q, j] + ridge[v])
        curvature -= 2 * rises * falls * kernel[p, j]
        curved |= curvature < -1e-5 * (abs(diagonal[i]) + abs(diagonal[j]))
        rise_room = upper[u] - a[u] if rises else np.inf
        fall_room = a[v] - lower[v] if falls else np.inf
        step = min(rise_room, fall_room)
        if curvature * step > descent:
            likeness = 1 - curvature / (2 * (diagonal[i] + diagonal[j])) if len(levels) else 1.0
            beyond = (overshoot - 1) * min(max(likeness * (1 / coupled), 0.0), 1.0)
            step = min(step, (1 + beyond) * descent / curvature)
        if not (0 < step * per_unit < HUGE**8 and descent > 0):
            break  # a ray, or the end of the precision
        a[u] = upper[u] if step == rise_room else min(a[u] + rises * step, upper[u])
        a[v] = lower[v] if step == fall_room else max(a[v] - falls * step, lower[v])
        move = real((step if rises else -step) * per_unit)
        slope[i] += rises * step * per_unit * ridge[u]
        slope[j] -= falls * step * per_unit * ridge[v]
        up[i], down[i] = 0 if a[u] < upper[u] else -HUGE, 0 if a[u] > lower[u] else -HUGE
        up[j], down[j] = 0 if a[v] < upper[v] else -HUGE, 0 if a[v] > lower[v] else -HUGE
        steps += 1

    for k in range(size):
        gradient[index[k]] += unit * slope[k]
    return steps, gap, curved, filled * size


@compiled_in_place
def _smo_on_blocks(
    values: Array,
    layout: Index,
    points: Array,
    index: Index,
    variables: Any,
    pace: Any,
    work: Array,
    marks: Index,
    steps: Index,
) -> tuple[float, bool, int]:
    worst, curved, computed = 0.0, False, 0
    for m in range(len(layout)):
        first, size, offset, stride = layout[m, 0], layout[m, 1], layout[m, 2], layout[m, 3]
        block = values[offset : offset + size * stride].reshape(size, stride)
        own = slice(first, first + size)
        steps[m], gap, bent, own_values = _smo_on_block(
            block, points[own], index[own], variables, pace, work, marks
        )
        worst, curved = worst if gap <= worst else gap, curved or bent
        computed += own_values
    return worst, curved, computed


def smo(
    blocks: Blocks, index: Index, variables: Variables, pace: Pace
) -> tuple[Index, float, bool, int]:
    """SMO on each of the `blocks`, whose variables are `index`.

    Returns the steps on each, the largest gap left, whether curvature was ever negative, and
    how many kernel values were computed.
    """
    values, layout, points = blocks
    length = padded_length(max(layout[:, 3].tolist()), SMO_LANES, values.itemsize)
    work = aligned((4 + (points.shape[1] if len(points) else 0)) * length, values.dtype)
    work[:] = 0
    marks = np.empty((2, length + 1), np.intp)
    shared = index, tuple(variables), tuple(pace), work.reshape(-1, length), marks
    steps = np.empty(len(layout), np.intp)
    if len(layout) == 1:  # most scripts then never compile the loop over machines
        steps[0], gap, curved, computed = _smo_on_block(blocks.block(0), points, *shared)
    else:
        gap, curved, computed = _smo_on_blocks(values, layout, points, *shared, steps)
    return steps, gap, curved, computed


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
