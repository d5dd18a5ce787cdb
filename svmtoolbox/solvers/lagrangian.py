"""SMO for general equalities, such as those of a basis phi, by the method of multipliers.

SMO can keep only sums. For the other equalities, R'a = t, each round minimises the objective
plus nu'(R'a - t) + rho |R'a - t|^2 / 2, which is the same kind of problem with K + rho RR' for
K, and then adds rho (R'a - t) to nu.
"""

from dataclasses import replace

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Augmented
from . import tuning
from .decomposition import descend
from .feasible import corrected, feasible_point
from .state import State
from .survey import Survey


def augmented_lagrangian(state: State, index: Index, now: Survey, goal: float) -> None:
    """Bring the gap over the variables `index` down to about `goal`."""
    count, scale = state.count, now.scale or now.gap
    tall, held = state.basis[:, count:], state.a @ state.basis
    target, own = state.a @ tall, tall[index]
    pinned = replace(state, lower=state.a.copy(), upper=state.a.copy())  # only `index` may move
    pinned.lower[index], pinned.upper[index] = state.lower[index], state.upper[index]
    widths = (state.upper - state.lower)[state.upper > state.lower]
    # Rows of R get about the weight of rows of K; more if the box is too narrow to move nu.
    weight = max(np.abs(state.gram.diagonal).mean(), tuning.NARROW_BOX * scale / widths.mean())
    rho = least = tuning.PENALTY * (weight or 1.0) * len(index) / ((own**2).sum() or 1.0)

    def scale_of(sums: Array) -> float:
        return state.scale_of(np.append(sums, state.multipliers[count:]))

    # It shares `a` and `error` with `state`.
    inner = replace(state, basis=state.basis[:, :count], multipliers=state.multipliers[:count])
    inner.scale_of, inner.gradient = scale_of, np.empty(len(state))
    accuracy, previous, built = max(goal, now.gap / tuning.FIRST_PENALISED_GAIN), np.inf, 0.0
    for _ in range(tuning.MULTIPLIER_ROUNDS):
        if rho != built:
            inner.gram, built = Augmented(state.gram, np.sqrt(rho) * tall), rho
        pull = state.multipliers[count:] - rho * target
        inner.linear = state.linear + tall @ pull
        inner.gradient[index] = state.gradient[index] + own @ (pull + rho * (state.a @ tall))
        descend(inner, index, 0, accuracy)
        residual = state.a @ tall - target
        state.multipliers = np.append(inner.multipliers, state.multipliers[count:] + rho * residual)
        state.gradient[index] = inner.gradient[index] - own @ state.multipliers[count:]
        # About what removing the residual would do to the gradient.
        error = least * np.abs(own @ residual).max() - 8 * state.noise()
        if accuracy <= goal and not error > goal and corrected(pinned, state.a.copy(), held):
            break
        if error > previous / 2 and error > accuracy:
            rho = min(tuning.PENALTY_GROWTH * rho, tuning.MOST_PENALTY * least)
        accuracy = max(
            min(goal, error), min(accuracy / 2, error / tuning.AHEAD), goal * tuning.FINE
        )
        previous = error
    state.move(
        index, feasible_point(pinned, state.a, held)[index], index, goal / tuning.CLEAR_OF_ERROR**2
    )
