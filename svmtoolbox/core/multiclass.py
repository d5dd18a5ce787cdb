"""Several classes, numbered from 0: binary machines and their votes, and the joint machine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Coded, Gram, scatter
from ..runtime.jobs import run_jobs
from ..solvers.choice import Settings, solve
from ..solvers.problem import Problem
from .classification import NOT_SEPARABLE, classify
from .fit import Duality, Fit

Pair = tuple[int, int | None]  # a class, and its rival or None for all the rest
Guess = tuple[Index, Array] | None  # some points, and a weight on each
JOINT_MARGIN = 2.0  # Weston and Watkins's


def against_one(count: int) -> list[Pair]:
    return list(combinations(range(count), 2))


def against_all(count: int) -> list[Pair]:
    return [(label, None) for label in range(count)]


def pair_rows(classes: Index, pair: Pair) -> tuple[Index, Array]:
    """The rows of one machine, the first class's before its rival's, and their signs."""
    rows = np.arange(len(classes))
    if pair[1] is not None:
        rows = np.append(rows[classes == pair[0]], rows[classes == pair[1]])
    return rows, np.where(classes[rows] == pair[0], 1.0, -1.0)


def count_votes(scores: Array, count: int) -> Array:
    """Turn the scores of the machines ``against_one(count)`` into each class's votes."""
    votes, start = np.zeros((len(scores), count)), 0
    for label in range(count - 1):
        wins = scores[:, start : start + count - 1 - label] >= 0
        votes[:, label] += wins.sum(axis=1)
        votes[:, label + 1 :] += ~wins
        start += wins.shape[1]
    return votes


@dataclass
class _Binaries:
    """What the binary machines of one call share, kernel values included."""

    gram: Gram
    classes: Index
    cost: Array
    ridge: float
    basis: Array | None
    settings: Settings

    def train(self, job: tuple[Pair, Guess]) -> tuple[Fit, Index]:
        pair, guess = job
        rows, y = pair_rows(self.classes, pair)
        gram = self.gram if pair[1] is None else self.gram.subset(rows)
        start = None if guess is None else scatter(*guess, len(self.classes))[rows]
        basis = None if self.basis is None else self.basis[rows]
        return classify(gram, y, self.cost[rows], self.ridge, basis, self.settings, start), rows


def classify_pairs(
    gram: Gram,
    classes: Index,
    pairs: Sequence[Pair],
    cost: Array,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    guesses: Sequence[Guess],
    n_jobs: int | None,
) -> Fit:
    """`classify` for each of the `pairs`, stacked."""
    size = len(classes)
    quiet = replace(settings, verbose=False).for_points(size)
    trained = run_jobs(
        _Binaries.train,
        _Binaries(gram, classes, cost, ridge, basis, quiet),
        list(zip(pairs, guesses)),
        n_jobs,
        points=size * int(classes.max() + 1),
        verbose=settings.verbose,
    )
    return Fit.stacked([fit for fit, _ in trained], [rows for _, rows in trained], size)


def classify_jointly(
    gram: Gram,
    classes: Index,
    cost: Array,
    ridge: float,
    settings: Settings,
    start: Array | None = None,
) -> Fit:
    """Weston and Watkins's machine, with one block for each class.

    The variables and `start` list alpha_im class after class, with the points sorted stably by
    their own class.
    """
    size, count, order = len(classes), classes.max() + 1, np.argsort(classes, kind="stable")
    exists = classes[order] != np.arange(count)[:, None]
    rivals, places = np.nonzero(exists)
    points, identity = order[places], np.eye(count)
    codes = identity[classes[points]] - identity[rivals]
    problem = Problem(
        Coded(gram, points, codes),
        np.full(len(points), ridge),
        np.full(len(points), -JOINT_MARGIN),
        np.zeros(len(points)),
        cost[points],
        codes,
        np.zeros(count),
        unbounded=NOT_SEPARABLE,
    )
    start = None if start is None else start[exists.ravel()]
    solution = solve(problem, settings.for_points(size), start)
    alpha, duality = np.zeros(exists.shape), Duality.of(problem, solution)
    alpha[exists] = solution.a
    weights = np.where(exists, -alpha, alpha.sum(axis=0))
    free = (alpha > 0) & (alpha < cost[order])
    used = weights != 0
    return Fit(
        order[used.nonzero()[1]],
        weights[used],
        np.where(exists, free, free.any(axis=0))[used],
        used.sum(axis=1),
        solution.multipliers[:, None],
        scatter(points, duality.slack, size),
        JOINT_MARGIN * np.reciprocal([duality.norm]),
        duality.primal,
        duality.gap,
        -solution.objective,
        solution.report,
        alpha.ravel(),
        JOINT_MARGIN,
    )
