"""The Gram operator of the Gaussian kernel, through the fused loops. It imports numba."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..conventions.types import Array, Index, Points
from . import gaussian
from .computed import Computed
from .embedding import Embedding, Frame, Rows
from .gram import Gram
from .kernel import Kernel
from .measures import EPS32, loses_digits

FAR = 1e6  # a |u|^2, in widths, past which even float64 values would mislead a solver


class Fused(Gram):
    """The Gaussian kernel on the points `members` of an embedding, in either precision."""

    def __init__(
        self, kernel: Kernel, points: Points, embedding: Embedding, members: Index
    ) -> None:
        self.kernel, self.points, self.embedding, self.members = kernel, points, embedding, members
        self.definite, self.largest_root = True, 1.0
        self.diagonal = self.roots = np.ones(len(members))

    @classmethod
    def on(cls, kernel: Kernel, points: Points) -> "Fused | None":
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
        gaussian.fill(
            block, np.arange(len(rows)), x, self.members[rows], self.members[columns], False
        )
        return block[:, : len(columns)].copy()

    def working_block(self, index: Index, single: bool) -> Array:
        return gaussian.square(self._rows(single), self.members[index])

    def fill_squares(self, values: Array, layout: Index, points: Index) -> None:
        gaussian.fill_squares(values, layout, self.embedding.double, self.members[points])

    def product(
        self, index: Index, weights: Array, rows: Index | None = None, single: bool = False
    ) -> Array:
        x, columns = self._rows(single), self.members[index]
        targets = self.members if rows is None else self.members[rows]
        unit = np.abs(weights).max(initial=0) or 1.0  # weights of 1e-25 would be lost in float32
        return gaussian.product(x, targets, columns, weights / unit) * unit

    def estimate(self, index: Index, weights: Array, rows: Index) -> tuple[Array, Array]:
        x, columns, targets = self.embedding.single, self.members[index], self.members[rows]
        return self.bounded(
            index, weights, rows, lambda both: gaussian.products(x, targets, x, columns, both)
        )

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
        gaussian.fill(cache, slots, x, self.members[points], self.members[columns], False)

    def subset(self, index: Index) -> Gram:
        return Fused(self.kernel, self.points, self.embedding, self.members[index])

    def more_accurate(self, weights: Array, tolerance: float) -> Gram | None:
        if not loses_digits(self.embedding.norms[self.members] / 2, weights, tolerance):
            return None
        direct = replace(self.kernel, measure=self.kernel.measure.direct()).tuned()
        return Computed(direct, self.points[self.members], self.diagonal)
