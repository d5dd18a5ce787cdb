"""Where some variables stand, and which of them to work on next. Nothing here changes a state."""

from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from . import loops
from .state import State


@dataclass(slots=True)
class Survey:
    """`gap` is the widest spread between two slopes that should be equal: 0 at the optimum."""

    active: Index
    violations: Array
    kinds: Index
    multipliers: Array
    gaps: Array  # within each group
    machines: int  # that the active variables belong to
    scale: float
    noise: float
    gap: float
    free: int
    violators: int  # among the variables at a bound
    near: int  # those too that come within a quarter of the gap of violating

    def split(self, floors: tuple[float, float], quotas: tuple[int, int]) -> tuple[Index, Index]:
        """`loops.choose`, with one floor and quota for the bounds, and one for the free."""
        order = np.empty_like(self.active)
        size = loops.choose(
            self.active,
            self.violations,
            self.kinds,
            np.array([floors[0], floors[0], floors[1]]),
            np.array([quotas[0], quotas[0], quotas[1]]),
            order,
        )
        return order[:size], order[size:]


def survey(state: State, active: Index) -> Survey:
    s, multipliers, gradient = state, state.multipliers.copy(), state.gradient
    if not s.pairwise:
        gradient = gradient + s.basis[:, s.count :] @ multipliers[s.count :]
    gaps, violations, kinds = np.empty(s.count), np.empty(len(active)), np.empty_like(active)
    arrays = s.a, gradient, s.error, s.lower, s.upper, s.groups, s.gram.diagonal
    levels = multipliers[: s.count]
    *counts, energy = loops.survey(active, *arrays, levels, gaps, violations, kinds)
    scale, noise = s.scale_of(multipliers), s.noise(energy)
    machines = max(int((gaps > -np.inf).sum()), 1) if s.gram.machines > 1 else 1
    return Survey(active, violations, kinds, multipliers, gaps, machines, scale, noise, *counts)
