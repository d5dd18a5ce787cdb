"""Machines without labels: the one-class machine, and the smallest enclosing sphere."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..conventions.types import Array
from ..kernels.gram import Gram
from ..kernels.measures import EPS
from ..solvers.choice import solve
from ..solvers.problem import Problem
from ..solvers.settings import Settings
from .fit import Fit

ONE_CLASS_RIDGE, SPHERE_RIDGE = 1e-8, 0.5e-7  # the toolbox's
EVALUATION_ERROR = 1e-10  # relative: how far two ways of evaluating one score may differ


def _unit_sum_problem(
    gram: Gram,
    ridge: float,
    linear: Array | float,
    upper: Array | float,
    scale: Callable[[Array], float],
) -> Problem:
    ones = np.ones(len(gram))
    return Problem(
        gram,
        ridge * ones,
        linear * ones,
        0 * ones,
        upper * ones,
        ones[:, None],
        np.ones(1),
        scale,
        remedy="scale the data (see normalizemeanstd), or choose another kernel",
    )


def _offset(scores: Array, gram: Gram) -> float:
    """What to add to `scores`, so that none is negative however it is evaluated again."""
    least = scores.min()
    return float(EVALUATION_ERROR * abs(least) + 16 * EPS * gram.largest_root**2 - least)


def one_class(
    gram: Gram,
    upper: Array | float,
    ridge: float,
    settings: Settings,
    start: Array | None = None,
    least_margin: float = 0.0,
) -> Fit:
    """A function that is negative only on points whose weight reaches `upper`, such as 1 / (nu n).

    A margin below `least_margin` is solved only as accurately as that one would be.
    """
    problem = _unit_sum_problem(gram, ridge, 0, upper, lambda rho: max(abs(rho[0]), least_margin))
    # The free support vectors score 0 up to the tolerance and the ridge, and they can be all the
    # points. So the offset moves to the end of that band, which uses half of the tolerance.
    solution = solve(problem, replace(settings, tol=settings.tol / 2), start)
    fit, inside = Fit.of(problem, solution), solution.a < upper
    if inside.any():
        fit.bias[0] = _offset((solution.gradient - ridge * solution.a)[inside], gram)
        fit.report.violation *= 2
    return fit


def smallest_sphere(
    gram: Gram, softness: float, settings: Settings, start: Array | None = None
) -> Fit:
    """The sphere around the points under K + softness I. The objective is its squared radius.

    2 sum_i weights[i] k(x, x_i) - k(x, x) + bias is positive inside.
    """
    # Squared distances from the first point give the size of the sphere, wherever it lies.
    first_row = gram.row(0)
    size = np.abs(gram.diagonal + gram.diagonal[0] - 2 * first_row).max() / 8
    size = size + softness + 2 * SPHERE_RIDGE + 1e-11 * np.abs(gram.diagonal).max()
    linear = -(gram.diagonal + softness) / 2
    problem = _unit_sum_problem(gram, softness + SPHERE_RIDGE, linear, np.inf, lambda _: size)
    solution = solve(problem, settings, start)
    beta = solution.a
    offset = _offset(2 * (solution.gradient - SPHERE_RIDGE * beta) + softness, gram)
    squared_radius = float(-2 * solution.objective - softness * beta @ beta)
    return replace(Fit.of(problem, solution), bias=np.array([[offset]]), objective=squared_radius)
