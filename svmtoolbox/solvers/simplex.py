"""The simplex of quadratic programming: Lemke's complementary pivoting on the KKT system."""

import numpy as np
from scipy.linalg import blas, qr

from ..conventions.types import Array
from . import tuning
from .feasible import corrected
from .history import History
from .state import State


def simplex(state: State) -> bool:
    """Move `state` to the point where Lemke's path ends; return whether it found one."""
    state.history.begin("simplex", len(state))
    state.history.checkpoint()
    # Measure each variable from a finite bound, zero if it has one: a = origin + signs * x.
    signs = np.where((state.upper == 0) | np.isinf(state.lower), -1.0, 1.0)
    origin = np.where(signs > 0, state.lower, state.upper)
    hessian = state.hessian(np.arange(len(state))) * signs * signs[:, None]
    x, widths = signs * (state.a - origin), state.upper - state.lower
    linear = signs * state.gradient - hessian @ x

    # Eliminate the equalities: x = offset + spread @ z, where z lists the non-basic variables.
    columns = (state.basis * signs[:, None]).T
    rank = len(columns)
    order = qr(columns, mode="r", pivoting=True)[1] if rank else np.arange(len(x))
    basic, others = order[:rank], order[rank:]
    spread = np.eye(len(x))[:, others]
    spread[basic] = -np.linalg.solve(columns[:, basic], columns[:, others])
    offset = x - spread @ x[others]

    # What remains: minimise z'Qz/2 + c'z with z >= 0 and Gz <= h.
    bounded = np.flatnonzero(np.isfinite(widths))
    g = np.vstack([spread[bounded], -spread[basic]])
    h = np.append((widths - offset)[bounded], offset[basic])
    q, c = spread.T @ hessian @ spread, spread.T @ (linear + hessian @ offset)
    unit = np.abs(q).max(initial=0) or 1.0
    matrix = np.block([[q / unit, g.T], [-g, np.zeros((len(g), len(g)))]])
    z = lemke(matrix, np.append(c / unit, h), state.history)
    if z is None:
        return False
    a = np.clip(origin + signs * (offset + spread @ z[: len(others)]), state.lower, state.upper)
    if not corrected(state, a, state.a @ state.basis):
        return False
    state.move(np.arange(len(a)), a)
    return True


def lemke(matrix: Array, constant: Array, history: History) -> Array | None:
    """Find z >= 0 such that w = matrix @ z + constant >= 0 and w'z = 0, or return None.

    An artificial variable first makes every w non-negative. From then on, whenever a variable
    leaves the basis its complement enters, until the artificial one leaves. At a limit, it returns
    the z that it has reached.
    """
    size = len(constant)
    if constant.min(initial=0) >= 0:
        return np.zeros(size)
    cover = np.random.default_rng(0).uniform(1, 2, size)  # uneven, so that ratios do not tie
    # Row i gives the basic variable in_row[i] from the non-basic ones, with the constant last.
    # Variables are numbered w, then z, then the artificial one.
    table = np.asfortranarray(np.column_stack([matrix, cover, constant]))
    in_row, in_column, artificial = np.arange(size), np.arange(size, 2 * size + 1), 2 * size
    row, column = int((constant / cover).argmin()), size
    for _ in range(tuning.PIVOTS_EACH * size):
        history.count(steps=1)
        pivot, entering = table[row, column], table[:, column].copy()
        solved = -table[row] / pivot
        solved[column] = 1 / pivot
        table[:, column] = 0
        table = blas.dger(1.0, entering, solved, a=table, overwrite_a=True)
        table[row] = solved
        left = in_row[row]
        in_row[row], in_column[column] = in_column[column], left
        if left == artificial or history.spent():
            values = np.zeros(2 * size + 1)
            values[in_row] = table[:, -1]
            return values[size:-1]
        column = int(np.flatnonzero(in_column == (left + size) % (2 * size))[0])
        falling = np.flatnonzero(
            table[:, column] < -tuning.LEAST_PIVOT * np.abs(table[:, column]).max()
        )
        if not len(falling):
            return None
        ratios = np.maximum(table[falling, -1], 0) / -table[falling, column]
        ratios[in_row[falling] == artificial] *= 1 - 1e-9  # it wins a tie
        row = int(falling[ratios.argmin()])
    return None
