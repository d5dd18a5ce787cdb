"""The slides' rivals, which keep every point: Parzen's rule and the regularisation network."""

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import (
    as_array,
    as_dense,
    as_rows,
    as_scalar,
    as_vector,
    default,
    is_column,
    is_omitted,
    shape_of,
)
from ..conventions.marks import Origin, origin_of
from ..conventions.results import oriented, returns_all
from ..conventions.training import one_basis
from ..conventions.types import (
    Array,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..core.centring import uncentred_terms
from ..core.fit import basis_or_ones, constant_in
from ..core.network import least_squares
from ..models.expansion import expand, parts_of_f
from ..models.single import NetworkFit, ParzenFit
from ..solvers.limits import Limit
from .training import Run, Targets, TwoClasses, reported

MOST_POINTS = 20_000


@returns_all
def parzenclass(
    Xapp: PointsLike,
    yi: Numbers,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    *,
    nargout: int | None = None,
) -> ParzenFit:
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
    data = TwoClasses("Xapp yi phi", Xapp, yi, kernel, kerneloption, centre=False)
    data.costs(1)  # refuses a missing class
    data.sample.kernel.check_similarity()
    return ParzenFit(**data.function(np.arange(data.size), data.y.copy(), np.zeros(1)))


@returns_all
def regsolve(
    K: Numbers,
    T: PointsLike,
    y: Numbers,
    lambda_: Scalar,
    *,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> NetworkFit:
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
    max_seconds : float, optional
        As in `svmclass`, but a factorisation that has begun is finished.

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
    run, limit = Run(), Limit.of(max_seconds)
    targets, ridge = as_vector("y", y), as_scalar("lambda_", lambda_, least=0)
    size, column = len(targets), is_column(y)
    check_size("regsolve", size, MOST_POINTS, "points", "use svmreg or svmregL2")
    matrix = np.atleast_2d(as_array("K", K))
    if matrix.shape != (size, size) or not size:
        raise ValueError(
            f"K has shape {matrix.shape}; for y's {size} entries it must be square, n by n"
        )
    basis = np.empty((size, 0)) if is_omitted(T) else as_rows("T", as_dense("T", T), size, "y")
    weights, coefficients, report = least_squares(matrix, targets, ridge, basis, limit)
    plain = basis.shape[1] < 2 and bool((basis == 1).all())
    c, d = (
        oriented(weights, column),
        float(coefficients.sum()) if plain else oriented(coefficients, column),
    )
    described = Origin("function", "numerical", basis=not plain, points=size).as_fields()
    described["info"] = reported(report, "numerical", ridge * float(weights @ targets), run, False)
    return NetworkFit(
        c=c, d=d, xsup=np.empty((0, 0)), w=c, w0=d, b=d, pos=np.arange(size), **described
    )


def _trend_basis(T: BasisLike, other: BasisLike, size: int) -> BasisLike:
    """T, or the basis under an `other` name. A number other than 1 is that constant function."""
    if T is None or callable(T) or np.prod(shape_of(T)) != 1:
        return one_basis(T, other)
    constant = as_scalar("T", np.asarray(T))
    return default(other, 1) if constant == 1 else one_basis(np.full(size, constant), other)


@returns_all
def rncalc(
    xapp: PointsLike,
    yapp: Numbers,
    kernel: KernelLike,
    kerneloption: OptionLike,
    lambda_: Scalar,
    T: BasisLike = 1,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> NetworkFit:
    """Train a regularisation (RBF) network: `regsolve` on the kernel matrix of `xapp`.

    Parameters
    ----------
    xapp : array_like, shape (n, d)
        At most 20000 points.
    yapp : array_like, shape (n,) or (n, 1)
    kernel, kerneloption
        As in `svmkernel`.
    lambda_ : float
    T, phi, span : array_like of shape (n, m) or callable, optional
        The basis. Left out, it is the constant; empty or None, there is no constant.
    max_seconds
        As in `regsolve`.

    Returns
    -------
    c, d
        As in `regsolve`, for `rnval`.

    Examples
    --------
    >>> c, d = rncalc([0, 7], [1, 3], "gaussian", 1, 1)
    >>> c, round(d, 6)
    (array([-0.5,  0.5]), 2.0)
    """
    limit = Limit.of(max_seconds)
    size, ridge = len(as_vector("yapp", yapp)), as_scalar("lambda_", lambda_, least=0)
    check_size("rncalc", size, MOST_POINTS, "points", "use svmreg or svmregL2")
    given = _trend_basis(T, one_basis(phi, span), size)
    with_trend = not is_omitted(given)
    data = Targets("xapp yapp T", xapp, yapp, kernel, kerneloption, given, centre=with_trend)
    basis = basis_or_ones(data.basis, size) if with_trend else np.empty((size, 0))
    c, d, report = least_squares(data.sample.whole(), data.y, ridge, basis, limit)
    info = reported(report, data.sample.kernel.name, ridge * float(c @ data.y), data.run, False)
    rows = np.arange(size)
    c, constant = uncentred_terms(data.sample, rows, c, np.ones(size, bool))
    if constant:
        d = d + constant * np.asarray(constant_in(data.basis))
    fields = data.function(rows, c, d if with_trend else np.zeros(1))
    return NetworkFit(**fields, c=fields["w"], d=fields["w0"], info=info)


def rnval(
    xapp: PointsLike,
    xtest: PointsLike,
    kernel: KernelLike,
    kerneloption: OptionLike,
    c: Numbers,
    d: Numbers,
    T: BasisLike = 1,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
) -> Array:
    """Evaluate a regularisation network, K(xtest, xapp) c + T d.

    Parameters
    ----------
    xapp, kernel, kerneloption
        As given to `rncalc`.
    xtest : array_like, shape (m, d)
    c, d
        From `rncalc`.
    T, phi, span : array_like or callable, optional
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
    new = expand("xtest xapp c", xtest, xapp, c, kernel, kerneloption)
    basis = _trend_basis(T, one_basis(phi, span), new.size)
    if is_omitted(basis):
        return oriented(new.times(new.weights), is_column(c))
    if callable(origin_of(d).basis) and isinstance(basis, int):  # T was left out
        basis = None
    trend, kernel_part = parts_of_f("T d", new, c, d, basis)
    return trend + kernel_part
