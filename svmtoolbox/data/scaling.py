"""Scaling of features, and of costs."""

from typing import Any

import numpy as np

from ..conventions.inputs import Array, as_dense, as_scalar, as_vector, default, is_omitted
from ..conventions.outputs import Named, outputs
from ..conventions.training import as_signs


def _training_points(name: str, value: Any) -> Array:
    if is_omitted(value):
        raise ValueError(f"{name} is empty; give one point per row")
    return as_dense(name, value)


def _mapped(name: str, value: Any, shift: Array, divisor: Array) -> Array:
    """(value - shift) / divisor by column, in the shape that `value` came in."""
    if is_omitted(value):
        return np.empty(np.shape(value) if np.ndim(value) == 2 else (0, 0))
    return ((as_dense(name, value, len(shift)) - shift) / divisor).reshape(np.shape(value))


@outputs("xapp xtest mean std")
def normalizemeanstd(
    xapp: Any, xtest: Any = None, mean: Any = None, std: Any = None, *, nargout: int | None = None
) -> Named:
    """Standardise each column, as (x - mean) / std.

    Parameters
    ----------
    xapp : array_like, shape (n, d)
    xtest : array_like, shape (m, d), optional
        Scaled with the statistics of `xapp`.
    mean, std : array_like, shape (d,), optional
        If both are given, they are used instead.

    Returns
    -------
    xapp, xtest : ndarray
    mean, std : ndarray, shape (d,)
        `std` has the divisor n - 1. Where it is below 1e-5, it is replaced by 1.

    Examples
    --------
    >>> normalizemeanstd([1, 2, 3], [5], nargout=2).xtest
    array([3.])
    """
    if is_omitted(mean) or is_omitted(std):
        points = _training_points("xapp", xapp)
        mean, std = points.mean(axis=0), points.std(axis=0, ddof=min(1, len(points) - 1))
    mean = as_vector("mean", mean).copy()
    std = as_vector("std", std, len(mean))
    std = np.where(std < 1e-5, 1, std)
    scaled = {"xapp": _mapped("xapp", xapp, mean, std), "xtest": _mapped("xtest", xtest, mean, std)}
    return scaled | {"mean": mean, "std": std}


@outputs("xn mini maxi xtn")
def normalizeinterval(
    x: Any, xt: Any = None, scale: Any = 1, minimum: Any = 0, *, nargout: int | None = None
) -> Named:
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
        Zero in a column where the divisor is.
    mini, maxi : ndarray, shape (d,)
        The extremes of each column of `x`.
    xtn : ndarray, shape (m, d)

    Examples
    --------
    >>> normalizeinterval([2, 4, 10]).xn
    array([0.  , 0.25, 1.  ])
    """
    points, scale = _training_points("x", x), as_scalar("scale", default(scale, 1))
    mini, maxi = points.min(axis=0), points.max(axis=0)
    shift = mini - as_scalar("minimum", default(minimum, 0))
    divisor = np.where(maxi == shift, np.inf, maxi - shift)
    xn, xtn = scale * _mapped("x", x, shift, divisor), scale * _mapped("xt", xt, shift, divisor)
    return {"xn": xn, "mini": mini, "maxi": maxi, "xtn": xtn}


def VectorizeCofSVM(y: Any, Cplus: Any, Cminus: Any = None) -> Array:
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
        plus, minus = plus * np.mean(~positive), plus * np.mean(positive)
    else:
        minus = as_scalar("Cminus", Cminus, least=0, finite=False)
    return np.where(positive, plus, minus).reshape(np.shape(y))
