"""The Gram operator of many small machines side by side."""

from collections.abc import Sequence

import numpy as np

from ..conventions.types import Array, Index
from .gram import Gram, scatter

WHOLE_LANES = (
    32  # a block's rows are padded to a multiple of this, which any processor's lanes divide
)


class BlockDiagonal(Gram):
    """Small matrices along a diagonal: those of `base` on each of the `subsets` of its points.

    They lie one after another in `values`. A row of `layout` gives a block's first variable, its
    size, its offset in `values`, and the length of its padded rows.
    """

    def __init__(self, base: Gram, subsets: Sequence[Index]) -> None:
        self.base, self.subsets, self.definite = base, subsets, base.definite
        self.points, sizes = np.concatenate(subsets), np.array([len(own) for own in subsets])
        self.diagonal, self.owner = base.diagonal[self.points], np.arange(len(sizes)).repeat(sizes)
        strides = sizes + -sizes % WHOLE_LANES
        areas = sizes * strides
        self.layout = np.column_stack(
            [sizes.cumsum() - sizes, sizes, areas.cumsum() - areas, strides]
        )
        self.values = np.empty(areas.sum())
        base.fill_squares(self.values, self.layout, self.points)

    def component(self, number: int) -> Index:
        first, size = self.layout[number, :2]
        return np.arange(first, first + size)

    def block(self, rows: Index, columns: Index) -> Array:
        alike = self.owner[rows, None] == self.owner[columns]
        return self.base.block(self.points[rows], self.points[columns]) * alike

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        from .loops import block_products

        total = np.zeros(len(self))
        block_products(self.values, self.layout, scatter(index, weights, len(self)), total)
        return total if rows is None else total[rows]

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        largest = np.zeros(len(self.base))
        np.maximum.at(largest, self.points, np.abs(weights))
        twin = self.base.more_accurate(largest, tolerance)
        return BlockDiagonal(twin, self.subsets) if twin else None
