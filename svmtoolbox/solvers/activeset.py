"""The active-set method: Newton steps on the free variables, the others being held at bounds."""

import numpy as np

from ..conventions.types import Array, Index
from . import tuning
from .face import Face
from .state import State


def active_set(state: State, tol: float, floor: float = 0, rounds: int | None = None) -> None:
    """Minimise over the free variables, free the worst violators, and repeat.

    It stops at a violation of `tol` of the problem's scale, or of `floor`, or at rounding.
    """
    free, stalls, futile = state.free(), 0, 0
    face = free
    for _ in range(rounds or tuning.ROUNDS + tuning.ROUNDS_EACH * len(state)):
        state.history.checkpoint()
        before = state.a.copy()
        free = minimise_face(state, free, max(tol * state.scale(), floor))
        repeated, face = np.array_equal(face, np.sort(free)), np.sort(free)
        if state.pairwise:
            state.centre()
        violations = state.violations()
        worst, scale, noise = violations.max(), state.scale(), state.noise()
        moved = not np.array_equal(before, state.a)
        futile += bool(worst < tuning.NOISY * noise or scale < noise or (repeated and moved))
        if not worst > max(tol * scale, floor, 2 * noise) or futile == tuning.FUTILE_ROUNDS:
            return
        stalls = 0 if moved else stalls + 1
        if stalls > tuning.STALLS + tuning.STALLS_EACH * state.basis.shape[1]:
            break
        free = np.union1d(free, _entering(state, violations, len(free), stalls))


def _entering(state: State, violations: Array, free: int, stalls: int) -> Index:
    """Choose the variables to free. At a degenerate vertex, one at a time, as in the simplex."""
    violators = np.flatnonzero(violations >= tuning.WORST_SHARE * violations.max())
    violators = violators[np.argsort(-violations[violators], kind="stable")]
    if stalls > 1 and not state.pairwise:  # at random, which breaks cycles
        return violators[[np.random.default_rng(stalls).integers(len(violators))]]
    # A sum is kept only if some variables of its group rise while others fall.
    kinds = 2 * state.groups[violators] + (state.slope()[violators] > 0)
    each = 1 if stalls > 1 else tuning.LEAST_FREED + int(tuning.FREED_SHARE * free)
    return np.concatenate([violators[kinds == kind][:each] for kind in np.unique(kinds)])


def minimise_face(state: State, free: Index, goal: float) -> Index:
    """Take Newton steps on `free`, holding each variable that meets a bound; return the rest."""
    if not len(free):
        return free
    goal = max(goal / 4, state.noise())
    face = Face(state, free, goal)
    while not state.history.spent() and state.history.allowance >= 0 and face.step(goal):
        state.history.count(
            steps=1, nanoseconds=tuning.CALL_COST + 3 * tuning.ENTRY_COST * len(free) ** 2
        )
    state.move(free, face.a)
    state.multipliers += face.multipliers()
    return free[np.append(face.basic, face.others)]
