"""The interior-point method for a kernel of low rank, K = LL' (Fine and Scheinberg, 2001).

It takes some thirty steps however large C is, and however many points tie on the margin. Each
solves one small system in the primal weights, as `lowrank` does, but over all the variables.
"""

import numpy as np
from scipy.linalg import lapack

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Points
from ..kernels.tiles import halves
from ..runtime.threads import WAKING, share
from . import tuning
from .state import State


def weighted_gram(rows: Points, weights: Array) -> Array:
    """rows' diag(weights) rows, on all cores."""
    (count, width), roots = rows.shape, np.sqrt(weights)[:, None]
    nanoseconds = 2 * count * width**2 * tuning.PAIR_COST
    bands = halves(count, count) if nanoseconds > WAKING else [slice(None)]
    parts = np.zeros((len(bands), width, width))

    def work(i: int) -> None:
        scaled = rows[bands[i]] * roots[bands[i]]
        parts[i] = dense(scaled.T @ scaled)

    share(work, range(len(bands)), nanoseconds)
    return np.add.reduce(parts)


def step_nanoseconds(rows: Points, in_hessian: int) -> float:
    """About the time of a Newton step in the primal weights, with so many rows in its Hessian."""
    count, width = rows.shape
    entries = rows.nnz / max(count, 1) if is_sparse(rows) else width
    pairs = entries**2 * (tuning.SPARSE_PAIR_COST if is_sparse(rows) else tuning.PAIR_COST)
    sweep = count * (tuning.ROW_COST + tuning.ENTRY_COST * entries)
    return float(tuning.CALL_COST + sweep + in_hessian * pairs + width**3 * tuning.PAIR_COST)


def central_nanoseconds(state: State, features: Points) -> float:
    """About how long the central path would take; inf where it does not apply."""
    bounded = np.isfinite(state.upper - state.lower).all()
    if not (bounded and state.gram.definite) or features.shape[1] > tuning.MOST_CENTRAL:
        return np.inf
    return tuning.USUAL_STEPS * step_nanoseconds(features, len(state))


def beside_basis(factor: Points, basis: Array) -> Points:
    from scipy.sparse import csr_array, hstack

    sparse = is_sparse(factor)
    return hstack([factor, csr_array(basis)], "csr") if sparse else np.hstack([factor, basis])


def follow_central_path(state: State, factor: Points, target: Array) -> None:
    """Bring `state.a` near the optimum, by Mehrotra's predictor and corrector. Bounds are finite.

    The gradient is left as it was.
    """
    state.history.begin("central path", len(state))
    index = np.flatnonzero(state.lower < state.upper)
    both = beside_basis(factor[index], state.basis[index])
    lower, upper = state.lower[index], state.upper[index]
    ridge, linear, rank = state.ridge[index], state.linear[index], factor.shape[1]
    own, scale = np.arange(both.shape[1]) < rank, state.scale() or 1.0
    # Row 0 is for the lower bounds and row 1 for the upper: the room left, and its multiplier.
    room, sides = np.array([upper - lower] * 2) / 2, np.array([[1.0], [-1.0]])
    force, multipliers = np.full(room.shape, scale), np.zeros(len(own))
    wanted = np.append(np.zeros(rank), target)
    for _ in range(tuning.CENTRAL_STEPS):
        a, ratios, mean = lower + room[0], force / room, np.mean(room * force)
        if (
            not mean > tuning.CENTRAL_ACCURACY * scale * room.min(axis=0).max()
            or state.history.spent()
        ):
            break
        sums, inverse = a @ both, 1 / (ridge + ratios[0] + ratios[1])
        slope = both @ np.where(own, sums, multipliers) + ridge * a + linear
        system = weighted_gram(both, inverse) + np.diag(own)
        cholesky, failed = lapack.dpotrf(system.T, overwrite_a=True)
        if failed:
            break
        aims = np.zeros_like(room)  # for each product of room and force, over the room
        for corrector in False, True:
            pull = aims[0] - aims[1] - slope
            unknowns = lapack.dpotrs(cholesky, (inverse * pull) @ both + ~own * (sums - wanted))[0]
            moves = sides * (inverse * (pull - both @ unknowns))
            changes = aims - force - ratios * moves
            length = 1 / max(
                1, -min((moves / room).min(), (changes / force).min()) / tuning.TO_BOUND
            )
            if not corrector:
                reached = np.mean((room + length * moves) * (force + length * changes))
                aims = ((reached / mean) ** 3 * mean - moves * changes) / room
        room += length * moves
        force += length * changes
        multipliers += length * unknowns
        state.history.count(steps=1)
    room[room * scale < force * room.min(axis=0).max()] = 0  # those bounds hold
    state.a[index] = np.where(room[0] < room[1], lower + room[0], upper - room[1])
    state.multipliers = multipliers[rank:]
