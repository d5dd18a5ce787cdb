"""Stacked machines at new points: their scores and their votes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import as_array, as_vector, is_column, is_omitted, is_sparse
from ..conventions.marks import origin_of
from ..conventions.results import oriented
from ..conventions.training import as_biases, as_sizes
from ..conventions.types import (
    Array,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
)
from ..core.fit import weight_matrix
from ..core.multiclass import count_votes
from ..kernels.copies import distinct_rows
from ..kernels.tiles import cut
from .expansion import Expansion, basis_matrix, expand

FEW_ROWS = 4  # for which finding the shared support vectors costs more than it saves
SCORES_AT_ONCE = 2**23  # 64 MB


@dataclass
class Machines:
    """Machines on the same centres, at new points. `weights` is a `weight_matrix`."""

    new: Expansion
    weights: Any
    biases: Array  # a row for each machine
    basis: Array  # a row for each new point

    def scores(self, rows: slice = slice(None)) -> Array:
        """A column for each machine."""
        scores = self.basis[rows] @ self.biases.T
        scores += self.new.times(self.weights, rows).reshape(scores.shape)
        scores[:, (self.biases == -np.inf).any(axis=1)] = -np.inf  # a class that had no point
        return scores

    def classes(self) -> int:
        """How many there are, if the machines are those of their pairs."""
        pairs = len(self.biases)
        count = int(np.sqrt(2 * pairs)) + 1
        if count * (count - 1) != 2 * pairs:
            raise ValueError(
                f"b has {pairs} entries, which is not one for each pair of classes; "
                "for a one-against-all model, use svmmultival"
            )
        return count

    def votes(self, tally: Callable[[Array, int], Array] = count_votes) -> Array:
        """A column for each class."""
        count, size = self.classes(), self.new.size
        votes = np.empty((size, count))
        for rows in cut(size, 1 + SCORES_AT_ONCE // len(self.biases)):
            votes[rows] = tally(self.scores(rows), count)
        return votes


class Stack(Machines):
    """From a model's loose arrays. A support vector that machines share is computed once."""

    def __init__(
        self,
        x: PointsLike,
        xsup: PointsLike,
        w: Numbers,
        b: Numbers,
        nbsv: Numbers,
        kernel: KernelLike,
        option: OptionLike,
        phi: BasisLike,
    ) -> None:
        self.new = new = expand("x xsup w", x, xsup, w, kernel, option)
        self.size, self.column, origin = new.size, is_column(w), origin_of(b)
        values = new.basis("phi", phi, origin)
        if is_omitted(values) and origin.basis:
            raise ValueError("phi is missing, but the model has a basis; pass it at the new points")
        if is_omitted(values):
            self.biases, self.basis = as_biases("b", b)[:, None], np.ones((self.size, 1))
        else:
            self.biases = as_biases("b", np.ravel(as_array("b", b, finite=False)))
            self.biases = self.biases.reshape(len(as_vector("nbsv", nbsv)), -1)
            self.basis = basis_matrix("phi", values, "b", self.size, self.biases.shape[1])
        count = len(new.weights)
        sizes = as_sizes("nbsv", nbsv, count, len(self.biases))
        centres = np.arange(count)
        if not new.numerical and self.size > FEW_ROWS:
            distinct, centres = distinct_rows(new.centres)
            new.centres, count = new.centres[distinct], len(distinct)
        self.weights = weight_matrix(new.weights, centres, sizes, count)

    def winners(self, merits: Array) -> Array:
        """The label of each row's largest entry, counting from 1. A tie goes to the lowest."""
        return oriented(merits.argmax(axis=1) + 1, self.column)


def one_above_another(parts: list[Points]) -> Points:
    from scipy.sparse import vstack

    return vstack(parts, "csr") if any(map(is_sparse, parts)) else np.vstack(parts)
