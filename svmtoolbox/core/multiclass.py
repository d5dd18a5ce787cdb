"""Several classes, numbered from 0: binary machines and their votes, and the joint machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.components import BlockDiagonal
from ..kernels.gram import Gram, Reindexed, scatter
from ..kernels.tiles import SMALL
from ..runtime.jobs import run_jobs
from ..solvers.choice import solve
from ..solvers.problem import NoMinimum, Problem
from ..solvers.settings import Settings
from .classification import NOT_SEPARABLE, classify, classify_side_by_side
from .fit import Duality, Fit

Pair = tuple[int, int | None]  # a class, and its rival or None for all the rest
Guess = tuple[Index, Array] | None  # some points, and a weight on each
Machine = Callable[[Gram, Array, Array, float, Array | None, Settings, Array | None], Fit]
SMALL_MACHINE = 1000  # points, up to which a machine's overhead is much of its cost
MOST_TOGETHER, MOST_VALUES = 16, 2**21  # machines in one problem, and their kernel values (16 MB)
JOINT_MARGIN = 2.0  # Weston and Watkins's


def against_one(count: int) -> list[Pair]:
    return list(combinations(range(count), 2))


def against_all(count: int) -> list[Pair]:
    return [(label, None) for label in range(count)]


def rows_by_class(classes: Index, count: int = 0) -> list[Index]:
    ends = np.bincount(classes, minlength=count).cumsum()
    return np.split(np.argsort(classes, kind="stable"), ends[:-1])


def pair_rows(members: Sequence[Index], pair: Pair) -> tuple[Index, Array]:
    """The rows of one machine, the first class's before its rival's, and their signs."""
    own, rival = members[pair[0]], pair[1]
    if rival is None:
        rows = np.arange(sum(map(len, members)))
    else:
        rows, own = np.concatenate([own, members[rival]]), np.arange(len(own))
    signs = np.full(len(rows), -1.0)
    signs[own] = 1
    return rows, signs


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


@dataclass
class _Binaries:
    """What the binary machines of one call share, kernel values included."""

    gram: Gram
    members: list[Index]  # the rows of each class
    cost: Array
    ridge: float
    basis: Array | None
    settings: Settings
    machine: Machine

    def train(self, job: tuple[bool, Sequence[tuple[Pair, Guess]]]) -> list[tuple[Fit, Index]]:
        """Fits, each with the rows that it was trained on."""
        small, batch = job
        if small:
            with suppress(NoMinimum):  # apart, each has the rescuers' help
                fit, rows = self._side_by_side(batch)
                if fit.report.stopped or not fit.report.failure:
                    return [(fit, rows)]
        return [self._alone(*job) for job in batch]

    def _alone(self, pair: Pair, guess: Guess) -> tuple[Fit, Index]:
        rows, y = pair_rows(self.members, pair)
        if not len(self.members[pair[0]]):
            return Fit.never(len(rows), 1 if self.basis is None else self.basis.shape[1]), rows
        gram = self.gram if pair[1] is None else self.gram.subset(rows)
        basis, start = None if self.basis is None else self.basis[rows], self._start(guess, rows)
        fit = self.machine(gram, y, self.cost[rows], self.ridge, basis, self.settings, start)
        return fit, rows

    def _side_by_side(self, batch: Sequence[tuple[Pair, Guess]]) -> tuple[Fit, Index]:
        subsets, signs = zip(*(pair_rows(self.members, pair) for pair, _ in batch))
        starts = [self._start(guess, rows) for (_, guess), rows in zip(batch, subsets)]
        gram = BlockDiagonal(self.gram, subsets)
        y, start = np.concatenate(signs), None if starts[0] is None else np.hstack(starts)
        settings = replace(self.settings, solver="smo", keeps_failure=True)
        fit = classify_side_by_side(gram, y, self.cost[gram.points], self.ridge, settings, start)
        return fit, gram.points

    def _start(self, guess: Guess, rows: Index) -> Any:
        return None if guess is None else scatter(*guess, len(self.cost))[rows]


def _runs(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Cut machines of these sizes into runs of up to `most` small ones, and single large ones."""
    start = values = 0
    for machine, size in enumerate(sizes):
        own = size**2 if size <= SMALL_MACHINE else MOST_VALUES + 1
        if machine and (values + own > MOST_VALUES or machine - start == most):
            yield slice(start, machine)
            start, values = machine, 0
        values += own
    yield slice(start, len(sizes))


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
    machine: Machine = classify,
) -> Fit:
    """A `machine` for each of the `pairs`, stacked."""
    size, jobs = len(classes), list(zip(pairs, guesses))
    quiet = replace(settings, verbose=False, on_overlap=None, points=size)
    counts = np.bincount(classes).tolist()
    sizes = [size if rival is None else counts[own] + counts[rival] for own, rival in pairs]
    by_smo = settings.solver == "smo" or (settings.solver == "auto" and size > SMALL)
    together = by_smo and basis is None
    together = together and len(counts) > pairs[-1][0] and min(counts) > 0
    together = together and machine is classify and settings.limit.steps == np.inf
    halves = (len(jobs) + 1) // 2 if size > SMALL else len(jobs)  # for a second core
    most = min(MOST_TOGETHER, halves) if together else 1
    members = rows_by_class(classes, pairs[-1][0] + 1)
    batches = run_jobs(
        _Binaries.train,
        _Binaries(gram, members, cost, ridge, basis, quiet, machine),
        [(together and sizes[run][0] <= SMALL_MACHINE, jobs[run]) for run in _runs(sizes, most)],
        n_jobs,
        points=size * int(classes.max() + 1),
        verbose=settings.verbose,
    )
    fits, rows = zip(*(trained for batch in batches for trained in batch))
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
