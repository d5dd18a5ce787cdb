"""The Gaussian kernel through the fused loops and on all cores."""

import numpy as np

from ..conventions.types import Array, Index, Points
from ..runtime.lanes import LEAST_EXPONENT
from ..runtime.threads import PIECE_NANOSECONDS, pieces, share
from . import fused
from .distances import EMBEDDED_AT_ONCE
from .embedding import Embedding, Rows

NOTHING, NO_INDEX, NO_SUMS = np.empty(0), np.empty(0, np.intp), np.empty((0, 0))
SYMMETRIC_FROM = 5e5  # nanoseconds of a product, from which its symmetry is worth looking for
MIRROR_FROM = 24  # features, from which copying a value across the diagonal beats computing it
NEGLECTED = 2.0 ** (LEAST_EXPONENT[32] + 1)  # a bound on the values that float32 takes as 0


def products(x: Rows, rows: Index, z: Rows, columns: Index, weights: Array) -> Array:
    """k(x[rows], z[columns]) times each of the one or two rows of `weights`."""
    nanoseconds, no_block = len(rows) * len(columns) * x.cost, x.dense[:0]
    totals = np.empty((len(weights), len(rows)))

    def work(band: slice) -> None:
        sums = np.zeros((len(weights), band.stop - band.start))
        fused.sweep(
            *x.arrays,
            rows[band],
            *z.arrays,
            columns,
            weights,
            sums,
            NOTHING,
            NOTHING,
            no_block,
            NO_INDEX,
        )
        totals[:, band] = sums

    share(work, pieces(len(rows), nanoseconds, x.lanes), nanoseconds)
    return totals


def product(x: Rows, rows: Index, columns: Index, weights: Array) -> Array:
    """k(x[rows], x[columns]) @ weights, using the symmetry if many points stand on both sides."""
    if len(rows) < 3 * len(columns) and len(rows) * len(columns) * x.cost > SYMMETRIC_FROM:
        place = np.full(len(x.dense), -1)
        place[columns] = np.arange(len(columns))
        place = place[rows]
        both, total = place >= 0, np.empty(len(rows))
        others = np.ones(len(columns), bool)
        others[place[both]] = False
        if 2 * both.sum() == 2 * (len(columns) - others.sum()) > len(columns):  # and none repeats
            total[both] = _symmetric_product(x, rows[both], weights[place[both]])
            total[both] += products(x, rows[both], x, columns[others], weights[None, others])[0]
            total[~both] = products(x, rows[~both], x, columns, weights[None])[0]
            return total
    return products(x, rows, x, columns, weights[None])[0]


def _symmetric_product(x: Rows, index: Index, weights: Array) -> Array:
    """k(x[index], x[index]) @ weights, where each value below the diagonal serves twice."""
    nanoseconds = len(index) ** 2 * x.cost / 2
    bands = pieces(len(index), min(nanoseconds, 64 * PIECE_NANOSECONDS), x.lanes)
    totals = np.zeros((len(bands), len(index)))

    def work(piece: int) -> None:
        band, total = bands[piece], totals[piece]
        rows, sums, before = index[band], total[None, band], slice(band.start)
        no_block = x.dense[:0], NO_INDEX
        fused.sweep(
            *x.arrays, rows, *x.arrays, rows, weights[None, band], sums, NOTHING, NOTHING, *no_block
        )
        if band.start:
            across = weights[band], total[before]
            fused.sweep(
                *x.arrays,
                rows,
                *x.arrays,
                index[before],
                weights[None, before],
                sums,
                *across,
                *no_block,
            )

    share(work, range(len(bands))[::-1], nanoseconds)
    return np.add.reduce(totals)


def padded(rows: int, columns: int, like: Rows) -> Array:
    """Room for a block whose rows are whole lanes, and begin on cache lines."""
    lanes = like.lanes
    stride = columns + -columns % lanes
    stride += lanes * (stride * like.itemsize % 1024 == 0)  # such strides collide in the cache
    raw = np.empty(rows * stride + lanes, like.dtype)
    start = -raw.__array_interface__["data"][0] % 64 // like.itemsize
    return raw[start : start + rows * stride].reshape(rows, stride)


def fill(block: Array, slots: Index, x: Rows, rows: Index, columns: Index, half: bool) -> None:
    """Set block[slots[i], j] = k(x[rows[i]], x[columns[j]]), or only the lower `half`."""
    nanoseconds, places = len(rows) * len(columns) * x.cost / (1 + half), slots * block.shape[1]

    def work(band: slice) -> None:
        below, unused = slice(band.start * half, None), (NO_SUMS, NO_SUMS, NOTHING, NOTHING)
        fused.sweep(
            *x.arrays,
            columns[band],
            *x.arrays,
            rows[below],
            *unused,
            block,
            places[below] + band.start,
        )

    share(work, pieces(len(columns), nanoseconds, x.lanes), nanoseconds)


def square(x: Rows, index: Index) -> Array:
    """k(x[index], x[index]), with padding to its right."""
    size, block = len(index), padded(len(index), len(index), x)
    half = x.features * x.itemsize >= 4 * MIRROR_FROM
    fill(block, np.arange(size), x, index, index, half)
    if half:
        bands = pieces(size, size**2 * x.cost / 2, x.lanes)
        share(lambda band: fused.mirror(block, band.start, band.stop), bands[:-1], size**2 / 2)
    block[:, size:] = 0
    if x.itemsize == 8:  # in float32 it must round as a repeated point's value does
        block.ravel()[:: block.shape[1] + 1] = 1
    return block


def fill_squares(values: Array, layout: Index, x: Rows, index: Index) -> None:
    """`square` for many small blocks, in one call that is free of the GIL."""
    fused.squares(*x.arrays, index, values, layout, (NO_SUMS, NO_SUMS, NOTHING, NOTHING))


def evaluate(x: Points, centres: Embedding, weights: Array) -> Array:
    """k(x, centres) @ weights in float64, for any number of new points."""
    columns, total = np.arange(len(weights)), np.empty(x.shape[0])
    nanoseconds = x.shape[0] * (len(weights) * centres.double.cost + 2 * centres.double.features)
    step = 1 + EMBEDDED_AT_ONCE // centres.double.features

    def work(band: slice) -> None:
        for start in range(band.start, band.stop, step):
            rows = slice(start, min(start + step, band.stop))
            new = centres.frame.embed(x[rows]).double
            total[rows] = products(
                new, np.arange(len(new.dense)), centres.double, columns, weights[None]
            )[0]

    share(work, pieces(len(total), nanoseconds), nanoseconds)
    return total
