"""A point on its way to the optimum."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..conventions.types import Array, Index, Mask
from ..kernels.components import BlockDiagonal
from ..kernels.gram import Gram, Stored
from ..kernels.measures import EPS
from ..kernels.tiles import cut
from . import tuning
from .history import History

PER_VARIABLE = "ridge", "linear", "lower", "upper", "basis", "groups", "a", "gradient", "error"


@dataclass
class State:
    """Solvers move `a` within the box, keep basis'a as it is, and keep `gradient` up to date.

    `basis`, `groups` and `count` are those of `Equalities`. `error` estimates how far float32 has
    left each entry of the gradient from the truth.
    """

    gram: Gram
    ridge: Array
    linear: Array
    lower: Array
    upper: Array
    basis: Array
    groups: Index
    count: int
    a: Array
    gradient: Array
    error: Array
    multipliers: Array
    scale_of: Callable[[Array], float]  # the unit of a violation, from the multipliers
    history: History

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
        return self.scale_of(self.multipliers)

    def noise(self, energy: float | None = None) -> float:
        """About the least change of the gradient that float64 can make at this point.

        `energy` is the sum of diagonal a^2, if it is known.
        """
        if energy is None or self.gram.linear:
            # A linear kernel's sums are exact, so only the last digits of free variables count.
            varying = self.free() if self.gram.linear else slice(None)
            energy = float(np.abs(self.gram.diagonal[varying]) @ self.a[varying] ** 2)
        level = abs(self.multipliers[0]) if self.count else 0
        return min(
            EPS * (self.gram.largest_root * math.sqrt(energy) + level), self.history.rounding
        )

    def hessian(self, index: Index) -> Array:
        block = self.gram.square(index)
        block.flat[:: len(index) + 1] += self.ridge[index]
        return block

    def part(self, index: Index, block: Array | None = None) -> State:
        """The problem over the variables `index`, the others being held. It cannot `refresh`.

        `block` is their working block in float64, if that is at hand.
        """
        block = self.gram.working_block(index, False) if block is None else block
        vectors = {name: getattr(self, name)[index] for name in PER_VARIABLE}
        gram, multipliers = Stored(block, self.gram.definite), self.multipliers.copy()
        return replace(self, gram=gram, multipliers=multipliers, **vectors)

    def adopt(self, index: Index, part: State) -> None:
        """Take over a `part` that has moved. The other variables' gradient is left as it was."""
        self.a[index], self.gradient[index] = part.a, part.gradient
        self.multipliers = part.multipliers

    @contextmanager
    def machine(self, number: int) -> Iterator[tuple[State, slice]]:
        """One of some machines side by side, as a problem of its own; and its variables."""
        assert isinstance(self.gram, BlockDiagonal)
        where, gram = self.gram.variables(number), self.gram.component(number)
        vectors = {name: getattr(self, name)[where] for name in PER_VARIABLE if name != "basis"}
        vectors |= {"basis": np.ones((len(gram), 1)), "groups": np.zeros(len(gram), np.intp)}
        own = replace(self, gram=gram, count=1, multipliers=self.multipliers[[number]], **vectors)
        own.scale_of, before = lambda _: self.scale(), self.history.steps
        try:
            yield own, where
        finally:
            self.a[where], self.gradient[where], self.error[where] = own.a, own.gradient, own.error
            self.history.machine_steps[number] += self.history.steps - before
            self.multipliers[number] = own.multipliers[0]

    def has_single(self) -> bool:
        """Whether blocks may be float32."""
        return not self.history.needs_double and self.gram.single_errors is not None

    def single_error(self, index: Index, step: Array) -> float:
        """The typical error of K[:, index] @ step in float32, or by a linear kernel's plain sum."""
        errors = self.gram.single_errors
        if self.gram.linear:
            return EPS * self.gram.largest_root * float(self.gram.roots[index] @ np.abs(step))
        if errors is None:
            return np.inf
        terms = errors[index] * step
        if isinstance(self.gram, BlockDiagonal):
            return math.sqrt(self.gram.largest_sum(index, terms * terms))
        return math.sqrt(terms @ terms)

    def inexact(self, rows: Index, gap: float) -> Mask:
        """Which of these slopes err by too much to tell such a `gap`."""
        return 2 * tuning.CLEAR_OF_ERROR * self.error[rows] > gap

    def add_error(self, rows: Index, error: float) -> None:
        self.error[rows] = np.sqrt(self.error[rows] ** 2 + error**2)  # errors are independent

    def add_product(self, rows: Index, index: Index, step: Array, allowed: float = 0) -> None:
        """Add K[rows][:, index] @ step to the gradient, in float32 if that errs by `allowed`."""
        changed = (step != 0).nonzero()[0]  # far quicker on a mask than on floats
        if not (len(changed) and len(rows)):
            return
        index, step = index[changed], step[changed]
        error = self.single_error(index, step) if allowed else np.inf
        single = bool(error < allowed)
        if self.history.limit.seconds < np.inf and not (self.gram.held or self.gram.linear):
            self._add_in_time(rows, index, step, single)
        else:
            self.gradient[rows] += self.gram.product(index, step, rows, single)
        if single:
            self.add_error(rows, error)
        values = 0 if self.gram.held else self.gram.entries(rows, index)
        self.history.count(values=values, single=single and not self.gram.linear)

    def _add_in_time(self, rows: Index, index: Index, step: Array, single: bool) -> None:
        """In pieces, between which the time may run out."""
        needed = len(self) * int(np.count_nonzero(self.a))
        for piece in cut(len(index), 1 + tuning.BURST // len(rows)):
            self.history.checkpoint()
            began = time.perf_counter()
            self.gradient[rows] += self.gram.product(index[piece], step[piece], rows, single)
            seconds = time.perf_counter() - began
            self.history.foresee_last_pass(len(rows) * len(step[piece]), seconds, needed)

    def move(
        self, index: Index, values: Array, rows: Index | None = None, allowed: float = 0
    ) -> None:
        """Set a[index] to `values`, and update the gradient on `rows`, which include `index`."""
        step = values - self.a[index]
        self.a[index] = values
        self.gradient[index] += self.ridge[index] * step
        self.add_product(np.arange(len(self)) if rows is None else rows, index, step, allowed)

    def refresh(self, rows: Index, allowed: float = 0) -> None:
        """Compute the gradient on `rows` from scratch."""
        self.gradient[rows] = self.linear[rows] + self.ridge[rows] * self.a[rows]
        self.error[rows] = 0
        support = (self.a != 0).nonzero()[0]
        self.add_product(rows, support, self.a[support], allowed)

    def fit_multipliers(self) -> None:
        """Far from the optimum, the free variables tell the multipliers best."""
        free = self.free()
        if len(free) and len(self.multipliers):
            self.multipliers -= np.linalg.lstsq(self.basis[free], self.slope()[free], rcond=None)[0]

    def centre(self) -> None:
        """Put each multiplier that stands alone in the middle of its optimal interval."""
        if self.pairwise and self.count:
            level, rises, falls = -self.gradient, self.a < self.upper, self.a > self.lower
        elif self.basis.shape[1] == 1:
            column = self.basis[:, 0]
            level, up, down = -self.gradient / column, self.a < self.upper, self.a > self.lower
            plus, minus = column > tuning.NEGLIGIBLE_ENTRY, column < -tuning.NEGLIGIBLE_ENTRY
            rises, falls = plus & up | minus & down, plus & down | minus & up
        else:
            return
        least = np.full(len(self.multipliers), -np.inf)
        most = -least
        rising, falling = rises.nonzero()[0], falls.nonzero()[0]
        np.maximum.at(least, self.groups[rising], level[rising])
        np.minimum.at(most, self.groups[falling], level[falling])
        low, high = np.where(least > -np.inf, least, most), np.where(most < np.inf, most, least)
        # Without an interval, only a group's middle is sure to be the best compromise.
        known = np.isfinite(low + high) & (self.pairwise or least <= most)
        self.multipliers[known] = (low + high)[known] / 2
