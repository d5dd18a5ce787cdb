"""The Gram operator that computes kernel values afresh whenever they are needed."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..conventions.inputs import is_sparse, take_rows
from ..conventions.types import Array, Index, Points
from ..runtime.threads import borrowed, share
from .gram import Gram, scatter
from .kernel import Kernel
from .tiles import Columns, cut, kernel_diagonal

LEAST_BAND, MOST_BAND = 180, 400  # rows of a square tile: enough for BLAS; few enough for the cache
GATHERED_SHARE = 1 / 4  # of the points: to copy more costs more than to multiply by all
BANDS = 16  # or so across a matrix, so that the diagonal tiles waste little


class Computed(Gram):
    """Any kernel, in tiles of float64."""

    def __init__(self, kernel: Kernel, side: Any, diagonal: Array) -> None:
        self.kernel, self.side, self.diagonal = kernel, side, diagonal
        self.definite, self.linear = kernel.definite, kernel.linear

    @classmethod
    def on(cls, kernel: Kernel, points: Points) -> Computed:
        measure = kernel.measure.about(points)
        diagonal = kernel_diagonal(kernel, points)
        return cls(replace(kernel, measure=measure), measure.embed(points), diagonal)

    def _columns(self, index: Index) -> Columns:
        return Columns(self.kernel, self.side[index], len(index))

    def block(self, rows: Index, columns: Index) -> Array:
        if rows is columns:
            return self._symmetric(rows)
        return self._columns(columns).matrix(lambda band: self.side[rows[band]], len(rows))

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        side, rows = self.side, np.arange(len(self)) if rows is None else rows
        if not self.kernel.linear:
            return self._columns(index).times(lambda band: side[rows[band]], len(rows), weights)
        if len(index) > GATHERED_SHARE * len(self) and single:
            primal = self.kernel.measure.primal(side, scatter(index, weights, len(self)), single)
        else:
            primal = self.kernel.measure.primal(take_rows(side, index), weights, single)
        if len(rows) > GATHERED_SHARE * len(self):
            return (side @ primal)[rows]
        return take_rows(side, rows) @ primal

    def row(self, point: int) -> Array:
        if not self.linear or is_sparse(self.side):
            return super().row(point)
        return self.side @ self.kernel.measure.partner(self.side[point])

    def features(self) -> Points | None:
        return self.kernel.measure.coordinates(self.side) if self.linear else None

    def empty_rows(self, count: int, length: int) -> Array:
        return borrowed(count * length, float).reshape(count, length)

    def fill_rows(self, cache: Array, slots: Index, points: Index, columns: Index) -> None:
        """Put K[points][:, columns] in the rows `slots` of what `empty_rows` made."""

        def store(where: tuple[slice, slice], tile: Array) -> None:
            cache[slots[where[1]], where[0]] = tile.T

        self._columns(points).fill(lambda band: self.side[columns[band]], len(columns), store)

    def _symmetric(self, index: Index) -> Array:
        """Compute the tiles on and below the diagonal, and mirror them."""
        size, side = len(index), self.side[index]
        values, bands = (
            np.empty((size, size)),
            cut(size, min(LEAST_BAND + size // BANDS, MOST_BAND)),
        )
        partners = [self.kernel.measure.partner(side[band]) for band in bands]

        def fill(pair: tuple[int, int]) -> None:
            rows, columns = bands[pair[0]], bands[pair[1]]
            tile = self.kernel.tile(side[rows], partners[pair[1]])
            values[rows, columns] = tile
            if rows != columns:
                values[columns, rows] = tile.T

        pairs = [(i, j) for i in range(len(bands)) for j in range(i + 1)]
        share(fill, pairs, values.size * self.kernel.cost / 2)
        return values

    def _subset(self, index: Index) -> Gram:
        return Computed(self.kernel, self.side[index], self.diagonal[index])

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        twin = self.kernel.more_accurate(self.side, weights, tolerance)
        return Computed(*twin, self.diagonal) if twin else None
