"""SMO on a block that is held in memory, with Newton steps where it crawls."""

import numpy as np

from . import loops
from .activeset import active_set, minimise_face
from .state import State


def solve_block(state: State, tol: float) -> None:
    """Bring the gap down to `tol`, given in the gradient's units. Variables are sorted by group."""
    size = len(state)
    for attempt in range(12):
        # Newton steps cost a factorisation: give SMO about as long first.
        free = len(state.free())
        if _pair_steps(state, tol, (4 + attempt) * size + free**3 // (30 * size)):
            return
        minimise_face(state, state.free(), tol)
    active_set(state, tol / state.scale() / 2, rounds=50)


def _pair_steps(state: State, tol: float, most: int) -> bool:
    kernel, size = state.gram.matrix(), len(state)
    slope = state.slope()  # near zero, so that tagging loses no digit that matters
    vectors = [state.ridge, state.lower, state.upper, state.a, slope]
    if state.count:
        starts = np.searchsorted(state.groups, np.arange(state.count + 1))
    else:  # A spare variable that costs nothing turns pair steps into single ones.
        kernel, starts = np.pad(kernel, (0, 1)), np.array([0, size + 1])
        vectors = [np.append(v, end) for v, end in zip(vectors, (0, -np.inf, np.inf, 0, 0))]
    kernel = np.ascontiguousarray(kernel).view()
    kernel.flags.writeable = False
    ridge, lower, upper, a, slope = vectors
    while True:
        burst = min(most, 10**8 // size)  # an interrupt gets through between bursts
        steps, gap, curved = loops.smo_steps(
            kernel, ridge, lower, upper, starts, a, slope, tol, burst
        )
        state.log.iterations += steps
        state.log.indefinite |= curved
        most -= steps
        if steps < burst or not most:
            break
    state.a, state.gradient = a[:size], slope[:size] - state.basis @ state.multipliers
    return gap <= tol
