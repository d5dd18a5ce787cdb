"""Kernel rows kept within a memory budget, so that each is computed once."""

import threading
from contextlib import nullcontext
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from .gram import Computed, Gram, combine, gather, scatter


class RowCache:
    """Rows of a kernel matrix, over the columns `members`. The least recently used go first."""

    def __init__(self, source: Computed, members: Index, capacity: int) -> None:
        self.source, self.members, self.capacity = source, members, capacity
        self.side = source.side if len(members) == len(source) else source.side[members]
        self.rows = np.empty((capacity, len(members)))  # pages cost nothing until written
        self.slot = np.full(len(source), -1)
        self.owner = np.full(capacity, -1)
        self.last_use = np.zeros(capacity, np.intp)
        self.clock = self.filled = 0
        # Machines that share the cache run at once. Readers wait only if rows can be evicted.
        self.writing = threading.RLock()
        self.reading: Any = self.writing if capacity < len(source) else nullcontext()

    def __reduce__(self) -> tuple[Any, ...]:
        return RowCache, (self.source, self.members, self.capacity)  # it travels empty

    def product(self, points: Index, weights: Array) -> Array:
        total = np.zeros(len(self.members))
        with self.reading:
            # Rows already here go first, so that fetching the others cannot evict them unused.
            order = np.argsort(self.slot[points] < 0, kind="stable")
            for start in range(0, len(points), self.capacity):
                batch = order[start : start + self.capacity]
                with self.writing:
                    slots = self._fetch(points[batch])
                total += combine(self.rows, slots, weights[batch])
        return total

    def block(self, points: Index, columns: Index) -> Array:
        """A block's rows are not worth completing: most will not be asked for again."""
        others = self.members[columns]
        with self.reading:
            slots = self.slot[points]
            missing = np.flatnonzero(slots < 0)
            if len(missing) == len(points):
                return self.source.block(points, others)
            block = gather(self.rows, np.where(slots < 0, slots.max(), slots), columns)
        if len(missing) and np.array_equal(points, others):  # the known rows give their columns
            rows = block[:, missing].T
            rows[:, missing] = self.source.square(points[missing])
            block[missing] = rows
        elif len(missing):
            block[missing] = self.source.block(points[missing], others)
        return block

    def _fetch(self, points: Index) -> Index:
        self.clock += 1
        slots = self.slot[points]
        self.last_use[slots[slots >= 0]] = self.clock
        missing = points[slots < 0]
        if not len(missing):
            return slots
        if self.filled + len(missing) <= self.capacity:
            fresh = np.arange(self.filled, self.filled + len(missing))
        else:
            fresh = np.argsort(self.last_use, kind="stable")[: len(missing)]
            evicted = self.owner[fresh]
            self.slot[evicted[evicted >= 0]] = -1

        def store(where: tuple[slice, slice], tile: Array) -> None:
            self.rows[fresh[where[1]], where[0]] = tile.T

        self.source.columns(missing).fill(self.side.__getitem__, len(self.members), store)
        self.slot[missing], self.owner[fresh], self.last_use[fresh] = fresh, missing, self.clock
        self.filled = max(self.filled, fresh.max() + 1)
        return self.slot[points]


class Cached(Gram):
    """A kernel on some of its `points`, read through row caches that all subsets share.

    There is a cache for each class of points, so that a machine for two classes computes no
    column of a third. Point p is column `column[p]` of cache `part[p]`.
    """

    def __init__(self, caches: list[RowCache], part: Index, column: Index, points: Index) -> None:
        self.caches, self.part, self.column, self.points = caches, part, column, points
        self.source = caches[0].source
        self.diagonal, self.definite = self.source.diagonal[points], self.source.definite
        self.everything = self._by_cache(points)

    @classmethod
    def over(cls, source: Computed, part: Index, rows: int) -> "Cached":
        """Cache up to so many `rows` of `source`, whose points are of the classes `part`."""
        size, capacity = len(source), min(len(source), rows)
        caches = [
            RowCache(source, np.flatnonzero(part == p), capacity) for p in range(part.max() + 1)
        ]
        column = np.empty(size, np.intp)
        for cache in caches:
            column[cache.members] = np.arange(len(cache.members))
        return cls(caches, part, column, np.arange(size))

    def _by_cache(self, points: Index) -> list[tuple[RowCache, Any, Index]]:
        """Each cache that holds some of `points`, with their places there and here."""
        if len(self.caches) == 1:
            return [(self.caches[0], slice(None), points)]
        part = self.part[points]
        places = ((p, np.flatnonzero(part == p)) for p in np.flatnonzero(np.bincount(part)))
        return [(self.caches[p], at, self.column[points[at]]) for p, at in places]

    def block(self, rows: Index, columns: Index) -> Array:
        parts = self._by_cache(self.points[columns])
        if len(parts) == 1:
            return parts[0][0].block(self.points[rows], parts[0][2])
        block = np.empty((len(rows), len(columns)))
        for cache, at, wanted in parts:
            run = slice(at[0], at[-1] + 1) if at[-1] - at[0] < len(at) else at
            block[:, run] = cache.block(self.points[rows], wanted)
        return block

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        total = np.empty(len(self))
        for cache, at, wanted in self.everything:
            total[at] = cache.product(self.points[index], weights)[wanted]
        return total if rows is None else total[rows]

    def subset(self, index: Index) -> Gram:
        return Cached(self.caches, self.part, self.column, self.points[index])

    def sharper(self, weights: Array, tolerance: float) -> Gram | None:
        twin = self.source.sharper(scatter(self.points, weights, len(self.source)), tolerance)
        return twin.subset(self.points) if twin else None
