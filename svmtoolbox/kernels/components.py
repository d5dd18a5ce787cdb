"""The Gram operator of many machines side by side."""

import numpy as np

from ..conventions.types import Array, Index
from .blocks import Blocks
from .gram import Gram, Stored


class BlockDiagonal(Gram):
    """The matrices of `base` on each run of `points`, along a diagonal. The runs have `sizes`.

    Variables of different machines have no effect on one another. Lists of variables must ascend,
    except for `block`.
    """

    def __init__(self, base: Gram, points: Index, sizes: Index) -> None:
        self.base, self.points, self.sizes, self.machines = base, points, sizes, len(sizes)
        self.definite, self.diagonal = base.definite, base.diagonal[points]
        self.starts = np.append(0, sizes.cumsum())

    def variables(self, machine: int) -> slice:
        return slice(*self.starts[machine : machine + 2].tolist())

    def component(self, machine: int) -> Gram:
        return self.base.subset(self.points[self.variables(machine)])

    def entries(self, rows: Index, columns: Index) -> int:
        return int(self.counts(rows) @ self.counts(columns))

    def counts(self, index: Index) -> Index:
        """How many of these variables each machine has."""
        ends = index.searchsorted(self.starts)
        return ends[1:] - ends[:-1]

    def largest_sum(self, index: Index, values: Array) -> float:
        """Of the non-negative `values` on the variables `index`, over each machine."""
        firsts = index.searchsorted(self.starts[:-1])
        return float(np.add.reduceat(np.append(values, 0), firsts).max())

    def block(self, rows: Index, columns: Index) -> Array:
        block = np.zeros((len(rows), len(columns)))
        owners = [self.starts.searchsorted(side, "right") for side in (rows, columns)]
        for machine in np.intersect1d(owners[0], owners[1]):
            left, right = (np.flatnonzero(owner == machine) for owner in owners)
            points = self.points[rows[left]], self.points[columns[right]]
            block[np.ix_(left, right)] = self.base.block(*points)
        return block

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        rows = np.arange(len(self)) if rows is None else rows
        ends, row_ends = (side.searchsorted(self.starts[1:-1]) for side in (index, rows))
        terms = np.split(self.points[index], ends), np.split(weights, ends)
        parts = zip(*terms, np.split(self.points[rows], row_ends))
        return np.concatenate([self.base.product(*part) for part in parts])

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        largest = np.zeros(len(self.base))
        np.maximum.at(largest, self.points, np.abs(weights))
        twin = self.base.more_accurate(largest, tolerance)
        kind = HeldDiagonal if self.held else BlockDiagonal
        return kind(twin, self.points, self.sizes) if twin else None


class HeldDiagonal(BlockDiagonal):
    """Small machines, whose matrices are held whole, and are worked on whole."""

    held = True

    def __init__(self, base: Gram, points: Index, sizes: Index) -> None:
        super().__init__(base, points, sizes)
        self.blocks = base.squares(points, sizes)

    def component(self, machine: int) -> Gram:
        return Stored(self.blocks.block(machine), self.definite)

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        assert len(index) == len(self)
        return self.blocks

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        from .loops import block_products

        values, layout = self.blocks.values, self.blocks.layout
        total, dense = np.zeros(len(self) + layout[:, 3].max()), np.zeros(len(self))
        dense[index] = weights
        block_products(values, layout, dense, total)
        return total[: len(self)] if rows is None else total[rows]
