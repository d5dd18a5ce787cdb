"""Machines that pay sum(abs(v)) for their weights."""

from ..conventions.errors import check_size
from ..conventions.results import returns_all
from ..conventions.types import (
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..core.linear_programs import classify_by_lp, regress_by_lp
from ..models.single import LPClassFit, LPRegFit
from ..solvers.settings import Settings
from .training import Targets, TwoClasses, as_epsilon

MOST_POINTS = 6000


@returns_all
def LPsvmclass(
    x: PointsLike,
    y: Numbers,
    C: Numbers,
    lambda_: Scalar = None,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    *,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> LPClassFit:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, 1 - y_i f(x_i)).

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, max_seconds, nargout
        As in `svmclass`, with at most 6000 points. `lambda_` is ignored.

    Returns
    -------
    xsup, w, b
        The model, for `svmval`, where `w` holds the non-zero v.
    pos : ndarray, shape (n_sv,)
        Their 0-based rows.

    Examples
    --------
    >>> fit = LPsvmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear")
    >>> fit.xsup, fit.w
    (array([4.]), array([0.25]))
    """
    settings = Settings.of("auto", None, verbose, max_seconds)
    data = TwoClasses("x y span", x, y, kernel, kerneloption, centre=False)
    cost = data.costs(C)
    check_size("LPsvmclass", data.size, MOST_POINTS, "points", "use svmclass")
    fit = classify_by_lp(data.sample.whole(), data.y, cost, settings.limit)
    return LPClassFit(**data.with_margin(fit), info=data.info(fit, settings))


@returns_all
def LPsvmreg(
    x: PointsLike,
    y: Numbers,
    C: Numbers,
    epsilon: Scalar = 0.1,
    lambda_: Scalar = None,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    *,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> LPRegFit:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, abs(y_i - f(x_i)) - epsilon).

    Parameters
    ----------
    x, y, C, epsilon, kernel, kerneloption, verbose, max_seconds, nargout
        As in `svmreg`, with at most 6000 points. `lambda_` is ignored; note where it stands.

    Returns
    -------
    xsup, ysup, w, b, pos
        As in `svmreg`, where `w` holds the non-zero v.

    Examples
    --------
    >>> LPsvmreg(range(6), [1, 3, 5, 7, 9, 11], 100, 0.1, 0, "linear").w.round(4)
    array([0.392])
    """
    settings = Settings.of("auto", None, verbose, max_seconds)
    data = Targets("x y span", x, y, kernel, kerneloption, centre=False)
    cost, width = data.costs(C), as_epsilon(epsilon)
    check_size("LPsvmreg", data.size, MOST_POINTS, "points", "use svmreg")
    fit = regress_by_lp(data.sample.whole(), data.y, cost, width, settings.limit)
    return LPRegFit(**data.tube(fit), info=data.info(fit, settings))
