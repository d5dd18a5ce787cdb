"""Machines that pay sum(abs(v)) for their weights: linear programs, solved by SciPy's HiGHS."""

from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import Array, as_flag, as_scalar, default
from ..conventions.outputs import Named, oriented, outputs
from ..kernels.sample import Sample
from ..kernels.tiles import EPS
from ..solvers.certificate import MOST_ROUNDING
from .classification import TwoClasses
from .regression import Targets

MOST_POINTS = 6000
TOL = 1e-6


def _sparsest(
    rows: Array, signs: Array, least: Array, cost: Array, unit: float
) -> tuple[Array, float]:
    """Minimise sum(abs(v)) + cost'xi, with signs * (rows @ v + b) + xi >= least and xi >= 0.

    HiGHS has absolute tolerances, and drops small coefficients. So the problem is put to it in
    several scalings, until an answer passes our own check. `unit` is the size of `least`.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, eye_array, hstack

    count, size = rows.shape
    centres = rows.mean(axis=0)  # the bias takes up what a column has in common
    matrix = signs[:, None] * (rows - centres)
    largest = np.abs(matrix).max() or 1.0
    soft, infeasible = np.isfinite(cost), 0
    attempts = [(m, boost) for boost in (1e3, 1.0, 1e6) for m in ("highs-ds", "highs-ipm")]
    for method, boost in attempts:
        stretch = boost / largest  # v is unit * stretch times HiGHS's variable
        block = csr_array(stretch * matrix)
        prices = np.concatenate([np.full(2 * size, stretch), [0], cost[soft]])
        worth = np.clip(np.median(prices[prices > 0]), prices.max() * 1e-15, prices.max())
        worth = min(worth, np.median(cost[cost > 0]))
        result = linprog(
            prices / worth,
            -hstack([block, -block, signs[:, None], eye_array(count, format="csc")[:, soft]]),
            -least / unit,
            bounds=[(0, None)] * (2 * size) + [(None, None)] + [(0, None)] * int(soft.sum()),
            method=method,
            options={"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
        )
        infeasible += result.status == 2
        if result.status:
            continue
        v = unit * stretch * (result.x[:size] - result.x[size : 2 * size])
        b = unit * result.x[2 * size] - centres @ v
        if _optimal(rows, signs, least, cost, unit, v, b, -worth * result.ineqlin.marginals):
            return v, float(b)
    if infeasible and not soft.all():
        raise ValueError(
            "no function of this kernel fits every point, as C=inf asks; give a finite C"
        )
    raise ConvergenceError(
        "the linear program is too badly scaled for an optimum to be certified; "
        "scale the data (see normalizemeanstd), or lower C"
    )


def _optimal(
    rows: Array,
    signs: Array,
    least: Array,
    cost: Array,
    unit: float,
    v: Array,
    b: float,
    dual: Array,
) -> bool:
    """Check the KKT conditions of `_sparsest`, each up to TOL or to its own rounding."""
    magnitudes, dual = np.abs(rows), np.clip(dual, 0, cost)
    rounding = EPS * (magnitudes @ np.abs(v) + abs(b)).max()
    excess, allowed = signs * (rows @ v + b) - least, max(TOL * unit, 8 * rounding)
    pull = (dual * signs) @ rows  # the subgradient of abs(v)
    slack = np.maximum(TOL, 64 * EPS * (dual @ magnitudes))
    return bool(
        rounding <= MOST_ROUNDING * unit
        and (dual >= (1 - TOL) * cost)[excess < -allowed].all()
        and (dual <= TOL * dual.max())[excess > allowed].all()
        and (np.abs(pull) <= 1 + slack).all()
        and (np.abs(pull - np.sign(v)) <= slack)[v != 0].all()
        and abs(dual @ signs) <= TOL * dual.sum()
    )


def _matrix(name: str, sample: Sample, alternative: str) -> Array:
    check_size(name, len(sample), MOST_POINTS, "points", f"use {alternative}")
    return sample.whole()


def _model(sample: Sample, v: Array, b: float, column: bool, verbose: bool) -> Named:
    pos = np.flatnonzero(v)
    if verbose:
        print(f"{len(pos)} support vectors, whose absolute weights add up to {np.abs(v).sum():.6g}")
    return {"xsup": sample.rows(pos), "w": oriented(v[pos], column), "b": b, "pos": pos}


@outputs("xsup w b pos")
def LPsvmclass(
    x: Any,
    y: Any,
    C: Any,
    lambda_: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    *,
    nargout: int | None = None,
) -> Named:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, 1 - y_i f(x_i)).

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, nargout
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
    data, verbose = (
        TwoClasses("x y span", x, y, kernel, kerneloption, None, None),
        as_flag("verbose", verbose),
    )
    cost = data.costs(C)
    matrix = _matrix("LPsvmclass", data.sample, "svmclass")
    v, b = _sparsest(matrix, data.y, np.ones(len(cost)), cost, 1.0)
    return _model(data.sample, v, b, data.column, verbose)


@outputs("xsup ysup w b pos")
def LPsvmreg(
    x: Any,
    y: Any,
    C: Any,
    epsilon: Any = 0.1,
    lambda_: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    *,
    nargout: int | None = None,
) -> Named:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, abs(y_i - f(x_i)) - epsilon).

    Parameters
    ----------
    x, y, C, epsilon, kernel, kerneloption, verbose, nargout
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
    data, verbose = Targets("x y", x, y, kernel, kerneloption, None), as_flag("verbose", verbose)
    cost, epsilon = data.costs(C), as_scalar("epsilon", default(epsilon, 0.1), least=0)
    matrix = _matrix("LPsvmreg", data.sample, "svmreg")
    signs, middle = np.repeat([1.0, -1.0], data.size), float(np.median(data.y))
    least = signs * np.tile(data.y - middle, 2) - epsilon
    v, b = _sparsest(np.vstack([matrix, matrix]), signs, least, cost, data.y.std() or 1.0)
    named = _model(data.sample, v, b + middle, data.column, verbose)
    return named | {"ysup": oriented(data.y[named["pos"]], data.column)}
