"""The route of large problems: screen roughly, then solve exactly over what is undecided."""

from collections.abc import Callable

import numpy as np

from ..conventions.inputs import Array, Index
from ..kernels.gram import Stored
from ..kernels.tiles import SMALL
from .activeset import active_set
from .decomposition import MOST_HELD, TINY, decompose, survey, undecided
from .interior import interior_point
from .lagrangian import augmented_lagrangian
from .lowrank import factor, held_by_ridge, primal_step
from .state import State

MOST_UNDECIDED = 1000  # for cvxopt and Newton steps; past this, SMO alone is faster
FINE = 1e-3  # among few variables, this further factor is cheap, and settles the weights themselves


def screen(state: State, tol: float, exact: Callable[[Index], Array], with_cvxopt: bool) -> bool:
    """Solve to `tol`, and return whether cvxopt took part.

    The rough phase may use float32. ``exact(index)`` gives part of the gradient in float64.
    """
    if len(state) <= 2 * TINY and not isinstance(state.gram, Stored):
        state.gram = Stored(state.gram.matrix(), state.gram.definite)
    if not state.pairwise:
        augmented_lagrangian(state, 0.02, 1e-3)
    elif len(state) > TINY:
        _rough(state, tol, exact)
    else:
        decompose(state, tol * (FINE if len(state) <= SMALL else 1))
        return False
    stale, used = np.ones(len(state), bool), False
    for attempt in range(50):
        gap, violations = survey(state)
        scale = state.scale()
        state.log.report(len(state), gap, scale, violations)
        if attempt and not gap > state.goal(gap, tol):
            break
        band = gap / 2 if state.pairwise else min(gap, 0.05 * scale)
        index = undecided(state, violations, int(np.count_nonzero(violations > -band)))
        fresh = index[stale[index]]
        state.gradient[fresh], stale[fresh] = exact(fresh), False
        few = len(index) - len(state.free()) < len(index) / 2 or len(index) <= 2 * MOST_UNDECIDED
        part = state.part(index, dense=few and len(index) <= MOST_HELD)
        if state.pairwise:
            decompose(part, tol * (FINE if len(part) <= SMALL / 2 else 1))
        elif len(index) > MOST_UNDECIDED:
            augmented_lagrangian(part, tol / 2)
        else:
            used = used or (with_cvxopt and interior_point(part, accuracy=3e-3, distance=0.01))
            active_set(part, tol / 100)
        state.absorb(index, part, (tol / 100 if attempt else 1e-4) * scale)
    return used


def _rough(state: State, tol: float, exact: Callable[[Index], Array]) -> None:
    """Decompose, but leave to the primal what turns out to be held by the ridge."""
    decompose(state, 0.05, 1e-3, most_free=800)
    if len(state.free()) <= 800:
        return
    if held_by_ridge(state) and (rows := factor(state)) is not None:
        state.gradient = exact(np.arange(len(state)))
        for _ in range(6):  # each pass removes most of what L and rounding left
            primal_step(state, rows)
            gap = survey(state)[0]
            if gap <= state.goal(gap, tol):
                return
    decompose(state, 0.05, 1e-3)
