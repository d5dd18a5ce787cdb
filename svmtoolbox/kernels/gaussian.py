"""The Gaussian kernel through the fused loops and on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..conventions.types import Array, Index, Points
from ..runtime.lanes import LEAST_EXPONENT
from ..runtime.threads import PIECE_NANOSECONDS, pieces, share
from . import fused
from .blocks import Blocks, aligned, padded_length
from .distances import EMBEDDED_AT_ONCE
from .embedding import Embedding, Rows

NO_INDEX, NO_SUMS = np.empty(0, np.intp), np.empty((0, 0))
SYMMETRIC_FROM = 5e5  # nanoseconds of a product, from which its symmetry is worth looking for
MIRROR_FROM = 24  # features, from which copying a value across the diagonal beats computing it
MOST_SUMS = 64  # pieces of a symmetric product, each of which has a vector of sums to itself
NEGLECTED = 2.0 ** (LEAST_EXPONENT[32] + 1)  # a bound on the values that float32 takes as 0

# From some rows and columns to the `fused.sweep` tiles in which their values are not 0.
type Tiling = Callable[[Index, Index], Index]


def one_tile(rows: Index, columns: Index) -> Index:
    return np.array([[0, len(rows), 0, len(columns)]])


def _cut(tiles: Index, nanoseconds: float, lanes: int, fixed: bool = False) -> list[Index]:
    """Pieces for the threads: runs of tiles, or bands of a single one."""
    if len(tiles) > 1:
        return [tiles[run] for run in pieces(len(tiles), nanoseconds, fixed=fixed)]
    _, count, left, right = tiles[0].tolist()
    bands = pieces(count, nanoseconds, lanes, fixed)
    return (
        [tiles] if len(bands) == 1 else [np.array([[b.start, b.stop, left, right]]) for b in bands]
    )


def _sweep(
    x: Rows, rows: Index, z: Rows, columns: Index, tiles: Index, half: bool, *uses: Any
) -> None:
    nanoseconds = len(rows) * len(columns) * x.cost / len(tiles) / (1 + half)
    share(
        lambda piece: fused.sweep(*x.arrays, rows, *z.arrays, columns, piece, half, *uses),
        _cut(tiles, nanoseconds, x.lanes),
        nanoseconds,
    )


def products(x: Rows, rows: Index, z: Rows, columns: Index, tiles: Index, weights: Array) -> Array:
    """k(x[rows], z[columns]) times each of the one or two rows of `weights`."""
    totals = np.zeros((len(weights), len(rows)))
    _sweep(x, rows, z, columns, tiles, False, weights, totals, x.no_block, NO_INDEX)
    return totals


def product(
    x: Rows, points: Index, rows: Index, columns: Index, tiling: Tiling, weights: Array
) -> Array:
    """K[rows][:, columns] @ weights, for K on x[points]. It uses any symmetry that is worth it."""

    def plainly(rows: Index, columns: Index, weights: Array) -> Array:
        tiles = tiling(rows, columns)
        return products(x, points[rows], x, points[columns], tiles, weights[None])[0]

    if len(rows) < 3 * len(columns) and len(rows) * len(columns) * x.cost > SYMMETRIC_FROM:
        place = np.full(len(points), -1)
        place[columns] = np.arange(len(columns))
        place = place[rows]
        both, total = place >= 0, np.empty(len(rows))
        shared, others = rows[both], np.ones(len(columns), bool)
        others[place[both]] = False
        if 2 * len(shared) == 2 * (len(columns) - others.sum()) > len(columns):  # and none repeats
            tiles = tiling(shared, shared)
            total[both] = _symmetric_product(x, points[shared], tiles, weights[place[both]])
            total[both] += plainly(shared, columns[others], weights[others])
            total[~both] = plainly(rows[~both], columns, weights)
            return total
    return plainly(rows, columns, weights)


def _symmetric_product(x: Rows, index: Index, tiles: Index, weights: Array) -> Array:
    """k(x[index], x[index]) @ weights, where each value above the diagonal serves twice."""
    nanoseconds = len(index) ** 2 * x.cost / len(tiles) / 2
    cuts = _cut(tiles, min(nanoseconds, MOST_SUMS * PIECE_NANOSECONDS), x.lanes, fixed=True)
    totals, side = np.zeros((len(cuts), 1, len(index))), (*x.arrays, index)

    def work(i: int) -> None:
        fused.sweep(*side, *side, cuts[i], True, weights[None], totals[i], x.no_block, NO_INDEX)

    share(work, range(len(cuts)), nanoseconds)
    return np.add.reduce(totals)[0]


def padded(rows: int, columns: int, like: Rows) -> Array:
    """Room for a block whose rows are whole lanes, and begin on cache lines."""
    stride = padded_length(columns, like.lanes, like.itemsize)
    return aligned(rows * stride, like.dtype).reshape(rows, stride)


def fill(block: Array, slots: Index, x: Rows, rows: Index, columns: Index) -> None:
    """Set block[slots[i], j] = k(x[rows[i]], x[columns[j]])."""
    uses = NO_SUMS, NO_SUMS, block.reshape(-1), slots * block.shape[1]
    _sweep(x, columns, x, rows, one_tile(columns, rows), False, *uses)


def square(x: Rows, index: Index) -> Array:
    """k(x[index], x[index]), with padding to its right."""
    block = padded(len(index), len(index), x)
    places = np.arange(len(index)) * block.shape[1]
    _fill_squares(x, index, one_tile(index, index), Blocks.of(block), places)
    return block


def squares(x: Rows, index: Index, sizes: Index) -> Blocks:
    """`square` for each run of `index`. The runs have these `sizes`."""
    blocks = Blocks.empty(sizes, x.lanes, x.dense[:0])
    firsts, _, offsets, strides = blocks.layout.T
    tiles = np.column_stack([firsts, firsts + sizes] * 2)
    # A point's row begins `first` entries after its place, as its columns are counted from there.
    places = np.arange(len(index)) * strides.repeat(sizes)
    places += (offsets - firsts * (strides + 1)).repeat(sizes)
    _fill_squares(x, index, tiles, blocks, places)
    return blocks


def _fill_squares(x: Rows, index: Index, tiles: Index, blocks: Blocks, places: Index) -> None:
    half = x.features * x.itemsize >= 4 * MIRROR_FROM
    _sweep(x, index, x, index, tiles, half, NO_SUMS, NO_SUMS, blocks.values, places)
    fused.trim(blocks.values, blocks.layout)


def evaluate(x: Points, centres: Embedding, weights: Array) -> Array:
    """k(x, centres) @ weights in float64, for any number of new points."""
    columns, total = np.arange(len(weights)), np.empty(x.shape[0])
    nanoseconds = x.shape[0] * (len(weights) * centres.double.cost + 2 * centres.double.features)
    step = 1 + EMBEDDED_AT_ONCE // centres.double.features

    def work(band: slice) -> None:
        for start in range(band.start, band.stop, step):
            rows = slice(start, min(start + step, band.stop))
            new = centres.frame.embed(x[rows]).double
            own = np.arange(len(new.dense))
            tiles = one_tile(own, columns)
            total[rows] = products(new, own, centres.double, columns, tiles, weights[None])[0]

    share(work, pieces(len(total), nanoseconds), nanoseconds)
    return total
