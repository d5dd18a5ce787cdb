"""The compiled steps of `follower`: from one breakpoint of a path to the next."""

import math
from typing import Any

import numba
import numpy as np

from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..runtime.jit import compiled
from .events import FREE, LOWER, NO_VARIABLE, SHIFTED, UPPER, Stop

PIVOT_FLOOR = 16 * EPS  # of the diagonal: a dependent variable gets this much curvature
INDEFINITE = 1e-4  # of the diagonal: a pivot this negative is no rounding
RATE_NOISE = 32 * EPS  # of the terms in a rate, below which its sign means nothing
NEAR_END = 1e-7  # of the way that is left: a breakpoint this near the end is the end, blurred
STALL = 1e-13  # of t: a shorter step only reorders a tie
STALLS_EACH = 10  # such steps for each variable, after which the tie is taken to cycle
DRIFT, MOST_ROUNDING = 5e-7, 1e-7  # of the scale: the violation, and the rounding, that are allowed


@numba.njit(inline="always")
def _forward(factor: Array, size: int, vector: Array) -> None:
    """Solve R'z = vector in place, for the upper triangular `factor` R."""
    for i in range(size):
        vector[i] = value = vector[i] / factor[i, i]
        for j in range(np.uintp(i + 1), np.uintp(size)):
            vector[j] -= value * factor[np.uintp(i), j]


@numba.njit(inline="always")
def _backward(factor: Array, size: int, vector: Array) -> None:
    for i in range(size - 1, -1, -1):
        total = vector[i]
        for j in range(np.uintp(i + 1), np.uintp(size)):
            total -= factor[np.uintp(i), j] * vector[j]
        vector[i] = total / factor[i, i]


@numba.njit(inline="always")
def _remove(factor: Array, size: int, place: int) -> None:
    """Delete a column of R, and restore the triangle by Givens rotations."""
    for i in range(size):
        for j in range(np.uintp(max(place, i - 1)), np.uintp(size - 1)):
            factor[np.uintp(i), j] = factor[np.uintp(i), j + np.uintp(1)]
    for i in range(place, size - 1):
        top, below = factor[i], factor[i + 1]
        length = math.hypot(top[i], below[i])
        cosine, sine = top[i] / length, below[i] / length
        for j in range(np.uintp(i), np.uintp(size - 1)):
            top[j], below[j] = cosine * top[j] + sine * below[j], cosine * below[j] - sine * top[j]


@compiled
def _add_rows(matrix: Array, rows: Index, weights: Array, count: int, total: Array) -> None:
    """Add the first `count` of the `rows`, times their `weights`, two at a time."""
    for i in range(0, count, 2):
        other = min(i + 1, count - 1)
        first, second = matrix[rows[i]], matrix[rows[other]]
        u, v = weights[i], weights[other] if other > i else 0.0
        for j in range(len(total)):
            total[j] += u * first[j] + v * second[j]


@compiled
def advance(hessian: Any, lines: Array, terms: Any, state: Any, factor: Array, log: Any) -> Any:
    """Take steps until the `log` is full or something is needed. Return their number, and why.

    The reason is the value of a `Stop`, since numba would swallow an interrupt while boxing one.

    `follower.Follower` describes the arguments. Each step solves for the rates of the free
    variables, finds the first variable to meet or leave a bound, and moves there.
    """
    matrix, slots, points, ridge, roots = hessian
    rhs_rate, pin, heading, end, scale = terms
    a, slope, push, status, free, counts, clock = state
    times, events, trail = log
    size, width = len(a), matrix.shape[1]
    rates, slope_rates, change = np.empty(size), np.empty(size), np.empty(width)
    column, ones, rows = (
        np.empty(len(factor)),
        np.empty(len(factor)),
        np.empty(len(factor), np.intp),
    )
    for step in range(len(times)):
        count, t = counts[0], clock[0]
        for k in range(counts[1], count):  # bring new free variables into the factor
            v = free[k]
            if k == len(factor) or slots[points[v]] < 0:
                return step, Stop.NEEDS_ROOM.value
            row = matrix[slots[points[v]]]
            for i in range(k):
                column[i] = row[points[free[i]]] + pin
            _forward(factor, k, column)
            pivot = diagonal = row[points[v]] + ridge[v] + pin
            for i in range(k):
                factor[i, k], pivot = column[i], pivot - column[i] ** 2
            if pivot < -INDEFINITE * diagonal:
                return step, Stop.INDEFINITE.value
            factor[k, k], counts[1] = math.sqrt(max(pivot, PIVOT_FLOOR * diagonal, 1e-300)), k + 1

        missing = rhs_rate * heading  # the rate that the free variables must add up to
        carried = 0  # the variables that a bound takes along
        for v in range(size):
            rates[v] = 0.0 if status[v] == FREE else heading * lines[2 * status[v] + 1, v]
            missing, carried = missing - rates[v], carried + (rates[v] != 0)
        for j in range(0 if carried else width):  # what is left in it is rounding
            push[j] = 0
        length, mover, goal = (end - t) * heading, NO_VARIABLE, FREE
        if pin and not count:  # the multiplier jumps, until a variable that can move is free
            for v in range(size):
                able = missing <= 0 if status[v] == UPPER else missing >= 0
                if able and (mover < 0 or abs(slope[v]) < abs(slope[mover])):
                    mover = v
            if mover < 0:
                return step, Stop.END.value
            shift = slope[mover]
            for v in range(size):
                slope[v] -= shift
            clock[1] -= shift
        else:
            for i in range(count):
                v = free[i]
                column[i], ones[i] = -heading * (lines[4, v] + push[points[v]]), 1.0
                rows[i] = slots[points[v]]
            _forward(factor, count, column)
            level_rate = 0.0
            if pin:  # the factor is that of H + pin 11', which is regular wherever the system is
                _forward(factor, count, ones)
                along = squared = 0.0
                for i in range(count):
                    along, squared = along + ones[i] * column[i], squared + ones[i] ** 2
                for i in range(count):
                    column[i] -= (along - missing) / squared * ones[i]
                level_rate = (along - missing) / squared + pin * missing
            _backward(factor, count, column)
            if pin and count == 1:
                column[0] = missing
            for j in range(width):
                change[j] = heading * push[j]
            _add_rows(matrix, rows, column, count, change)
            for i in range(count):
                rates[free[i]] = column[i]
            reach = fastest = 0.0
            for v in range(size):
                own = heading * lines[4, v] + ridge[v] * rates[v] + level_rate
                slope_rates[v], reach = own + change[points[v]], reach + roots[v] * abs(rates[v])
            for i in range(count):
                fastest = max(fastest, abs(column[i]))

            # The first event. Of a tie, the lowest variable goes first, which cannot cycle.
            nearest = length * (1 - NEAR_END)
            for v in range(size):
                if status[v] == FREE:
                    for side in range(2):
                        inward = 1.0 - 2 * side
                        room = inward * (a[v] - lines[2 * side, v] - t * lines[2 * side + 1, v])
                        speed = inward * (heading * lines[2 * side + 1, v] - rates[v])
                        if speed > RATE_NOISE * fastest and max(room, 0.0) < nearest * speed:
                            nearest, mover, goal = max(room, 0.0) / speed, v, side
                else:
                    inward = 1.0 - 2 * status[v]
                    room, speed = max(inward * slope[v], 0.0), -inward * slope_rates[v]
                    noise = RATE_NOISE * (roots[v] * reach + abs(lines[4, v]) + abs(level_rate))
                    if room < nearest * speed and speed > noise:
                        nearest, mover, goal = room / speed, v, FREE
            length = length if mover < 0 else nearest
            if length == np.inf:
                return step, Stop.END.value
            counts[2] = counts[2] + 1 if length <= STALL * abs(t) else 0
            clock[0] = t = end if mover < 0 else t + heading * length
            clock[1] += length * level_rate
            worst = weight = largest = 0.0
            for v in range(size):
                lower, upper = lines[0, v] + t * lines[1, v], lines[2, v] + t * lines[3, v]
                side = goal if v == mover and goal != FREE else status[v]
                moved = min(max(a[v] + length * rates[v], lower), upper)
                a[v] = lower if side == LOWER else upper if side == UPPER else moved
                slope[v] += length * slope_rates[v]
                worst = max(worst, -slope[v] * (side != UPPER), slope[v] * (side != LOWER))
                weight, largest = weight + roots[v] * abs(a[v]), max(largest, roots[v])
            if EPS * largest * weight > MOST_ROUNDING * scale:
                return step, Stop.ROUNDING.value
            if not worst <= DRIFT * scale or counts[2] > STALLS_EACH * size:
                return step, Stop.LOST.value

        times[step, 0], times[step, 1], events[step, 0] = t, clock[1], mover
        for v in range(size):
            trail[step, v] = a[v]
        if mover < 0:
            return step + 1, Stop.END.value
        before, status[mover] = status[mover], goal
        events[step, 1], events[step, 2] = SHIFTED if pin and not count else before, goal
        if goal == FREE:
            free[count], counts[0] = mover, count + 1
        else:
            place = 0
            while free[place] != mover:
                place += 1
            _remove(factor, count, place)
            for i in range(place, count - 1):
                free[i] = free[i + 1]
            counts[0] = counts[1] = count - 1
        # What a variable adds to the slopes' rates while it rests on a bound that moves.
        rate = -lines[2 * before + 1, mover] if goal == FREE else lines[2 * goal + 1, mover]
        for j in range(width if rate else 0):
            push[j] += rate * matrix[slots[points[mover]], j]
    return len(times), Stop.LOG_FULL.value
