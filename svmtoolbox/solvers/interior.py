"""The interior-point method: ``cvxopt.solvers.qp`` on a rescaled problem."""

from collections.abc import Callable
from typing import Any

import cvxopt
import numpy as np
from scipy.linalg import lapack

from ..conventions.types import Array, Index
from . import tuning
from .equalities import Equalities
from .feasible import corrected
from .history import History
from .state import State


def interior_point(state: State, accuracy: float, distance: float) -> bool:
    """Move `state` to cvxopt's answer, with its bounds made exact; return whether there is one.

    `distance` says how far the optimum may be, from 0 to 1. An interior point has no exact
    zeros, so the active-set method must finish the answer.
    """
    index = np.flatnonzero(state.lower < state.upper)
    if not len(index):
        return True
    state.history.begin("cvxopt", len(index))
    state.history.checkpoint()
    a, lower, upper = state.a[index], state.lower[index], state.upper[index]
    hessian, slope = state.hessian(index), state.slope()[index]

    # cvxopt's tolerances are absolute. So it solves for the step x from a, in units in which
    # the variables and their slopes are about 1.
    scale = state.scale() or np.abs(slope).mean() or 1.0
    natural = scale / (np.abs(hessian.diagonal()).mean() or 1.0)
    units = np.minimum(upper - lower, max(tuning.WIDEST_UNIT * natural, np.abs(a).max()))
    worth = scale * units.mean()
    hessian *= units[:, None] / worth
    hessian *= units
    linear, columns = slope * units / worth, state.basis[index] * (units / units.mean())[:, None]
    independent = Equalities.of(columns, np.zeros(columns.shape[1]))
    equalities, size = independent.basis, len(index)

    # The box, as signs * x[rows] <= limits. A bound too far to matter is left to the finish.
    limits = np.append((a - lower) / units, (upper - a) / units)
    kept = np.flatnonzero(limits < tuning.FAR_BOUND)
    rows, signs, limits = kept % size, np.where(kept < size, -1.0, 1.0), limits[kept]
    arguments = [
        cvxopt.matrix(hessian.T),
        cvxopt.matrix(linear),
        cvxopt.spmatrix(signs, range(len(rows)), rows.tolist(), (len(rows), size)),
        cvxopt.matrix(limits),
        cvxopt.matrix(equalities.T, (equalities.shape[1], size), "d"),
        cvxopt.matrix(0.0, (equalities.shape[1], 1)),
    ]
    # Start from a, with slacks and multipliers that are lifted until no product is too small.
    force = np.maximum(-signs * linear[rows], 0)
    lift = 2 * distance**2 / (np.hypot(limits - force, 2 * distance) + limits + force)
    start = {"s": cvxopt.matrix(limits + lift), "z": cvxopt.matrix(force + lift)}
    options = {"show_progress": False, "abstol": 1e-12, "refinement": 0}
    options |= {"maxiters": tuning.INTERIOR_ITERATIONS, "reltol": accuracy, "feastol": accuracy}
    kktsolver = _newton_system(hessian, equalities, rows, signs, state.history)
    try:
        answer = cvxopt.solvers.qp(*arguments, kktsolver=kktsolver, initvals=start, options=options)
    except ValueError, ArithmeticError:  # not convex, or singular from the start
        return False
    x, slack, force, y = (np.array(answer[name]).ravel() for name in "xszy")
    if not (np.isfinite(x).all() and answer["primal infeasibility"] < tuning.INFEASIBLE):
        return False

    # A bound is active where its multiplier outweighs its slack, each against its typical size.
    inside = np.clip(a + x * units, lower, upper)
    active = kept[slack < force * min(1.0, np.abs(inside / units).max())]
    snapped = inside.copy()
    snapped[active % size] = np.append(lower, upper)[active]
    for values in (snapped, inside):
        guess = state.a.copy()
        guess[index] = values
        if corrected(state, guess, state.a @ state.basis):
            state.move(index, guess[index])
            state.multipliers += scale * (independent.back @ y)
            return True
    return False


def _newton_system(
    hessian: Array, equalities: Array, rows: Index, signs: Array, history: History
) -> Callable[[Any], Any]:
    """cvxopt's linear solver, specialised to a box: one Cholesky factorisation an iteration."""
    size = len(hessian)
    diagonal = hessian.diagonal() * (1 + 1e-14)

    def factorise(scaling: Any) -> Callable[[Any, Any, Any], None]:
        if history.spent():
            raise ArithmeticError  # at which cvxopt returns the point that it has reached
        history.count(steps=1)
        inverse = np.asarray(scaling["di"])[:, 0].copy()
        matrix = hessian.copy()
        matrix.flat[:: size + 1] = diagonal + np.bincount(rows, inverse**2, size)
        factor, failed = lapack.dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
        if failed:
            raise ArithmeticError
        solved = lapack.dpotrs(factor, equalities, lower=1)[0]
        try:
            schur = np.linalg.inv(equalities.T @ solved)
        except np.linalg.LinAlgError:
            raise ArithmeticError from None
        scaled = signs * inverse

        def solve(*blocks: Any) -> None:
            x, y, z = (np.asarray(block).reshape(-1) for block in blocks)
            z *= inverse
            right = x + np.bincount(rows, scaled * z, size)
            y[:] = schur @ (right @ solved - y)
            x[:] = lapack.dpotrs(factor, right, lower=1)[0] - solved @ y
            z[:] = scaled * x[rows] - z

        return solve

    return factorise
