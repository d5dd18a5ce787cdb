"""The Gram operator of differences of points."""

import numpy as np

from ..conventions.inputs import is_sparse
from ..conventions.types import Array, Index, Points
from ..runtime.threads import pieces, share
from .gram import Gram, Stored, scatter
from .tiles import cut

HELD = 4000  # points, up to which K is held (128 MB), since each value serves many pairs
AT_ONCE = 256  # points whose rows of K are taken together
MOST_DIFFERENCES = 5 * 10**7  # values of a linear kernel's features, if those are made: 400 MB


class Pairs(Gram):
    """EKE', where row a of E is +1 at ``first[a]`` and -1 at ``second[a]``. It is never stored."""

    def __init__(self, base: Gram, first: Index, second: Index) -> None:
        # A small linear kernel is stored, but its source sums the weights exactly.
        source = base.source if isinstance(base, Stored) else None
        base = source if source is not None and source.linear else base
        if not (base.linear or base.held) and len(base) <= HELD and len(first) > len(base):
            base = Stored(base.matrix(), base.definite, base)
        self.base = base
        self.first, self.second = first, second
        self.definite, self.linear = base.definite, base.linear
        across, order = np.empty(len(first)), np.argsort(first, kind="stable")
        starts = np.searchsorted(first[order], np.arange(len(base) + 1))
        for band in cut(len(base), AT_ONCE):
            if len(own := order[starts[band.start] : starts[band.stop]]):
                (rows, i), (columns, j) = (
                    np.unique(end[own], return_inverse=True) for end in (first, second)
                )
                across[own] = base.block(rows, columns)[i, j]
        self.diagonal = base.diagonal[first] + base.diagonal[second] - 2 * across

    def _ends(self, pairs: Index) -> tuple[Index, Index]:
        """The points under `pairs`, each once; and the places among them of both ends."""
        points, places = np.unique([self.first[pairs], self.second[pairs]], return_inverse=True)
        return points, places.reshape(2, -1)

    def block(self, rows: Index, columns: Index) -> Array:
        from . import loops

        if self.base.held:
            values = self.base.matrix()
            left, right = (np.array([self.first[i], self.second[i]]) for i in (rows, columns))
        else:
            (points, left), (others, right) = self._ends(rows), self._ends(columns)
            values = self.base.block(points, others)
        block, frozen = np.empty((len(rows), len(columns))), loops.read_only(values)
        share(
            lambda band: loops.differences_of_pairs(frozen, *left[:, band], *right, block[band]),
            pieces(len(rows), block.size),
            block.size,
        )
        return block

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        first, second, size = self.first[index], self.second[index], len(self.base)
        if self.linear:  # merging the weights first would round them
            scores = self.base.product(np.append(first, second), np.append(weights, -weights))
        else:
            merged = scatter(first, weights, size) - scatter(second, weights, size)
            scores = self.base.product(used := merged.nonzero()[0], merged[used])
        wanted = slice(None) if rows is None else rows
        return scores[self.first[wanted]] - scores[self.second[wanted]]

    def features(self) -> Points | None:
        points = self.base.features()
        if points is None:
            return None
        width = 2 * points.nnz / points.shape[0] if is_sparse(points) else points.shape[1]
        fits = len(self) * width <= MOST_DIFFERENCES
        return points[self.first] - points[self.second] if fits else None

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        ends, sizes = np.append(self.first, self.second), np.tile(np.abs(weights), 2)
        twin = self.base.more_accurate(scatter(ends, sizes, len(self.base)), tolerance)
        return Pairs(twin, self.first, self.second) if twin else None
