"""Scaling of features, and of costs."""

import numpy as np

from ..conventions.frames import column_names, in_order
from ..conventions.inputs import as_dense, as_scalar, as_vector, default, is_omitted, shape_of
from ..conventions.marks import Origin, mark, origin_of
from ..conventions.results import Result, returns_all
from ..conventions.training import as_signs
from ..conventions.types import Array, Mask, Numbers, PointsLike, Row, Scalar


class Standardised(Result[Array], outputs="xapp xtest mean std"):
    xapp: Array
    xtest: Array
    mean: Row
    std: Row


class Rescaled(Result[Array], outputs="xn mini maxi xtn"):
    xn: Array
    mini: Row
    maxi: Row
    xtn: Array


def _training_points(name: str, value: PointsLike) -> Array:
    if is_omitted(value):
        raise ValueError(f"{name} is empty; give one point per row")
    return as_dense(name, value)


def _only_rounding(spread: Array, level: Array) -> Mask:
    """Tell which columns vary by no more than the last few bits of their values."""
    return np.abs(spread) <= 4 * np.spacing(np.abs(level))


def _mapped(
    name: str, value: PointsLike, columns: tuple[str, ...], shift: Array, divisor: Array
) -> Array:
    """(value - shift) / divisor by column, in the shape that `value` came in."""
    if is_omitted(value):
        return np.empty(shape_of(value) if len(shape_of(value)) == 2 else (0, 0))
    value = in_order(name, value, columns)
    return ((as_dense(name, value, len(shift)) - shift) / divisor).reshape(shape_of(value))


@returns_all
def normalizemeanstd(
    xapp: PointsLike,
    xtest: PointsLike = None,
    mean: Numbers = None,
    std: Numbers = None,
    *,
    nargout: int | None = None,
) -> Standardised:
    """Standardise each column, as (x - mean) / std.

    Parameters
    ----------
    xapp : array_like, shape (n, d)
    xtest : array_like, shape (m, d), optional
        Scaled with the statistics of `xapp`. Named columns are put in the order of its own.
    mean, std : array_like, shape (d,), optional
        If both are given, they are used instead.

    Returns
    -------
    xapp, xtest : ndarray
    mean, std : ndarray, shape (d,)
        `std` has the divisor n - 1. Where a column is constant to rounding, it is replaced by 1.

    Examples
    --------
    >>> normalizemeanstd([1, 2, 3], [5], nargout=2).xtest
    array([3.])
    """
    if is_omitted(mean) or is_omitted(std):
        points, columns = _training_points("xapp", xapp), column_names(xapp)
        centre = points.mean(axis=0)
        centre += (points - centre).mean(axis=0)  # a long sum can miss even a constant
        spread = (points - centre).std(axis=0, ddof=min(1, len(points) - 1))
    else:
        columns = origin_of(mean).columns or column_names(xapp) or column_names(xtest)
        centre = as_vector("mean", in_order("mean", mean, columns)).copy()
        spread = as_vector("std", in_order("std", std, columns), len(centre))
        if (spread < 0).any():
            raise ValueError(f"std holds {spread.min():g}; give the mean first, and then the std")
    spread = np.where(_only_rounding(spread, centre), 1, spread)
    return Standardised(
        xapp=_mapped("xapp", xapp, columns, centre, spread),
        xtest=_mapped("xtest", xtest, columns, centre, spread),
        mean=mark(centre, Origin(columns=columns)) if columns else centre,
        std=spread,
    )


@returns_all
def normalizeinterval(
    x: PointsLike,
    xt: PointsLike = None,
    scale: Scalar = 1,
    minimum: Scalar = 0,
    *,
    nargout: int | None = None,
) -> Rescaled:
    """Map each column by scale (x - mini + minimum) / (maxi - mini + minimum).

    Parameters
    ----------
    x : array_like, shape (n, d)
    xt : array_like, shape (m, d), optional
        Mapped with the extremes of `x`.
    scale, minimum : float

    Returns
    -------
    xn : ndarray, shape (n, d)
        Zero in a column where the divisor is, to rounding.
    mini, maxi : ndarray, shape (d,)
        The extremes of each column of `x`.
    xtn : ndarray, shape (m, d)

    Examples
    --------
    >>> normalizeinterval([2, 4, 10]).xn
    array([0.  , 0.25, 1.  ])
    """
    points, factor = _training_points("x", x), as_scalar("scale", default(scale, 1))
    mini, maxi, columns = points.min(axis=0), points.max(axis=0), column_names(x)
    shift = mini - as_scalar("minimum", default(minimum, 0))
    divisor = np.where(_only_rounding(maxi - shift, maxi), np.inf, maxi - shift)
    xn, xtn = _mapped("x", x, columns, shift, divisor), _mapped("xt", xt, columns, shift, divisor)
    return Rescaled(xn=factor * xn, mini=mini, maxi=maxi, xtn=factor * xtn)


def VectorizeCofSVM(y: Numbers, Cplus: Scalar, Cminus: Scalar = None) -> Array:
    """Give each point the cost of its class.

    Parameters
    ----------
    y : array_like
        Labels, -1 or +1.
    Cplus : float
    Cminus : float, optional
        Without it, each class costs `Cplus` times the other class's share of the points.

    Returns
    -------
    Cv : ndarray, shaped like `y`

    Examples
    --------
    >>> VectorizeCofSVM([1, -1, -1, -1], 4)
    array([3., 1., 1., 1.])
    """
    positive, plus = as_signs("y", y) > 0, as_scalar("Cplus", Cplus, least=0, finite=False)
    if is_omitted(Cminus):
        plus, minus = plus * float(np.mean(~positive)), plus * float(np.mean(positive))
    else:
        minus = as_scalar("Cminus", Cminus, least=0, finite=False)
    return np.where(positive, plus, minus).reshape(shape_of(y))
