"""Gaussian kernel values that never leave the registers. One source serves both precisions.

A point is a row (u, -|u|^2 / 2), scaled so that k = 2^(u'v - |u|^2 / 2 - |v|^2 / 2). The loops
are those of a BLAS (Goto and van de Geijn): a band of rows is packed into panels that stay in the
second cache, and each panel meets six columns at a time.

Sparse points keep their rare features apart, as (starts, features, values, number of features).
Their panel has six rows for sums, one of zeros, and one for each feature that its points use.
`slots` gives each feature's row, counted from the zeros.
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
def embed(
    points: Array, centre: Array, scales: Array, others: Array, double: Array, single: Array
) -> None:
    """Write the rows that stand for `points`, in float64 and, if there is room, in float32.

    `others` is what their other features add to |u|^2.
    """
    for i in range(len(points)):
        squared = others[i]
        for k in range(len(centre)):
            double[i, k] = (points[i, k] - centre[k]) * scales[k]
            squared += double[i, k] * double[i, k]
        double[i, len(centre)] = -squared / 2
        for k in range(single.shape[1]):
            single[i, k] = double[i, k]


@numba.njit(inline="always")
def _six(panels: Any, at: int, z: Any, points: Any, lanes: int) -> Any:
    """The exponents between the panel that begins `at`, and six points."""
    size, dimension = z.shape[1], z.shape[1] - 1
    z0, z1, z2 = points[0] * size, points[1] * size, points[2] * size
    z3, z4, z5 = points[3] * size, points[4] * size, points[5] * size
    u = load(panels, at + dimension * lanes)
    s0, s1 = u + spread(z, z0 + dimension), u + spread(z, z1 + dimension)
    s2, s3 = u + spread(z, z2 + dimension), u + spread(z, z3 + dimension)
    s4, s5 = u + spread(z, z4 + dimension), u + spread(z, z5 + dimension)
    for k in range(dimension):
        u = load(panels, at + k * lanes)
        s0, s1 = s0 + u * spread(z, z0 + k), s1 + u * spread(z, z1 + k)
        s2, s3 = s2 + u * spread(z, z2 + k), s3 + u * spread(z, z3 + k)
        s4, s5 = s4 + u * spread(z, z4 + k), s5 + u * spread(z, z5 + k)
    return s0, s1, s2, s3, s4, s5


@numba.njit(inline="always")
def _rare_products(rare: Any, points: Any, panel: Any, slots: Any, lanes: int) -> None:
    """Put in the panel's first rows what the rare features add for each of the six points."""
    starts, features, values, _ = rare
    for c in range(COLUMNS):
        total = load(panel, COLUMNS * lanes)
        for k in range(starts[points[c]], starts[points[c] + 1]):
            row = COLUMNS + slots[np.uintp(features[np.uintp(k)])]
            total = total + load(panel, row * lanes) * spread(values, k)
        store(panel, c * lanes, total)


@numba.njit(inline="always")
def _rare_panel(rare: Any, rows: Any, lanes: int) -> Any:
    starts, _, values, width = rare
    entries = 0
    for row in rows:
        entries = max(entries, starts[row + 1] - starts[row])
    room = np.empty((COLUMNS + 2 + min(entries * lanes, width)) * lanes, values.dtype)
    room[: (COLUMNS + 2) * lanes] = 0
    return _aligned(room)


@numba.njit(inline="always")
def _pack_rare(rare: Any, rows: Any, panel: Any, slots: Any, lanes: int) -> None:
    starts, features, values, _ = rare
    used = 0
    for i in range(len(rows)):
        for k in range(starts[rows[i]], starts[rows[i] + 1]):
            if not slots[features[k]]:
                slots[features[k]] = used = used + 1
                store(panel, (COLUMNS + used) * lanes, load(panel, COLUMNS * lanes))
            panel[(COLUMNS + slots[features[k]]) * lanes + i] = values[k]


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


@numba.njit(inline="always")
def _aligned(room: Any) -> Any:
    """What is left of `room` from its first cache line on."""
    return room[-room.ctypes.data % 64 // room.itemsize :]


@compiled
def sweep(
    x: Array,
    x_rare: Any,
    rows: Index,
    z: Array,
    z_rare: Any,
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
    if x_rare is not None:  # numba compiles dense points without these branches
        band, slots = lanes, np.zeros(x_rare[3], np.int32)
        panel = _rare_panel(x_rare, rows, lanes)
    # One array holds the panels, then the rows' two sums and weights, the columns' sums, and
    # their two weights.
    sums, across = band * size, band * (size + 3)
    own = across + COLUMNS * lanes
    work = _aligned(np.zeros(own + 2 * COLUMNS + lanes, x.dtype))
    for first in range(0, len(rows), max(band, 1)):
        count = min(band, len(rows) - first)
        for i in range(count):
            row, at = rows[first + i], (i - i % lanes) * size + i % lanes
            for k in range(size):
                work[np.uintp(at + k * lanes)] = x[np.uintp(row), k]
            work[sums + 2 * band + i] = row_weights[first + i] if len(row_weights) else 0
        work[sums + 2 * band + count : across] = 0
        if x_rare is not None:
            _pack_rare(x_rare, rows[first : first + count], panel, slots, lanes)
        for j in range(0, last + 1, COLUMNS):
            points = (
                columns[j],
                columns[min(j + 1, last)],
                columns[min(j + 2, last)],
                columns[min(j + 3, last)],
                columns[min(j + 4, last)],
                columns[min(j + 5, last)],
            )
            if x_rare is not None:
                _rare_products(z_rare, points, panel, slots, lanes)
            for n in range(len(weights)):
                for c in range(COLUMNS):
                    work[own + n * COLUMNS + c] = weights[n, j + c] if j + c <= last else 0
            for i in range(0, count, lanes):
                s0, s1, s2, s3, s4, s5 = _six(work, i * size, z, points, lanes)
                if x_rare is not None:
                    s0, s1 = s0 + load(panel, 0), s1 + load(panel, lanes)
                    s2, s3 = s2 + load(panel, 2 * lanes), s3 + load(panel, 3 * lanes)
                    s4, s5 = s4 + load(panel, 4 * lanes), s5 + load(panel, 5 * lanes)
                values = exp2(s0), exp2(s1), exp2(s2), exp2(s3), exp2(s4), exp2(s5)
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
        if x_rare is not None:
            for row in rows[first : first + count]:
                for k in range(x_rare[0][row], x_rare[0][row + 1]):
                    slots[x_rare[1][k]] = 0


@compiled
def mirror(block: Array, start: int, stop: int) -> None:
    """Complete the rows from `start` to `stop` of a symmetric block, from the rows below them."""
    for first in range(stop, len(block), 16):
        for i in range(start, stop):
            for j in range(first, min(first + 16, len(block))):
                block[np.uintp(i), np.uintp(j)] = block[np.uintp(j), np.uintp(i)]


@compiled
def squares(x: Array, rare: Any, index: Index, values: Array, layout: Index, unused: Any) -> None:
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
            sweep(x, rare, own[start : start + step], x, rare, own[start:], *unused, block, places)
            mirror(block, start, min(start + step, size))
        for i in range(size):
            block[i, i] = 1
            for j in range(size, stride):
                block[i, j] = 0
