"""Ranking: the slides' machine on differences of points, where a bias would cancel."""

import numpy as np

from ..conventions.types import Array
from ..kernels.pairs import Pairs
from ..solvers.choice import solve
from ..solvers.problem import Problem
from ..solvers.settings import Settings
from .classification import NOT_SEPARABLE
from .fit import Fit


def rank(
    gram: Pairs, cost: Array, margin: float, ridge: float, settings: Settings, start: Array | None
) -> Fit:
    size = len(gram)
    problem = Problem(
        gram,
        np.full(size, ridge),
        np.full(size, -margin),
        np.zeros(size),
        cost,
        np.empty((size, 0)),
        np.empty(0),
        scale=lambda multipliers: margin,
        unbounded=NOT_SEPARABLE,
    )
    return Fit.of(problem, solve(problem, settings, start))
