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
from .lowrank import solve_in_primal
from .state import State

MOST_UNDECIDED = 1000  # for cvxopt and Newton steps; past this, SMO alone is faster
MANY_FREE = 800  # from here on, the primal may be the quicker way
FINE = 1e-3  # among few variables, this further factor is cheap, and settles the weights themselves


def screen(state: State, tol: float, exact: Callable[[Index], Array], with_cvxopt: bool) -> bool:
    """Solve to `tol`, and return whether cvxopt took part.

    The rough phase may use float32. ``exact(index)`` gives part of the gradient in float64.
    """
    if len(state) <= 2 * TINY and not isinstance(state.gram, Stored):
        state.gram = Stored(state.gram.matrix(), state.gram.definite)
    if not state.pairwise:
        augmented_lagrangian(state, 0.02, 1e-3)
    elif len(state) <= TINY:
        decompose(state, tol * (FINE if len(state) <= SMALL else 1))
        return False
    else:
        decompose(state, 0.05, 1e-3, most_free=MANY_FREE)
        if len(state.free()) > MANY_FREE:
            if solve_in_primal(state, tol, exact):
                return False
            decompose(state, 0.05, 1e-3)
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
