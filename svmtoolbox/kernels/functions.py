"""The public kernel functions."""

from functools import partial

import numpy as np

from ..conventions.errors import row_name
from ..conventions.frames import column_names, in_order
from ..conventions.inputs import as_dense, as_points, check_finite, is_omitted, shape_of
from ..conventions.results import Result, returns_first
from ..conventions.types import Array, KernelLike, OptionLike, Points, PointsLike
from .kernel import Kernel
from .memory import check_output
from .table import given_matrix, is_numerical, make_kernel, product_rule
from .tiles import kernel_diagonal, kernel_matrix


class KernelMatrix(Result[Array], outputs="K info"):
    K: Array
    info: dict[str, Array]


def _two_sets(what: str, x: PointsLike, xsup: PointsLike) -> tuple[Points, Points]:
    if is_omitted(xsup):
        left = right = as_points("x", x)
    else:
        x = in_order("x", x, column_names(xsup))
        wide = len(shape_of(x)) == 2 and not is_omitted(x)  # else it is read as the other has it
        right = as_points("xsup", xsup, shape_of(x)[1] if wide else None)
        left = as_points("x", x, right.shape[1])
    alternative = "work on blocks of rows (svmclass and svmval never need the whole matrix)"
    check_output(what, left.shape[0] * right.shape[0], alternative)
    return left, right


@returns_first
def svmkernel(
    x: PointsLike,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    xsup: PointsLike = None,
    framematrix: object = None,
    vector: object = None,
    dual: object = None,
    *,
    nargout: int | None = None,
) -> KernelMatrix:
    """Compute the kernel matrix K[i, j] = k(x[i], xsup[j]).

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        One point per row.
    kernel : str or callable
        One of the toolbox's kernels: 'gaussian', 'gaussianslow', 'poly', 'polyhomog',
        'polymetric', 'htrbf', 'multiquadric', 'jcb' (or 'linear'), 'tensorwavkernel',
        'numerical'. One of the slides': 'gaussian_b', 'laplace', 'cauchy', 'hermite', 'uniform',
        'epanechnikov', 'fourier', 'sigmoid', 'scalar', 'hardy'. scikit-learn's
        'polynomial'. Or a function k(X, Z) that returns a matrix.
    kerneloption : float, array_like or struct
        For 'gaussian', sigma in ``exp(-|u - v|^2 / (2 sigma^2))``; the slides' b is 2 sigma^2.
        For 'poly', d in (u'v + 1)^d, but degree 1 is u'v with no + 1. For 'numerical',
        ``{"matrix": K}``. The manual's page on kernels lists them all.
    xsup : array_like or sparse, shape (m, d), optional
        By default, `x`.
    framematrix, vector, dual
        Ignored: they serve kernels that never worked in the release.

    Returns
    -------
    K : ndarray, shape (n, m)
        At most 10^9 values.
    info : struct
        With ``nargout=2``: the parts of 'tensorwavkernel'. It is empty for other kernels.

    Examples
    --------
    >>> svmkernel([0, 1, 2], "gaussian", 1, [0]).round(4).ravel()
    array([1.    , 0.6065, 0.1353])
    """
    if is_numerical(kernel):
        matrix = given_matrix(kerneloption)
        check_finite("kerneloption.matrix", matrix)
        return KernelMatrix(K=matrix.copy(), info={})
    left, right = _two_sets("svmkernel", x, xsup)
    built = make_kernel(kernel, kerneloption, left.shape[1], left, right)
    parts = built.measure.parts(left, right) if nargout == 2 else {}
    return KernelMatrix(K=kernel_matrix(built, left, right), info=parts)


def inverse_norms(name: str, diagonal: Array) -> Array:
    """1 / sqrt(k(u, u)), from the values k(u, u) of the points called `name`."""
    if not (diagonal > 0).all():
        row = np.argmin(diagonal > 0)
        raise ValueError(
            f"k(u, u) is {diagonal[row]:g} for {row_name(row)} of {name}, so the "
            "kernel cannot be normalised; drop that row or choose another kernel"
        )
    return 1 / np.sqrt(diagonal)


def unit_scales(name: str, kernel: Kernel, points: Points) -> Array:
    return inverse_norms(name, kernel_diagonal(kernel, points))


def normalizekernel(
    x: PointsLike,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    xsup: PointsLike = None,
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
        u, v = _two_sets("normalizekernel", x, xsup)
        built = make_kernel(kernel, kerneloption, u.shape[1], u, v)
        left, right = unit_scales("x", built, u), unit_scales("xsup", built, v)
        values = kernel_matrix(built, u, v)
    values *= left[:, None]
    values *= right
    return values


class ProductKernel:
    """K(u, v) = prod_l k(u_l, v_l), for the kernel k of one feature called `name`."""

    def __init__(self, name: KernelLike, b: OptionLike) -> None:
        self._factor = factor = make_kernel(name, b, 1)
        self.name, self.b = factor.function or factor.name, factor.option
        self.__name__, self.definite = f"product of {factor.name}", factor.definite

    def __call__(self, x: PointsLike, z: PointsLike) -> Array:
        left = as_dense("x", x)
        factor = partial(kernel_matrix, self._factor)
        return product_rule(factor, left, as_dense("z", z, left.shape[1]))

    def __reduce__(self) -> tuple[object, ...]:
        return product_kernel, (self.name, self.b)

    def __repr__(self) -> str:
        return f"product_kernel({self.name!r}, {self.b!r})"


def product_kernel(name: KernelLike, b: OptionLike = 1) -> ProductKernel:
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
    return ProductKernel(name, b)
