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
HALF_BANDS = 8  # across a symmetric tile, at least: their squares on the diagonal are waste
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
def _pack(panels: Any, place: int, x: Any, row: int, lanes: int) -> None:
    at = (place - place % lanes) * x.shape[1] + place % lanes
    for k in range(x.shape[1]):
        panels.flat[np.uintp(at + k * lanes)] = x[np.uintp(row), k]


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


@numba.njit(inline="always")
def pack(panels: Any, x: Any) -> None:
    """Put all the rows of `x` into `panels`, for `fill_row`."""
    for i in range(len(x)):
        _pack(panels, i, x, i, BYTES // x.itemsize)


@numba.njit(inline="always")
def fill_row(block: Any, at: int, panels: Any, x: Any, point: int) -> None:
    """Put k(x, x[point]) into `block` from the flat offset `at`, padded to whole lanes."""
    size, dimension, lanes = x.shape[1], x.shape[1] - 1, BYTES // x.itemsize
    own, last = point * size, (len(x) - 1) // lanes * lanes
    for i in range(0, len(x), 2 * lanes):  # two sums at a time, since each waits for its last term
        j, norm = min(i + lanes, last), spread(x, own + dimension)
        s0 = load(panels, i * size + dimension * lanes) + norm
        s1 = load(panels, j * size + dimension * lanes) + norm
        for k in range(dimension):
            s0 = s0 + load(panels, i * size + k * lanes) * spread(x, own + k)
            s1 = s1 + load(panels, j * size + k * lanes) * spread(x, own + k)
        k0, k1 = exp2((s0, s1))
        store(block, at + i, k0)
        store(block, at + j, k1)


@numba.njit(inline="always")
def _bands(tiles: Any, band: int, half: bool) -> Any:
    """Cut the tiles into bands: the first row, the number of rows, the first and last columns."""
    bands = []
    for t in range(len(tiles)):
        top, bottom, left, right = tiles[t, 0], tiles[t, 1], tiles[t, 2], tiles[t, 3]
        for first in range(top, bottom if left < right else top, band):
            bands.append((first, min(band, bottom - first), first if half else left, right - 1))
    return bands


@numba.njit(inline="always")
def _mirror(block: Any, places: Any, top: int, bottom: int, left: int, right: int) -> None:
    """Copy the values of some rows and columns across the diagonal, while they are in the cache."""
    for i in range(np.uintp(top), np.uintp(bottom)):
        row = np.uintp(places[i])
        for j in range(np.uintp(left), np.uintp(right)):
            block[row + j] = block[np.uintp(places[j]) + i]


@compiled
def sweep(
    x: Array,
    x_rare: Any,
    rows: Index,
    z: Array,
    z_rare: Any,
    columns: Index,
    tiles: Index,
    half: bool,
    weights: Array,
    totals: Array,
    block: Array,
    places: Index,
) -> None:
    """Compute some `tiles` of K = k(x[rows], z[columns]), and either sum them or store them.

    A tile is a range of rows and a range of columns. Without `places`, ``totals += weights @ K.T``
    for up to two rows of `weights`. With them, K[i, j] goes into `block` at the flat offset
    ``places[j] + i``, and a tile's last row is padded to whole lanes.

    If the rows are the columns, the upper `half` will do, and each of its values serves twice.
    """
    size, lanes, both_ways = x.shape[1], BYTES // x.itemsize, half and not len(places)
    needed = len(rows) // (HALF_BANDS * len(tiles)) if half else len(rows)
    band = min(max(min(BAND_BYTES // (size * BYTES), needed // lanes + 1), 1) * lanes, MOST_BAND)
    if x_rare is not None:  # numba compiles dense points without these branches
        band, slots = lanes, np.zeros(x_rare[3], np.int32)
        panel = _rare_panel(x_rare, rows, lanes)
    # One array holds the panels, then the rows' two sums and weights, the columns' sums, and
    # their two weights.
    sums, across = band * size, band * (size + 3)
    own = across + COLUMNS * lanes
    work = _aligned(np.zeros(own + 2 * COLUMNS + lanes, x.dtype))
    for first, count, left, last in _bands(tiles, band, half):
        for i in range(count):
            _pack(work, i, x, rows[first + i], lanes)
            work[sums + 2 * band + i] = weights[0, first + i] if both_ways else 0
        work[sums + 2 * band + count : across] = 0
        if x_rare is not None:
            _pack_rare(x_rare, rows[first : first + count], panel, slots, lanes)
        for j in range(left, last + 1, COLUMNS):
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
                values = exp2((s0, s1, s2)) + exp2((s3, s4, s5))
                if len(places):
                    for c in range(COLUMNS):
                        store(block, places[min(j + c, last)] + first + i, values[c])
                    continue
                store(work, sums + i, load(work, sums + i) + _weighted(values, work, own))
                if len(weights) > 1:
                    at = sums + band + i
                    store(work, at, load(work, at) + _weighted(values, work, own + COLUMNS))
                if both_ways:
                    w = load(work, sums + 2 * band + i)
                    for c in range(COLUMNS):
                        at = across + c * lanes
                        store(work, at, load(work, at) + w * values[c])
            for c in range(COLUMNS if both_ways else 0):
                total = 0.0
                for at in range(across + c * lanes, across + (c + 1) * lanes):
                    total += work[np.uintp(at)]
                    work[np.uintp(at)] = 0
                if first + count <= j + c <= last:
                    totals[0, j + c] += total
            if (j - left + COLUMNS) % FLUSH == 0 or j + COLUMNS > last:
                if half and len(places):
                    since = max(j - (j - left) % FLUSH, first + count)
                    _mirror(block, places, first, first + count, since, min(j + COLUMNS, last + 1))
                for n in range(len(weights)):
                    for i in range(count):
                        totals[n, np.uintp(first + i)] += work[np.uintp(sums + n * band + i)]
                    work[sums + n * band : sums + (n + 1) * band] = 0
        if x_rare is not None:
            for row in rows[first : first + count]:
                for k in range(x_rare[0][row], x_rare[0][row + 1]):
                    slots[x_rare[1][k]] = 0


@compiled
def trim(values: Array, layout: Index) -> None:
    """Clear the padding of some `Blocks`, and make their diagonals exactly 1 in float64.

    In float32, a diagonal must round as the value of a repeated point does.
    """
    for m in range(len(layout)):
        _, size, offset, stride = layout[m]
        for i in range(size):
            for j in range(size, stride):
                values[np.uintp(offset + i * stride + j)] = 0
            if values.itemsize == 8:
                values[offset + i * stride + i] = 1
