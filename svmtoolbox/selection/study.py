"""Fitting a grid of candidates on every split, with shared kernel values and warm starts."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array
from ..core.centring import centred_for
from ..core.fit import Fit
from ..kernels.gram import Gram
from ..kernels.sample import Sample
from ..runtime.jobs import run_jobs
from ..solvers.limits import Limit
from ..solvers.problem import NoMinimum
from ..solvers.settings import Settings
from .folds import Split
from .task import Fold, Task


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
        """The outputs on one split with one option. Each C starts from the next smaller."""
        task, (train, test) = self.task, self.splits[job[1]]
        shape = len(self.costs), len(self.ridges), len(self.epsilons), len(test)
        outputs = np.full(shape + (len(task.labels),) * task.several, np.nan)
        if self.limit.seconds_left() <= 0:
            return outputs
        fold = Fold(task, self._gram(job[0]), train, Settings("smo", limit=self.limit))
        for (j, ridge), (k, epsilon) in product(enumerate(self.ridges), enumerate(self.epsilons)):
            last: tuple[Fit, float] | None = None
            for i in np.argsort(self.costs, kind="stable"):
                if self.limit.seconds_left() <= 0:
                    return outputs
                with suppress(ConvergenceError, NoMinimum):
                    fit = fold.trained(self.costs[i], ridge, epsilon, last)
                    outputs[i, j, k] = fold.outputs(fit, test)
                    last = (fit, self.costs[i]) if fit else None
        return outputs
