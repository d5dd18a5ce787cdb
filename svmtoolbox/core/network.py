"""The regularisation network: least squares, by one linear system."""

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array
from ..kernels.measures import EPS
from ..solvers.certificate import MOST_ROUNDING
from ..solvers.equalities import Equalities


def least_squares(matrix: Array, y: Array, ridge: float, basis: Array) -> tuple[Array, Array]:
    """The c and d of (K + ridge I)c + basis d = y, with basis'c = 0."""
    size, independent = len(y), Equalities.of(basis, np.zeros(basis.shape[1]))
    unit = max(matrix.max(), -matrix.min()) + ridge or 1.0
    columns, width = unit * independent.basis, independent.basis.shape[1]
    system = np.block([[matrix, columns], [columns.T, np.zeros((width, width))]])
    system[np.arange(size), np.arange(size)] += ridge
    solution = _checked_solution(system, np.append(y, np.zeros(width)), size)
    return solution[:size], independent.back @ solution[size:] * unit


def _checked_solution(system: Array, right: Array, size: int) -> Array:
    """Solve by LU, or by least squares if the system is singular, and check the residual."""
    scale = np.abs(right).max() or 1.0
    for method in (np.linalg.solve, lambda a, b: np.linalg.lstsq(a, b, rcond=None)[0]):
        try:
            solution = method(system, right)
        except np.linalg.LinAlgError:
            continue
        rounding = EPS * max(np.abs(row) @ np.abs(solution) for row in system[:size])
        residual = np.abs(system[:size] @ solution - right[:size]).max()
        if rounding <= MOST_ROUNDING * scale and residual <= max(1e-6 * scale, 8 * rounding):
            return solution
    raise ConvergenceError(
        "K + lambda I is singular to working precision, and no weights fit y; "
        "raise lambda_, or scale the data (see normalizemeanstd)"
    )
