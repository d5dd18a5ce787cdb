"""The route of large problems: screen roughly, then solve exactly over what is undecided."""

from collections.abc import Callable

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Stored
from ..kernels.tiles import SMALL
from .activeset import active_set
from .decomposition import MOST_HELD, TINY, Survey, decompose
from .interior import interior_point
from .lagrangian import augmented_lagrangian
from .lowrank import solve_in_primal
from .state import State

MOST_UNDECIDED = 1000  # for cvxopt and Newton steps; past this, SMO alone is faster
ROUGH, SLACK = 0.05, 1e-3  # the rough phase's tolerance, and the error allowed in its products
MANY_FREE = 800  # from here on, the primal may be the quicker way
FINE = 1e-3  # among few variables, this further factor is cheap, and settles the weights themselves


def screen(state: State, tol: float, exact: Callable[[Index], Array], with_cvxopt: bool) -> bool:
    """Solve to `tol`, and return whether cvxopt took part.

    The rough phase may use float32. ``exact(index)`` gives part of the gradient in float64.
    """
    if len(state) <= 2 * TINY and not isinstance(state.gram, Stored):
        state.gram = Stored(state.gram.matrix(), state.gram.definite)
    if not state.pairwise:
        augmented_lagrangian(state, 0.02, SLACK)
    elif len(state) <= TINY:
        decompose(state, tol * (FINE if len(state) <= SMALL else 1))
        return False
    else:
        decompose(
            state, ROUGH, slack=SLACK, until=lambda now: _screened(now) or now.free > MANY_FREE
        )
        if len(state.free()) > MANY_FREE:
            if solve_in_primal(state, tol, exact):
                return False
            decompose(state, ROUGH, slack=SLACK, until=_screened)
    return _finish(state, tol, exact, with_cvxopt)


def _screened(now: Survey) -> bool:
    return now.decided and now.gap < 0.3 * now.scale


def _finish(state: State, tol: float, exact: Callable[[Index], Array], with_cvxopt: bool) -> bool:
    """Solve over the undecided variables, and again if that makes violators of others."""
    stale, used = np.ones(len(state), bool), False
    for attempt in range(50):
        now = Survey(state)
        if attempt and not now.gap > state.goal(now.gap, tol):
            break
        band = now.gap / 2 if state.pairwise else min(now.gap, ROUGH * now.scale)
        index = now.undecided(now.within(band))
        fresh = index[stale[index]]
        state.gradient[fresh], stale[fresh] = exact(fresh), False
        dense = len(index) <= min(MOST_HELD, 2 * max(now.free, MOST_UNDECIDED))
        part = state.part(index, dense=dense)
        if state.pairwise:
            decompose(part, tol * (FINE if len(part) <= SMALL / 2 else 1))
        elif len(index) > MOST_UNDECIDED:
            augmented_lagrangian(part, tol / 2)
        else:
            used = used or (with_cvxopt and interior_point(part, accuracy=3e-3, distance=0.01))
            active_set(part, tol / 100)
        state.absorb(index, part, (tol / 100 if attempt else 1e-4) * now.scale)
    return used
