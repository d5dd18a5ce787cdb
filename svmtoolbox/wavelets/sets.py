"""Kernels between sets of points, through the one-class machine of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import as_dense, as_scalar, is_omitted, look_up
from ..conventions.results import Result, returns_first
from ..conventions.structs import as_field
from ..conventions.types import Array, OptionLike, PointsLike
from ..kernels.functions import unit_scales
from ..kernels.kernel import Kernel
from ..kernels.memory import check_output
from ..kernels.table import make_kernel
from ..kernels.tiles import kernel_product
from ..machines.oneclass import svmoneclass
from ..runtime.threads import on_cores

NO_RADIUS, NO_ANGLE = 1e-9, 1e-14  # a cosine this near 1 is 1, but for the offset and for rounding
SetsLike = Sequence[PointsLike] | np.ndarray | None


class SetKernel(Result[Array], outputs="K dist"):
    K: Array
    dist: Array


@dataclass
class Machines:
    """Each set's vector w, as weights on its points under the plain kernel; its norm; its rho."""

    points: list[Array]
    weights: list[Array]
    norms: Array
    rho: Array


def _as_sets(name: str, value: Any) -> list[Array]:
    cell = isinstance(value, np.ndarray) and value.dtype == object
    if is_omitted(value) or not (cell or isinstance(value, list | tuple) or np.ndim(value) == 3):
        raise ValueError(f"{name} must list the sets, each a matrix with one point per row")
    return [
        as_dense(f"a set of {name}", points) for points in (value.ravel("F") if cell else value)
    ]


def _train(sets: list[Array], kernel: Kernel, nu: Any) -> Machines:
    fits = [svmoneclass(points, *kernel.as_given(), nu) for points in sets]
    points = [np.asarray(fit.xsup) for fit in fits]
    weights: list[Array] = [
        np.asarray(fit.alpha) * unit_scales("a set", kernel, x) for fit, x in zip(fits, points)
    ]
    norms = np.sqrt([fit.alpha @ fit.Ksup @ fit.alpha for fit in fits])
    return Machines(points, weights, norms, np.array([fit.rho for fit in fits]))


def _by_norm(a: Machines, b: Machines, products: Array) -> tuple[Array, Array]:
    """The distance, and what the Gaussian takes."""
    distance = np.maximum(a.norms[:, None] ** 2 + b.norms**2 - 2 * products, 0)
    return distance, distance**2 + (a.rho[:, None] - b.rho) ** 2


def _angle(cosine: Array, blur: float) -> Array:
    return np.arccos(np.where(cosine > 1 - blur, 1, np.maximum(cosine, -1)))


def _by_angle(a: Machines, b: Machines, products: Array) -> tuple[Array, Array]:
    angle = _angle(products / a.norms[:, None] / b.norms, NO_ANGLE)
    left, right = (_angle(-side.rho / side.norms, NO_RADIUS) for side in (a, b))
    distance = np.where(angle > 0, angle**2 / (left[:, None] ** 2 + right**2), 0)
    return distance, distance


@returns_first
@on_cores
def kernelset(
    A: SetsLike,
    setoption: OptionLike,
    oneclassoption: OptionLike,
    B: SetsLike = None,
    *,
    nargout: int | None = None,
) -> SetKernel:
    """Compute a kernel between sets of points, by comparing their one-class machines (w, rho).

    Parameters
    ----------
    A, B : list of array_like
        The sets. By default, `B` is `A`.
    setoption : struct
        ``kerneloption`` is a width sigma, and ``method`` one of these. Both can be indefinite.

        - 'norm': dist = norm(w - w')^2, and K = exp(-(dist^2 + (rho - rho')^2) / (2 sigma^2))
        - 'des': dist = theta^2 / (r^2 + r'^2), and K = exp(-dist / (2 sigma^2)), where theta is the
          angle between w and w', and cos(r) = -rho / norm(w)
    oneclassoption : struct
        ``kernel``, ``kerneloption`` and ``nu``, for `svmoneclass`.
    nargout : int, optional
        Up to 2. Without it, `K` alone is returned.

    Returns
    -------
    K, dist : ndarray, shape (len(A), len(B))

    Examples
    --------
    >>> machine = {"kernel": "gaussian", "kerneloption": 1, "nu": 0.5}
    >>> kernelset([[0, 1], [50, 51]], {"method": "norm", "kerneloption": 1}, machine).round(3)
    array([[1.   , 0.275],
           [0.275, 1.   ]])
    """
    from scipy.sparse import block_diag, csr_array

    method = look_up(
        "method", as_field("setoption", setoption, "method"), {"norm": _by_norm, "des": _by_angle}
    )
    width = as_scalar(
        "setoption.kerneloption", as_field("setoption", setoption, "kerneloption"), above=0
    )
    name, option, nu = (
        as_field("oneclassoption", oneclassoption, f) for f in ("kernel", "kerneloption", "nu")
    )
    left = _as_sets("A", A)
    right = left if is_omitted(B) else _as_sets("B", B)
    if len({points.shape[1] for points in left + right}) > 1:
        raise ValueError("the sets differ in their number of columns; give all the same features")
    check_output("kernelset", len(left) * len(right), "work on blocks of sets")
    kernel = make_kernel(name, option, left[0].shape[1])
    a = _train(left, kernel, nu)
    b = a if right is left else _train(right, kernel, nu)
    centres, weights = (
        np.vstack(b.points),
        block_diag([csr_array(w[:, None]) for w in b.weights], "csr"),
    )
    products = [
        w @ kernel_product(kernel, x, centres, weights) for x, w in zip(a.points, a.weights)
    ]
    distance, squared = method(a, b, np.array(products))
    return SetKernel(K=np.exp(-squared / (2 * width**2)), dist=distance)
