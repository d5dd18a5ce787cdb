"""Evaluation of a trained model."""

from typing import Any

import numpy as np

from ..conventions.inputs import (
    Array,
    Points,
    as_array,
    as_dense,
    as_points,
    as_rows,
    as_vector,
    check_finite,
    default,
    is_column,
    is_omitted,
)
from ..conventions.outputs import BasisWeight, Named, oriented, outputs
from ..kernels.sample import given_matrix
from ..kernels.table import is_numerical, make_kernel
from ..kernels.tiles import kernel_product
from ..runtime.threads import on_cores


class Expansion:
    """The kernel between new points `x` and `count` centres, under the `names` of x, xsup, w."""

    def __init__(self, names: str, x: Any, xsup: Any, count: int, kernel: Any, option: Any) -> None:
        x_name, xsup_name, w_name = names.split()
        self.matrix: Array | None = None
        if is_numerical(kernel):
            self.matrix = _test_matrix(x_name, x, option, count)
            self.size = len(self.matrix)
            return
        self.centres: Points
        if count or not is_omitted(xsup):
            self.centres = as_rows(xsup_name, default(xsup, []), count, w_name)
        else:  # no support vector; MATLAB's [] does not even give the dimension
            wide = np.ndim(xsup) == 2 and np.shape(xsup)[1]
            self.centres = np.empty((0, wide or as_points(x_name, x).shape[1]))
        self.points = as_points(x_name, x, self.centres.shape[1])
        self.kernel = make_kernel(kernel, option, self.centres.shape[1])
        self.size = self.points.shape[0]

    def times(self, weights: Any, rows: slice = slice(None)) -> Array:
        if self.matrix is None:
            points = self.points if rows == slice(None) else self.points[rows]
            return kernel_product(self.kernel, points, self.centres, weights)
        check_finite("kerneloption.matrix", self.matrix[rows])
        return self.matrix[rows] @ weights


def _test_matrix(name: str, x: Any, option: Any, count: int) -> Array:
    matrix = given_matrix(option)
    if matrix.ndim < 2 and count:
        matrix = matrix.reshape((-1, 1) if count == 1 else (1, -1))
    rows = None if is_omitted(x) or np.ndim(x) < 2 else np.shape(x)[0]
    if matrix.ndim != 2 or matrix.shape[1] != count or rows not in (None, len(matrix)):
        raise ValueError(
            f"kerneloption.matrix has shape {matrix.shape}; the expected shape is "
            f"({rows or 'n_test'}, {count}): the kernel between the new points and the support "
            "vectors, K_test[:, pos]"
        )
    return matrix


def basis_part(name: str, basis: Any, weights_name: str, weights: Any, size: int) -> Any:
    """basis @ weights at `size` points, or the bias itself for a model that has no basis."""
    w0 = as_vector(weights_name, weights)
    marked = isinstance(weights, BasisWeight)
    constant = is_omitted(basis) or (np.size(basis) == 1 and as_array(name, basis).item() == 1)
    if constant and len(w0) == 1 and not marked:
        return float(w0[0])
    if constant and size and (is_omitted(basis) or (size, len(w0)) != (1, 1)):
        raise ValueError(
            f"{name} is missing, but {weights_name} holds the coefficients of {len(w0)} basis "
            f"function(s); pass {name} at the new points, with shape {(size, len(w0))}"
        )
    values = as_dense(name, default(basis, []), len(w0) if np.ndim(basis) < 2 else None)
    if len(w0) == 1 and values.shape[1] > 1 and (values.shape == (1, size) or (values == 1).all()):
        values = values.T if values.shape == (1, size) else values[:, :1]
    if size and values.shape != (size, len(w0)):
        raise ValueError(
            f"{name} has shape {values.shape}; it must be {(size, len(w0))}, with a row for each "
            f"new point and a column for each entry of {weights_name}"
        )
    return values @ w0 if size else np.zeros(0)


@outputs("y y1 y2", first_only=True)
@on_cores
def svmval(
    Xtest: Any,
    xsup: Any,
    w: Any,
    w0: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    phi: Any = None,
    framematrix: Any = None,
    vector: Any = None,
    dual: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Evaluate f(x) = sum_i w_i k(x, xsup_i) + sum_j w0_j phi_j(x).

    Parameters
    ----------
    Xtest : array_like or sparse, shape (n, d)
        One point per row. A 1-D array of length d > 1 is one point.
    xsup, w, w0
        The model, from `svmclass`, `svmreg` or a sibling.
    kernel, kerneloption
        As in training. With 'numerical', the matrix has shape (n, n_sv), and `Xtest` and `xsup`
        may be empty.
    phi : array_like, shape (n, m), optional
        The basis at `Xtest`. It is required if the model was trained with one.
    framematrix, vector, dual
        Ignored: they serve the wavelet kernels, which are not ported.
    nargout : int, optional
        Up to 3. Without it, `y` alone is returned.

    Returns
    -------
    y : ndarray, shape (n,)
        The real-valued output, whose sign is the class. It is a column if `w` is one.
    y1 : float or ndarray
        Its basis part: the bias, or ``phi @ w0``.
    y2 : ndarray
        Its kernel part.

    Examples
    --------
    >>> svmval([0, 2.5], [1, 3], [-0.5, 0.5], -2, "linear")
    array([-2. ,  0.5])
    """
    weights, column = as_vector("w", default(w, [])), is_column(w)
    expansion = Expansion("Xtest xsup w", Xtest, xsup, len(weights), kernel, kerneloption)
    y1 = basis_part("phi", phi, "w0", w0, expansion.size)
    y1 = y1 if isinstance(y1, float) else oriented(y1, column)
    y2 = oriented(expansion.times(weights), column)
    return {"y": y1 + y2, "y1": y1, "y2": y2}
