"""Stacked machines at new points: their scores and their votes."""

import numpy as np

from ..conventions.inputs import as_array, as_vector, is_column, is_omitted, is_sparse
from ..conventions.marks import origin_of
from ..conventions.results import oriented
from ..conventions.training import as_biases, as_sizes
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
)
from ..core.multiclass import count_votes
from ..kernels.tiles import cut
from .expansion import basis_matrix, expand

FEW_ROWS = 4  # for which finding the shared support vectors costs more than it saves
FEW_MACHINES = 50  # up to which their weights are multiplied as one dense matrix
SCORES_AT_ONCE = 2**23  # 64 MB


class Stack:
    """A support vector that several machines share is computed once."""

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
        from scipy.sparse import csr_array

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
        machine, centre = np.repeat(np.arange(len(sizes)), sizes), np.arange(count)
        if not new.numerical and self.size > FEW_ROWS:
            distinct, centre = distinct_rows(new.centres)
            new.centres, count = new.centres[distinct], len(distinct)
        self.weights = csr_array((new.weights, (centre, machine)), shape=(count, len(sizes)))
        if len(sizes) <= FEW_MACHINES:
            self.weights = self.weights.toarray()

    def scores(self, rows: slice = slice(None)) -> Array:
        """A column for each machine."""
        scores = self.new.times(self.weights, rows) + self.basis[rows] @ self.biases.T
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

    def votes(self) -> Array:
        """A column for each class."""
        count = self.classes()
        votes = np.empty((self.size, count))
        for rows in cut(self.size, 1 + SCORES_AT_ONCE // len(self.biases)):
            votes[rows] = count_votes(self.scores(rows), count)
        return votes

    def winners(self, merits: Array) -> Array:
        """The label of each row's largest entry, counting from 1. A tie goes to the lowest."""
        return oriented(merits.argmax(axis=1) + 1, self.column)


def distinct_rows(points: Points) -> tuple[Index, Index]:
    """The first of each set of equal rows, and the set of each row."""
    probe = np.cos(np.arange(points.shape[1]) ** 2.0)
    keys = points @ probe if is_sparse(points) else np.einsum("ij,j->i", points, probe)
    _, first, sets = np.unique(keys, return_index=True, return_inverse=True)
    first = first[sets]
    differ = (points != points[first]).sum(axis=1) > 0  # keys can collide
    return np.unique(np.where(differ, np.arange(len(first)), first), return_inverse=True)
