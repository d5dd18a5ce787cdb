"""Fitting a grid of candidates on every split, with shared kernel values and warm starts."""

import threading
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.training import class_weights, weighted
from ..conventions.types import Array, ClassWeight, Index
from ..core.centring import centred_for
from ..core.classification import classify
from ..core.fit import Fit
from ..core.multiclass import against_one, graded_votes, pair_rows, rows_by_class
from ..core.regression import regress
from ..kernels.gram import Gram, scatter
from ..kernels.sample import Sample
from ..runtime.jobs import run_jobs
from ..solvers.limits import Limit
from ..solvers.problem import NoMinimum
from ..solvers.settings import Settings
from .folds import Split


@dataclass
class Task:
    """What is to be learnt. Classes count from 0, with +1 as the first of two."""

    y: Array
    classes: Index | None  # None for a regression
    labels: Array  # of the classes
    basis: Array | None
    sample_weight: Array
    class_weight: ClassWeight

    @property
    def several(self) -> bool:
        """Whether the labels are 1..K."""
        return self.classes is not None and bool(self.labels[-1] > 0)

    def weights(self, rows: Index) -> Array:
        """Each point's factor on C. Classes are balanced over the training `rows` alone."""
        if self.classes is None:
            return self.sample_weight
        totals = scatter(self.classes[rows], self.sample_weight[rows], len(self.labels))
        labels = self.labels.astype(int).tolist()
        return self.sample_weight * class_weights(self.class_weight, labels, totals)[self.classes]


@dataclass
class Study:
    task: Task
    splits: list[Split]
    limit: Limit
    ridges: Array
    epsilons: Array
    costs: Array = field(default_factory=lambda: np.empty(0))
    samples: list[Sample] = field(default_factory=list)  # one for each kerneloption
    current: tuple[int, Gram] | None = field(default=None, init=False)
    lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __reduce__(self) -> tuple[Any, ...]:  # it travels without its kernel values
        return Study, (
            self.task,
            self.splits,
            self.limit,
            self.ridges,
            self.epsilons,
            self.costs,
            self.samples,
        )

    def outputs(
        self, samples: list[Sample], costs: Array, n_jobs: int | None, verbose: bool
    ) -> Array:
        """The held-out outputs, by option, C, lambda, epsilon and row; NaN without an optimum."""
        jobs = list(product(range(len(samples)), range(len(self.splits))))
        fits = len(jobs) * len(costs) * len(self.ridges) * len(self.epsilons)
        study = replace(self, samples=samples, costs=costs)
        found = run_jobs(
            Study._on_split, study, jobs, n_jobs, points=fits * len(self.task.y), verbose=verbose
        )
        count = len(self.splits)
        return np.array(
            [np.concatenate(found[i : i + count], axis=3) for i in range(0, len(jobs), count)]
        )

    def _gram(self, option: int) -> Gram:
        """One option's kernel values serve all splits, pairs, C, lambda and epsilon."""
        with self.lock:
            if self.current is None or self.current[0] != option:
                self.current = None  # free the old cache first
                parts = self.task.classes if len(self.task.labels) > 2 else None
                sample = centred_for(self.samples[option], self.task.basis)
                self.current = option, sample.gram(compiled=True, shared=True, classes=parts)
            return self.current[1]

    def _on_split(self, job: tuple[int, int]) -> Array:
        task, (train, test) = self.task, self.splits[job[1]]
        shape = len(self.costs), len(self.ridges), len(self.epsilons), len(test)
        if self.limit.seconds_left() <= 0:
            return np.full(shape + (len(task.labels),) * task.several, np.nan)
        gram, weights = self._gram(job[0]), task.weights(train)
        train = train[weights[train] > 0]
        if not task.several:
            return self._machine(gram, train, task.y[train], weights, test)
        assert task.classes is not None
        count = len(task.labels)
        members = [train[own] for own in rows_by_class(task.classes[train], count)]
        machines = (pair_rows(members, pair) for pair in against_one(count))
        scores = np.stack(
            [self._machine(gram, *each, weights, test).ravel() for each in machines], axis=1
        )
        return graded_votes(scores, count).reshape(*shape, count)

    def _machine(self, gram: Gram, rows: Index, y: Array, weights: Array, test: Index) -> Array:
        """One machine's outputs on `test`. Each C starts from the answer at the next smaller."""
        outputs = np.full(
            (len(self.costs), len(self.ridges), len(self.epsilons), len(test)), np.nan
        )
        if not len(y) or (self.task.classes is not None and abs(y.sum()) == len(y)):
            return np.full_like(outputs, np.sign(y.sum()))  # the split holds out all of a class
        part, everywhere = gram.subset(rows), self.task.basis
        basis, settings = (
            None if everywhere is None else everywhere[rows],
            Settings("smo", limit=self.limit),
        )
        for (j, ridge), (k, epsilon) in product(enumerate(self.ridges), enumerate(self.epsilons)):
            last: tuple[Fit, float] | None = None
            for i in np.argsort(self.costs, kind="stable"):
                if self.limit.seconds_left() <= 0:
                    return outputs
                costs = weighted(self.costs[i], weights[rows])
                start = last[0].warm_start(last[1], self.costs[i]) if last else None
                try:
                    if self.task.classes is None:
                        fit = regress(
                            part, y, np.tile(costs, 2), epsilon, ridge, basis, settings, start
                        )
                    else:
                        fit = classify(part, y, costs, ridge, basis, settings, start)
                except (ConvergenceError, NoMinimum):
                    continue
                last = fit, self.costs[i]
                outputs[i, j, k] = fit.among(rows).evaluate(gram, test, everywhere)[:, 0]
        return outputs
