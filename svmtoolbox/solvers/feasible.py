"""From any starting guess to a point of the box that satisfies the equalities."""

import math

import numpy as np

from ..conventions.types import Array, Index, Mask
from ..kernels.measures import EPS
from . import tuning
from .problem import Infeasible
from .state import State


def feasible_point(state: State, guess: Array, target: Array) -> Array:
    """Return a feasible point near `guess`, moving as few variables off their bounds as it can."""
    a = np.clip(guess, state.lower, state.upper)
    if state.pairwise:
        a = fill_groups(state, a, target, np.arange(len(a)))
        terms = (np.abs(a) @ state.basis + np.abs(target)).max(initial=0)
        if (np.abs(a @ state.basis - target) > tuning.INCONSISTENT * terms).any():
            raise Infeasible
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
    return bool(
        (np.abs(target - a @ state.basis) <= tuning.SUM_ROUNDING * EPS * terms.max(initial=0)).all()
    )


def fill_groups(state: State, a: Array, sums: Array, among: Index) -> Array:
    """A copy of `a` in which the variables `among` bring each group as near its sum as they can."""
    a, groups = a.copy(), state.groups[among]
    inside = np.zeros(len(a))
    inside[among] = a[among]
    marks = state.basis if state.pairwise else state.basis[:, : len(sums)]
    missing, terms = sums - inside @ marks, np.abs(inside) @ marks + np.abs(sums)
    for group in np.flatnonzero(np.abs(missing) > tuning.SUM_ROUNDING * EPS * terms):
        _fill(state, a, among[groups == group], sums[group])
    return a


def _fill(state: State, a: Array, members: Index, total: float) -> None:
    values = a[members]
    missing = total - values.sum()
    rounding = tuning.SUM_ROUNDING * EPS * (np.abs(values).sum() + abs(total))
    if abs(missing) <= rounding:
        return
    bound = state.upper if missing > 0 else state.lower
    movable = members[values != bound[members]]
    values, slopes = a[movable], np.sign(missing) * state.gradient[movable]
    free = (state.lower[movable] < values) & (values < state.upper[movable])
    # Free variables go first, then those that are not 0; and among equals, those that gain most.
    if np.abs(bound[movable] - values)[free].sum() > abs(missing) + rounding:  # they suffice
        movable, values, slopes, free = movable[free], values[free], slopes[free], free[free]
    movable = movable[np.lexsort((slopes, values == 0, ~free))]
    full = np.searchsorted(np.cumsum(np.abs(bound - a)[movable]), abs(missing) + rounding)
    a[movable[:full]] = bound[movable[:full]]
    rest = total - a[members].sum()
    if full < len(movable) and rest * np.sign(missing) > rounding:
        last = movable[full]
        a[last] = np.clip(a[last] + rest, state.lower[last], state.upper[last])


def corrected(state: State, a: Array, target: Array) -> bool:
    """Try least-squares corrections in place: on the free variables, then on the non-zero."""
    for attempt in range(tuning.CORRECTIONS):
        if _satisfies(state, a, target):
            return True
        residual = target - a @ state.basis
        movable = (state.lower < a) & (a < state.upper)
        if attempt >= tuning.FREE_CORRECTIONS:
            inward = np.where(state.basis @ residual > 0, a < state.upper, a > state.lower)
            movable |= inward & (a != 0)
        step = np.linalg.lstsq(state.basis[movable].T, residual, rcond=tuning.INCONSISTENT)[0]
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
    excess, weights = math.fsum(weights.compress(weights != 0).data), weights.copy()
    able = np.flatnonzero(free & (np.abs(weights) > 2 * abs(excess)))
    if len(able):
        weights[able[np.abs(weights[able]).argmin()]] -= excess
    return weights


def restore_feasibility(state: State, target: Array, tol: float) -> None:
    """Put on its bound whatever only rounding keeps off it, and restore the equalities.

    The gradient is left as it was, for the certificate to recompute.
    """
    a, lower, upper = state.a, state.lower, state.upper
    room, sizes = np.minimum(a - lower, upper - a), np.abs(a)
    dust = ((room > 0) & (room <= tuning.DUST * EPS * sizes.max())).nonzero()[0]
    if len(dust):
        effect = state.gram.roots[dust] * state.gram.largest_root + state.ridge[dust]
        dust = dust[room[dust] * effect <= tuning.FINE * tol * state.scale()]
        a[dust] = np.where(a - lower < upper - a, lower, upper)[dust]
    terms = sizes @ abs(state.basis)
    if np.count_nonzero(np.abs(a @ state.basis - target) > tuning.DRIFT * EPS * terms):
        state.a = feasible_point(state, a, target)
    sums = target[: state.count].tolist()
    if 0 < len(sums) <= 2 and abs(sum(sums)) <= tuning.DEPENDENT * sum(map(abs, sums)):
        state.a = np.clip(balanced(state.a, (lower < state.a) & (state.a < upper)), lower, upper)
