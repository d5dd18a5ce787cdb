"""The regularisation network: least squares, by one linear system."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array
from ..kernels.measures import EPS
from ..kernels.tiles import TILE, cut
from ..solvers.certificate import MOST_ROUNDING, Verdict
from ..solvers.equalities import Equalities
from ..solvers.limits import Limit
from ..solvers.problem import Report

TOL = 1e-6
SINGULAR = (
    "K + lambda I is singular to working precision, and no weights fit y; "
    "raise lambda_, or scale the data (see normalizemeanstd)"
)


@dataclass
class System:
    """(matrix + ridge I)c + basis d = y, with basis'c = 0. Each method returns c, then d."""

    matrix: Array
    ridge: float
    basis: Array
    y: Array

    def bordered(self) -> tuple[Array, Array]:
        """As one square matrix, and its right-hand side."""
        size, width = self.basis.shape
        square = np.block([[self.matrix, self.basis], [self.basis.T, np.zeros((width, width))]])
        square[np.arange(size), np.arange(size)] += self.ridge
        return square, np.append(self.y, np.zeros(width))

    def by_cholesky(self) -> Array:
        """Half the work of LU, if the matrix is positive definite."""
        from scipy.linalg import lapack

        factor = self.matrix.copy().T  # in LAPACK's order, so that it makes no further copy
        factor[np.diag_indices_from(factor)] += self.ridge
        factor, failed = lapack.dpotrf(factor, lower=True, clean=False, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError
        solved = lapack.dpotrs(factor, np.column_stack([self.y, self.basis]), lower=True)[0]
        trend = np.linalg.solve(self.basis.T @ solved[:, 1:], self.basis.T @ solved[:, 0])
        return np.append(solved[:, 0] - solved[:, 1:] @ trend, trend)

    def judge(self, solution: Array) -> Verdict:
        c, d = np.split(solution, [len(self.y)])
        scale, sizes = np.abs(self.y).max() or 1.0, np.abs(c)
        rows = [np.abs(self.matrix[band]) @ sizes for band in cut(len(c), 1 + TILE // len(c))]
        terms = np.concatenate(rows) + self.ridge * sizes + np.abs(self.basis) @ np.abs(d)
        misses = self.matrix @ c + self.ridge * c + self.basis @ d - self.y
        rounding, residual = EPS * terms.max() / scale, float(np.abs(misses).max() / scale)
        certified = rounding <= MOST_ROUNDING and residual <= max(TOL, 8 * rounding)
        return Verdict(bool(certified), residual, rounding)


METHODS: dict[str, Callable[[System], Array]] = {
    "Cholesky": System.by_cholesky,
    "LU": lambda system: np.linalg.solve(*system.bordered()),
    "least squares": lambda system: np.linalg.lstsq(*system.bordered(), rcond=None)[0],
}


def least_squares(
    matrix: Array, y: Array, ridge: float, basis: Array, limit: Limit
) -> tuple[Array, Array, Report]:
    """The c and d of (K + ridge I)c + basis d = y, with basis'c = 0."""
    size, independent = len(y), Equalities.of(basis, np.zeros(basis.shape[1]))
    unit = max(matrix.max(), -matrix.min()) + ridge or 1.0
    solution, report = _solved(System(matrix, ridge, unit * independent.basis, y), limit)
    return solution[:size], independent.back @ solution[size:] * unit, report


def _solved(system: System, limit: Limit) -> tuple[Array, Report]:
    """Try each method in turn. If none is certified, keep the least residual."""
    best: Array = np.zeros(sum(system.basis.shape))
    violation, used, failure = 1.0, "LU", SINGULAR
    for name, method in METHODS.items():
        if limit.seconds_left() <= 0:
            failure = limit.out_of_time()
            break
        try:
            solution = method(system)
        except np.linalg.LinAlgError:
            continue
        verdict = system.judge(solution)
        if verdict.certified or verdict.violation < violation:
            best, violation, used = solution, verdict.violation, name
        if verdict.certified:
            failure = ""
            break
    return best, Report([used], [], violation, len(system.y), 0, failure=failure)
