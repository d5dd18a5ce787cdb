"""Gram operators: symmetric matrices that solvers see only through blocks and products."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..conventions.types import Array, Index, Points
from ..runtime.threads import share
from .kernel import Kernel
from .tiles import SMALL, Columns, cut, halves, kernel_diagonal


class Gram:
    """A symmetric matrix K."""

    diagonal: Array
    definite: bool | None = None  # positive semidefinite; None if unknown
    held = False  # in memory, as one matrix

    def __len__(self) -> int:
        return len(self.diagonal)

    @cached_property
    def roots(self) -> Array:
        """Where K is positive definite, roots[i] * roots[j] bounds abs(K[i, j])."""
        return np.sqrt(np.abs(self.diagonal))

    @cached_property
    def largest_root(self) -> float:
        return float(self.roots.max())

    def block(self, rows: Index, columns: Index) -> Array:
        """K[rows][:, columns], as a new array. The same object twice marks it as symmetric."""
        raise NotImplementedError

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        """K[rows][:, index] @ weights, on all rows by default. An error of `slack` is allowed."""
        raise NotImplementedError

    def subset(self, index: Index) -> "Gram":
        """The operator of K[index][:, index]."""
        return Coded(self, index)

    def sharper(self, weights: Array, tolerance: float) -> "Gram | None":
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


def gather(matrix: Array, rows: Index, columns: Index) -> Array:
    if max(*matrix.shape, len(rows) / 4) <= SMALL:
        return matrix.take(rows, axis=0).take(columns, axis=1)
    from . import loops

    block, frozen = np.empty((len(rows), len(columns))), read_only(matrix)
    share(
        lambda band: loops.gather(frozen, rows[band], columns, block[band]),
        halves(len(rows), 1 + 10**6 // (len(columns) + 1)),
        block.size,
    )
    return block


def combine(matrix: Array, rows: Index, weights: Array) -> Array:
    """weights @ matrix[rows], without a copy of those rows."""
    if max(matrix.shape) <= SMALL:
        return scatter(rows, weights, len(matrix)) @ matrix
    from . import loops

    total, frozen = np.zeros(matrix.shape[1]), read_only(matrix)
    share(
        lambda part: loops.combine(frozen, rows, weights, part.start, total[part]),
        halves(len(total), 4000),
        len(rows) * len(total) / 4,
    )
    return total


def read_only(matrix: Array) -> Array:
    """One array type for numba to compile, whether or not the caller's is writable."""
    view = matrix.view()
    view.flags.writeable = False
    return view


class Stored(Gram):
    """A matrix held in memory. `source` is the operator that computed it, if any."""

    held = True

    def __init__(self, values: Array, definite: bool | None, source: Gram | None = None) -> None:
        self.values = values.T if values.strides[0] < values.strides[1] else values
        self.diagonal, self.definite, self.source = values.diagonal().copy(), definite, source

    def block(self, rows: Index, columns: Index) -> Array:
        return gather(self.values, rows, columns)

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        total = combine(self.values, index, weights)
        return total if rows is None else total[rows]

    def sharper(self, weights: Array, tolerance: float) -> Gram | None:
        twin = self.source and self.source.sharper(weights, tolerance)
        return Stored(twin.matrix(), self.definite) if twin else None

    def matrix(self) -> Array:
        return self.values


class Computed(Gram):
    """A kernel on a set of points, evaluated afresh whenever values are needed."""

    def __init__(self, kernel: Kernel, side: Any, diagonal: Array) -> None:
        self.kernel, self.side, self.diagonal = kernel, side, diagonal
        self.definite = kernel.definite

    @classmethod
    def on(cls, kernel: Kernel, points: Points) -> "Computed":
        measure = kernel.measure.about(points)
        diagonal = kernel_diagonal(kernel, points)
        return cls(replace(kernel, measure=measure), measure.embed(points), diagonal)

    def columns(self, index: Index) -> Columns:
        return Columns(self.kernel, self.side[index], len(index))

    def block(self, rows: Index, columns: Index) -> Array:
        if rows is columns:
            return self._symmetric(rows)
        return self.columns(columns).matrix(lambda band: self.side[rows[band]], len(rows))

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        side, measure = self.side, self.kernel.measure
        if self.kernel.linear:  # through the primal weight vector
            primal = measure.partner(side[index]) @ weights
            return measure(side if rows is None else side[rows], primal)
        if slack and self._single_error * np.linalg.norm(weights) < slack:
            side, weights = self._single, weights.astype(np.float32)
        columns = Columns(self.kernel, side[index], len(index))
        if rows is None:
            return columns.times(side.__getitem__, len(self), weights)
        return columns.times(lambda band: side[rows[band]], len(rows), weights)

    @cached_property
    def _single(self) -> Any:
        return self.side.astype(np.float32)

    @cached_property
    def _single_error(self) -> float:
        """The typical error of a value computed in float32, which is twice as fast."""
        return self.kernel.measure.single_error(self.side) * abs(self.diagonal[0])

    def _symmetric(self, index: Index) -> Array:
        """Compute the tiles on and below the diagonal, and mirror them."""
        size, side = len(index), self.side[index]
        values, bands = np.empty((size, size)), cut(size, min(180 + size // 16, 400))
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

    def subset(self, index: Index) -> Gram:
        return Computed(self.kernel, self.side[index], self.diagonal[index])

    def sharper(self, weights: Array, tolerance: float) -> Gram | None:
        twin = self.kernel.sharper(self.side, weights, tolerance)
        return Computed(*twin, self.diagonal) if twin else None


class Coded(Gram):
    """Variables that each stand on a point of another operator, with a vector code.

    Entry (i, j) is K[points[i], points[j]] times codes[i]'codes[j], or times 1 without codes.
    That is BKB' for a sparse B, with a copy of K for each column of the codes. Points may repeat:
    regression has two variables on each, and the joint machine one a class.
    """

    def __init__(self, base: Gram, points: Index, codes: Array | None = None) -> None:
        self.base, self.points, self.codes, self.definite = base, points, codes, base.definite
        self.diagonal = base.diagonal[points] * (1 if codes is None else (codes**2).sum(axis=1))

    def block(self, rows: Index, columns: Index) -> Array:
        points = self.points[rows]
        block = self.base.block(points, points if rows is columns else self.points[columns])
        if self.codes is not None and self.codes.shape[1] == 1:
            block *= self.codes[rows]
            block *= self.codes[columns].T
        elif self.codes is not None:
            block *= self.codes[rows] @ self.codes[columns].T
        return block

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        targets = self.points if rows is None else self.points[rows]
        if self.codes is None:
            return self._on_points(index, weights, targets, slack)
        total = np.zeros(len(targets))
        for code in self.codes.T:
            product = self._on_points(index, weights * code[index], targets, slack)
            total += product * (code if rows is None else code[rows])
        return total

    def matrix(self) -> Array:
        in_place = len(self) == len(self.base) and (np.diff(self.points) == 1).all()
        if self.base.held and in_place and self.codes is not None and self.codes.shape[1] == 1:
            return np.einsum("ij,i,j->ij", self.base.matrix(), *self.codes.T, *self.codes.T)
        return super().matrix()

    def _on_points(self, index: Index, weights: Array, targets: Index, slack: float) -> Array:
        if self.base.held and len(self) <= len(self.base):  # nothing to merge
            return self.base.product(self.points[index], weights, targets)
        merged = scatter(self.points[index], weights, len(self.base))
        used = np.flatnonzero(merged)
        if 2 * len(targets) > len(self.base):
            return self.base.product(used, merged[used], None, slack)[targets]
        return self.base.product(used, merged[used], targets, slack)

    def subset(self, index: Index) -> Gram:
        base, points = self.base, self.points[index]
        if not base.held:
            distinct, points = np.unique(points, return_inverse=True)
            base = base.subset(distinct)
        return Coded(base, points, None if self.codes is None else self.codes[index])

    def sharper(self, weights: Array, tolerance: float) -> Gram | None:
        merged = scatter(self.points, np.abs(weights), len(self.base))
        twin = self.base.sharper(merged, tolerance)
        return Coded(twin, self.points, self.codes) if twin else None


class Augmented(Gram):
    """K + RR', for a tall matrix R."""

    def __init__(self, base: Gram, tall: Array) -> None:
        self.base, self.tall, self.definite = base, tall, base.definite
        self.diagonal = base.diagonal + (tall**2).sum(axis=1)

    def block(self, rows: Index, columns: Index) -> Array:
        from scipy.linalg.blas import dgemm

        block = self.base.block(rows, columns)
        left, right = self.tall[rows], self.tall[columns]
        return dgemm(1.0, right, left, 1.0, block.T, trans_b=True, overwrite_c=True).T  # in place

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, slack: float = 0
    ) -> Array:
        tall = self.tall if rows is None else self.tall[rows]
        return self.base.product(index, weights, rows, slack) + tall @ (weights @ self.tall[index])

    def subset(self, index: Index) -> Gram:
        return Augmented(self.base.subset(index), self.tall[index])
