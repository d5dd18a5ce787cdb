"""Compiled loops over kernel values. Import this module only where a job is large."""

import math
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.jit import compiled, larger

TAYLOR = tuple(1 / math.factorial(k) for k in range(13))
LOG2 = math.log(2)


def exp(s: Array) -> Array:
    """exp(s) in place, for s <= 0. Without AVX-512, numpy's is five times slower."""
    s = np.ascontiguousarray(s)
    (_exp64 if s.itemsize == 8 else _exp32)(s.reshape(-1))
    return s


@compiled
def _exp64(s: Array) -> None:
    # exp(x) = 2^k exp(r) with |r| <= log(2)/2, where 13 terms of the series are exact.
    c = TAYLOR
    for i in range(len(s)):
        x = -larger(-larger(s[i], -1023 * LOG2), 0.0)
        k = np.rint(x * (1 / LOG2))
        r = x - k * LOG2
        r2 = r * r
        high = c[8] + c[9] * r + r2 * (c[10] + c[11] * r + r2 * c[12])
        middle = c[4] + c[5] * r + r2 * (c[6] + c[7] * r + r2 * high)
        series = 1 + r + r2 * (c[2] + c[3] * r + r2 * middle)
        # Adding 2^52 leaves k + 1023 in the low bits, and a shift makes it the exponent.
        bits = np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52
        s[i] = series * np.int64(bits).view(np.float64)


@compiled
def _exp32(s: Any) -> None:
    c, f = TAYLOR, np.float32
    for i in range(len(s)):
        x = larger(s[i], f(-40))  # lower still, products with weights would be slow denormals
        k = np.rint(x * f(1 / LOG2))
        r = x - k * f(LOG2)
        high = f(c[3]) + r * (f(c[4]) + r * (f(c[5]) + r * f(c[6])))
        series = f(1) + r * (f(1) + r * (f(c[2]) + r * high))
        s[i] = series * np.int32((np.int32(k) + 127) << 23).view(np.float32)


@compiled
def differences(x: Array, columns: Array, weights: Array, power: int, tile: Array) -> None:
    """Add sum_l weights[l] |x[i, l] - columns[l, j]|^power to tile[i, j]."""
    for i in range(len(x)):
        row = tile[i]
        for feature in range(len(columns)):
            u, v, weight = x[i, feature], columns[feature], weights[feature]
            for j in range(len(row)):
                gap = abs(u - v[j])
                row[j] += weight * (gap if power == 1 else gap * gap)


@compiled
def gather(matrix: Array, rows: Index, columns: Index, block: Array) -> None:
    """block[i, j] = matrix[rows[i], columns[j]]."""
    for i in range(len(rows)):
        source, target = matrix[rows[i]], block[i]
        for j in range(len(columns)):
            target[j] = source[np.uintp(columns[j])]  # unsigned: no test for a negative index


@compiled
def combine(matrix: Array, rows: Index, weights: Array, start: int, total: Array) -> None:
    """Add sum_i weights[i] matrix[rows[i], start + j] to total[j]."""
    stop, last = start + len(total), len(rows) - 1
    for i in range(0, len(rows), 4):  # four rows at a time keep the memory busy
        a, b = matrix[rows[i], start:stop], matrix[rows[min(i + 1, last)], start:stop]
        c, d = (
            matrix[rows[min(i + 2, last)], start:stop],
            matrix[rows[min(i + 3, last)], start:stop],
        )
        wa, wb = weights[i], weights[i + 1] if i + 1 <= last else 0.0
        wc, wd = weights[i + 2] if i + 2 <= last else 0.0, weights[i + 3] if i + 3 <= last else 0.0
        for j in range(len(total)):
            total[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
