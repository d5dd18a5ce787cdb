"""Backward elimination: the one loop, and the three ways to score a column."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.progress import progress
from ..runtime.threads import checkpoint
from .criteria import Criterion, Machine, Trained
from .space import Additive, Space

# Of each column that is left; the lowest go first.
type Score = Callable[[Criterion, Trained], Array]


def refit(criterion: Criterion, trained: Trained) -> Array:
    """The criterion after training again without the column."""
    spaces = (trained.space.without(column) for column in trained.space.columns[:, None])
    return np.array([criterion.value(criterion.train(trained.machine, s, trained)) for s in spaces])


def fixed(criterion: Criterion, trained: Trained) -> Array:
    """The criterion without the column, at the weights as they are."""
    space, bounds = trained.space, criterion.bounds
    if isinstance(space, Additive) and space.kernel.linear and all(b.affine for b in bounds):
        weights = space.weights[space.columns]
        parts = [
            b.value(trained, None) - weights * space.slopes(b.sensitivity(trained)) for b in bounds
        ]
        return np.multiply.reduce(parts)
    space, rows = space.on(trained.rows), np.arange(len(trained.rows))
    blocks = (space.without(column).block(rows) for column in space.columns[:, None])
    return np.array([criterion.value(trained, block) for block in blocks])


def signed_slope(criterion: Criterion, trained: Trained) -> Array:
    """The derivative in the column's scale."""
    space = trained.space.differentiable()
    return 2 * space.weights[space.columns] * criterion.slopes(trained)


def _absolute(criterion: Criterion, trained: Trained, in_scale: bool) -> Array:
    return trained.space.differentiable().absolute_slopes(criterion.sensitivity(trained), in_scale)


SLOPES: dict[str, Score] = {
    "scal": lambda criterion, trained: signed_slope(criterion, trained) ** 2,
    "absscal": lambda criterion, trained: _absolute(criterion, trained, in_scale=True) ** 2,
    "absgrad": lambda criterion, trained: 2 * _absolute(criterion, trained, in_scale=False) ** 2,
}


@dataclass
class Schedule:
    chunk: int | None  # columns removed in a round; None for half of them
    singly_from: int  # columns, from which they go one at a time
    keep: int

    def count(self, left: int) -> int:
        chunk = 1 if left <= self.singly_from else self.chunk or math.ceil(left / 2)
        return min(chunk, left - self.keep)


@dataclass
class Elimination:
    """`ranked` lists the kept columns, then the rounds from last to first."""

    ranked: Index
    values: Array  # the scores at which columns were removed, in that order
    kept_values: Array  # those of the others in the last round, or NaN
    supports: Index  # of each fit, in the order of fitting


def eliminate(
    machines: Sequence[tuple[Machine, Space]],
    criterion: Criterion,
    score: Score,
    schedule: Schedule,
    verbose: bool,
) -> Elimination:
    """Fit the machines, add up their scores, remove the lowest columns, and repeat."""
    columns, spaces = machines[0][1].columns, [space for _, space in machines]
    total, scores = len(columns), np.full(len(columns), np.nan)
    trained: list[Trained | None] = [None] * len(machines)
    removed, values, supports = [columns[:0]], [scores[:0]], []
    with progress(verbose, "columns", max(total - schedule.keep, 0)) as advance:
        while len(columns) > schedule.keep:
            checkpoint()
            scores = np.zeros(len(columns))
            for m, (machine, _) in enumerate(machines):
                trained[m] = now = criterion.train(machine, spaces[m], trained[m])
                scores += score(criterion, now)
                supports.append(len(now.fit.support))
            keys, count = (
                np.abs(scores) if score is signed_slope else scores,
                schedule.count(len(columns)),
            )
            lowest = (
                keys.argmin(0, keepdims=True)
                if count == 1
                else np.argsort(keys, kind="stable")[:count]
            )
            removed.append(columns[lowest])
            values.append(scores[lowest])
            spaces, scores = (
                [space.without(columns[lowest]) for space in spaces],
                np.delete(scores, lowest),
            )
            columns = spaces[0].columns
            advance(total - len(columns))
    ranked = np.concatenate([columns, *reversed(removed)])
    return Elimination(ranked, np.concatenate(values[::-1]), scores, np.array(supports, np.intp))
