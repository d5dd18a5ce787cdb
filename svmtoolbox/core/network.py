"""The regularisation network: least squares, by one linear system."""

import numpy as np

from ..conventions.types import Array
from ..kernels.measures import EPS
from ..solvers.certificate import MOST_ROUNDING, Verdict
from ..solvers.equalities import Equalities
from ..solvers.limits import Limit
from ..solvers.problem import Report

TOL = 1e-6
SINGULAR = (
    "K + lambda I is singular to working precision, and no weights fit y; "
    "raise lambda_, or scale the data (see normalizemeanstd)"
)


def _by_cholesky(system: Array, right: Array, size: int) -> Array:
    """Half the work of LU, if the first `size` rows and columns are positive definite."""
    from scipy.linalg import cho_factor, cho_solve

    factor, basis = cho_factor(system[:size, :size].T, check_finite=False), system[:size, size:]
    solved = cho_solve(factor, np.column_stack([right[:size], basis]), check_finite=False)
    trend = np.linalg.solve(basis.T @ solved[:, 1:], basis.T @ solved[:, 0])
    return np.append(solved[:, 0] - solved[:, 1:] @ trend, trend)


METHODS = {
    "Cholesky": _by_cholesky,
    "LU": lambda system, right, _: np.linalg.solve(system, right),
    "least squares": lambda system, right, _: np.linalg.lstsq(system, right, rcond=None)[0],
}


def least_squares(
    matrix: Array, y: Array, ridge: float, basis: Array, limit: Limit
) -> tuple[Array, Array, Report]:
    """The c and d of (K + ridge I)c + basis d = y, with basis'c = 0."""
    size, independent = len(y), Equalities.of(basis, np.zeros(basis.shape[1]))
    unit = max(matrix.max(), -matrix.min()) + ridge or 1.0
    columns, width = unit * independent.basis, independent.basis.shape[1]
    system = np.block([[matrix, columns], [columns.T, np.zeros((width, width))]])
    system[np.arange(size), np.arange(size)] += ridge
    solution, report = _solved(system, np.append(y, np.zeros(width)), size, limit)
    return solution[:size], independent.back @ solution[size:] * unit, report


def _solved(system: Array, right: Array, size: int, limit: Limit) -> tuple[Array, Report]:
    """Try each method in turn. If none is certified, keep the least residual."""
    best: Array = np.zeros(len(right))
    violation, used, failure = 1.0, "LU", SINGULAR
    for name, method in METHODS.items():
        if limit.seconds_left() <= 0:
            failure = limit.out_of_time()
            break
        try:
            solution = method(system, right, size)
        except np.linalg.LinAlgError:
            continue
        verdict = _judged(system[:size], solution, right[:size])
        if verdict.certified or verdict.violation < violation:
            best, violation, used = solution, verdict.violation, name
        if verdict.certified:
            failure = ""
            break
    return best, Report([used], [], violation, size, 0, failure=failure)


def _judged(rows: Array, solution: Array, y: Array) -> Verdict:
    scale = np.abs(y).max() or 1.0
    rounding = EPS * max(np.abs(row) @ np.abs(solution) for row in rows) / scale
    residual = float(np.abs(rows @ solution - y).max() / scale)
    certified = rounding <= MOST_ROUNDING and residual <= max(TOL, 8 * rounding)
    return Verdict(bool(certified), residual, rounding)
