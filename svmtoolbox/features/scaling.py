"""Adaptive scaling: the scales of a Gaussian kernel as part of the training."""

import time

import numpy as np

from ..conventions.inputs import as_flag, as_scalar, as_vector, default, is_column, look_up
from ..conventions.results import Result, oriented, returns_all
from ..conventions.training import as_signs, check_both_classes
from ..conventions.types import Array, Indices, Numbers, PointsLike, Row, Scalar, Text
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from .arguments import as_cost, as_space
from .criteria import Criterion, Machine
from .descent import OnTheSimplex, Search

HEURISTICS = dict.fromkeys(["wbfixed", "wfixed", "lbfixed", "lfixed", "lupdate"])
MOST_ITERATIONS = 500  # a search ends by itself after 10 to 100


class Scaled(Result[Array], outputs="Sigma Xsup Alpsup w0 pos Time Crit SigmaH"):
    Sigma: Row
    Xsup: Array
    Alpsup: Array
    w0: float
    pos: Indices
    Time: Row
    Crit: float
    SigmaH: Array


@returns_all
@on_cores
def svmfit(
    x: PointsLike,
    y: Numbers,
    Sigma: Numbers,
    C: Scalar,
    option: Text = "wbfixed",
    pow: Scalar = 1,
    verbose: Scalar = 0,
    *,
    nargout: int | None = None,
) -> Scaled:
    """Train a Gaussian classifier together with a scale for each column. Useless ones get 0.

    Crit(s) is the ``obj`` of `svmclass` on ``x * s``, with a width of 1. It is brought to a local
    minimum over s >= 0, with sum(s^pow) held at its first value (Grandvalet and Canu, 2002).

    Parameters
    ----------
    x, y, C, verbose, nargout
        As in `svmclass`, for at most 6000 points, and with one C for all.
    Sigma : array_like, shape (D,)
        The first scales. If they are so large that K is the identity, nothing can move.
    option : {'wbfixed', 'wfixed', 'lbfixed', 'lfixed', 'lupdate'}
        The release's names for its searches. All give the same here.
    pow : float
        1 sets more scales to 0 than 2 does.

    Returns
    -------
    Sigma : ndarray, shape (D,)
    Xsup, Alpsup, w0, pos
        The unscaled support vectors, their weights, the bias and their 0-based rows. Evaluate with
        ``svmval(X * Sigma, Xsup * Sigma, Alpsup, w0, 'gaussian', 1)``.
    Time : ndarray, shape (3,)
        Seconds for the first fit, 0, and seconds for the search.
    Crit : float
    SigmaH : ndarray, shape (2, D)
        The first scales and the last.

    Examples
    --------
    >>> x = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> svmfit(x, [-1, -1, 1, 1], [1, 1], 10, "wbfixed", 2).Sigma.round(4)
    array([1.4142, 0.    ])
    """
    look_up("option", default(option, "wbfixed"), HEURISTICS)
    machine, began = Machine(as_signs("y", y), as_cost(C), squared=False), time.perf_counter()
    check_both_classes("y", machine.y > 0)
    space = as_space(x, len(machine.y), "gaussian", 1).differentiable()
    first = as_vector("Sigma", Sigma, len(space.columns)).copy()
    if first.min() < 0 or not first.any():
        raise ValueError("Sigma must hold a scale of 0 or more for each column, and not only 0")
    steps = OnTheSimplex(as_scalar("pow", default(pow, 1), above=0))
    search, trained = Search(Criterion("J"), machine, space, first), time.perf_counter()
    with progress(as_flag("verbose", verbose), "iterations", None) as advance:
        search.descend(steps, MOST_ITERATIONS, advance)
    fit = search.trained.fit
    return Scaled(
        Sigma=search.scales,
        Xsup=space.x[fit.support],
        Alpsup=oriented(fit.weights, is_column(y)),
        w0=fit.bias.item(),
        pos=fit.support,
        Time=np.array([trained - began, 0, time.perf_counter() - trained]),
        Crit=search.value,
        SigmaH=np.array([first, search.scales]),
    )
