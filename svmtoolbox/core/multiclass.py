"""Several classes, numbered from 0: binary machines and their votes, and the joint machine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Gram, Reindexed, scatter
from ..kernels.memory import runs_side_by_side
from ..kernels.tiles import SMALL
from ..runtime.jobs import run_jobs
from ..solvers.choice import solve
from ..solvers.problem import Problem
from ..solvers.settings import Settings
from .binaries import Binaries, Machine
from .classification import NOT_SEPARABLE, classify
from .fit import Duality, Fit, slices, terms_of

type Pair = tuple[int, int | None]  # a class, and its rival or None for all the rest
TWO_RUNS = 4000  # points of all machines, from which a second core repays a second run's Python
JOINT_MARGIN = 2.0  # Weston and Watkins's


def against_one(count: int) -> list[Pair]:
    return list(combinations(range(count), 2))


def against_all(count: int) -> list[Pair]:
    return [(label, None) for label in range(count)]


def rows_by_class(classes: Index, count: int = 0) -> list[Index]:
    order = classes.argsort(kind="stable")
    return [order[own] for own in slices(np.bincount(classes, minlength=count))]


def pair_rows(
    classes: Index, members: Sequence[Index], pairs: Sequence[Pair]
) -> tuple[Index, Array, Index]:
    """The rows of some machines, their signs, and how many each has. A rival's rows come last."""
    sizes = _sizes(classes, members, pairs)
    if pairs[0][1] is None:
        rows = np.tile(np.arange(len(classes)), len(pairs))
    else:
        rows = np.concatenate(
            [members[label] for pair in pairs for label in pair if label is not None]
        )
    own = np.array([pair[0] for pair in pairs]).repeat(sizes)
    return rows, 2.0 * (classes[rows] == own) - 1, sizes


def _sizes(classes: Index, members: Sequence[Index], pairs: Sequence[Pair]) -> Index:
    counts = [len(own) for own in members]
    return np.array(
        [len(classes) if rival is None else counts[own] + counts[rival] for own, rival in pairs]
    )


def count_votes(scores: Array, count: int) -> Array:
    """Turn the scores of the machines ``against_one(count)`` into each class's votes."""
    votes, start = np.zeros((len(scores), count)), 0
    for label in range(count - 1):
        wins = scores[:, start : start + count - 1 - label] >= 0
        votes[:, label] += wins.sum(axis=1)
        votes[:, label + 1 :] += ~wins
        start += wins.shape[1]
    return votes


def total_scores(scores: Array, count: int) -> Array:
    """For each class, the sum of the scores in its favour, over ``against_one(count)``."""
    totals, start = np.zeros((len(scores), count)), 0
    for label in range(count - 1):
        own = scores[:, start : start + count - 1 - label]
        totals[:, label] += own.sum(axis=1)
        totals[:, label + 1 :] -= own
        start += own.shape[1]
    return totals


def graded_votes(scores: Array, count: int) -> Array:
    """The votes, plus a fraction that grows with the scores. The winner's entry is the largest."""
    votes, totals = count_votes(scores, count), total_scores(scores, count)
    votes[np.arange(len(votes)), votes.argmax(axis=1)] += 0.5  # a tie goes to the lowest
    return votes + totals / (4 + 4 * np.abs(totals))


class Guess(NamedTuple):
    """Weights on some points, in a run for each machine."""

    points: Index
    weights: Array
    sizes: Index

    def of(self, machines: slice) -> Guess:
        terms = terms_of(machines, self.sizes)
        return Guess(self.points[terms], self.weights[terms], self.sizes[machines])

    def on(self, rows: Index, sizes: Index) -> Array:
        """The weights on the same machines' `rows`. Those on other points are dropped."""
        shifts = np.arange(len(sizes)) * (max(rows.max(), self.points.max(initial=0)) + 1)
        keys, wanted = rows + shifts.repeat(sizes), self.points + shifts.repeat(self.sizes)
        order = keys.argsort(kind="stable")
        places = order[np.minimum(keys[order].searchsorted(wanted), len(keys) - 1)]
        return scatter(places, self.weights * (keys[places] == wanted), len(rows))


@dataclass
class _Pairs:
    """What the binary machines of one call share, kernel values included."""

    gram: Gram
    classes: Index
    members: list[Index]  # the rows of each class
    cost: Array
    ridge: float
    basis: Array | None
    settings: Settings
    machine: Machine

    def train(self, job: tuple[Sequence[Pair], Guess | None]) -> tuple[Fit, Index]:
        """The fit of a run of machines, and the rows that it was trained on."""
        pairs, guess = job
        rows, signs, sizes = pair_rows(self.classes, self.members, pairs)
        if not len(self.members[pairs[0][0]]):
            return Fit.never(len(rows), 1 if self.basis is None else self.basis.shape[1]), rows
        binaries = Binaries(self.gram, rows, signs, sizes, self.basis, self.machine)
        start = None if guess is None else guess.on(rows, sizes)
        return binaries.train(self.cost[rows], self.ridge, self.settings, start), rows


def classify_pairs(
    gram: Gram,
    classes: Index,
    pairs: Sequence[Pair],
    cost: Array,
    ridge: float,
    basis: Array | None,
    settings: Settings,
    guess: Guess | None,
    n_jobs: int | None,
    machine: Machine = classify,
) -> Fit:
    """A `machine` for each of the `pairs`, stacked."""
    size, members = len(classes), rows_by_class(classes, pairs[-1][0] + 1)
    quiet = replace(settings, verbose=False, on_overlap=None, points=size)
    by_smo = settings.solver == "smo" or (settings.solver == "auto" and size > SMALL)
    together = by_smo and basis is None and all(map(len, members))
    together = together and machine is classify and settings.limit.steps == np.inf
    sizes = _sizes(classes, members, pairs).tolist()
    most = (len(pairs) + 1) // 2 if sum(sizes) > TWO_RUNS else len(pairs)
    runs = list(runs_side_by_side(gram, sizes, most if together else 1))
    batches = run_jobs(
        _Pairs.train,
        _Pairs(gram, classes, members, cost, ridge, basis, quiet, machine),
        [(pairs[run], guess and guess.of(run)) for run in runs],
        n_jobs,
        variables=sum(sizes) / len(runs),
        verbose=settings.verbose,
    )
    fits, rows = zip(*batches)
    return Fit.stacked(fits, rows, size)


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
        Reindexed(gram, points, codes),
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
