"""SMO's steps on one block, compiled, with momentum between runs of them.

The sweeps are free of branches, so that they vectorise: a bound is a huge additive mask, and an
arg-max is a max over values that carry their index in their lowest bits. numba's disk cache does
not notice an edit to `fill_row`, which they inline: delete ``__pycache__`` after one.
"""

from typing import Any, NamedTuple

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.blocks import SMO_LANES, UNFILLED, Blocks, aligned, padded_length
from ..kernels.fused import fill_row, pack
from ..runtime.jit import compiled_in_place, larger, subroutine, tag, tagged
from . import tuning

# Slopes and masks are in units of the gap. The squares of these still fit in a float32.
STEEPEST = 1e8  # the rest of a steeper slope stays in the state's gradient
URGENT = 1e10  # the mask that brings back a stray: a variable outside its box
CLOSED = -1e18  # the mask of a direction in which a variable has no room
OFF_CENTRE = 8  # gaps, by which a level may be out before the slopes are centred again
RAY = 1e144  # gaps: a longer step has no end
CONCAVE = -1e-5  # of the diagonal: a curvature below this is not rounding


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


class Room(NamedTuple):
    """The compiled loop allocates nothing. These are the rows of its arrays, as named below."""

    short: Array  # in the block's precision; the points' panels follow
    long: Array  # in float64
    starts: Index  # each group's first variable


SLOPE, SLOPE_BEFORE, HALF_DIAGONAL, UP, DOWN, PANELS = range(6)
A, A_BEFORE, VELOCITY, LOWER, UPPER, RIDGE, LONG_ROWS = range(7)


@subroutine
def _update(
    kernel: Any, p: int, q: int, move: Any, paired: Any, short: Any, start: int, stop: int
) -> Any:
    """Add row p, less row q if `paired`, to the slopes. Return the steepest rise and fall.

    The rows are subtracted first, so that a long move between two copies of a point adds exactly 0.
    """
    slope, up, down = short[SLOPE], short[UP], short[DOWN]
    rise = fall = slope.dtype.type(CLOSED)
    for k in range(np.uintp(start), np.uintp(stop)):
        value = slope[k] + move * (kernel[np.uintp(p), k] - paired * kernel[np.uintp(q), k])
        slope[k] = value
        rise = larger(rise, tagged(up[k] - value, k))
        fall = larger(fall, tagged(value + down[k], k))
    return rise, fall


@subroutine
def _partner(row: Any, i: int, own: Any, short: Any, mask: Any, start: int, stop: int) -> int:
    """The variable whose move, against that of i, gains most: (slope - own)^2 / curvature."""
    slope, halves, real = short[SLOPE], short[HALF_DIAGONAL], short.dtype.type
    zero = best = real(0)
    half = halves[i]
    least = real(8 * np.finfo(slope.dtype).eps * abs(half) + np.finfo(slope.dtype).tiny ** 0.4)
    for k in range(np.uintp(start), np.uintp(stop)):
        gap = larger(slope[k] + mask[k] - own, zero)
        curvature = larger(half + halves[k] - row[k], least)
        best = larger(best, tagged(gap * gap / curvature, k))
    return tag(best)


@subroutine
def _read_row(row: Any, entries: Any, i: int) -> None:
    values, rows, columns, signs = entries
    source, sign = values[rows[i] :], signs[i]
    for k in range(np.uintp(len(columns))):
        row[k] = source[np.uintp(columns[k])] * signs[k] * sign
    for k in range(len(columns), len(row)):
        row[k] = 0


@subroutine
def _row(kernel: Any, source: Any, filled: int, short: Any, i: int) -> Any:
    """Where variable i's row is, once it has been computed or read; and how many have been."""
    slots, points, entries = source
    if slots[i] == UNFILLED:
        slots[i], filled = filled, filled + 1
        if len(points):
            fill_row(kernel, slots[i] * kernel.shape[1], short[PANELS:], points, i)
        else:
            _read_row(kernel[slots[i]], entries, i)
    return slots[i], filled


@subroutine
def _masks(a: float, lower: float, upper: float) -> tuple[float, float]:
    """For a rise, and for a fall."""
    up = URGENT if a < lower else 0.0 if a < upper else CLOSED
    return up, URGENT if a > upper else 0.0 if a > lower else CLOSED


@subroutine
def _shift(short: Any, long: Any, k: int, change: float, end: float, per_unit: float) -> None:
    """Add `change` to variable k, which lands exactly on `end` if that is what it would reach."""
    a = long[A, k] = end if change == end - long[A, k] else long[A, k] + change
    long[VELOCITY, k] += change
    short[SLOPE, k] += change * per_unit * long[RIDGE, k]
    short[UP, k], short[DOWN, k] = _masks(a, long[LOWER, k], long[UPPER, k])


@subroutine
def _coast(short: Any, long: Any, size: int, strides: int) -> tuple[int, int]:
    """Go on along the way that the last stride took, unless that is uphill.

    The slopes are linear in the variables, so they need no kernel value. Returns how many
    `strides` have now gone downhill in a row, and how many variables are free.
    """
    slope, slope_before, up, down = short[SLOPE], short[SLOPE_BEFORE], short[UP], short[DOWN]
    a, a_before, velocity = long[A], long[A_BEFORE], long[VELOCITY]
    lower, upper, ascent, free = long[LOWER], long[UPPER], 0.0, 0
    for k in range(np.uintp(size)):
        ascent += velocity[k] * slope[k]
        free += (lower[k] < a[k]) & (a[k] < upper[k])
    inertia = strides / (strides + tuning.GATHERING) if ascent < 0 else 0.0
    for k in range(np.uintp(size)):  # three loops vectorise, where one would not
        slope[k], slope_before[k] = slope[k] + inertia * (slope[k] - slope_before[k]), slope[k]
    for k in range(np.uintp(size)):
        velocity[k] *= inertia * (a[k] != a_before[k])  # on a bound, only rounding is left
        a[k], a_before[k] = a[k] + velocity[k], a[k]
    for k in range(np.uintp(size)):
        up[k], down[k] = _masks(a[k], lower[k], upper[k])
    return strides + 1 if ascent < 0 else 0, free


@subroutine
def _take(kernel: Any, source: Any, index: Any, variables: Any, unit: float, room: Any) -> int:
    """Copy the variables `index` into the `room`. Return the number of their groups.

    Slopes are measured from the levels and in units of the gap, so that the small ones, which
    matter, keep their digits. Padding is a run of variables that cannot move.
    """
    groups, levels, ridge, lower, upper, a, gradient = variables
    (short, long, starts), size, count = room, len(index), 0
    _, points, (values, rows, columns, signs) = source
    pack(short[PANELS:], points)
    for k in range(size):
        v = index[k]
        if k == 0 or groups[v] != groups[index[k - 1]]:
            starts[count], count = k, count + 1
        slope = (gradient[v] + (levels[groups[v]] if len(levels) else 0.0)) / unit
        short[SLOPE, k] = short[SLOPE_BEFORE, k] = min(max(slope, -STEEPEST), STEEPEST)
        gradient[v] -= unit * short[SLOPE, k]
        if len(rows):
            diagonal = values[rows[k] + columns[k]] * signs[k] * signs[k]
        else:
            diagonal = 1 if len(points) else kernel[k, k]
        short[HALF_DIAGONAL, k] = (diagonal + ridge[v]) / 2
        short[UP, k], short[DOWN, k] = _masks(a[v], lower[v], upper[v])
        long[A, k], long[A_BEFORE, k], long[VELOCITY, k] = a[v], a[v], 0
        long[LOWER, k], long[UPPER, k], long[RIDGE, k] = lower[v], upper[v], ridge[v]
    starts[count] = min(kernel.shape[1], size + -size % SMO_LANES)
    for k in range(size, starts[count]):
        short[SLOPE, k] = short[HALF_DIAGONAL, k] = 0
        short[UP, k] = short[DOWN, k] = CLOSED
    return count


@compiled_in_place
def _smo_on_block(
    kernel: Array, source: Any, index: Index, variables: Any, pace: Any, room: Any
) -> tuple[int, float, bool, int]:
    """Move pairs of the variables `index`, until no gap passes the goal or the steps run out.

    `kernel` is their block, in either precision, or room for it; `source` has the slots, points
    and entries of its `Blocks`. They are sorted by group, and a pair keeps the sum of its group;
    without groups, variables move alone.
    Returns as `smo` does.
    """
    groups, levels, _, _, _, all_a, gradient = variables
    (unit, goal, most), (short, long, starts) = pace, room
    size, real, per_unit = len(index), kernel.dtype.type, 1 / unit
    slope, slots = short[SLOPE], source[0]
    a, lower, upper, ridge = long[A], long[LOWER], long[UPPER], long[RIDGE]
    count = _take(kernel, source, index, variables, unit, room)

    # p and q are the rows of `kernel` that hold the variables i and j.
    zero = int(np.intp(0))  # for a literal 0, numba would compile each subroutine twice
    i = q = filled = steps = strides = group = settled = zero
    for k in range(size):
        filled += slots[k] != UNFILLED
    filled_before = filled
    p, filled = _row(kernel, source, filled, short, i)
    move, paired = real(0), real(len(levels) > 0)
    gap, curved, stride_end = 0.0, False, tuning.LEAST_STRIDE + count
    while True:
        start, stop = starts[group], starts[group + 1]
        if count > 1 and move != 0:  # the groups take turns
            _update(kernel, p, q, move, paired, short, zero, start)
            _update(kernel, p, q, move, paired, short, stop, starts[count])
        rise, fall = _update(kernel, p, q, move, paired, short, start, stop)
        move, i = real(0), min(tag(max(rise, fall)), size - 1)  # a NaN can have any tag
        stray = max(rise, fall) > URGENT / 2 and (a[i] < lower[i] or a[i] > upper[i])
        gap = unit * (rise + fall if paired else 2 * max(rise, fall))
        settled = settled + 1 if gap <= goal and not stray else 0
        if not stray:
            group = group + 1 if group + 1 < count else 0
            if settled == count or (steps == most and not settled):
                break
            if settled:
                continue
            if paired and abs(rise - fall) > OFF_CENTRE * (rise + fall):
                shift = real((rise - fall) / 2)
                levels[groups[index[start]]] += unit * shift
                for k in range(start, min(stop, size)):
                    slope[k], short[SLOPE_BEFORE, k] = (
                        slope[k] + shift,
                        short[SLOPE_BEFORE, k] + shift,
                    )
                    gradient[index[k]] -= unit * shift
            if steps == stride_end < most - count:  # each group gets a turn to bring back strays
                strides, free = _coast(short, long, size, strides)
                stride_end += max(tuning.LEAST_STRIDE, int(tuning.STRIDE * free)) + count
                continue

        # The slides' step: a[i] rises and a[j] falls, to the minimum along that line or to a bound.
        # A stray, or a variable that moves alone, may be the one that falls.
        rises = a[i] < lower[i] if stray else paired != 0 or rise > fall
        i = j = min(tag(rise), size - 1) if rises and not stray else i
        p, filled = _row(kernel, source, filled, short, i)
        if paired:
            # A copy of point i has no curvature, so its slope's rounding would look like a gain.
            # A stray's partner is the point most like it, so that the slopes change least.
            own = real(-URGENT if stray else slope[i] + tuning.SLIGHT * (rise + fall))
            mask = short[DOWN if rises else UP]
            j = min(_partner(kernel[p], i, own, short, mask, start, stop), size - 1)
        q, filled = _row(kernel, source, filled, short, j)
        sign = 1.0 if rises else -1.0
        end_i, end_j = upper[i] if rises != stray else lower[i], lower[j] if rises else upper[j]
        step = min(sign * (end_i - a[i]), sign * (a[j] - end_j) if paired else np.inf)
        if not stray:
            descent = unit * sign * (paired * slope[j] - slope[i])
            curvature = kernel[p, i] + ridge[i]
            curvature += paired * (kernel[q, j] + ridge[j] - 2 * kernel[p, j])
            curved |= curvature < CONCAVE * (abs(kernel[p, i]) + abs(kernel[q, j]))
            if curvature * step > descent:
                step = descent / curvature
            if not (0 < step * per_unit < RAY and descent > 0):
                break  # a ray, or the end of the precision
            steps += 1
        elif not (step > 0 and start <= j < stop):  # no partner has room: it is out by rounding
            a[i], step = end_i, 0.0
        _shift(short, long, i, sign * step, end_i, per_unit)
        if paired:
            _shift(short, long, j, -sign * step, end_j, per_unit)
        move = real(sign * step * per_unit)

    for k in range(size):
        all_a[index[k]] = min(max(a[k], lower[k]), upper[k])
        gradient[index[k]] += unit * slope[k]
    return steps, gap, curved, (filled - filled_before) * size


@compiled_in_place
def _smo_on_blocks(
    values: Array,
    layout: Index,
    source: Any,
    index: Index,
    variables: Any,
    pace: Any,
    room: Any,
    steps: Index,
) -> tuple[float, bool, int]:
    worst, curved, computed = 0.0, False, 0
    slots, points, no_entries = source  # only a lone block has any
    for m in range(len(layout)):
        first, size, offset, stride = layout[m, 0], layout[m, 1], layout[m, 2], layout[m, 3]
        block = values[offset : offset + size * stride].reshape(size, stride)
        own = slice(first, first + size)
        its_source = slots[own], points[own], no_entries
        steps[m], gap, bent, own_values = _smo_on_block(
            block, its_source, index[own], variables, pace, room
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
    values, layout, slots, points, entries = blocks
    source = slots, points, tuple(entries)
    length = padded_length(max(layout[:, 3].tolist()), SMO_LANES, values.itemsize)
    short = aligned((PANELS + (points.shape[1] if len(points) else 0)) * length, values.dtype)
    short[:] = 0
    room = Room(
        short.reshape(-1, length), np.empty((LONG_ROWS, length)), np.empty(length + 1, np.intp)
    )
    shared = index, tuple(variables), tuple(pace), tuple(room)  # numba takes plain tuples quicker
    steps = np.empty(len(layout), np.intp)
    if len(layout) == 1:  # most scripts then never compile the loop over machines
        steps[0], gap, curved, computed = _smo_on_block(blocks.block(0), source, *shared)
    else:
        if blocks.on_demand:  # they have overwritten one another's rows
            slots[:] = UNFILLED
        gap, curved, computed = _smo_on_blocks(values, layout, source, *shared, steps)
    return steps, gap, curved, computed
