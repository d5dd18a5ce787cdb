"""Gaussian kernel values that never leave the registers. One source serves both precisions.

A point is a row (u, -|u|^2 / 2), scaled so that k = 2^(u'v - |u|^2 / 2 - |v|^2 / 2). The loops
are those of a BLAS (Goto and van de Geijn): a band of rows is packed into panels that stay in the
second cache, and each panel meets six columns at a time.
"""

from typing import Any

import numba
import numpy as np

from ..conventions.types import Array, Index
from ..runtime.jit import compiled
from ..runtime.lanes import BYTES, exp2, load, spread, store

COLUMNS = 6  # sums in flight: enough to hide the latency of a fused multiply-add
BAND_BYTES = 2**17  # of packed rows: a quarter of a small second cache
MOST_BAND = 512  # rows, so that their sums stay in the first cache
MIRRORED = 64  # columns of a small block at a time, which are mirrored while in the cache
FLUSH = 16 * COLUMNS  # columns, after which sums move to float64; it enters `error_factors`


@compiled
def embed(points: Array, centre: Array, scales: Array, double: Array, single: Array) -> None:
    """Write the rows that stand for `points`, in float64 and, if there is room, in float32."""
    for i in range(len(points)):
        squared = 0.0
        for k in range(len(centre)):
            double[i, k] = (points[i, k] - centre[k]) * scales[k]
            squared += double[i, k] * double[i, k]
        double[i, len(centre)] = -squared / 2
        for k in range(single.shape[1]):
            single[i, k] = double[i, k]


@numba.njit(inline="always")
def _six(panels: Any, at: int, z: Any, starts: Any, dimension: int, lanes: int) -> Any:
    """The kernel between the panel that begins `at`, and six points."""
    z0, z1, z2, z3, z4, z5 = starts
    u = load(panels, at + dimension * lanes)
    s0, s1 = u + spread(z, z0 + dimension), u + spread(z, z1 + dimension)
    s2, s3 = u + spread(z, z2 + dimension), u + spread(z, z3 + dimension)
    s4, s5 = u + spread(z, z4 + dimension), u + spread(z, z5 + dimension)
    for k in range(dimension):
        u = load(panels, at + k * lanes)
        s0, s1 = s0 + u * spread(z, z0 + k), s1 + u * spread(z, z1 + k)
        s2, s3 = s2 + u * spread(z, z2 + k), s3 + u * spread(z, z3 + k)
        s4, s5 = s4 + u * spread(z, z4 + k), s5 + u * spread(z, z5 + k)
    return exp2(s0), exp2(s1), exp2(s2), exp2(s3), exp2(s4), exp2(s5)


@numba.njit(inline="always")
def _weighted(values: Any, weights: Any, at: int) -> Any:
    k0, k1, k2, k3, k4, k5 = values
    total = k0 * spread(weights, at) + k1 * spread(weights, at + 1) + k2 * spread(weights, at + 2)
    return (
        total
        + k3 * spread(weights, at + 3)
        + k4 * spread(weights, at + 4)
        + k5 * spread(weights, at + 5)
    )


@compiled
def sweep(
    x: Array,
    rows: Index,
    z: Array,
    columns: Index,
    weights: Array,
    totals: Array,
    row_weights: Array,
    column_totals: Array,
    block: Array,
    places: Index,
) -> None:
    """Compute K = k(x[rows], z[columns]), and use it in whichever ways are not left empty.

    ``totals += weights @ K.T``, for up to two rows of `weights`; ``column_totals += row_weights
    @ K``; or K[:, j] goes into `block` from the flat offset ``places[j]``, padded to whole lanes.
    """
    size, last, lanes = x.shape[1], len(columns) - 1, BYTES // x.itemsize
    band = min(
        max(BAND_BYTES // (size * BYTES), 1) * lanes, MOST_BAND, len(rows) + -len(rows) % lanes
    )
    # One array holds the panels, then the rows' two sums and weights, the columns' sums, and
    # their two weights.
    sums, across = band * size, band * (size + 3)
    own = across + COLUMNS * lanes
    spare = np.zeros(own + 2 * COLUMNS + lanes, x.dtype)
    work = spare[-spare.ctypes.data % 64 // x.itemsize :]  # on a cache line
    for first in range(0, len(rows), max(band, 1)):
        count = min(band, len(rows) - first)
        for i in range(count):
            row, at = rows[first + i], (i - i % lanes) * size + i % lanes
            for k in range(size):
                work[np.uintp(at + k * lanes)] = x[np.uintp(row), k]
            work[sums + 2 * band + i] = row_weights[first + i] if len(row_weights) else 0
        work[sums + 2 * band + count : across] = 0
        for j in range(0, last + 1, COLUMNS):
            starts = (
                columns[j] * size,
                columns[min(j + 1, last)] * size,
                columns[min(j + 2, last)] * size,
                columns[min(j + 3, last)] * size,
                columns[min(j + 4, last)] * size,
                columns[min(j + 5, last)] * size,
            )
            for n in range(len(weights)):
                for c in range(COLUMNS):
                    work[own + n * COLUMNS + c] = weights[n, j + c] if j + c <= last else 0
            for i in range(0, count, lanes):
                values = _six(work, i * size, z, starts, size - 1, lanes)
                if len(places):
                    for c in range(COLUMNS):
                        store(block, places[min(j + c, last)] + first + i, values[c])
                    continue
                store(work, sums + i, load(work, sums + i) + _weighted(values, work, own))
                if len(weights) > 1:
                    at = sums + band + i
                    store(work, at, load(work, at) + _weighted(values, work, own + COLUMNS))
                if len(row_weights):
                    w = load(work, sums + 2 * band + i)
                    for c in range(COLUMNS):
                        at = across + c * lanes
                        store(work, at, load(work, at) + w * values[c])
            for c in range(COLUMNS if len(row_weights) else 0):
                total = 0.0
                for at in range(across + c * lanes, across + (c + 1) * lanes):
                    total += work[np.uintp(at)]
                    work[np.uintp(at)] = 0
                if j + c <= last:
                    column_totals[j + c] += total
            if (j + COLUMNS) % FLUSH == 0 or j + COLUMNS > last:
                for n in range(len(weights)):
                    for i in range(count):
                        totals[n, np.uintp(first + i)] += work[np.uintp(sums + n * band + i)]
                    work[sums + n * band : sums + (n + 1) * band] = 0


@compiled
def mirror(block: Array, start: int, stop: int) -> None:
    """Complete the rows from `start` to `stop` of a symmetric block, from the rows below them."""
    for first in range(stop, len(block), 16):
        for i in range(start, stop):
            for j in range(first, min(first + 16, len(block))):
                block[np.uintp(i), np.uintp(j)] = block[np.uintp(j), np.uintp(i)]


@compiled
def squares(x: Array, index: Index, values: Array, layout: Index, unused: Any) -> None:
    """Fill the blocks of a `BlockDiagonal`, each as its lower half and that half's mirror image."""
    step = max(BYTES // x.itemsize, MIRRORED)
    for m in range(len(layout)):
        first, size, offset, stride = layout[m]
        block, own = (
            values[offset : offset + size * stride].reshape(size, stride),
            index[first : first + size],
        )
        for start in range(0, size, step):
            places = np.arange(start * stride + start, size * stride, stride)
            sweep(x, own[start : start + step], x, own[start:], *unused, block, places)
            mirror(block, start, min(start + step, size))
        for i in range(size):
            block[i, i] = 1
            for j in range(size, stride):
                block[i, j] = 0
