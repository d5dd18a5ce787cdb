"""The public kernel functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import Array, Points, as_dense, as_points, check_finite, is_omitted
from ..conventions.outputs import Named, outputs
from .sample import given_matrix
from .table import Kernel, is_numerical, make_kernel, product_rule
from .tiles import kernel_diagonal, kernel_matrix

MOST_VALUES = 10**9  # 8 GB


def check_matrix_size(what: str, rows: int, columns: int) -> None:
    alternative = "work on blocks of rows (svmclass and svmval never need the whole matrix)"
    check_size(what, rows * columns, MOST_VALUES, "values", alternative)


def _two_sets(what: str, x: Any, xsup: Any) -> tuple[Points, Points]:
    if is_omitted(xsup):
        x = z = as_points("x", x)
    else:
        wide = np.ndim(x) == 2  # a 1-D argument is read in the light of the other
        z = as_points("xsup", xsup, np.shape(x)[1] if wide and not is_omitted(x) else None)
        x = as_points("x", x, z.shape[1])
    check_matrix_size(what, x.shape[0], z.shape[0])
    return x, z


@outputs("K", first_only=True)
def svmkernel(
    x: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    xsup: Any = None,
    framematrix: Any = None,
    vector: Any = None,
    dual: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Compute the kernel matrix K[i, j] = k(x[i], xsup[j]).

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        One point per row.
    kernel : str or callable
        One of the toolbox's kernels: 'gaussian', 'gaussianslow', 'poly', 'polyhomog',
        'polymetric', 'htrbf', 'multiquadric', 'jcb' (or 'linear'), 'numerical'. One of the
        slides': 'gaussian_b', 'laplace', 'cauchy', 'hermite', 'uniform', 'epanechnikov',
        'fourier', 'sigmoid', 'scalar', 'hardy'. Or a function k(X, Z) that returns a matrix.
    kerneloption : float, array_like or struct
        For 'gaussian', sigma in ``exp(-|u - v|^2 / (2 sigma^2))``; the slides' b is 2 sigma^2.
        For 'poly', d in (u'v + 1)^d, but degree 1 is u'v with no + 1. For 'numerical',
        ``{"matrix": K}``. The manual's page on kernels lists them all.
    xsup : array_like or sparse, shape (m, d), optional
        By default, `x`.
    framematrix, vector, dual
        Ignored: they serve the wavelet kernels, which are not ported.

    Returns
    -------
    K : ndarray, shape (n, m)
        At most 10^9 values.

    Examples
    --------
    >>> svmkernel([0, 1, 2], "gaussian", 1, [0]).round(4).ravel()
    array([1.    , 0.6065, 0.1353])
    """
    if is_numerical(kernel):
        matrix = given_matrix(kerneloption)
        check_finite("kerneloption.matrix", matrix)
        return {"K": matrix.copy()}
    x, z = _two_sets("svmkernel", x, xsup)
    return {"K": kernel_matrix(make_kernel(kernel, kerneloption, x.shape[1]), x, z)}


def inverse_norms(name: str, diagonal: Array) -> Array:
    """1 / sqrt(k(u, u)), from the values k(u, u) of the points called `name`."""
    if not (diagonal > 0).all():
        row = np.argmin(diagonal > 0)
        raise ValueError(
            f"k(u, u) is {diagonal[row]:g} for row {row} of {name} (counting from 0), so the "
            "kernel cannot be normalised; drop that row or choose another kernel"
        )
    return 1 / np.sqrt(diagonal)


def unit_scales(name: str, kernel: Kernel, points: Points) -> Array:
    return inverse_norms(name, kernel_diagonal(kernel, points))


def normalizekernel(
    x: Any, kernel: Any = "gaussian", kerneloption: Any = 1, xsup: Any = None
) -> Array:
    """Compute the normalised kernel k(u, v) / sqrt(k(u, u) k(v, v)).

    Parameters
    ----------
    x, kernel, kerneloption, xsup
        As in `svmkernel`. With 'numerical', the matrix is that of one set against itself.

    Returns
    -------
    K : ndarray, shape (n, m)

    Examples
    --------
    >>> normalizekernel([[3, 4], [0, 2]], "linear")
    array([[1. , 0.8],
           [0.8, 1. ]])
    """
    if is_numerical(kernel):
        values = np.atleast_2d(svmkernel(x, kernel, kerneloption))
        if values.shape != values.T.shape or not is_omitted(xsup):
            raise ValueError(
                "kerneloption.matrix gives k(u, u) only for one set against itself; "
                "pass a square matrix and no xsup"
            )
        left = right = inverse_norms("kerneloption.matrix", values.diagonal())
    else:
        x, z = _two_sets("normalizekernel", x, xsup)
        built = make_kernel(kernel, kerneloption, x.shape[1])
        left, right = unit_scales("x", built, x), unit_scales("xsup", built, z)
        values = kernel_matrix(built, x, z)
    values *= left[:, None]
    values *= right
    return values


def product_kernel(name: Any, b: Any = 1) -> Callable[[Any, Any], Array]:
    """Build the slides' product kernel, K(u, v) = prod_l k(u_l, v_l).

    Parameters
    ----------
    name : str
        The kernel k of one feature, as in `svmkernel`.
    b : float or array_like
        Its option.

    Returns
    -------
    callable
        A function of two arrays, (n, d) and (m, d), to pass as `kernel` to any machine.

    Examples
    --------
    >>> svmkernel([[0, 0]], product_kernel("cauchy", 1), xsup=[[1, 2]])  # 1/2 times 1/5
    array([[0.1]])
    """
    factor = make_kernel(name, b, 1)
    product = product_rule(lambda u, v: kernel_matrix(factor, u, v))

    def kernel(x: Any, z: Any) -> Array:
        x = as_dense("x", x)
        return product(x, as_dense("z", z, x.shape[1]))

    kernel.__name__ = f"product of {factor.name}"
    vars(kernel)["definite"] = factor.definite
    return kernel
