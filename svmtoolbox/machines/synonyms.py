"""The release's large-scale and LIBSVM entry points. Here every trainer scales, so these adapt."""

from typing import Any

import numpy as np

from ..conventions.files import NamesFile, from_file, names_file, rows_of_file
from ..conventions.results import returns_all
from ..conventions.types import (
    Array,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..models.single import (
    FunctionFit,
    L2LSClassFit,
    LibClassFit,
    LSClassFit,
    LSRegFit,
    NPAClassFit,
)
from .classification import svmclass, svmclassL2
from .evaluation import svmval
from .regression import svmreg
from .training import StartLike


def _fields(fit: FunctionFit[Any], x: object) -> dict[str, Any]:
    """Points that were named in a file go back the same way."""
    return vars(fit) | ({"xsup": rows_of_file(x, fit.pos)} if names_file(x) else {})


@returns_all
def svmclassLS(
    x: PointsLike | NamesFile,
    y: Numbers,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    span: BasisLike = None,
    qpsize: object = 100,
    chunksize: object = None,
    alphainit: StartLike = None,
    *,
    phi: BasisLike = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> LSClassFit:
    """Train `svmclass`, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, phi, alphainit, max_seconds, nargout
        As in `svmclass`. The memory hints `qpsize` and `chunksize` are ignored. `x` may be a struct
        that names a file, as in `fileaccess`; `xsup` is then one too.

    Returns
    -------
    xsup, w, b, pos, timeps, alpha, status, cost
        As in `svmtoolbox.svmkm.svmclass`, but `timeps` is empty. `status` is always 1, since
        a fit that does not converge raises. `cost` is the dual maximum.

    Examples
    --------
    >>> svmclassLS([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear").pos
    array([1, 2])
    """
    points = from_file("x", x)
    fit = svmclass.__wrapped__(
        points,
        y,
        C,
        lambda_,
        kernel,
        kerneloption,
        verbose,
        phi,
        alphainit,
        span=span,
        max_seconds=max_seconds,
    )
    return LSClassFit(**_fields(fit, x), status=int(fit.info.certified), cost=fit.obj)._replace(
        timeps=np.empty((0, 0))
    )


@returns_all
def svmclassL2LS(
    x: PointsLike | NamesFile,
    y: Numbers,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    span: BasisLike = None,
    qpsize: object = 100,
    chunksize: object = None,
    *,
    phi: BasisLike = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> L2LSClassFit:
    """Train `svmclassL2`, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, phi, max_seconds, nargout
        As in `svmclassL2`. The memory hints `qpsize` and `chunksize` are ignored.

    Returns
    -------
    xsup, w, b, pos, timeps, alpha
        As in `svmclassL2`, but `timeps` is empty.

    Examples
    --------
    >>> svmclassL2LS([-1, 1], [-1, 1], 1, 0, "linear").alpha.round(4)
    array([0.3333, 0.3333])
    """
    fit = svmclassL2.__wrapped__(
        from_file("x", x),
        y,
        C,
        lambda_,
        kernel,
        kerneloption,
        verbose,
        span,
        phi=phi,
        max_seconds=max_seconds,
    )
    return L2LSClassFit(**_fields(fit, x))._replace(timeps=np.empty((0, 0)))


@returns_all
def svmclassnpa(
    x: PointsLike,
    y: Numbers,
    C: Numbers = np.inf,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    *,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> NPAClassFit:
    """Train `svmclassL2` with no ridge: the problem of the nearest point algorithm.

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, max_seconds, nargout
        As in `svmclassL2`. There is no lambda.

    Returns
    -------
    xsup, w, b, pos
        As in `svmclassL2`.

    Examples
    --------
    >>> svmclassnpa([-1, 1], [-1, 1], 1, "linear").w.round(4)
    array([-0.3333,  0.3333])
    """
    fit = svmclassL2.__wrapped__(x, y, C, 0, kernel, kerneloption, verbose, max_seconds=max_seconds)
    return NPAClassFit(**vars(fit))


@returns_all
def svmclasslib(
    x: PointsLike,
    y: Numbers,
    C: Numbers = np.inf,
    lambda_: Scalar = None,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    span: BasisLike = None,
    *,
    phi: BasisLike = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> LibClassFit:
    """Train `svmclass` with no ridge: the problem for which the release calls LIBSVM.

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, span, phi, max_seconds, nargout
        As in `svmclass`. `lambda_` is ignored.

    Returns
    -------
    xsup, w, b
        The model, for `svmvallib` or `svmval`.

    Examples
    --------
    >>> svmclasslib([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear").w
    array([-0.5,  0.5])
    """
    fit = svmclass.__wrapped__(
        x, y, C, 0, kernel, kerneloption, verbose, phi, span=span, max_seconds=max_seconds
    )
    return LibClassFit(**vars(fit))


def svmvallib(
    x: PointsLike,
    xsup: PointsLike | FunctionFit[Any],
    w: Numbers = None,
    b: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    span: BasisLike = None,
    *,
    phi: BasisLike = None,
) -> Array:
    """Evaluate a model of `svmclasslib`.

    Parameters
    ----------
    x, xsup, w, b, kernel, kerneloption, span
        As in `svmval`.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Positive for class +1.

    Examples
    --------
    >>> svmvallib([0, 2.5], [1, 3], [-0.5, 0.5], -2, "linear")
    array([-2. ,  0.5])
    """
    return svmval(x, xsup, w, b, kernel, kerneloption, phi, span=span)


@returns_all
def svmregLS(
    x: PointsLike | NamesFile,
    y: Numbers,
    C: Numbers = 1000,
    epsilon: Scalar = 0.1,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    lambda_: Scalar = 1e-7,
    verbose: Scalar = 0,
    qpsize: object = 100,
    *,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> LSRegFit:
    """Train `svmreg` with a plain bias, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, epsilon, kernel, kerneloption, lambda_, verbose, max_seconds, nargout
        As in `svmreg`. The memory hint `qpsize` is ignored.

    Returns
    -------
    xsup, ysup, w, b, pos
        As in `svmreg`.

    Examples
    --------
    >>> svmregLS(range(6), [1, 3, 5, 7, 9, 11], 100, 0.1, "linear").pos
    array([0, 5])
    """
    fit = svmreg.__wrapped__(
        from_file("x", x),
        y,
        C,
        epsilon,
        kernel,
        kerneloption,
        lambda_,
        verbose,
        max_seconds=max_seconds,
    )
    return LSRegFit(**_fields(fit, x))
