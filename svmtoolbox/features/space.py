"""A kernel on some of the columns, each with a scale; and how its values depend on each column."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.types import Array, Index, KernelLike, OptionLike
from ..kernels.computed import Computed
from ..kernels.distances import Differences, Distance
from ..kernels.gram import Gram, Stored, gather
from ..kernels.kernel import Kernel, unchanged
from ..kernels.measures import Dot
from ..kernels.table import make_kernel
from ..kernels.tiles import SMALL, kernel_matrix
from ..kernels.widths import resolved

MOST_POINTS = 6000  # of a kernel matrix, of which a few are held at once
DOMINANT = 0.99  # of the sum: once columns this large have been subtracted, its digits are lost


@dataclass
class Sensitivity:
    """Q = diag(diagonal) + left @ right.T on `rows`. dK moves a criterion by sum(Q dK)."""

    rows: Index
    diagonal: Array
    left: Array
    right: Array

    def dense(self) -> Array:
        return self.left @ self.right.T + np.diag(self.diagonal)


@dataclass
class Space:
    """Any kernel on the `columns` of `x`. Its matrix is computed afresh for each set of them."""

    x: Array
    kernel: Kernel
    columns: Index

    @staticmethod
    def of(x: Array, name: KernelLike, option: OptionLike) -> Space:
        option = resolved(name, option, x)
        kernel, columns = make_kernel(name, option, x.shape[1], x), np.arange(x.shape[1])
        kernel.check_similarity()
        measure = kernel.measure
        if isinstance(measure, Dot) and np.ndim(measure.metric) < 2:
            centre = kernel.centre(x)
            weights, centred = measure.metric, x if centre is None else x - centre
        elif isinstance(measure, Distance | Differences):
            weights, centred = measure.weights, x - np.median(x, axis=0)
        else:
            return Space(x, kernel, columns)
        power = getattr(measure, "power", 2)
        sizes = np.abs(centred).max(axis=0) ** power
        return Additive(x, kernel, columns, centred, np.broadcast_to(weights, len(columns)), sizes)

    def _check_size(self, points: int) -> None:
        check_size(
            "a kernel matrix for feature selection", points, MOST_POINTS, "points", "take a sample"
        )

    def block(self, rows: Index) -> Array:
        self._check_size(len(rows))
        points, kernel = self.x[np.ix_(rows, self.columns)], self.kernel
        if isinstance(kernel.measure, Dot):
            kernel = replace(
                kernel, measure=Dot(kernel.measure.metric[np.ix_(self.columns, self.columns)])
            )
        elif not len(self.columns):
            return np.ones((len(rows), len(rows)))
        return kernel_matrix(kernel, points, points)

    def gram(self) -> Gram:
        return Stored(self.block(np.arange(len(self.x))), self.kernel.definite)

    def without(self, removed: Index) -> Space:
        return replace(self, columns=_others(self.columns, removed))

    def on(self, rows: Index) -> Space:
        return replace(self, x=self.x[rows])

    def differentiable(self) -> Additive:
        if not (isinstance(self, Additive) and self.kernel.derivative):
            raise ValueError(
                f"kernel {self.kernel.name!r} has no slopes here; use 'gaussian' or 'poly', or a "
                "method that only removes columns, such as FeatSelmargin"
            )
        return self


def _others(columns: Index, removed: Index) -> Index:
    return np.delete(columns, np.searchsorted(columns, removed))


@dataclass
class Additive(Space):
    """K = shape(S), where S sums a term for each column. Dropping a column subtracts its term."""

    centred: Array  # `x`, moved as far as the kernel or the bias allows
    weights: Array  # of every column's term
    sizes: Array  # bounds on those terms, before they are weighted
    known: Array | None = None  # S, if it came from a space with more columns
    peak: float = 0.0  # the size of the sum from which `known` was subtracted

    @property
    def is_dot(self) -> bool:
        return isinstance(self.kernel.measure, Dot)

    def _sum(self, columns: Index) -> Array:
        self._check_size(len(self.x))
        points, weights = self.centred[:, columns], self.weights[columns]
        if self.is_dot:
            return (points * weights) @ points.T
        power = getattr(self.kernel.measure, "power", 2)
        if len(columns) == 1:
            gaps = np.subtract(points, points.T)
            (np.abs if power == 1 else np.square)(gaps, out=gaps)
            return np.multiply(gaps, -weights, out=gaps)
        if not len(columns):
            return np.zeros((len(points), len(points)))
        return kernel_matrix(Kernel(Differences(weights, power), unchanged), points, points)

    @cached_property
    def sums(self) -> Array:
        return self._sum(self.columns) if self.known is None else self.known

    def _size(self, columns: Index) -> float:
        return float(self.sizes[columns] @ self.weights[columns])

    def _sums_on(self, rows: Index) -> Array:
        if len(rows) == len(self.x):
            return self.sums.copy()
        return gather(self.sums, rows, rows) if "sums" in vars(self) else self.on(rows).sums

    def block(self, rows: Index) -> Array:
        values = self.kernel.shape(self._sums_on(rows))
        return values if self.kernel.decreasing else self.kernel.checked(values)

    def gram(self) -> Gram:
        if (
            self.kernel.linear
            and len(self.x) > max(SMALL, 2 * len(self.columns))
            and len(self.columns)
        ):
            kernel = replace(self.kernel, measure=Dot(self.weights[self.columns]))
            return Computed.on(kernel, self.centred[:, self.columns])
        return super().gram()

    def without(self, removed: Index) -> Additive:
        left, known = _others(self.columns, removed), None
        peak = self.peak or self._size(self.columns)
        if "sums" in vars(self) and self._size(left) > (1 - DOMINANT) * peak:
            known = self._sum(removed)
            np.subtract(self.sums, known, out=known)
        return replace(self, columns=left, known=known, peak=0.0 if known is None else peak)

    def on(self, rows: Index) -> Additive:
        known = gather(self.sums, rows, rows) if "sums" in vars(self) else None
        part = replace(self, x=self.x[rows], centred=self.centred[rows], known=known)
        if known is not None:
            vars(part)["sums"] = known
        return part

    def scaled(self, scales: Array) -> Additive:
        """Each column times its scale."""
        return replace(self, weights=self.weights * scales**2, known=None, peak=0.0)

    def _through_shape(self, sensitivity: Sensitivity) -> Array:
        """The sensitivity to S rather than to K."""
        derivative: Any = self.kernel.derivative
        self._check_size(len(sensitivity.rows))
        return sensitivity.dense() * derivative(self._sums_on(sensitivity.rows))

    def slopes(self, sensitivity: Sensitivity) -> Array:
        """The criterion's derivative in the weight of each of the `columns`."""
        q, x = sensitivity, self.centred
        if self.kernel.linear:
            spread = np.zeros((1 + 2 * q.left.shape[1], len(x)))
            spread[:, q.rows] = np.vstack([q.diagonal, q.left.T, q.right.T])
            left, right = np.split(spread[1:] @ x, 2)
            own = spread[0] @ x**2 if q.diagonal.any() else 0
            return (own + (left * right).sum(axis=0))[self.columns]
        points, matrix = x[np.ix_(q.rows, self.columns)], self._through_shape(q)
        if not self.is_dot:  # the diagonal's terms are 0, and would swamp small ones
            np.fill_diagonal(matrix, 0)
        across = np.einsum("ik,ik->k", points, matrix @ points)
        if self.is_dot:
            return across
        return 2 * across - (matrix.sum(axis=0) + matrix.sum(axis=1)) @ points**2

    def absolute_slopes(self, sensitivity: Sensitivity, in_scale: bool) -> Array:
        """sum(Q abs(dK)) for each column, where dK is `derivative`."""
        self._check_size(len(sensitivity.rows))
        rows, derivative = sensitivity.rows, self.kernel.derivative
        matrix = sensitivity.dense() * np.abs(derivative(self._sums_on(rows)))  # type: ignore[misc]
        inner = (term_derivative(self.x[rows, k], self.is_dot, in_scale) for k in self.columns)
        return self.weights[self.columns] * [np.vdot(matrix, np.abs(term)) for term in inner]


def term_derivative(column: Array, is_dot: bool, in_scale: bool) -> Array:
    """The derivative of a column's term: in the column's scale, or else in its first argument."""
    if is_dot:
        return 2 * np.outer(column, column) if in_scale else np.tile(column, (len(column), 1))
    gaps = column[:, None] - column
    return -2 * gaps**2 if in_scale else -2 * gaps
