"""Gram operators: symmetric matrices that solvers see only through blocks and products."""

from functools import cached_property

import numpy as np

from ..conventions.types import Array, Index, Points
from ..runtime.threads import borrowed, share
from .blocks import SMO_LANES, Blocks, read_only
from .measures import EPS, EPS32
from .tiles import AT_ONCE, SMALL, halves

GATHERED, COMBINED = 10**6, 8000  # values in one thread's piece: a millisecond; a sum in the cache
SINGLE_RANGE = 1e-10, 1e10  # of a diagonal, within which SMO's float32 cannot overflow


class Gram:
    """A symmetric matrix K. Where a method takes `single`, that allows it to use float32.

    For a linear kernel, it allows a plain sum of the primal weights in place of the exact one.
    """

    diagonal: Array
    definite: bool | None = None  # positive semidefinite; None if unknown
    held = False  # in memory, as one matrix
    cost = 0.0  # nanoseconds for a float64 value, if the fused loops compute it at each use
    costly = False  # a value takes far longer to compute than to read
    on_demand = False  # SMO can compute rows itself, and as quickly as a whole block would
    machines = 1  # that stand side by side in it: see `BlockDiagonal`
    linear = False  # of a linear kernel, whose products go through the primal weights
    copies: Index | None = None  # if many rows repeat: numbers that only equal rows share

    def __len__(self) -> int:
        return len(self.diagonal)

    @cached_property
    def roots(self) -> Array:
        """Where K is positive definite, roots[i] * roots[j] bounds abs(K[i, j])."""
        return np.sqrt(np.abs(self.diagonal))

    @cached_property
    def largest_root(self) -> float:
        return float(self.roots.max())

    @cached_property
    def single_errors(self) -> Array | None:
        """The typical error of a float32 value in each column; None if there are no such values."""
        return None

    def block(self, rows: Index, columns: Index) -> Array:
        """K[rows][:, columns], as a new array. The same object twice marks it as symmetric."""
        raise NotImplementedError

    def entries(self, rows: Index, columns: Index) -> int:
        """How many kernel values K[rows][:, columns] takes."""
        return len(rows) * len(columns)

    def row(self, point: int) -> Array:
        return self.product(np.array([point]), np.ones(1))

    def working_block(self, index: Index, single: bool) -> Array:
        """`square` for SMO: a new, contiguous array, which may have padding to its right."""
        return np.ascontiguousarray(self.square(index))

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        """`working_block` for each machine that has variables in `index`; or room for its rows."""
        return Blocks.of(self.working_block(index, single))

    def squares(self, points: Index, sizes: Index) -> Blocks:
        """`square` for each run of `points`, in float64. The runs have these `sizes`."""
        blocks = Blocks.empty(sizes, SMO_LANES, np.empty((0, 0)))
        for number, run in enumerate(np.split(points, sizes.cumsum()[:-1])):
            block = blocks.block(number)
            block[:, : len(run)], block[:, len(run) :] = self.square(run), 0
        return blocks

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        """K[rows][:, index] @ weights, on all rows by default."""
        raise NotImplementedError

    def estimate(self, index: Index, weights: Array, rows: Index) -> tuple[Array, Array] | None:
        """`product` in float32 and a proven bound on its error, if that is worth having."""
        return None

    def features(self) -> Points | None:
        """X, dense or sparse, if K is known to be XX'."""
        return None

    def subset(self, index: Index) -> Gram:
        """The operator of K[index][:, index]."""
        part = self._subset(index)
        part.copies = None if self.copies is None else self.copies[index]
        return part

    def _subset(self, index: Index) -> Gram:
        return Reindexed(self, index)

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        """A slower twin, if the errors in K times `weights` could pass `tolerance`."""
        return None

    def square(self, index: Index) -> Array:
        """K[index][:, index], as a new array."""
        return self.block(index, index)

    def matrix(self) -> Array:
        """All of K, not to be modified."""
        return self.square(np.arange(len(self)))


def scatter(index: Index, weights: Array, size: int) -> Array:
    """A vector of `size` zeros, with `weights` added at `index`."""
    return np.asarray(np.bincount(index, weights, size), float)


def gather(matrix: Array, rows: Index, columns: Index, dtype: type = np.float64) -> Array:
    """matrix[rows][:, columns]."""
    if max(*matrix.shape, len(rows) / 4) <= SMALL:
        return matrix.take(rows, axis=0).take(columns, axis=1)
    block = borrowed(len(rows) * len(columns), dtype).reshape(len(rows), len(columns))
    gather_into(block, np.arange(len(rows)), matrix, rows, columns)
    return block


def gather_into(block: Array, slots: Index, matrix: Array, rows: Index, columns: Index) -> None:
    """Put matrix[rows][:, columns] in the rows `slots` of `block`."""
    from . import loops

    frozen = read_only(matrix)
    share(
        lambda band: loops.gather(frozen, rows[band], columns, block, slots[band]),
        halves(len(rows), 1 + GATHERED // (len(columns) + 1)),
        len(rows) * len(columns),
    )


def combine(matrix: Array, rows: Index, weights: Array) -> Array:
    """weights @ matrix[rows], without a copy of those rows."""
    if max(matrix.shape) <= SMALL:
        return weights @ matrix.take(rows, axis=0)
    from . import loops

    total, frozen = np.zeros(matrix.shape[1]), read_only(matrix)
    share(
        lambda part: loops.combine(frozen, rows, weights, part.start, total[part]),
        halves(len(total), COMBINED),
        len(rows) * len(total) / 4,
    )
    return total


def from_both_sides(matrix: Array, vector: Array) -> tuple[Array, Array]:
    """matrix @ vector and vector @ matrix. Memory sets the pace, so a large one is read once."""
    if len(matrix) <= SMALL:
        return matrix @ vector, vector @ matrix
    if matrix.strides[0] < matrix.strides[1]:
        return from_both_sides(matrix.T, vector)[::-1]
    from . import loops

    bands, frozen = halves(len(matrix), 1 + AT_ONCE // len(matrix)), read_only(matrix)
    right, lefts = np.empty(len(matrix)), np.zeros((len(bands), len(matrix)))

    def work(i: int) -> None:
        loops.from_both_sides(frozen, vector, bands[i].start, right[bands[i]], lefts[i])

    share(work, range(len(bands)), matrix.size / 2)
    return right, lefts.sum(axis=0)


class Stored(Gram):
    """A matrix in memory, perhaps with padding. `source` is the operator that computed it."""

    held = True

    def __init__(self, values: Array, definite: bool | None, source: Gram | None = None) -> None:
        self.values = values.T if values.strides[0] < values.strides[1] else values
        self.diagonal, self.definite, self.source = values.diagonal().copy(), definite, source

    @cached_property
    def single_errors(self) -> Array | None:
        usable = SINGLE_RANGE[0] < self.largest_root**2 < SINGLE_RANGE[1] and len(self) > SMALL
        return EPS32 / 2 * self.largest_root * self.roots if usable else None

    def block(self, rows: Index, columns: Index) -> Array:
        return gather(self.values, rows, columns)

    def row(self, point: int) -> Array:
        return self.values[point, : len(self)].copy()

    def working_block(self, index: Index, single: bool) -> Array:
        return gather(self.values, index, index, np.float32 if single else np.float64)

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        if not self.values.flags.c_contiguous:
            return super().working_blocks(index, single)
        return Blocks.read_from(self.values, index, single)

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        total = combine(self.values, index, weights)
        return total[: len(self)] if rows is None else total[rows]

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        if self.source is None:
            return None
        lossy = EPS * self.largest_root * (self.roots @ np.abs(weights)) > tolerance
        return (
            self.source
            if self.source.linear and lossy
            else self.source.more_accurate(weights, tolerance)
        )

    def matrix(self) -> Array:
        return self.values[:, : len(self)]


class Reindexed(Gram):
    """Variables that each stand on a point of another operator, with a vector code.

    Entry (i, j) is K[points[i], points[j]] times codes[i]'codes[j], or times 1 without codes.
    That is BKB' for a sparse B, with a copy of K for each column of the codes. Points may repeat:
    regression has two variables on each, and the joint machine one a class.
    """

    def __init__(self, base: Gram, points: Index, codes: Array | None = None) -> None:
        self.base, self.points, self.codes, self.definite = base, points, codes, base.definite
        self.diagonal, self.linear = base.diagonal[points], base.linear and codes is None
        if codes is not None:
            self.diagonal *= (codes**2).sum(axis=1)
        elif base.copies is not None:
            self.copies = base.copies[points]

    @cached_property
    def single_errors(self) -> Array | None:
        errors = self.base.single_errors
        if errors is None or self.codes is None:
            return None if errors is None else errors[self.points]
        return errors[self.points] * np.abs(self.codes).max() ** 2

    def _times_codes(self, block: Array, rows: Index, columns: Index) -> None:
        if self.codes is None:
            return
        left, right = (self.codes[side].astype(block.dtype) for side in (rows, columns))
        for factor in (left, right.T) if self.codes.shape[1] == 1 else (left @ right.T,):
            block[:, : len(columns)] *= factor

    def block(self, rows: Index, columns: Index) -> Array:
        points = self.points[rows]
        block = self.base.block(points, points if rows is columns else self.points[columns])
        self._times_codes(block, rows, columns)
        return block

    def working_block(self, index: Index, single: bool) -> Array:
        block = self.base.working_block(self.points[index], single)
        self._times_codes(block, index, index)
        return block

    def working_blocks(self, index: Index, single: bool) -> Blocks:
        if self.codes is None:
            return self.base.working_blocks(self.points[index], single)
        if self.codes.shape[1] == 1 and self.base.held:
            blocks = self.base.working_blocks(self.points[index], single)
            if blocks.on_demand:
                blocks.entries.signs[:] = self.codes[index, 0]
                return blocks
        return super().working_blocks(index, single)

    def _distinct(self, variables: Index) -> tuple[Index, Index | slice]:
        """The points under `variables`, each once; and the place of each variable among them."""
        points = self.points[variables]
        if len(self) <= len(self.base):
            return points, slice(None)
        used = np.zeros(len(self.base), bool)
        used[points] = True
        distinct, places = used.nonzero()[0], np.empty(len(used), np.intp)
        places[distinct] = np.arange(len(distinct))
        return distinct, places[points]

    def entries(self, rows: Index, columns: Index) -> int:
        return len(rows if self.codes is not None else self._distinct(rows)[0]) * len(columns)

    def _terms(self, index: Index, weights: Array) -> tuple[Index, Array]:
        """The same sum over points, each once."""
        if len(self) <= len(self.base):
            return self.points[index], weights
        merged = scatter(self.points[index], weights, len(self.base))
        used = merged.nonzero()[0]
        return used, merged[used]

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        rows = np.arange(len(self)) if rows is None else rows
        targets, places = self._distinct(rows)
        if self.codes is None:
            return self.base.product(*self._terms(index, weights), targets, single)[places]
        total = np.zeros(len(rows))
        for code in self.codes.T:
            terms = self._terms(index, weights * code[index])
            total += self.base.product(*terms, targets, single)[places] * code[rows]
        return total

    def estimate(self, index: Index, weights: Array, rows: Index) -> tuple[Array, Array] | None:
        if self.codes is not None:
            return None
        # A point under one of the terms will be measured in float64 anyway, so it gets no bound.
        (targets, places), (points, merged) = self._distinct(rows), self._terms(index, weights)
        others = np.isin(targets, points, invert=True, kind="table")
        found = self.base.estimate(points, merged, targets[others])
        if found is None:
            return None
        values, bounds = np.zeros(len(targets)), np.full(len(targets), np.inf)
        values[others], bounds[others] = found
        return values[places], bounds[places]

    def features(self) -> Points | None:
        features = self.base.features() if self.linear else None
        return None if features is None else features[self.points]

    def _subset(self, index: Index) -> Gram:
        return Reindexed(
            self.base, self.points[index], None if self.codes is None else self.codes[index]
        )

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        merged = scatter(self.points, np.abs(weights), len(self.base))
        twin = self.base.more_accurate(merged, tolerance)
        return Reindexed(twin, self.points, self.codes) if twin else None

    def matrix(self) -> Array:
        in_place = len(self) == len(self.base) and (np.diff(self.points) == 1).all()
        if self.base.held and in_place and self.codes is not None and self.codes.shape[1] == 1:
            return np.einsum("ij,i,j->ij", self.base.matrix(), *self.codes.T, *self.codes.T)
        return super().matrix()


class Augmented(Gram):
    """K + RR', for a tall matrix R."""

    def __init__(self, base: Gram, tall: Array) -> None:
        self.base, self.tall, self.definite = base, tall, base.definite
        self.diagonal = base.diagonal + np.einsum("ij,ij->i", tall, tall)

    @cached_property
    def single_errors(self) -> Array | None:
        errors = self.base.single_errors
        return None if errors is None else errors + EPS32 / 2 * self.diagonal

    def _added(self, block: Array, rows: Index, columns: Index) -> Array:
        from scipy.linalg.blas import get_blas_funcs

        right = np.zeros((block.shape[1], self.tall.shape[1]))
        right[: len(columns)] = self.tall[columns]
        gemm = get_blas_funcs("gemm", dtype=block.dtype)
        return gemm(1.0, right, self.tall[rows], 1.0, block.T, trans_b=True, overwrite_c=True).T

    def block(self, rows: Index, columns: Index) -> Array:
        return self._added(self.base.block(rows, columns), rows, columns)

    def working_block(self, index: Index, single: bool) -> Array:
        return self._added(self.base.working_block(index, single), index, index)

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        added = (self.tall if rows is None else self.tall[rows]) @ (weights @ self.tall[index])
        return self.base.product(index, weights, rows, single) + added
