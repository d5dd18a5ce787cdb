"""The release's large-scale and LIBSVM entry points. Here every trainer scales, so these adapt."""

from typing import Any

import numpy as np

from ..conventions.inputs import Array
from ..conventions.outputs import Named, outputs
from .classification import svmclass, svmclassL2
from .prediction import svmval
from .regression import svmreg


@outputs("xsup w b pos timeps alpha status cost")
def svmclassLS(
    x: Any,
    y: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    span: Any = None,
    qpsize: Any = 100,
    chunksize: Any = None,
    alphainit: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Train `svmclass`, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, alphainit, nargout
        As in `svmclass`. The memory hints `qpsize` and `chunksize` are ignored.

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
    fit = svmclass(x, y, C, lambda_, kernel, kerneloption, verbose, span, alphainit)
    return fit.named() | {"timeps": np.empty((0, 0)), "status": 1, "cost": fit.obj}


@outputs("xsup w b pos timeps alpha")
def svmclassL2LS(
    x: Any,
    y: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    span: Any = None,
    qpsize: Any = 100,
    chunksize: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Train `svmclassL2`, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, span, nargout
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
    fit = svmclassL2(x, y, C, lambda_, kernel, kerneloption, verbose, span)
    return fit.named() | {"timeps": np.empty((0, 0))}


@outputs("xsup w b pos")
def svmclassnpa(
    x: Any,
    y: Any,
    C: Any = np.inf,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    *,
    nargout: int | None = None,
) -> Named:
    """Train `svmclassL2` with no ridge: the problem of the nearest point algorithm.

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, nargout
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
    return svmclassL2(x, y, C, 0, kernel, kerneloption, verbose).named()


@outputs("xsup w b")
def svmclasslib(
    x: Any,
    y: Any,
    C: Any = np.inf,
    lambda_: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    span: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Train `svmclass` with no ridge: the problem for which the release calls LIBSVM.

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, span, nargout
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
    return svmclass(x, y, C, 0, kernel, kerneloption, verbose, span).named()


def svmvallib(
    x: Any,
    xsup: Any,
    w: Any,
    b: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    span: Any = None,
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
    return svmval(x, xsup, w, b, kernel, kerneloption, span)


@outputs("xsup ysup w b pos")
def svmregLS(
    x: Any,
    y: Any,
    C: Any = 1000,
    epsilon: Any = 0.1,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    lambda_: Any = 1e-7,
    verbose: Any = 0,
    qpsize: Any = 100,
    *,
    nargout: int | None = None,
) -> Named:
    """Train `svmreg` with a plain bias, under the release's name for large problems.

    Parameters
    ----------
    x, y, C, epsilon, kernel, kerneloption, lambda_, verbose, nargout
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
    return svmreg(x, y, C, epsilon, kernel, kerneloption, lambda_, verbose).named()
