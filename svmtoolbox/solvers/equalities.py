"""A problem's equalities, in the form that solvers can keep."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.measures import row_keys
from . import tuning
from .problem import Infeasible


class Marks:
    """The matrix whose columns mark runs of rows with ones. It is never written out."""

    __array_ufunc__ = None  # so that numpy leaves ``vector @ marks`` to this class

    def __init__(self, sizes: Index) -> None:
        self.sizes, self.firsts = sizes, sizes.cumsum() - sizes
        self.shape = int(sizes.sum()), len(sizes)

    def __matmul__(self, vector: Any) -> Any:
        return vector.repeat(self.sizes)

    def __rmatmul__(self, vector: Array) -> Array:
        return np.add.reduceat(vector, self.firsts)

    def __abs__(self) -> Marks:
        return self

    def max(self, axis: Literal[0]) -> Array:
        return np.ones(self.shape[1])


@dataclass
class Equalities:
    """The same constraints as basis'a = target, with independent and well-scaled columns.

    The first `count` columns mark the `groups`, whose sums SMO keeps by moving pairs. The
    others are orthonormal, and orthogonal to those. E @ back equals basis.
    """

    basis: Any  # an Array, or `Marks`
    target: Array
    back: Array
    groups: Index
    count: int

    @classmethod
    def of(cls, matrix: Any, rhs: Array, groups: Index | None = None) -> Equalities:
        size, width = matrix.shape
        if isinstance(matrix, Marks):
            return cls(matrix, rhs, np.eye(width), matrix @ np.arange(width), width)
        one_group = np.zeros(size, np.intp)
        if width == 1 and (matrix == 1).all():
            return cls(matrix, rhs, np.ones((1, 1)), one_group, 1)
        if groups is not None and (by_groups := cls._of_groups(matrix, rhs, groups)):
            return by_groups
        if 1 < width < size and (by_groups := cls._of_groups(matrix, rhs, _alike_rows(matrix))):
            return by_groups
        sizes = np.abs(matrix).max(axis=0, initial=0)
        sizes[sizes == 0] = 1
        span, singular, right = np.linalg.svd(matrix / sizes, full_matrices=False)
        kept = singular > tuning.DEPENDENT * singular.max(initial=0)
        span, right = span[:, kept], right[kept]
        along = right @ (rhs / sizes)
        _check_reached(along @ right, rhs / sizes)
        # Targets are read off one solution, so that a nearly dependent column blurs only its own.
        point = span @ (along / singular[kept])
        back = right.T / singular[kept] / sizes[:, None]
        for labels in ([] if groups is None else [groups]) + [one_group]:
            marks = np.eye(labels.max(initial=0) + 1)[labels]
            inside = span.T @ marks
            if len(inside) and np.abs(span @ inside - marks).max() < tuning.IN_SPAN:
                others = np.linalg.svd(inside)[0][:, marks.shape[1] :]
                back = back @ np.hstack([inside, others])
                basis = np.hstack([marks, span @ others])
                return cls(basis, point @ basis, back, labels, marks.shape[1])
        return cls(span, point @ span, back, one_group, 0)

    @classmethod
    def _of_groups(cls, matrix: Array, rhs: Array, groups: Index) -> Equalities | None:
        """The case where E fixes only the sum of each group, as a one-hot basis does."""
        count, first = groups.max() + 1, np.empty(groups.max() + 1, np.intp)
        first[groups] = np.arange(len(groups))
        if count > matrix.shape[1] or (matrix != (rows := matrix[first])[groups]).any():
            return None
        if rows.shape == (count, count) and (rows == np.eye(count)).all():
            return cls(matrix, rhs, rows, groups, int(count))
        sizes = np.abs(rows).max(axis=0)
        sizes[sizes == 0] = 1
        left, singular, right = np.linalg.svd(rows / sizes, full_matrices=False)
        if not singular[-1] > tuning.WELL_CONDITIONED * singular[0]:
            return None
        back = (right.T / singular) @ left.T / sizes[:, None]
        target = rhs @ back
        _check_reached(target @ rows / sizes, rhs / sizes)
        return cls(np.eye(count)[groups], target, back, groups, int(count))


def _check_reached(nearest: Array, rhs: Array) -> None:
    if np.linalg.norm(nearest - rhs) > tuning.INCONSISTENT * np.linalg.norm(rhs):
        raise Infeasible


def _alike_rows(matrix: Array) -> Index:
    """Number the rows so that equal ones have the same number, as others almost never do."""
    return np.unique(row_keys(matrix), return_inverse=True)[1]
