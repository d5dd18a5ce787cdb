"""The Gaussian kernel on dense points, through the fused loops and on all cores."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Index, Points
from ..runtime.lanes import BYTES, LEAST_EXPONENT
from ..runtime.threads import share, worth_sharing
from . import fused
from .loops import read_only
from .measures import EPS32

NOTHING, NO_INDEX, NO_SUMS = np.empty(0), np.empty(0, np.intp), np.empty((0, 0))
PIECES = 8  # into which a shared job is cut: enough to keep the threads busy to the end
PIECE_NANOSECONDS = 2e7  # the longest piece, after which an interrupt is felt
SYMMETRIC_FROM = 5e5  # nanoseconds of a product, from which its symmetry is worth looking for
MIRROR_FROM = 24  # features, from which copying a value across the diagonal beats computing it
EMBEDDED_AT_ONCE = 2**17  # entries of new points: 1 MB, which stays in the cache
MOST_FILLED = 2**26  # entries that sparse points may have once they are made dense
NEGLECTED = 2.0 ** (LEAST_EXPONENT[32] + 1)  # a bound on the values that float32 takes as 0


def fits_dense(points: Points) -> bool:
    """Tell whether the fused loops beat a sparse product, which costs some 400 features a value."""
    count, dimension = points.shape
    return not is_sparse(points) or (
        count * dimension <= min(400 * count + 30 * points.nnz, MOST_FILLED)
    )


@dataclass
class Embedding:
    """Points as `fused.sweep` takes them, for k = exp(-sum_l weights_l (u_l - v_l)^2)."""

    double: Array
    single: Array  # with no columns, if it was not asked for
    centre: Array
    scales: Array

    @classmethod
    def of(cls, points: Points, weights: Array | float, *, single: bool) -> "Embedding":
        sample = dense(points[:: points.shape[0] // 128 + 1])
        scales = np.full(points.shape[1], np.sqrt(2 * weights / math.log(2)))
        empty = cls(NO_SUMS, NO_SUMS, np.add.reduce(sample) / len(sample), scales)
        return empty.alike(points, single=single)

    def alike(self, points: Points, *, single: bool = False) -> "Embedding":
        """Other points, about the same centre."""
        count, size = points.shape[0], points.shape[1] + 1
        double, short = np.empty((count, size)), np.empty((count, size * single), np.float32)

        def fill(band: slice) -> None:
            rows = read_only(np.ascontiguousarray(dense(points[band])))
            fused.embed(rows, self.centre, self.scales, double[band], short[band])

        share(fill, _pieces(count, 2 * double.size), 2 * double.size)
        return Embedding(double, short, self.centre, self.scales)

    @cached_property
    def norms(self) -> Array:
        """|u|^2, to which the rounding of an exponent is proportional."""
        return -2 * self.double[:, -1]

    @cached_property
    def error_factors(self) -> tuple[Array, Array]:
        """Factors such that a float32 sum over j errs by at most r_i sum_j k_ij c_j |w_j|.

        With the unit roundoff u, the exponent's d + 2 terms and their inputs leave it within
        (d + 4) u (|x|^2 + |z|^2), and ln 2 times that is the value's relative error. The polynomial
        adds under 8u, and a weight and the sum of `fused.FLUSH` terms under 24u. That is linear in
        the exponent's error only while this is small, so a far row gets an infinite factor. A
        column beyond 4 |x|^2 + 1000 is so far from a row that its value is taken as 0, rightly.
        """
        norms, roundoff = self.norms, EPS32 / 2
        slope = (self.double.shape[1] + 3) * roundoff
        linear = slope * (norms + min(norms.max(), 250)) <= 0.02
        own = norms + 32 * roundoff / (slope * math.log(2))
        typical = own.mean()  # own_i + |z|^2 is at most max(1, own_i / typical) (typical + |z|^2)
        factors = 1.15 * math.log(2) * slope * np.maximum(own / typical, 1)
        return np.where(linear, factors, np.inf), typical + norms


def cost(points: Array) -> float:
    """Nanoseconds for one kernel value, roughly."""
    return (18 + points.shape[1]) * points.itemsize / 200


def _pieces(count: int, nanoseconds: float, lanes: int = 1) -> list[slice]:
    """Cover range(count) with whole lanes. The cuts depend on the job alone, so sums repeat."""
    if not worth_sharing(nanoseconds):
        return [slice(0, count)]
    step = math.ceil(count / max(PIECES, nanoseconds / PIECE_NANOSECONDS) / lanes) * lanes
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def products(x: Array, rows: Index, z: Array, columns: Index, weights: Array) -> Array:
    """k(x[rows], z[columns]) times each of the one or two rows of `weights`."""
    nanoseconds, no_block = len(rows) * len(columns) * cost(x), x[:0]
    totals = np.empty((len(weights), len(rows)))

    def work(band: slice) -> None:
        sums = np.zeros((len(weights), band.stop - band.start))
        fused.sweep(x, rows[band], z, columns, weights, sums, NOTHING, NOTHING, no_block, NO_INDEX)
        totals[:, band] = sums

    share(work, _pieces(len(rows), nanoseconds, BYTES // x.itemsize), nanoseconds)
    return totals


def product(x: Array, rows: Index, columns: Index, weights: Array) -> Array:
    """k(x[rows], x[columns]) @ weights, using the symmetry if many points stand on both sides."""
    if len(rows) < 3 * len(columns) and len(rows) * len(columns) * cost(x) > SYMMETRIC_FROM:
        place = np.full(len(x), -1)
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


def _symmetric_product(x: Array, index: Index, weights: Array) -> Array:
    """k(x[index], x[index]) @ weights, where each value below the diagonal serves twice."""
    nanoseconds = len(index) ** 2 * cost(x) / 2
    bands = _pieces(len(index), min(nanoseconds, 64 * PIECE_NANOSECONDS), BYTES // x.itemsize)
    totals = np.zeros((len(bands), len(index)))

    def work(piece: int) -> None:
        band, total = bands[piece], totals[piece]
        rows, sums, before = index[band], total[None, band], slice(band.start)
        no_block = x[:0], NO_INDEX
        fused.sweep(x, rows, x, rows, weights[None, band], sums, NOTHING, NOTHING, *no_block)
        if band.start:
            across = weights[band], total[before]
            fused.sweep(x, rows, x, index[before], weights[None, before], sums, *across, *no_block)

    share(work, range(len(bands))[::-1], nanoseconds)
    return np.add.reduce(totals)


def padded(rows: int, columns: int, like: Array) -> Array:
    """Room for a block whose rows are whole lanes, and begin on cache lines."""
    lanes = BYTES // like.itemsize
    stride = columns + -columns % lanes
    stride += lanes * (stride * like.itemsize % 1024 == 0)  # such strides collide in the cache
    raw = np.empty(rows * stride + lanes, like.dtype)
    start = -raw.__array_interface__["data"][0] % 64 // like.itemsize
    return raw[start : start + rows * stride].reshape(rows, stride)


def fill(block: Array, slots: Index, x: Array, rows: Index, columns: Index, half: bool) -> None:
    """Set block[slots[i], j] = k(x[rows[i]], x[columns[j]]), or only the lower `half`."""
    nanoseconds, places = len(rows) * len(columns) * cost(x) / (1 + half), slots * block.shape[1]

    def work(band: slice) -> None:
        below, unused = slice(band.start * half, None), (NO_SUMS, NO_SUMS, NOTHING, NOTHING)
        fused.sweep(x, columns[band], x, rows[below], *unused, block, places[below] + band.start)

    share(work, _pieces(len(columns), nanoseconds, BYTES // x.itemsize), nanoseconds)


def square(x: Array, index: Index) -> Array:
    """k(x[index], x[index]), with padding to its right."""
    size, block = len(index), padded(len(index), len(index), x)
    half = x.shape[1] * x.itemsize >= 4 * MIRROR_FROM
    fill(block, np.arange(size), x, index, index, half)
    if half:
        bands = _pieces(size, size**2 * cost(x) / 2, BYTES // x.itemsize)
        share(lambda band: fused.mirror(block, band.start, band.stop), bands[:-1], size**2 / 2)
    block[:, size:] = 0
    if x.itemsize == 8:  # in float32 it must round as a repeated point's value does
        block.ravel()[:: block.shape[1] + 1] = 1
    return block


def fill_squares(values: Array, layout: Index, x: Array, index: Index) -> None:
    """`square` for many small blocks, in one call that is free of the GIL."""
    fused.squares(x, index, values, layout, (NO_SUMS, NO_SUMS, NOTHING, NOTHING))


def evaluate(x: Points, centres: Embedding, weights: Array) -> Array:
    """k(x, centres) @ weights in float64, for any number of new points."""
    columns, total = np.arange(len(weights)), np.empty(x.shape[0])
    nanoseconds = x.shape[0] * (len(weights) * cost(centres.double) + 2 * x.shape[1])
    step = 1 + EMBEDDED_AT_ONCE // centres.double.shape[1]

    def work(band: slice) -> None:
        for start in range(band.start, band.stop, step):
            rows = slice(start, min(start + step, band.stop))
            new = centres.alike(x[rows]).double
            total[rows] = products(
                new, np.arange(len(new)), centres.double, columns, weights[None]
            )[0]

    share(work, _pieces(len(total), nanoseconds), nanoseconds)
    return total
