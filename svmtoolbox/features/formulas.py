"""The parts of feature selection that the toolbox also offers alone."""

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import (
    as_count,
    as_dense,
    as_rows,
    as_scalar,
    as_vector,
    dense,
    is_omitted,
    look_up,
)
from ..conventions.results import Result, returns_all
from ..conventions.types import Array, KernelLike, Numbers, OptionLike, PointsLike, Scalar, Text
from ..core.linear_programs import regress_by_lp
from ..machines.oneclass import r2smallestsphere
from ..machines.training import as_epsilon
from ..runtime.threads import on_cores
from ..solvers.limits import UNLIMITED
from .arguments import as_columns, as_cost
from .criteria import spans
from .methods import Ranking, by_size
from .space import MOST_POINTS, Space, term_derivative

SPAN_ETA = 1e-5  # the toolbox's


class Derivatives(Result[Array], outputs="d1 d2"):
    d1: Array
    d2: Array


def _as_square(K: PointsLike, size: int) -> Array:
    matrix = as_dense("K", K)
    if matrix.shape != (size, size):
        raise ValueError(
            f"K has shape {matrix.shape}; give the kernel matrix, of shape {(size, size)}"
        )
    return matrix


@returns_all
def featselkernelderivative(
    K: PointsLike,
    xk: Numbers,
    kernel: KernelLike,
    kerneloption: Scalar,
    method: Text,
    x: PointsLike = None,
    *,
    nargout: int | None = None,
) -> Derivatives:
    """Differentiate a kernel matrix in one column of the data.

    Parameters
    ----------
    K : array_like, shape (n, n)
        The kernel matrix of `x`.
    xk : array_like, shape (n,)
        The column.
    kernel, kerneloption
        'gaussian' or 'poly', with a scalar option.
    method : {'scal', 'grad'}
        In the column's scale, or in its entry for the kernel's first argument.
    x : array_like, shape (n, D), optional
        Needed only by 'poly' of a degree above 1.

    Returns
    -------
    d1, d2 : ndarray, shape (n, n)
        The derivative; and for 'grad' its transpose, which is that in the second argument.

    Examples
    --------
    >>> featselkernelderivative([[1, 2], [2, 4]], [1, 2], "poly", 1, "scal").d1
    array([[2., 4.],
           [4., 8.]])
    """
    column, in_scale = as_vector("xk", xk), look_up("method", method, {"scal": True, "grad": False})
    option, size = as_scalar("kerneloption", kerneloption), len(column)
    space = Space.of(column[:, None], kernel, option).differentiable()
    outer: Array | float = 1.0 if space.is_dot else _as_square(K, size)
    if space.is_dot and not space.kernel.linear:
        if is_omitted(x):
            raise ValueError("x is missing, but 'poly' of a degree above 1 needs all the columns")
        points = dense(as_rows("x", x, size, "xk"))
        outer = space.kernel.derivative(points @ points.T)  # type: ignore[misc]
    first = outer * space.weights * term_derivative(column, space.is_dot, in_scale)
    return Derivatives(d1=first, d2=np.empty((0, 0)) if in_scale else first.T)


def _as_sizes(alpha: Numbers, size: int) -> Array:
    halves = as_vector("alpha", alpha, 2 * size)
    if halves.min(initial=0) < 0:
        raise ValueError("alpha has a negative entry; pass the output alpha of svmregL2, not w")
    return halves.reshape(2, -1).sum(axis=0)


def r2alpharegL2(
    x: PointsLike,
    kernel: KernelLike,
    kerneloption: OptionLike,
    C: Scalar,
    alpha: Numbers,
    epsilon: Scalar,
) -> float:
    """Bound the leave-one-out errors of `svmregL2`, in sum, by 4 R^2 sum(alpha) + n epsilon.

    Parameters
    ----------
    x, kernel, kerneloption, C, epsilon
        As given to `svmregL2`. R is the radius of the points under K + I / C.
    alpha : array_like, shape (2 n,)
        Its multipliers.

    Returns
    -------
    bound : float

    Examples
    --------
    >>> round(r2alpharegL2([0, 2], "linear", 1, np.inf, [0, 0.5, 0.5, 0], 0.1), 4)
    4.2
    """
    sphere = r2smallestsphere(x, kernel, kerneloption, as_cost(C))
    size = len(sphere.beta)
    return float(4 * sphere.r2 * as_vector("alpha", alpha).sum() + size * as_epsilon(epsilon))


def spanestimateregL2(
    alpha: Numbers, K: PointsLike, n: Scalar, C: Scalar, epsilon: Scalar
) -> float:
    """Estimate the leave-one-out errors of `svmregL2`, in sum, by sum_i a_i S_i^2 + n epsilon.

    S_i is the distance from a support vector to the affine hull of the others, under K + I / C.
    As in the toolbox, it is smoothed: a weight u on another point j costs 1e-5 u^2 / a_j.

    Parameters
    ----------
    alpha : array_like, shape (2 n,)
        The multipliers, whose halves add up to a. At most 6000 points may have one.
    K : array_like, shape (n, n)
    n, C, epsilon
        The number of points, and the arguments of `svmregL2`.

    Returns
    -------
    bound : float

    Examples
    --------
    >>> round(spanestimateregL2([0, 0.5, 0.5, 0], [[0, 0], [0, 4]], 2, np.inf, 0.1), 3)
    4.2
    """
    size = as_count("n", n, least=1)
    sizes, matrix = _as_sizes(alpha, size), _as_square(K, size)
    own = sizes.nonzero()[0]
    check_size("spanestimateregL2", len(own), MOST_POINTS, "support vectors", "use svmselect")
    if len(own) == 1:
        raise ValueError("alpha has one support vector, which has no span; pass that of svmregL2")
    block = matrix[np.ix_(own, own)] + np.eye(len(own)) / as_cost(C)
    return float(sizes[own] @ spans(block, sizes[own], SPAN_ETA)[0] + size * as_epsilon(epsilon))


@returns_all
@on_cores
def FeatSelreglinearL1(
    x: PointsLike,
    y: Numbers,
    C: Scalar,
    epsilon: Scalar,
    kernel: object = None,
    kerneloption: object = None,
    verbose: object = None,
    opt: object = None,
    *,
    nargout: int | None = None,
) -> Ranking:
    """Rank columns by their weights u in a sparse linear regression, which solves::

        min  sum(abs(u)) + C sum_i max(0, abs(y_i - x_i u - b) - epsilon)

    Parameters
    ----------
    x, y, C, epsilon, nargout
        As in `svmreg`. The other arguments are ignored.

    Returns
    -------
    ranked, values : ndarray, shape (D,)
        The 0-based columns by falling abs(u), and their weights. Zeros are exact.

    Examples
    --------
    >>> FeatSelreglinearL1([[1, 0], [0, 1], [1, 2], [0, 3]], [0, 2, 4, 6], 10, 0).values.round(6)
    array([2., 0.])
    """
    targets = as_vector("y", y)
    points, cost = as_columns(x, len(targets)), np.full(2 * len(targets), as_cost(C))
    fit = regress_by_lp(points, targets, cost, as_epsilon(epsilon), UNLIMITED)
    if fit.report.failure:
        raise ConvergenceError(fit.report.failure)
    return Ranking(**by_size(fit.dense_weights(points.shape[1])))
