"""The slides' rivals, which keep every point: Parzen's rule and the regularisation network."""

from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import (
    Array,
    as_array,
    as_dense,
    as_rows,
    as_scalar,
    as_vector,
    is_column,
    is_omitted,
)
from ..conventions.outputs import Named, as_bias, oriented, outputs
from ..kernels.sample import as_sample
from ..kernels.tiles import EPS
from ..solvers.certificate import MOST_ROUNDING
from ..solvers.problem import Equalities
from .classification import TwoClasses
from .prediction import Expansion, basis_part

MOST_POINTS = 20_000


@outputs("xsup w w0")
def parzenclass(
    Xapp: Any,
    yi: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    *,
    nargout: int | None = None,
) -> Named:
    """Build Parzen's rule, f(x) = sum_i y_i k(x, x_i), in which every point weighs the same.

    Parameters
    ----------
    Xapp, yi, kernel, kerneloption, nargout
        As in `svmclass`.

    Returns
    -------
    xsup, w, w0
        All n points, their labels and 0, for `svmval`.

    Examples
    --------
    >>> parzenclass([0, 1, 3], [-1, -1, 1]).w
    array([-1., -1.,  1.])
    """
    data = TwoClasses("Xapp yi phi", Xapp, yi, kernel, kerneloption, None, None)
    data.costs(1)  # refuses a missing class
    pos = np.arange(len(data.y))
    w = oriented(data.y.copy(), data.column)
    return {"xsup": data.sample.rows(pos), "w": w, "w0": 0.0, "pos": pos}


@outputs("c d")
def regsolve(K: Any, T: Any, y: Any, lambda_: Any, *, nargout: int | None = None) -> Named:
    """Minimise the squared error of Kc + Td against y, plus lambda c'Kc.

    The answer is the solution of (K + lambda I)c + Td = y with T'c = 0.

    Parameters
    ----------
    K : array_like, shape (n, n)
        At most 20000 rows.
    T : array_like, shape (n, m)
        The basis. Empty means none, not a constant.
    y : array_like, shape (n,) or (n, 1)
    lambda_ : float

    Returns
    -------
    c : ndarray, shape (n,)
    d : float or ndarray of shape (m,)
        0 without a basis.

    Examples
    --------
    >>> regsolve(np.eye(2), [], [2, 4], 1).c
    array([1., 2.])
    """
    targets, ridge = as_vector("y", y), as_scalar("lambda_", lambda_, least=0)
    size = len(targets)
    check_size("regsolve", size, MOST_POINTS, "points", "use svmreg or svmregL2")
    matrix = np.atleast_2d(as_array("K", K))
    if matrix.shape != (size, size) or not size:
        raise ValueError(
            f"K has shape {matrix.shape}; for y's {size} entries it must be square, n by n"
        )
    basis = np.empty((size, 0)) if is_omitted(T) else as_rows("T", as_dense("T", T), size, "y")
    independent = Equalities.of(basis, np.zeros(basis.shape[1]))
    unit = max(matrix.max(), -matrix.min()) + ridge or 1.0
    columns, width = unit * independent.basis, independent.basis.shape[1]
    system = np.block([[matrix, columns], [columns.T, np.zeros((width, width))]])
    system[np.arange(size), np.arange(size)] += ridge
    solution = _checked_solution(system, np.append(targets, np.zeros(width)), size)
    d = independent.back @ solution[size:] * unit if basis.size else np.zeros(1)
    plain = not basis.size or (basis.shape[1] == 1 and (basis == 1).all())
    column = is_column(y)
    return {
        "c": oriented(solution[:size], column),
        "d": as_bias(d, None if plain else basis, column),
    }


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


@outputs("c d")
def rncalc(
    xapp: Any,
    yapp: Any,
    kernel: Any,
    kerneloption: Any,
    lambda_: Any,
    T: Any = 1,
    *,
    nargout: int | None = None,
) -> Named:
    """Train a regularisation (RBF) network: `regsolve` on the kernel matrix of `xapp`.

    Parameters
    ----------
    xapp : array_like, shape (n, d)
        At most 20000 points.
    yapp : array_like, shape (n,) or (n, 1)
    kernel, kerneloption
        As in `svmkernel`.
    lambda_ : float
    T : array_like, shape (n, m), optional
        The basis. Left out, it is the constant; empty or None, there is no constant.

    Returns
    -------
    c, d
        As in `regsolve`, for `rnval`.

    Examples
    --------
    >>> c, d = rncalc([0, 100], [1, 3], "gaussian", 1, 1)
    >>> c, round(d, 6)
    (array([-0.5,  0.5]), 2.0)
    """
    size = len(as_vector("yapp", yapp))
    check_size("rncalc", size, MOST_POINTS, "points", "use svmreg or svmregL2")
    sample = as_sample("xapp", xapp, kernel, kerneloption, ("yapp", size))
    basis = np.full(size, as_scalar("T", T)) if np.size(T) == 1 and T is not None else T
    return regsolve(sample.whole(), basis, yapp, lambda_).named()


def rnval(
    xapp: Any, xtest: Any, kernel: Any, kerneloption: Any, c: Any, d: Any, T: Any = 1
) -> Array:
    """Evaluate a regularisation network, K(xtest, xapp) c + T d.

    Parameters
    ----------
    xapp, kernel, kerneloption
        As given to `rncalc`.
    xtest : array_like, shape (m, d)
    c, d
        From `rncalc`.
    T : array_like, optional
        The basis at `xtest`. Left out, it is the constant; empty or None, there is no constant.

    Returns
    -------
    y : ndarray, shape (m,)
        A column if `c` is one.

    Examples
    --------
    >>> rnval([0, 100], [0, 50], "gaussian", 1, [-0.5, 0.5], 2)
    array([1.5, 2. ])
    """
    weights = as_vector("c", c)
    new = Expansion("xtest xapp c", xtest, xapp, len(weights), kernel, kerneloption)
    trend = 0.0 if is_omitted(T) else basis_part("T", T, "d", d, new.size)
    return oriented(new.times(weights) + trend, is_column(c))
