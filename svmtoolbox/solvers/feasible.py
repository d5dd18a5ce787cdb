"""From any starting guess to a point of the box that satisfies the equalities."""

import math

import numpy as np

from ..conventions.types import Array, Mask
from ..kernels.measures import EPS
from .problem import Infeasible
from .state import State


def feasible_point(state: State, guess: Array, target: Array) -> Array:
    """Return a feasible point near `guess`, moving as few variables off their bounds as it can."""
    a = np.clip(guess, state.lower, state.upper)
    if state.pairwise:
        for group, total in enumerate(target):
            _fill(state, a, group, total)
        return a
    if corrected(state, a, target):
        return a
    a = np.clip(0, state.lower, state.upper)
    if not _satisfies(state, a, target):
        a = _vertex(state, target)
        corrected(state, a, target)
    return a


def _satisfies(state: State, a: Array, target: Array) -> bool:
    terms = np.abs(a) @ np.abs(state.basis)
    return bool((np.abs(target - a @ state.basis) <= 16 * EPS * terms.max(initial=0)).all())


def _fill(state: State, a: Array, group: int, total: float) -> None:
    """Bring one group's sum to `total`."""
    members = state.basis[:, group]
    missing = total - a @ members
    rounding = 16 * EPS * (np.abs(a) @ members + abs(total))
    if abs(missing) <= rounding:
        return
    bound = state.upper if missing > 0 else state.lower
    free = (state.lower < a) & (a < state.upper)
    movable = np.flatnonzero((members > 0) & (a != bound))
    movable = movable[np.lexsort((a[movable] == 0, ~free[movable]))]  # free, then non-zero, first
    reach = np.cumsum(np.abs(bound - a)[movable])
    full = np.searchsorted(reach, abs(missing) + rounding)
    a[movable[:full]] = bound[movable[:full]]
    rest = total - a @ members
    if full < len(movable) and rest * np.sign(missing) > rounding:
        last = movable[full]
        a[last] = np.clip(a[last] + rest, state.lower[last], state.upper[last])
    elif abs(rest) > 1e-10 * (abs(missing) + abs(total)) + rounding:
        raise Infeasible


def corrected(state: State, a: Array, target: Array) -> bool:
    """Try least-squares corrections in place: on the free variables, then on the non-zero."""
    for attempt in range(12):
        if _satisfies(state, a, target):
            return True
        residual = target - a @ state.basis
        movable = (state.lower < a) & (a < state.upper)
        if attempt >= 3:
            inward = np.where(state.basis @ residual > 0, a < state.upper, a > state.lower)
            movable |= inward & (a != 0)
        step = np.linalg.lstsq(state.basis[movable].T, residual, rcond=1e-9)[0]
        a[movable] = np.clip(a[movable] + step, state.lower[movable], state.upper[movable])
    return _satisfies(state, a, target)


def _vertex(state: State, target: Array) -> Array:
    from scipy.optimize import linprog

    unit = np.abs(target).max() / np.abs(state.basis).max() or 1.0
    bounds = np.column_stack([state.lower, state.upper]) / unit
    result = linprog(np.zeros(len(state)), A_eq=state.basis.T, b_eq=target / unit, bounds=bounds)
    if result.x is None:
        raise Infeasible
    ends = [result.x <= bounds[:, 0], result.x >= bounds[:, 1]]
    return np.select(ends, [state.lower, state.upper], result.x * unit)


def balanced(weights: Array, free: Mask) -> Array:
    """Make the weights add up to exactly 0, since a far origin would magnify what is left.

    The others are whole multiples of the last digit of the smallest, so that one can take it all.
    """
    excess, weights = math.fsum(weights[weights != 0].tolist()), weights.copy()
    able = np.flatnonzero(free & (np.abs(weights) > 2 * abs(excess)))
    if len(able):
        weights[able[np.abs(weights[able]).argmin()]] -= excess
    return weights


def tidy(state: State, target: Array, tol: float) -> None:
    """Put on its bound whatever only rounding keeps off it, and restore the equalities.

    The gradient is left as it was, for the certificate to recompute.
    """
    free = state.free()
    a, lower, upper = state.a[free], state.lower[free], state.upper[free]
    nearest = np.where(a - lower < upper - a, lower, upper)
    dust = np.abs(a - nearest) <= 256 * EPS * np.abs(state.a).max()
    if dust.any():
        effect = state.gram.roots[free] * state.gram.largest_root + state.ridge[free]
        dust &= np.abs(a - nearest) * effect <= 1e-3 * tol * state.scale()
        state.a[free[dust]] = nearest[dust]
    terms = np.abs(state.a) @ np.abs(state.basis)
    if (np.abs(state.a @ state.basis - target) > 64 * EPS * terms).any():
        state.a = feasible_point(state, state.a, target)
    sums = target[: state.count]
    if state.count and abs(sums.sum()) <= 1e-12 * np.abs(sums).sum():
        a = balanced(state.a, (state.lower < state.a) & (state.a < state.upper))
        state.a = np.clip(a, state.lower, state.upper)
