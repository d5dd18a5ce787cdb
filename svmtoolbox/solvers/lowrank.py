"""Newton's method in the primal, for when only the ridge holds thousands of free variables.

That is the case of squared slacks, and of a hard margin on overlapping classes. Working sets
crawl there, because K is nearly singular; but then K = LL' with few columns. A step d of the
variables acts through w = L'd alone, and for given w and multipliers each variable is known:
d_i = -(slope_i + (Lw)_i) / ridge_i, clipped to its box. So Newton need only find w.
"""

from collections.abc import Callable

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.threads import checkpoint
from .decomposition import Survey
from .feasible import feasible_point
from .state import State

MOST_VALUES = 5 * 10**7  # in L
MOST_RANK = 500


def solve_in_primal(state: State, tol: float, exact: Callable[[Index], Array]) -> bool:
    """Return whether the method applies and reaches `tol`. `exact` is as in `screen`."""
    if not _held_by_ridge(state) or (rows := _factor(state)) is None:
        return False
    state.gradient = exact(np.arange(len(state)))
    for _ in range(6):  # each pass removes most of what L and rounding left
        _primal_step(state, rows)
        gap = Survey(state).gap
        if gap <= state.goal(gap, tol):
            return True
    return False


def _held_by_ridge(state: State) -> bool:
    """Tell whether the ridge stops the variables before their bounds do."""
    widths = state.upper - state.lower
    pull = (state.ridge * widths)[widths > 0]
    return bool(state.gram.definite and pull.min() > 0.1 * state.scale())


def _factor(state: State) -> Array | None:
    """L' by pivoted Cholesky, if few columns leave a remainder that the ridge dominates."""
    remainder, enough = state.gram.diagonal.copy(), state.ridge[state.ridge > 0].min() / 4
    rows = np.empty((min(MOST_RANK, MOST_VALUES // len(state)), len(state)))
    for rank in range(len(rows)):
        checkpoint()
        pivot = remainder.argmax(axis=0, keepdims=True)
        if remainder.sum() <= enough or remainder[pivot] <= 1e-14 * state.gram.diagonal[pivot]:
            return rows[:rank]
        if rank == 150 and remainder.sum() > 0.1 * state.gram.diagonal.sum():
            break  # far too slow a decay
        column = state.gram.product(pivot, np.ones(1)) - rows[:rank, pivot[0]] @ rows[:rank]
        rows[rank] = column / np.sqrt(remainder[pivot])
        remainder -= rows[rank] ** 2
    return None


def _primal_step(state: State, rows: Array) -> None:
    """Move `state` to the optimum of the problem in which ``rows.T @ rows`` stands for K."""
    rank, both = len(rows), np.vstack([rows, state.basis.T])
    ridge = np.where(state.ridge > 0, state.ridge, 1)  # a variable without one has no room
    lower, upper = state.lower - state.a, state.upper - state.a
    own = np.arange(len(both)) < rank  # the unknowns are w, then the multipliers' change
    unknowns, slope = np.zeros(len(both)), state.slope()

    def step_at(slope: Array) -> Array:
        return np.clip(-slope / ridge, lower, upper)

    for _ in range(100):
        checkpoint()
        step = step_at(slope)
        free = (lower < step) & (step < upper)
        scaled = both[:, free] / np.sqrt(ridge[free])
        hessian = scaled @ scaled.T + np.diag(np.where(own, 1, 1e-10 / ridge.max()))
        newton = np.linalg.solve(hessian, both @ step - own * unknowns)
        change, short, long = newton @ both, 0.0, 2.0
        for _ in range(40):  # bisect on the derivative, which rises along the line
            length = (short + long) / 2
            rise = (own * newton) @ (unknowns + length * newton) - change @ step_at(
                slope + length * change
            )
            short, long = (length, long) if rise < 0 else (short, length)
        unknowns, slope = unknowns + length * newton, slope + length * change
        if np.abs(change).max() <= 1e-10 * np.abs(slope).max():
            break
    step, target = step_at(slope), state.a @ state.basis
    a = np.select([step == lower, step == upper], [state.lower, state.upper], state.a + step)
    state.move(np.arange(len(a)), feasible_point(state, a, target))
    state.multipliers += unknowns[rank:]
