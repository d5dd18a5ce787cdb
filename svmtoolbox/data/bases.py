"""Bases of functions, and grids to evaluate on."""

from collections.abc import Callable

import numpy as np

from ..conventions.inputs import as_dense, as_scalar, as_text, as_vector, default, look_up, shape_of
from ..conventions.results import Result, returns_all
from ..conventions.types import Array, Numbers, PointsLike, Scalar, Text
from ..kernels.memory import check_output


def _waves(x: Array) -> list[Array]:
    return [np.sin(x), np.cos(x)]


def _sincs(x: Array, *rates: int) -> list[Array]:
    return [np.sinc(rate * (x - j)) for rate in rates for j in range(1, 10)]


def _plane(x: Array) -> Array:
    if x.shape[1] != 2:
        raise ValueError(f"x has {x.shape[1]} columns; this phitype takes points of the plane")
    return x


BASES: dict[str, Callable[[Array], list[Array]]] = {
    "unite": lambda x: [np.ones_like(x)],
    "sin": lambda x: [np.ones_like(x), *_waves(x)],
    "sin2": lambda x: [np.ones_like(x), *_waves(2 * x), *_waves(x)],
    "sinc_sin": lambda x: [np.ones_like(x), *_waves(x), *_sincs(x, 1)],
    "sinc13_sin": lambda x: [np.ones_like(x), *_waves(x), *_sincs(x, 1, 3)],
    "sinc13": lambda x: _sincs(x, 1, 3),
    "sin2d": lambda x: [np.ones(len(x)), np.sin(_plane(x)).prod(axis=1)],
    "linear": lambda x: [np.ones(len(x)), _plane(x), x.prod(axis=1)],
}


def waveletspan(
    x: PointsLike,
    dilation: Numbers = (0, 4),
    uo: Scalar = 0.5,
    a: Scalar = 2,
    left: Scalar = -1,
    right: Scalar = 11,
) -> Array:
    """Evaluate a basis of negated Mexican hats, to pass as phi or span.

    With s = a^d and t = x / s - k uo, a column is 2 (t^2 - 1) exp(-t^2 / 2) / (sqrt(3 s) pi^(1/4)).

    Parameters
    ----------
    x : array_like, shape (n,)
    dilation : array_like
        The values of d.
    uo, a : float
        The step between centres, and the ratio between scales.
    left, right : float
        The centres run from about ``-left`` to `right`: mind the sign.

    Returns
    -------
    T : ndarray, shape (n, m)

    Examples
    --------
    >>> waveletspan([0], [0], 1, 2, 0, 1).round(4)
    array([[-0.8673,  0.    ]])
    """
    points, levels = as_vector("x", x), as_vector("dilation", default(dilation, (0, 4)))
    step, ratio = as_scalar("uo", default(uo, 0.5), above=0), as_scalar("a", default(a, 2), above=0)
    ends = np.array([-as_scalar("left", default(left, -1)), as_scalar("right", default(right, 11))])
    scales = ratio**levels
    first, last = np.trunc(ends[:, None] / (scales * step) + np.copysign(0.5, ends[:, None]))
    counts = np.maximum(last - first + 1, 0)
    check_output("waveletspan", int(counts.sum()) * len(points), "raise uo or dilation")
    shifts = np.concatenate([start + np.arange(count) for start, count in zip(first, counts)])
    scales = scales.repeat(counts.astype(np.intp))
    t = points[:, None] / scales - shifts * step
    return 2 / (np.sqrt(3 * scales) * np.pi**0.25) * (t**2 - 1) * np.exp(-(t**2) / 2)


def phispan(
    x: PointsLike,
    phitype: Text,
    dilation: Numbers = None,
    uo: Scalar = None,
    a: Scalar = None,
    bord1: Scalar = None,
    bord2: Scalar = None,
    Family: object = None,
    par: object = None,
) -> Array:
    """Evaluate a basis of functions, to pass as phi or span.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, d)
        With d columns, each function below gives a block of d.
    phitype : str
        With S_k the nine functions sinc(k (x - j)), j = 1..9:

        - 'unite': 1
        - 'sin': 1, sin x, cos x
        - 'sin2': 1, sin 2x, cos 2x, sin x, cos x
        - 'sinc_sin': 1, sin x, cos x, S_1
        - 'sinc13_sin': 1, sin x, cos x, S_1, S_3
        - 'sinc13': S_1, S_3
        - 'sin2d' (d = 2): 1, sin x1 sin x2
        - 'linear' (d = 2): 1, x1, x2, x1 x2
        - 'wavelet' (d = 1): `svmtoolbox.wavelets.waveletspan`
    dilation, uo, a, bord1, bord2
        For 'wavelet': the arguments of ``waveletspan``.
    Family, par
        Ignored.

    Returns
    -------
    T : ndarray, shape (n, m)

    Examples
    --------
    >>> phispan([[2, 3]], "linear")
    array([[1., 2., 3., 6.]])
    """
    name = as_text("phitype", phitype)
    if name == "wavelet":
        return waveletspan(x, dilation, uo, a, bord1, bord2)
    if name in ("orthowavelet", "quadra"):
        raise ValueError(
            f"phitype {name!r} never worked in the release, and is not ported; use 'wavelet', or "
            "build the matrix yourself"
        )
    points = as_dense("x", x, 2 if name in ("sin2d", "linear") and shape_of(x) == (2,) else None)
    return np.column_stack(look_up("phitype", name, BASES)(points))


class Grid(Result[Array], outputs="xtest xtest1 xtest2 nn1 nn2"):
    xtest: Array
    xtest1: Array
    xtest2: Array
    nn1: int
    nn2: int


@returns_all
def DataGrid2D(vx: Numbers, vy: Numbers, *, nargout: int | None = None) -> Grid:
    """List the nodes of a grid, column by column as MATLAB does.

    Parameters
    ----------
    vx, vy : array_like, shapes (nn2,) and (nn1,)

    Returns
    -------
    xtest : ndarray, shape (nn1 * nn2, 2)
        `vy` varies fastest, so values go back with ``reshape(nn1, nn2, order="F")``.
    xtest1, xtest2 : ndarray, shape (nn1, nn2)
        ``np.meshgrid(vx, vy)``.
    nn1, nn2 : int

    Examples
    --------
    >>> DataGrid2D([0, 1], [5, 6]).xtest.tolist()
    [[0.0, 5.0], [0.0, 6.0], [1.0, 5.0], [1.0, 6.0]]
    """
    first, second = np.meshgrid(as_vector("vx", vx), as_vector("vy", vy))
    nodes = np.column_stack([first.ravel("F"), second.ravel("F")])
    return Grid(xtest=nodes, xtest1=first, xtest2=second, nn1=len(first), nn2=first.shape[1])
