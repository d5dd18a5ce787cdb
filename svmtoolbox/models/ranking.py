"""The result that holds a score made of pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..conventions.inputs import as_rows, as_vector, default, is_column, is_omitted
from ..conventions.marks import origin_of
from ..conventions.results import oriented
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    Indices,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
)
from ..kernels.copies import distinct_rows
from ..kernels.gram import scatter
from .expansion import Expansion
from .info import FitInfo
from .model import Model, without_basis
from .stack import one_above_another


def pair_scores(
    x: PointsLike, sides: Sequence[PointsLike], w: Numbers, kernel: KernelLike, option: OptionLike
) -> Array:
    """(K(x, P) - K(x, N)) @ w, where each point is computed once however many pairs it is in."""
    weights, centres = as_vector("w", default(w, [])), sides[0]
    if not is_omitted(centres):
        both = [as_rows("xsup", side, len(weights), "w") for side in sides]
        if both[0].shape[1] != both[1].shape[1]:
            raise ValueError(
                "the two matrices of xsup differ in their columns; pass those of svmroc"
            )
        centres = one_above_another(both)
    signed = np.append(weights, -weights)
    new = Expansion("xtest xsup w", x, centres, signed, origin_of(w, *sides), kernel, option)
    if len(weights) and not (new.numerical or new.kernel.linear):
        kept, places = distinct_rows(new.centres)
        new.centres, signed = new.centres[kept], scatter(places, signed, len(kept))
    return oriented(new.times(signed), is_column(w))


class RocFit(Model[list[Any]], outputs="xsup w w0 pos timeps alpha matriceind"):
    """Its predictions are scores. `rows` gives the training rows of both matrices of `xsup`."""

    xsup: list[Points]
    w: Array
    w0: float
    pos: Indices
    timeps: float
    alpha: Array
    matriceind: Indices
    rows: Indices
    obj: float
    info: FitInfo
    _roles = {"w": "w"}

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        without_basis(phi)
        return pair_scores(x, self.xsup, self.w, kernel, option)

    def _rows(self) -> Index:
        return self.rows

    def _term_weights(self) -> Array:
        return np.append(self.w, -self.w)
