"""The arguments that the FeatSel functions share, converted once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.errors import check_size, warn
from ..conventions.inputs import (
    as_count,
    as_flag,
    as_rows,
    as_scalar,
    as_text,
    default,
    dense,
    is_text,
    look_up,
)
from ..conventions.structs import field_or
from ..conventions.types import Array, KernelLike, OptionLike, PointsLike, Scalar
from .elimination import SLOPES, Schedule, Score
from .space import Space

MOST_VALUES = 2 * 10**8  # of x, which is made dense


def as_columns(x: PointsLike, count: int) -> Array:
    points = as_rows("x", x, count, "y")
    if 0 in points.shape:
        raise ValueError("x is empty; give one point per row, and one feature per column")
    check_size(
        "x, made dense,", count * points.shape[1], MOST_VALUES, "values", "drop rare columns"
    )
    return dense(points)


def as_space(x: PointsLike, count: int, kernel: KernelLike, option: OptionLike) -> Space:
    return Space.of(as_columns(x, count), kernel, option)


def as_cost(C: Scalar) -> float:
    return as_scalar("C", default(C, np.inf), above=0, finite=False)


@dataclass
class Options:
    """The struct `opt`. Any field may be left out."""

    given: Any

    def field(self, name: str, usual: Any) -> Any:
        return field_or("opt", self.given, name, usual)

    def count(self, name: str, usual: int, least: int = 0) -> int:
        return as_count(f"opt.{name}", self.field(name, usual), least)

    @property
    def eta(self) -> float:
        return as_scalar("opt.SEeta", self.field("SEeta", 1e-3), above=0)

    def holds_weights(self, usual: bool) -> bool:
        value = as_scalar("opt.AlphaApprox", self.field("AlphaApprox", usual))
        if value not in (0, 1):
            raise ValueError(
                f"opt.AlphaApprox is {value:g}; give 1 to hold the weights, or 0 to refit"
            )
        return as_flag("opt.AlphaApprox", value)

    def schedule(self, keep: int) -> Schedule:
        chunk = self.field("RemoveChunks", 1)
        if is_text(chunk):
            look_up("opt.RemoveChunks", chunk, {"half": None})
        count = None if is_text(chunk) else self.count("RemoveChunks", 1, least=1)
        return Schedule(count, self.count("StopChunks", 10), keep)

    def slope(self, space: Space) -> Score:
        space.differentiable()
        name = as_text("opt.FirstOrderMethod", self.field("FirstOrderMethod", "scal"))
        if name == "grad" or (name == "absgrad" and space.kernel.linear):
            warn(f"opt.FirstOrderMethod {name!r} would score every column 0, so 'scal' is used")
            name = "scal"
        return look_up("opt.FirstOrderMethod", name, SLOPES)
