"""The candidates: those that were given, or a ladder that suits the data and can grow."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import as_scalar, as_vector, is_omitted, is_text
from ..conventions.types import Array, Numbers
from ..kernels.sample import Sample
from ..kernels.tiles import kernel_diagonal
from ..kernels.widths import SCALED

WIDTH_RUNGS, WIDTH_RATIO = range(-2, 3), 2.0  # around "scale", as a ratio of distances
COST_RUNGS, COST_RATIO = range(-1, 3), 10.0  # around the C at which one point is worth a margin
MOST_EXTENSIONS = 8  # rounds in which a ladder may gain a rung


@dataclass
class Axis:
    """Candidates in order. A ladder has a `ratio` between its rungs, and began around `centre`."""

    values: list[Any]
    ratio: float = 0.0
    centre: float = 0.0

    @classmethod
    def ladder(cls, centre: float, ratio: float, rungs: range) -> Axis:
        return cls([centre * ratio**rung for rung in rungs], ratio, centre)

    def remoteness(self) -> Array:
        """What a tie is broken by: the distance from a ladder's centre. Else the first wins."""
        if not self.ratio:
            return np.zeros(len(self.values))
        return np.abs(np.log(np.divide(self.values, self.centre)) / np.log(self.ratio)).round()

    def beyond(self, best: int) -> tuple[int, float] | None:
        """If the `best` is an end of a ladder, the place and the value of the next rung."""
        if self.ratio and best == 0:
            return 0, self.values[0] / self.ratio
        if self.ratio and best == len(self.values) - 1:
            return len(self.values), self.values[-1] * self.ratio
        return None


def as_numbers(name: str, values: Numbers, **limits: Any) -> Array:
    return np.array([as_scalar(name, v, **limits) for v in as_vector(name, values, finite=False)])


def listed_options(kerneloption: Any) -> list[Any]:
    """A list's items, a vector's entries or a matrix's rows; anything else is one candidate."""
    if isinstance(kerneloption, list | tuple) and kerneloption:
        return list(kerneloption)
    if is_omitted(kerneloption) or isinstance(kerneloption, Mapping) or is_text(kerneloption):
        return [kerneloption]
    array = np.asarray(kerneloption)
    if array.dtype.kind not in "iuf":
        return list(array.ravel())
    return list(array) if array.ndim == 2 and min(array.shape) > 1 else array.ravel().tolist()


def widths_around(sample: Sample) -> Axis:
    """`sample` has the width "scale". Some kernels' widths are squared distances."""
    rule = SCALED[sample.kernel.name]
    return Axis.ladder(sample.kernel.option, rule(1, WIDTH_RATIO**2) / rule(1, 1), WIDTH_RUNGS)


def as_costs_axis(C: Numbers, sample: Sample, spread: float) -> Axis:
    """`spread` is the size of the outputs that are wanted."""
    if is_omitted(C):
        pull = np.abs(kernel_diagonal(sample.kernel, sample.centred().inputs)).mean()
        return Axis.ladder(spread / (float(pull) or 1.0), COST_RATIO, COST_RUNGS)
    costs = as_numbers("C", C, above=0, finite=False)
    if len(costs) == len(sample) > 1:
        raise ValueError(
            f"C has one entry for each of the {len(sample)} points, but here it lists the "
            "candidates; give a few values such as [1, 10, 100], and weigh the points with "
            "sample_weight"
        )
    return Axis(costs.tolist())
