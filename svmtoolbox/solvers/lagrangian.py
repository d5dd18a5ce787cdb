"""SMO for general equalities, such as those of a basis phi, by the method of multipliers.

SMO can keep only sums. For the other equalities, R'a = t, each round minimises the objective
plus nu'(R'a - t) + rho |R'a - t|^2 / 2, which is the same kind of problem with K + rho RR' for
K, and then adds rho (R'a - t) to nu.
"""

from dataclasses import replace

import numpy as np

from ..conventions.types import Array
from ..kernels.gram import Augmented, Stored
from .decomposition import TINY, decompose
from .feasible import corrected, feasible_point
from .state import State


def augmented_lagrangian(state: State, tol: float, slack: float = 0) -> None:
    """Move `state` to within about `tol` of the optimum; `slack` is as in `decompose`."""
    count, target, log = state.count, state.a @ state.basis, state.log
    tall = state.basis[:, count:]
    widths = (state.upper - state.lower)[state.upper > state.lower]
    # Rows of R get about the weight of rows of K; more if the box is too narrow to move nu.
    weight = max(np.abs(state.gram.diagonal).mean(), 0.1 * (state.scale() or 1) / widths.mean())
    rho = least = 0.5 * (weight or 1.0) * len(state) / (tall**2).sum()

    def scale(sums: Array) -> float:
        return log.scale(np.append(sums, state.multipliers[count:]))

    inner = replace(state, basis=state.basis[:, :count], multipliers=state.multipliers[:count])
    inner.log = replace(log, scale=scale)
    accuracy, previous, built = max(tol, 0.2 if slack else 1e-3), np.inf, 0.0
    for _ in range(40):
        if rho != built:
            inner.gram, built = Augmented(state.gram, np.sqrt(rho) * tall), rho
            if isinstance(state.gram, Stored) and (len(state) <= 2 * TINY or not slack):
                inner.gram = Stored(inner.gram.matrix(), state.gram.definite)
        pull = state.multipliers[count:] + rho * (state.a @ tall - target[count:])
        inner.gradient = state.gradient + tall @ pull
        decompose(inner, accuracy, slack=slack)
        residual = inner.a @ tall - target[count:]
        state.multipliers = np.append(inner.multipliers, state.multipliers[count:] + rho * residual)
        state.a, state.gradient = inner.a, inner.gradient - tall @ state.multipliers[count:]
        # About what removing the residual would do to the gradient.
        effect = least * np.abs(tall @ residual).max() - 8 * state.noise()
        error = max(effect, 0) / (state.scale() or np.inf)
        if accuracy <= tol and not error > tol and corrected(state, state.a.copy(), target):
            break
        if error > previous / 2 and error > accuracy:
            rho = min(4 * rho, 1e5 * least)
        accuracy, previous = max(min(tol, error), min(accuracy / 2, error / 10), tol * 1e-3), error
    vars(log).update(vars(inner.log), scale=log.scale)
    state.move(np.arange(len(state)), feasible_point(state, state.a, target), slack * state.scale())
