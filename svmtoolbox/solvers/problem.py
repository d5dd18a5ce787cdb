"""The quadratic problem that every machine builds and every solver takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Gram


class NoMinimum(ValueError):
    """The objective falls without end, as far as float64 can tell."""


class Infeasible(ValueError):
    """No point of the box satisfies the equalities."""


@dataclass
class Problem:
    """Minimise a'(K + diag(ridge))a/2 + linear'a, with lower <= a <= upper and E'a = rhs.

    At the optimum, the gradient plus E times the multipliers is zero where a is free,
    non-negative at a lower bound and non-positive at an upper one. Each variable has at least
    one finite bound. Variables are signed: a classifier's are alpha * y, so that K is the plain
    kernel matrix and the multipliers are w0.
    """

    gram: Gram
    ridge: Array
    linear: Array
    lower: Array
    upper: Array
    equalities: Array  # E, n by m; m may be 0, and columns may be dependent
    rhs: Array
    scale: Callable[[Array], float] = lambda multipliers: 1.0  # the unit of a violation
    groups: Index | None = None  # a hint: E may fix the sum of each of these groups
    unbounded: str = "the problem has no minimum; give finite bounds"  # for NoMinimum
    remedy: str = "scale the data (see normalizemeanstd), lower C, or raise lambda_"


@dataclass
class Equalities:
    """The same constraints as basis'a = target, with independent and well-scaled columns.

    The first `count` columns mark the `groups`, whose sums SMO keeps by moving pairs. The
    others are orthonormal, and orthogonal to those. E @ back equals basis.
    """

    basis: Array
    target: Array
    back: Array
    groups: Index
    count: int

    @classmethod
    def of(cls, matrix: Array, rhs: Array, groups: Any = None) -> "Equalities":
        size, width = matrix.shape
        one_group = np.zeros(size, np.intp)
        if width == 1 and (matrix == 1).all():
            return cls(matrix, rhs, np.ones((1, 1)), one_group, 1)
        sizes = np.abs(matrix).max(axis=0, initial=0)
        sizes[sizes == 0] = 1
        span, singular, right = np.linalg.svd(matrix / sizes, full_matrices=False)
        kept = singular > 1e-12 * singular.max(initial=0)
        span, right = span[:, kept], right[kept]
        along = right @ (rhs / sizes)
        if np.linalg.norm(rhs / sizes - along @ right) > 1e-9 * np.linalg.norm(rhs / sizes):
            raise Infeasible
        # Targets are read off one solution, so that a nearly dependent column blurs only its own.
        point = span @ (along / singular[kept])
        back = right.T / singular[kept] / sizes[:, None]
        for labels in ([] if groups is None else [groups]) + [one_group]:
            marks = np.eye(labels.max(initial=0) + 1)[labels]
            inside = span.T @ marks
            if len(inside) and np.abs(span @ inside - marks).max() < 1e-11:
                others = np.linalg.svd(inside)[0][:, marks.shape[1] :]
                back = back @ np.hstack([inside, others])
                basis = np.hstack([marks, span @ others])
                return cls(basis, point @ basis, back, labels, marks.shape[1])
        return cls(span, point @ span, back, one_group, 0)


@dataclass
class Report:
    """How a solve went."""

    solvers: list[str]
    iterations: int
    violation: float
    free: int
    at_bound: int  # at a bound other than 0
    indefinite: bool = False
    overlap: bool = False  # set by classifiers: only the ridge holds a hard margin's multipliers

    @classmethod
    def merged(cls, reports: Sequence["Report"]) -> "Report":
        """Counts are summed, and the violation is the worst."""
        return cls(
            list(dict.fromkeys(name for report in reports for name in report.solvers)),
            sum(report.iterations for report in reports),
            max(report.violation for report in reports),
            sum(report.free for report in reports),
            sum(report.at_bound for report in reports),
            any(report.indefinite for report in reports),
            any(report.overlap for report in reports),
        )


@dataclass
class Solution:
    """A certified optimum. `gradient` includes the ridge, but not the multipliers."""

    a: Array
    multipliers: Array
    gradient: Array
    objective: float  # without the ridge, as the toolbox reports it
    report: Report
