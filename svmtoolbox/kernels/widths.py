"""The width of a radial kernel, against the spread of the data."""

import math
from collections.abc import Callable

import numpy as np

from ..conventions.inputs import as_text, default, is_sparse, is_text
from ..conventions.types import Array, KernelLike, OptionLike, Points

# What "scale" stands for, from the number of features d and the variance v of all entries. Two
# points are about 2 d v apart in squared distance, where each of these kernels is then far from
# both 0 and 1. The Gaussian's is scikit-learn's gamma="scale".
SCALED: dict[str, Callable[[int, float], float]] = {
    **dict.fromkeys(["gaussian", "gaussianslow"], lambda d, v: math.sqrt(d * v / 2)),
    **dict.fromkeys(["gaussian_b", "cauchy", "multiquadric"], lambda d, v: d * v),
    **dict.fromkeys(["laplace", "fourier"], lambda d, v: d * math.sqrt(v)),
    **dict.fromkeys(["hermite", "epanechnikov"], lambda d, v: 4 * d * v),
    "uniform": lambda d, v: 2 * d * v,
}


def has_width(kernel: KernelLike) -> bool:
    return not callable(kernel) and as_text("kernel", default(kernel, "gaussian")) in SCALED


def asks_for_scale(option: OptionLike) -> bool:
    return is_text(option) and as_text("kerneloption", option) == "scale"


def variance(points: Points, weights: Array | None = None) -> float:
    """That of all the entries. A row counts as many times as its weight."""
    if weights is None and not is_sparse(points):
        return float(points.var())
    dimension = points.shape[1]
    mean = np.average(np.ravel(points.sum(axis=1)), weights=weights) / dimension
    if is_sparse(points):
        squares = np.ravel(points.multiply(points).sum(axis=1)) - dimension * mean**2
    else:
        squares = ((points - mean) ** 2).sum(axis=1)
    return max(float(np.average(squares, weights=weights)) / dimension, 0.0)


def scaled_width(kernel: KernelLike, points: Points, weights: Array | None = None) -> float:
    """The number that "scale" stands for; 1 if all entries are equal."""
    rule = SCALED[as_text("kernel", default(kernel, "gaussian"))]
    return rule(points.shape[1], variance(points, weights)) or 1.0


def resolved(kernel: KernelLike, option: OptionLike, points: Points) -> OptionLike:
    """The option, with "scale" as a number if the kernel has a width."""
    return scaled_width(kernel, points) if asks_for_scale(option) and has_width(kernel) else option
