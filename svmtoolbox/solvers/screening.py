"""Large problems with general equalities, such as those of a basis phi.

SMO can keep only sums, so the other equalities enter as an augmented Lagrangian. That screens
out the variables that sit at a bound, and the undecided ones get an exact solver.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..conventions.inputs import Array, Index
from ..kernels.gram import Augmented
from .activeset import active_set
from .decomposition import decompose
from .feasible import corrected, feasible_point
from .interior import interior_point
from .state import State

MOST_UNDECIDED = 1000  # for cvxopt and Newton steps; past this, SMO alone is faster


def screen(state: State, tol: float, exact: Callable[[Index], Array], with_cvxopt: bool) -> bool:
    """Solve to `tol`, and return whether cvxopt took part."""
    target, everything = state.a @ state.basis, np.arange(len(state))
    rough = max(tol, 1e-2)
    error = _augmented(state, target, rough)
    if len(state.free()) > 0.8 * MOST_UNDECIDED:
        state.gradient = exact(everything)
        _augmented(state, target, tol / 4)
        state.move(everything, feasible_point(state, state.a, target))
        return False
    a = state.a.copy()
    if not corrected(state, a, target):
        _augmented(state, target, error * 1e-3)
        a = feasible_point(state, state.a, target)
    state.move(everything, a, 1e-3 * state.scale())
    used = False
    for attempt in range(30):
        violations, scale = state.violations(), state.scale()
        worst = violations.max()
        state.log.report(worst / scale if scale else np.inf)
        if attempt and not worst > max(tol * scale, 2 * state.noise()):
            break
        index = _undecided(state, violations, 2 * error * scale)
        part = state.part(index, dense=True)
        if not attempt:
            part.gradient = exact(index)
            used = with_cvxopt and len(index) <= MOST_UNDECIDED and interior_point(part, 1e-7)
        active_set(part, tol / 100)
        state.absorb(index, part, 0 if attempt else 1e-4 * scale)
    return used


def _undecided(state: State, violations: Array, band: float) -> Index:
    """The free variables, and those nearest to leaving their bound."""
    free = state.free()
    near = np.count_nonzero(violations > -band) - len(free)
    count = min(len(state), len(free) + int(np.clip(near, 4 * state.basis.shape[1], 300)))
    violations[free] = np.inf
    return np.sort(np.argpartition(-violations, count - 1)[:count])


def _augmented(state: State, target: Array, tol: float) -> float:
    """The method of multipliers, on the equalities R'a = t that are not sums.

    Each round minimises the objective plus nu'(R'a - t) + rho |R'a - t|^2 / 2, which is the
    same kind of problem with K + rho RR' for K, and then adds rho (R'a - t) to nu.
    """
    count, scale = state.count, state.log.scale
    tall, target = state.basis[:, count:], target[count:]
    widths = (state.upper - state.lower)[state.upper > state.lower]
    stiffness = max(np.abs(state.gram.diagonal).mean(), 0.1 * (state.scale() or 1) / widths.mean())
    rho = (stiffness or 1.0) * len(state) / tall.shape[1]  # rows of R then weigh as much as K's
    inner = replace(state, basis=state.basis[:, :count], multipliers=state.multipliers[:count])
    inner.log = replace(
        state.log, scale=lambda sums: scale(np.append(sums, state.multipliers[count:]))
    )
    accuracy, previous = max(tol, 0.1), np.inf
    for _ in range(60):
        shift = tall @ (state.multipliers[count:] + rho * (state.a @ tall - target))
        inner.gram, inner.gradient = (
            Augmented(state.gram, np.sqrt(rho) * tall),
            state.gradient + shift,
        )
        inner.log.rough = tol > 1e-3
        decompose(inner, accuracy, depth=1)
        change = rho * (inner.a @ tall - target)
        state.multipliers = np.append(inner.multipliers, state.multipliers[count:] + change)
        state.a, state.gradient = inner.a, inner.gradient - tall @ state.multipliers[count:]
        error = np.abs(tall @ change).max() / (state.scale() or np.nan)
        state.log.report(max(error, accuracy))
        if accuracy <= tol and not error > max(tol, 8 * inner.noise() / (state.scale() or 1)):
            break
        if error > previous / 2 and error > 4 * accuracy:
            rho *= 4
        accuracy, previous = max(tol, min(accuracy / 2, error / 10)), error
    state.log.iterations, state.log.indefinite = inner.log.iterations, inner.log.indefinite
    return tol
