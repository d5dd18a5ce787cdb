"""Fitting a grid of candidates on every split, with shared kernel values and warm starts."""

import threading
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ..conventions.types import Array
from ..core.centring import centred_for
from ..kernels.gram import Gram
from ..kernels.sample import Sample
from ..runtime.jobs import run_jobs
from ..solvers.limits import Limit
from ..solvers.settings import Settings
from .folds import Split
from .rising import held_out_outputs
from .task import Fold, Task

JOB_POINTS = 8000  # over a job's folds: its Python is then a small part of it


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
        groups = self._groups()
        jobs = list(product(range(len(samples)), groups))
        # A regression has two variables on a point; one against one has one for each rival.
        each = 2 if self.task.classes is None else len(self.task.labels) - 1
        variables = sum(len(train) for train, _ in self.splits) * each / len(groups)
        study = replace(self, samples=samples, costs=costs)
        found = run_jobs(
            Study._on_splits, study, jobs, n_jobs, variables=variables, verbose=verbose
        )
        count = len(groups)
        return np.array(
            [np.concatenate(found[i : i + count], axis=3) for i in range(0, len(jobs), count)]
        )

    def _groups(self) -> list[slice]:
        """The splits of each job: several, if each has just one small machine."""
        task, count = self.task, len(self.splits)
        together = JOB_POINTS // len(task.y) if task.plain and len(task.labels) == 2 else 1
        most = min(max(together, 1), (count + 1) // 2)  # two jobs at least, for a second core
        return [slice(first, first + most) for first in range(0, count, most)]

    def _gram(self, option: int) -> Gram:
        """One option's kernel values serve all splits, pairs, C, lambda and epsilon."""
        with self.lock:
            if self.current is None or self.current[0] != option:
                self.current = None  # free the old cache first
                parts = self.task.classes if len(self.task.labels) > 2 else None
                sample = centred_for(self.samples[option], self.task.basis)
                self.current = option, sample.gram(compiled=True, shared=True, classes=parts)
            return self.current[1]

    def _on_splits(self, job: tuple[int, slice]) -> Array:
        """The outputs on some splits with one option."""
        task, splits = self.task, self.splits[job[1]]
        held = sum(len(test) for _, test in splits)
        shape = len(self.costs), len(self.ridges), len(self.epsilons), held
        outputs = np.full(shape + (len(task.labels),) * task.several, np.nan)
        if self.limit.seconds_left() <= 0:
            return outputs
        gram, folds = self._gram(job[0]), [Fold(task, split) for split in splits]
        settings, rising = Settings("smo", limit=self.limit), np.argsort(self.costs, kind="stable")
        for (j, ridge), (k, epsilon) in product(enumerate(self.ridges), enumerate(self.epsilons)):
            found = held_out_outputs(
                task, gram, folds, self.costs[rising], ridge, epsilon, settings
            )
            for i, own in zip(rising, found):
                outputs[i, j, k] = np.nan if own is None else own
        return outputs
