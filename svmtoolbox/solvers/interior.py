"""The interior-point method: ``cvxopt.solvers.qp`` on a rescaled problem."""

from collections.abc import Callable
from typing import Any

import cvxopt
import numpy as np
from scipy.linalg import lapack

from ..conventions.inputs import Array, Index
from .feasible import corrected
from .problem import Equalities
from .state import State

MOST_VARIABLES = 20_000


def interior_point(state: State, accuracy: float) -> bool:
    """Move `state` to cvxopt's answer, with its bounds made exact; return whether there is one.

    An interior point has no exact zeros, so the active-set method must finish it.
    """
    index = np.flatnonzero(state.lower < state.upper)
    if not len(index):
        return True
    a, lower, upper = state.a[index], state.lower[index], state.upper[index]
    hessian, basis = state.hessian(index), state.basis[index]
    linear = state.gradient[index] + basis @ state.multipliers - hessian @ a

    # cvxopt's tolerances are absolute: in these units, variables and slopes are about 1.
    slopes = max(np.abs(linear).mean(), np.abs(hessian @ a).mean()) or 1.0
    natural = slopes / np.abs(hessian.diagonal()).mean()
    units = np.minimum(upper - lower, natural * 1e3)
    units[np.isinf(units)] = 1.0
    worth = slopes * units.mean()
    hessian *= units[:, None] / worth
    hessian *= units
    columns = basis * (units / units.mean())[:, None]
    independent = Equalities.of(columns, np.zeros(basis.shape[1]))
    equalities = independent.basis

    # The box, as signs * x[rows] <= limits. A bound too far to matter is left to the finish.
    limits = np.append(-lower / units, upper / units)
    kept = np.flatnonzero(limits < 1e13)
    rows, signs, limits = kept % len(index), np.where(kept < len(index), -1.0, 1.0), limits[kept]
    arguments = [
        cvxopt.matrix(hessian.T),
        cvxopt.matrix(linear * units / worth),
        cvxopt.spmatrix(signs, range(len(rows)), rows.tolist(), (len(rows), len(index))),
        cvxopt.matrix(limits),
        cvxopt.matrix(equalities.T, (equalities.shape[1], len(index)), "d"),
        cvxopt.matrix((a / units) @ equalities, (equalities.shape[1], 1), "d"),
    ]
    options = {"show_progress": False, "maxiters": 60, "abstol": 1e-12, "refinement": 0}
    options |= {"reltol": accuracy, "feastol": accuracy}
    kktsolver = _newton_system(hessian, equalities, rows, signs)
    try:
        answer = cvxopt.solvers.qp(*arguments, kktsolver=kktsolver, options=options)
    except (ValueError, ArithmeticError):  # not convex, or singular from the start
        return False
    state.log.iterations += answer["iterations"]
    x, slack, force, y = (np.array(answer[name]).ravel() for name in "xszy")
    if not (np.isfinite(x).all() and answer["primal infeasibility"] < 1e-2):
        return False

    # A bound is active where its multiplier outweighs its slack, each against its typical size.
    values = np.clip(x * units, lower, upper)
    typical = min(1.0, np.abs(x).max()) / 3
    active = kept[slack < typical * force]
    values[active % len(index)] = np.append(lower, upper)[active]
    target, guess = state.a @ state.basis, state.a.copy()
    guess[index] = values
    if not corrected(state, guess, target):
        guess[index] = np.clip(x * units, lower, upper)
        if not corrected(state, guess, target):
            return False
    state.move(index, guess[index])
    state.multipliers += slopes * (independent.back @ y)
    return True


def _newton_system(
    hessian: Array, equalities: Array, rows: Index, signs: Array
) -> Callable[[Any], Any]:
    """cvxopt's linear solver, specialised to a box: one Cholesky factorisation an iteration."""
    size = len(hessian)
    diagonal = hessian.diagonal() * (1 + 1e-14)

    def factorise(scaling: Any) -> Callable[[Any, Any, Any], None]:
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
