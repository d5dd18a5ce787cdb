"""Kernel rows kept within a memory budget, so that each is computed once."""

import threading
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from .blocks import Blocks
from .gram import Gram, combine, gather_into, scatter
from .tiles import row_bands

type Source = Any  # a Computed, whose rows are float64; or a Fused, whose rows are float32
WORTH_COMPLETING = 0.25  # the share of a row that must be asked for, for all of it to be computed


class RowCache:
    """Rows of a kernel matrix, over the columns `members`: the first `capacity` that are needed.

    None is ever replaced. Rounds come back to a row only after all the others, by which time it
    would be gone; and so machines that run at once can read without a lock.
    """

    def __init__(self, source: Source, members: Index, capacity: int) -> None:
        self.source, self.members, self.capacity = source, members, capacity
        self.rows = source.empty_rows(capacity, len(members))  # pages cost nothing until written
        self.single = self.rows.itemsize == 4
        self.slot, self.filled = np.full(len(source), -1), 0
        self.writing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return RowCache, (self.source, self.members, self.capacity)  # it travels empty

    def products(self, points: Index, weights: Array, columns: Index) -> Array:
        """Each row of `weights` times K[points][:, members[columns]].

        The sums do not depend on what is cached, which other threads can change.
        """
        totals = np.zeros((len(weights), len(columns)))
        whole_rows = len(columns) >= WORTH_COMPLETING * len(self.members)
        if whole_rows:
            self._keep(points)
        for batch in row_bands(len(points), len(columns)):
            matrix, slots, wanted = self.rows, self.slot[points[batch]], columns
            if not whole_rows or slots.min() < 0:
                matrix = self.block(points[batch], columns)
                slots, wanted = np.arange(len(matrix)), np.arange(len(columns))
            for total, row in zip(totals, weights):
                total += combine(matrix, slots, row[batch])[wanted]
        return totals

    def block(self, points: Index, columns: Index) -> Array:
        """K[points][:, members[columns]], perhaps with padding.

        A block's rows are not worth completing: many will not be asked for again.
        """
        slots, others = self.slot[points], self.members[columns]
        known, missing = (slots >= 0).nonzero()[0], (slots < 0).nonzero()[0]
        if len(known) <= len(missing) and np.array_equal(points, others):  # half will do
            return self.source.working_block(points, self.single)
        block = self.source.empty_rows(len(points), len(columns))
        gather_into(block, known, self.rows, slots[known], columns)
        if len(missing):
            self.source.fill_rows(block, missing, points[missing], others)
        block[:, len(columns) :] = 0
        return block

    def _keep(self, points: Index) -> None:
        """Compute as many of these rows as there is room for."""
        with self.writing:
            missing = np.unique(points[self.slot[points] < 0])[: self.capacity - self.filled]
            if len(missing):
                fresh = self.filled + np.arange(len(missing))
                self.source.fill_rows(self.rows, fresh, missing, self.members)
                self.slot[missing], self.filled = fresh, self.filled + len(missing)


class Cached(Gram):
    """A kernel on some of its `points`, read through row caches that all subsets share.

    There is a cache for each class of points, so that a machine for two classes computes no
    column of a third. Point p is column `column[p]` of cache `part[p]`. What must be float64
    bypasses a cache of float32.
    """

    costly = True

    def __init__(self, caches: list[RowCache], part: Index, column: Index, points: Index) -> None:
        self.caches, self.part, self.column, self.points = caches, part, column, points
        self.source, self.single = caches[0].source, caches[0].single
        self.diagonal, self.definite = self.source.diagonal[points], self.source.definite
        self.cost = self.source.cost

    @classmethod
    def over(cls, source: Source, part: Index, rows: int) -> Cached:
        """Cache up to so many `rows` of `source`, whose points are of the classes `part`."""
        size, capacity = len(source), min(len(source), rows)
        caches = [
            RowCache(source, np.flatnonzero(part == p), capacity) for p in range(part.max() + 1)
        ]
        column = np.empty(size, np.intp)
        for cache in caches:
            column[cache.members] = np.arange(len(cache.members))
        return cls(caches, part, column, np.arange(size))

    @cached_property
    def single_errors(self) -> Array | None:
        return self.source.single_errors[self.points] if self.single else None

    def _by_cache(self, points: Index) -> list[tuple[RowCache, Any, Index]]:
        """Each cache that holds some of `points`, with their places here and there."""
        if len(self.caches) == 1:
            return [(self.caches[0], slice(None), points)]
        part = self.part[points]
        places = ((p, np.flatnonzero(part == p)) for p in np.flatnonzero(np.bincount(part)))
        return [(self.caches[p], at, self.column[points[at]]) for p, at in places]

    def _block(self, rows: Index, columns: Index) -> Array:
        points, parts = self.points[rows], self._by_cache(self.points[columns])
        if len(parts) == 1:
            return parts[0][0].block(points, parts[0][2])
        block = np.empty((len(rows), len(columns)), self.caches[0].rows.dtype)
        for cache, at, wanted in parts:
            run = slice(at[0], at[-1] + 1) if at[-1] - at[0] < len(at) else at
            block[:, run] = cache.block(points, wanted)[:, : len(at)]
        return block

    def block(self, rows: Index, columns: Index) -> Array:
        if not self.single:
            return self._block(rows, columns)
        points = self.points[rows]
        return self.source.block(points, points if rows is columns else self.points[columns])

    def working_block(self, index: Index, single: bool) -> Array:
        if self.single and not single:
            return self.source.working_block(self.points[index], single)
        return self._block(index, index)

    def squares(self, points: Index, sizes: Index) -> Blocks:
        if self.single:
            return self.source.squares(self.points[points], sizes)
        return super().squares(points, sizes)

    def _products(self, points: Index, targets: Index, weights: Array) -> Array:
        totals = np.empty((len(weights), len(targets)))
        for cache, at, wanted in self._by_cache(targets):
            totals[:, at] = cache.products(points, weights, wanted)
        return totals

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        points, targets = self.points[index], self.points if rows is None else self.points[rows]
        if self.single and not single:
            return self.source.product(points, weights, targets)
        return self._products(points, targets, weights[None])[0]

    def estimate(self, index: Index, weights: Array, rows: Index) -> tuple[Array, Array] | None:
        if not self.single:
            return None
        points, targets = self.points[index], self.points[rows]
        return self.source.bounded(
            points, weights, targets, partial(self._products, points, targets)
        )

    def _subset(self, index: Index) -> Gram:
        return Cached(self.caches, self.part, self.column, self.points[index])

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        twin = self.source.more_accurate(scatter(self.points, weights, len(self.source)), tolerance)
        return twin.subset(self.points) if twin else None
