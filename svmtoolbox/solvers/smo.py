"""SMO on a block that is held in memory, with Newton steps where it crawls."""

import numpy as np

from ..kernels.gram import read_only
from ..runtime.threads import checkpoint
from . import loops
from .activeset import active_set, minimise_face
from .state import State


def solve_block(state: State, tol: float, deep: bool) -> bool:
    """Bring the gap down to `tol`, in the gradient's units, and return whether that worked.

    Variables are sorted by group. `deep` says that the free ones are about known, so that few
    Newton steps would do.
    """
    size = len(state)
    for attempt in range(12):
        # Give SMO about as long as Newton steps would take. A step costs a nanosecond a variable.
        free = len(state.free())
        newton = (3e5 if deep else 2e6) + (0 if state.log.stiff else free**3 / 30)
        steps = (1 if state.log.stiff else 4) * size + int(newton / size)
        # Overshooting speeds a slow tail up, as in successive over-relaxation.
        if _pair_steps(state, tol, steps, 1.5 if 2 * free > size else 1.0):
            return True
        if attempt or len(state.free()) < 2 * free + 400:
            minimise_face(state, state.free(), tol)
    return active_set(state, tol / (2 * state.scale() or np.inf), rounds=50)


def _pair_steps(state: State, tol: float, most: int, overshoot: float) -> bool:
    kernel, size = state.gram.matrix(), len(state)
    slope = state.slope()  # near zero, so that tagging loses no digit that matters
    vectors = [state.ridge, state.lower, state.upper, state.a, slope]
    if state.count:
        starts = state.groups.searchsorted(np.arange(state.count + 1))
    else:  # A spare variable that costs nothing turns pair steps into single ones.
        kernel, starts = np.pad(kernel, (0, 1)), np.array([0, size + 1])
        vectors = [np.append(v, end) for v, end in zip(vectors, (0, -np.inf, np.inf, 0, 0))]
    kernel = read_only(np.ascontiguousarray(kernel))
    while most:
        checkpoint()
        burst = min(most, 10**8 // size)  # an interrupt gets through between bursts
        steps, gap, curved = loops.smo_steps(kernel, starts, *vectors, tol, burst, overshoot)
        state.log.iterations += steps
        state.log.indefinite |= curved
        most = most - steps if steps == burst else 0
    state.a, state.gradient = vectors[3][:size], vectors[4][:size] - state.basis @ state.multipliers
    return gap <= tol
