"""A point on its way to the optimum, for the whole problem or for some of its variables."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Gram, Stored
from ..kernels.measures import EPS


@dataclass
class Log:
    """What the whole solve shares with its parts."""

    scale: Callable[[Array], float]  # from the multipliers of the basis
    report: Callable[[int, float, float, Array], None]  # size, gap, scale and violations
    iterations: int = 0
    indefinite: bool = False
    stiff: bool = False  # SMO crawls here, and Newton steps work even on many variables
    futile: int = 0  # rounds spent where rounding dominates
    rounding: float = np.inf  # as the certificate measured it; `State.noise` is only an estimate


@dataclass
class State:
    """Solvers move `a` within the box, keep basis'a as it is, and keep `gradient` up to date.

    `basis`, `groups` and `count` are those of `Equalities`.
    """

    gram: Gram
    ridge: Array
    lower: Array
    upper: Array
    basis: Array
    groups: Index
    count: int
    a: Array
    gradient: Array
    multipliers: Array
    log: Log

    def __len__(self) -> int:
        return len(self.a)

    @property
    def pairwise(self) -> bool:
        """Whether sums over groups are the only equalities."""
        return self.count == self.basis.shape[1]

    def free(self) -> Index:
        return ((self.lower < self.a) & (self.a < self.upper)).nonzero()[0]

    def slope(self) -> Array:
        return self.gradient + self.basis @ self.multipliers

    def violations(self) -> Array:
        """By how much each variable violates optimality; negative if it rests on a bound."""
        slope = self.slope()
        rise = np.where(self.a < self.upper, -slope, -np.inf)
        return np.maximum(rise, np.where(self.a > self.lower, slope, -np.inf))

    def scale(self) -> float:
        return self.log.scale(self.multipliers)

    def noise(self) -> float:
        """About the least change of the gradient that float64 can make at this point."""
        terms = self.gram.roots * self.a
        return EPS * (
            self.gram.largest_root * math.sqrt(terms @ terms)
            + abs(self.multipliers[0] if self.count else 0)
        )

    def goal(self, gap: float, tol: float) -> float:
        """The gap at which to stop: `tol` in the problem's scale, or what rounding allows.

        After many rounds in the grip of rounding any gap will do, and the certificate decides.
        """
        scale, noise = self.scale(), self.noise()
        self.log.futile += gap < 100 * noise or scale < noise
        return (
            max(tol * scale, 2 * min(noise, self.log.rounding)) if self.log.futile < 120 else np.inf
        )

    def hessian(self, index: Index) -> Array:
        block = self.gram.square(index)
        block.flat[:: len(index) + 1] += self.ridge[index]
        return block

    def part(self, index: Index, *, dense: bool) -> "State":
        """The problem over the variables `index`, the others being held."""
        gram = self.gram
        return State(
            Stored(gram.square(index), gram.definite) if dense else gram.subset(index),
            self.ridge[index],
            self.lower[index],
            self.upper[index],
            self.basis[index],
            self.groups[index],
            self.count,
            self.a[index],
            self.gradient[index],
            self.multipliers.copy(),
            self.log,
        )

    def move(
        self, index: Index, values: Array, slack: float = 0, rows: Index | None = None
    ) -> None:
        """Set a[index] to `values`, and update the gradient, on `rows` only if they are given.

        The gradient may take an error of `slack`.
        """
        step = values - self.a[index]
        changed = step.nonzero()[0]
        self.a[index] = values
        if len(changed):
            index, step = index[changed], step[changed]
            self.gradient[... if rows is None else rows] += self.gram.product(
                index, step, rows, slack
            )
            self.gradient[index] += self.ridge[index] * step

    def absorb(self, index: Index, part: "State", slack: float = 0) -> None:
        """Take over a solved part, which knows its own gradient."""
        others = (
            np.delete(np.arange(len(self)), index) if 8 * len(index) > len(self) > 1500 else None
        )
        self.move(index, part.a, slack, others)
        self.gradient[index], self.multipliers = part.gradient, part.multipliers

    def centre(self) -> None:
        """Put each multiplier that stands alone in the middle of its optimal interval."""
        if not (self.pairwise or self.basis.shape[1] == 1):
            return
        rises, falls = self.a < self.upper, self.a > self.lower
        for j, column in enumerate(self.basis.T):
            level, plus, minus = -self.gradient / column, column > 1e-14, column < -1e-14
            least = level.max(where=plus & rises | minus & falls, initial=-np.inf)
            most = level.min(where=plus & falls | minus & rises, initial=np.inf)
            ends = [end for end in (least, most) if abs(end) < np.inf]
            # Without an interval, only a group's middle is sure to be the best compromise.
            if ends and (self.pairwise or least <= most):
                self.multipliers[j] = sum(ends) / len(ends)
