"""Evaluation of stacked machines, by the largest score or by votes."""

from typing import Any

import numpy as np

from ..conventions.inputs import Array, Index, Points, as_vector, default, is_column, is_sparse
from ..conventions.outputs import Named, oriented, outputs
from ..conventions.training import as_sizes
from ..kernels.tiles import cut
from ..runtime.threads import on_cores
from .prediction import Expansion


class Stack:
    """Stacked machines at new points. A support vector that several share is computed once."""

    def __init__(
        self, x: Any, xsup: Any, w: Any, b: Any, nbsv: Any, kernel: Any, option: Any
    ) -> None:
        from scipy.sparse import csr_array

        weights, self.biases = as_vector("w", default(w, [])), as_vector("b", b)
        sizes = as_sizes("nbsv", nbsv, len(weights), len(self.biases))
        self.expansion = Expansion("x xsup w", x, xsup, len(weights), kernel, option)
        self.size, self.column = self.expansion.size, is_column(w)
        machine, centre = np.repeat(np.arange(len(sizes)), sizes), np.arange(len(weights))
        count = len(weights)
        if self.expansion.matrix is None and self.size > 4:
            distinct, centre = _distinct(self.expansion.centres)
            self.expansion.centres, count = self.expansion.centres[distinct], len(distinct)
        self.weights = csr_array((weights, (centre, machine)), shape=(count, len(sizes)))
        if len(sizes) <= 50:
            self.weights = self.weights.toarray()

    def scores(self, rows: slice = slice(None)) -> Array:
        return self.expansion.times(self.weights, rows) + self.biases


def _distinct(points: Points) -> tuple[Index, Index]:
    """The first of each set of equal rows, and the set of each row."""
    probe = np.cos(np.arange(points.shape[1]) ** 2.0)
    keys = points @ probe if is_sparse(points) else np.einsum("ij,j->i", points, probe)
    _, first, sets = np.unique(keys, return_index=True, return_inverse=True)
    first = first[sets]
    differ = (points != points[first]).sum(axis=1) > 0  # keys can collide
    return np.unique(np.where(differ, np.arange(len(first)), first), return_inverse=True)


def count_votes(scores: Array, count: int) -> Array:
    """Turn the scores of all pairs of `count` classes into each class's votes."""
    votes, start = np.zeros((len(scores), count)), 0
    for label in range(count - 1):
        wins = scores[:, start : start + count - 1 - label] >= 0
        votes[:, label] += wins.sum(axis=1)
        votes[:, label + 1 :] += ~wins
        start += wins.shape[1]
    return votes


@outputs("ypred maxi scores", first_only=True)
@on_cores
def svmmultival(
    x: Any,
    xsup: Any,
    w: Any,
    b: Any,
    nbsv: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    *,
    nargout: int | None = None,
) -> Named:
    """Classify by the largest score of a one-against-all or joint machine.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, w, b, nbsv
        From `svmmulticlassoneagainstall` or `svmmulticlass`.
    kernel, kerneloption, nargout
        As in `svmval`.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Labels from 1 to nbclass. A tie goes to the lowest.
    maxi : ndarray, shape (n,)
        The winning scores.
    scores : ndarray, shape (n, nbclass)
        Each block's `svmval`.

    Examples
    --------
    >>> svmmultival([1, 9], [0, 10], [1, 1], [0, 0], [1, 1])
    array([1, 2])
    """
    stack = Stack(x, xsup, w, b, nbsv, kernel, kerneloption)
    scores = stack.scores()
    ypred, maxi = (
        oriented(v, stack.column) for v in (scores.argmax(axis=1) + 1, scores.max(axis=1))
    )
    return {"ypred": ypred, "maxi": maxi, "scores": scores}


@outputs("ypred vote", first_only=True)
@on_cores
def svmmultivaloneagainstone(
    x: Any,
    xsup: Any,
    w: Any,
    b: Any,
    nbsv: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    *,
    nargout: int | None = None,
) -> Named:
    """Classify by votes: the machine of a pair (i, j) votes for i where its output is >= 0.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, w, b, nbsv
        From `svmmulticlassoneagainstone`.
    kernel, kerneloption, nargout
        As in `svmval`.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Labels from 1 to nbclass. A tie goes to the lowest.
    vote : ndarray, shape (n, nbclass)

    Examples
    --------
    >>> svmmultivaloneagainstone([1, 9], [0, 10], [1, -1], [0], [2])
    array([1, 2])
    """
    stack = Stack(x, xsup, w, b, nbsv, kernel, kerneloption)
    pairs = len(stack.biases)
    count = int(np.sqrt(2 * pairs)) + 1
    if count * (count - 1) != 2 * pairs:
        raise ValueError(
            f"b has {pairs} entries, which is not one for each pair of classes; "
            "for a one-against-all model, use svmmultival"
        )
    vote = np.empty((stack.size, count))
    for rows in cut(stack.size, 1 + 2**23 // pairs):
        vote[rows] = count_votes(stack.scores(rows), count)
    return {"ypred": oriented(vote.argmax(axis=1) + 1, stack.column), "vote": vote}
