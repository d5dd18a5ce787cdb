"""Scoring a grid of candidates, and extending it while the best lies on an edge."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..conventions.errors import warn
from ..conventions.results import Struct
from ..conventions.types import Array
from ..kernels.sample import Sample
from .grid import MOST_EXTENSIONS, Axis
from .scoring import Scoring
from .study import Study

AXES = "kerneloption", "C", "lambda_", "epsilon"
TIED = 1e-5  # of the least error: two certified fits of one model can differ by this much


@dataclass
class Search:
    """`outputs` and `scores` have an axis for each of `AXES`."""

    study: Study
    scoring: Scoring
    sample_with: Callable[[Any], Sample]  # from a kerneloption
    options: Axis
    costs: Axis
    n_jobs: int | None
    verbose: bool
    outputs: Array = field(init=False)
    scores: Array = field(init=False)

    def run(self) -> None:
        self.outputs, self.scores = self._tried(self.options.values, self.costs.values)
        for _ in range(MOST_EXTENSIONS):
            if not self._edges():
                return
            for axis, place, value in self._edges():
                self._extend(axis, place, value)
        if edges := self._edges():
            warn(
                f"the best {AXES[edges[0][0]]} is still at the edge of the grid, after "
                f"{MOST_EXTENSIONS} extensions; scale the columns (see normalizemeanstd), or try "
                "kernel 'linear'"
            )

    def _tried(self, options: list[Any], costs: list[float]) -> tuple[Array, Array]:
        samples = [self.sample_with(option) for option in options]
        outputs = self.study.outputs(samples, np.array(costs), self.n_jobs, self.verbose)
        shape = outputs.shape[: len(AXES)]
        return outputs, np.reshape(
            [self.scoring.score(outputs[at]) for at in np.ndindex(shape)], shape
        )

    def _edges(self) -> list[tuple[int, int, float]]:
        """Each axis that should grow, with the place and the value of its new rung."""
        if self.study.limit.seconds_left() <= 0 or np.isnan(self.scores).all():
            return []
        rungs = (axis.beyond(at) for axis, at in zip((self.options, self.costs), self.best()))
        return [(axis, *rung) for axis, rung in enumerate(rungs) if rung]

    def _extend(self, axis: int, place: int, value: float) -> None:
        lists = [self.options.values, self.costs.values]
        lists[axis].insert(place, value)
        lists[axis] = [value]
        outputs, scores = self._tried(*lists)
        self.outputs = np.insert(self.outputs, [place], outputs, axis)
        self.scores = np.insert(self.scores, [place], scores, axis)

    def errors(self) -> Array:
        return self.scoring.errors(self.scores)

    def best(self) -> tuple[int, ...]:
        errors = np.nan_to_num(self.errors(), nan=np.inf)
        remoteness = np.add.outer(self.options.remoteness(), self.costs.remoteness())
        least = np.isclose(errors, errors.min(), rtol=TIED, atol=0)
        tied = np.where(least, remoteness[..., None, None], np.inf)
        return tuple(map(int, np.unravel_index(tied.argmin(), errors.shape)))

    def candidates(self) -> Struct:
        """Each axis's values. A classifier has no epsilon."""
        lists = self.options.values, self.costs.values, self.study.ridges, self.study.epsilons
        names = AXES if self.study.task.classes is None else AXES[:-1]
        return Struct(zip(names, map(_column, lists)))

    def table(self) -> Struct:
        """A row for each candidate, as columns."""
        places = np.indices(self.scores.shape).reshape(len(AXES), -1)
        table = Struct(
            {name: values[at] for (name, values), at in zip(self.candidates().items(), places)}
        )
        table[self.scoring.name], table["error"] = self.scores.ravel(), self.errors().ravel()
        return table


def _column(values: Any) -> np.ndarray:
    """Numbers as an array of them; vectors and structs as an array of objects."""
    numbers = all(isinstance(value, int | float | np.number) for value in values)
    return np.array(values, float) if numbers else np.fromiter(values, object, len(values))
