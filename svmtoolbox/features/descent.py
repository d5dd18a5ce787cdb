"""Descent on the scales of the columns: the one loop, and the two ways to take a step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..conventions.types import Array
from .criteria import Criterion, Machine, Trained
from .space import Additive

DISTANCES = 5.0 ** -np.arange(15)  # the toolbox's
NEGLIGIBLE = 1e-6  # of the mean scale: a smaller one is 0
FIRST_MOVE, MOST_MOVE = 0.1, 1.0  # of the largest power of a scale, in one step on the simplex
SHORTER, TRIES = 3, 14  # by which a step that does not descend is cut; how often
LEVEL = 1e-3  # of the largest slope: slopes this close count as equal
FLAT = 1e-9  # of the criterion: a smaller gain is the solver's rounding


@dataclass
class Search:
    """A criterion as a function of the scales, and the way that has been gone."""

    criterion: Criterion
    machine: Machine
    space: Additive
    scales: Array
    fits: int = 0
    supports: list[int] = field(default_factory=list)  # at the start of each iteration

    def __post_init__(self) -> None:
        self.trained = self._train(self.scales, None)
        self.value = self.criterion.value(self.trained)

    def _train(self, scales: Array, near: Trained | None) -> Trained:
        self.fits += 1
        return self.criterion.train(self.machine, self.space.scaled(scales), near)

    def descend(
        self, steps: Steps, iterations: int, advance: Callable[[float], None], before: int = 0
    ) -> None:
        """Take the first of each iteration's `steps` that does not raise the criterion."""
        for done in range(iterations):
            self.supports.append(len(self.trained.fit.support))
            in_squares = self.space.weights * self.criterion.slopes(self.trained)
            for scales, last in steps(self.scales, in_squares, self.value):
                trained = self._train(scales, self.trained)
                if (value := self.criterion.value(trained)) <= self.value:
                    self.scales, self.trained, self.value = scales, trained, value
                    if last:
                        return
                    break
            else:
                return
            advance(before + done + 1)


# From the scales, the slopes in their squares and the criterion: the scales to try, in turn, each
# with whether the search would end there.
type Steps = Callable[[Array, Array, float], Iterator[tuple[Array, bool]]]


def against_the_gradient(threshold: float) -> Steps:
    """The toolbox's steps, which end with a move of at most `threshold` of the scales' norm."""

    def steps(scales: Array, in_squares: Array, value: float) -> Iterator[tuple[Array, bool]]:
        gradient = 2 * scales * in_squares
        for distance in DISTANCES if gradient.any() else ():
            direction = gradient / np.abs(gradient).max()
            moved = scales - distance * direction / np.linalg.norm(direction)
            yield moved, bool(distance <= threshold * np.linalg.norm(moved))

    return steps


@dataclass
class OnTheSimplex:
    """Projected gradient steps in t = scales^power, whose sum is held, of Barzilai and Borwein."""

    power: float
    before: tuple[Array, Array] | None = None

    def __call__(
        self, scales: Array, in_squares: Array, value: float
    ) -> Iterator[tuple[Array, bool]]:
        t, floor = scales**self.power, NEGLIGIBLE * scales.mean() * (self.power > 2)
        gradient = in_squares * 2 / self.power * np.maximum(scales, floor) ** (2 - self.power)
        spread = gradient[t > 0].max() - gradient.min()
        if spread <= LEVEL * np.abs(gradient[t > 0]).max() or spread * t.sum() <= FLAT * abs(value):
            return
        length: float = FIRST_MOVE * t.max() / spread
        if self.before:
            moved, turned = t - self.before[0], gradient - self.before[1]
            length = float(moved @ moved / (moved @ turned)) if moved @ turned > 0 else np.inf
            length = min(length, MOST_MOVE * t.max() / spread)
        self.before = t, gradient
        for cut in range(TRIES):
            trial = _onto_simplex(t - length / SHORTER**cut * gradient, t.sum()) ** (1 / self.power)
            trial[trial < NEGLIGIBLE * trial.mean()] = 0
            trial *= (t.sum() / (trial**self.power).sum()) ** (1 / self.power)
            yield trial, bool(np.abs(trial - scales).max() <= FLAT * scales.max())


def _onto_simplex(point: Array, total: float) -> Array:
    """The nearest point with no negative entry, and this `total`."""
    falling = np.sort(point)[::-1]
    return np.maximum(point - np.max((falling.cumsum() - total) / np.arange(1, len(point) + 1)), 0)
