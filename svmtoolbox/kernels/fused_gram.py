"""The Gram operator of the Gaussian kernel, through the fused loops. It imports numba."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ..conventions.types import Array, Index, Points
from . import gaussian
from .blocks import Blocks
from .components import BlockDiagonal
from .computed import Computed
from .embedding import Embedding, Frame, Rows
from .gram import Gram
from .kernel import Kernel
from .measures import EPS32, loses_digits

# A row by itself takes a load for each multiplication, where a block takes one for six.
NARROW = 48  # features, up to which that costs less than the rows that SMO never asks for
NEAR_POINTS = 20_000  # their values, up to which it beats a block that two cores could share
COSTLY = 128  # features, from which a value takes far longer to compute than to read
FAR = 1e6  # a |u|^2, in widths, past which even float64 values would mislead a solver


class Fused(Gram):
    """The Gaussian kernel on the points `members` of an embedding, in either precision."""

    def __init__(
        self, kernel: Kernel, points: Points, embedding: Embedding, members: Index
    ) -> None:
        self.kernel, self.points, self.embedding, self.members = kernel, points, embedding, members
        self.definite, self.largest_root = True, 1.0
        self.on_demand = embedding.frame.rare is None and embedding.double.features <= NARROW
        self.cost, self.costly = embedding.double.cost, embedding.double.features > COSTLY
        self.diagonal = self.roots = np.ones(len(members))

    @classmethod
    def on(cls, kernel: Kernel, points: Points) -> Fused | None:
        if kernel.gaussian_weights is None:
            return None
        embedding = Frame.of(points, kernel.gaussian_weights).embed(points, single=True)
        near = embedding.norms.max() < FAR
        return cls(kernel, points, embedding, np.arange(points.shape[0])) if near else None

    def _rows(self, single: bool) -> Rows:
        return self.embedding.single if single else self.embedding.double

    @cached_property
    def single_errors(self) -> Array:
        return EPS32 / 2 * (2 + self.embedding.norms[self.members])

    def block(self, rows: Index, columns: Index) -> Array:
        if rows is columns:
            return self.working_block(rows, False)[:, : len(rows)].copy()
        x = self.embedding.double
        block = gaussian.padded(len(rows), len(columns), x)
        gaussian.fill(block, np.arange(len(rows)), x, self.members[rows], self.members[columns])
        return block[:, : len(columns)].copy()

    def working_block(self, index: Index, single: bool) -> Array:
        return gaussian.square(self._rows(single), self.members[index])

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        if self.on_demand and len(index) * self.embedding.double.features <= NEAR_POINTS:
            return self.room_for_rows(index, np.array([len(index)]), single)
        return super().working_blocks(index, single)

    def room_for_rows(self, index: Index, sizes: Index, single: bool) -> Blocks:
        x = self._rows(single)
        return Blocks.empty(sizes, x.lanes, x.dense.take(self.members[index], axis=0))

    def squares(self, points: Index, sizes: Index) -> Blocks:
        return gaussian.squares(self.embedding.double, self.members[points], sizes)

    def product(
        self,
        index: Index,
        weights: Array,
        rows: Index | None = None,
        single: bool = False,
        tiling: gaussian.Tiling = gaussian.one_tile,
    ) -> Array:
        x, rows = self._rows(single), np.arange(len(self)) if rows is None else rows
        unit = np.abs(weights).max(initial=0) or 1.0  # weights of 1e-25 would be lost in float32
        return gaussian.product(x, self.members, rows, index, tiling, weights / unit) * unit

    def estimate(
        self, index: Index, weights: Array, rows: Index, tiling: gaussian.Tiling = gaussian.one_tile
    ) -> tuple[Array, Array]:
        x, columns, targets = self.embedding.single, self.members[index], self.members[rows]
        times = partial(gaussian.products, x, targets, x, columns, tiling(rows, index))
        return self.bounded(index, weights, rows, times)

    def bounded(
        self, index: Index, weights: Array, rows: Index, times: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """`estimate`, where `times` multiplies the float32 values by two rows of weights."""
        row_factors, column_factors = self.embedding.error_factors
        unit = np.abs(weights).max(initial=0) or 1.0
        sizes = np.abs(weights) * column_factors[self.members[index]]
        values, terms = times(np.array([weights, sizes]) / unit) * unit
        neglected = gaussian.NEGLECTED * unit * len(index)
        return values, row_factors[self.members[rows]] * (terms + neglected) + neglected

    def empty_rows(self, count: int, length: int) -> Array:
        return gaussian.padded(count, length, self.embedding.single)

    def fill_rows(self, cache: Array, slots: Index, points: Index, columns: Index) -> None:
        x = self.embedding.single
        gaussian.fill(cache, slots, x, self.members[points], self.members[columns])

    def _subset(self, index: Index) -> Fused:
        return Fused(self.kernel, self.points, self.embedding, self.members[index])

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        if not loses_digits(self.embedding.norms[self.members] / 2, weights, tolerance):
            return None
        direct = replace(self.kernel, measure=self.kernel.measure.direct()).tuned()
        return Computed(direct, self.points[self.members], self.diagonal)


class FusedDiagonal(BlockDiagonal):
    """Machines side by side, with a tile for each in one sweep."""

    on_demand = True

    def __init__(self, base: Fused, points: Index, sizes: Index) -> None:
        super().__init__(base, points, sizes)
        self.joined = base._subset(points)

    @cached_property
    def single_errors(self) -> Array:
        return self.joined.single_errors

    def _tiles(self, rows: Index, columns: Index) -> Index:
        tops, lefts = rows.searchsorted(self.starts), columns.searchsorted(self.starts)
        return np.array([tops[:-1], tops[1:], lefts[:-1], lefts[1:]]).T.copy()

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        sizes = self.counts(index)
        return self.joined.room_for_rows(index, sizes[sizes > 0], single)

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        return self.joined.product(index, weights, rows, single, self._tiles)

    def estimate(self, index: Index, weights: Array, rows: Index) -> tuple[Array, Array]:
        return self.joined.estimate(index, weights, rows, self._tiles)
