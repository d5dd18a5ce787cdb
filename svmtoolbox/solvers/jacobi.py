"""Jacobi's method, for more variables than a block holds under a kernel that is nearly diagonal.

A narrow kernel in many dimensions makes every point a support vector, and leaves each almost
alone. Working sets would visit them a few thousand at a time, again and again. Here all move at
once, to the optimum that they would have if K were its diagonal.
"""

import numpy as np

from ..conventions.types import Array
from . import tuning
from .feasible import feasible_point
from .lowrank import primal_step
from .state import State


def jacobi_steps(state: State, target: Array, tol: float) -> bool:
    """Step for as long as that beats working sets. Return whether any step was taken."""
    gram, everything, taken = state.gram, np.arange(len(state)), False
    if len(state) <= tuning.JACOBI_FROM or not _looks_diagonal(state):
        return False
    state.history.begin("jacobi", len(state))
    curvature = gram.diagonal + state.ridge
    for _ in range(tuning.JACOBI_STEPS):
        multipliers, accuracy = state.multipliers.copy(), tuning.FINE * tol * state.scale()
        a = primal_step(state, slice(None), state.basis, target, curvature, accuracy, True)
        a = feasible_point(state, a, target)
        if not _gains(state, a - state.a, tol * state.scale()):
            state.multipliers = multipliers
            break
        state.move(everything, a)
        taken = True
    return taken


def _looks_diagonal(state: State) -> bool:
    """A glance at a few rows. Alternating signs cancel what all rows share, as the bias will."""
    gram = state.gram
    if not (gram.definite and gram.machines == 1 and not gram.linear and gram.diagonal.all()):
        return False
    rows = np.linspace(0, len(state) - 1, tuning.GLANCED_ROWS).astype(np.intp)
    signs = (-1.0) ** np.arange(len(rows))
    total = gram.product(rows, signs / gram.diagonal[rows], single=True)
    return bool(total @ total < tuning.LONE * len(rows))


def _gains(state: State, step: Array, goal: float) -> bool:
    """Whether many slopes need this step, and a sample of them hardly feels the other variables."""
    own = state.gram.diagonal * step
    needed, moved = (np.abs(own) > goal / 2).nonzero()[0], (step != 0).nonzero()[0]
    if len(needed) <= tuning.JACOBI_FROM:
        return False
    sample = needed[:: len(needed) // tuning.SAMPLED_SLOPES]
    spill = state.gram.product(moved, step[moved], sample) - own[sample]
    return bool(np.linalg.norm(spill) < tuning.MOST_SPILL * np.linalg.norm(own[sample]))
