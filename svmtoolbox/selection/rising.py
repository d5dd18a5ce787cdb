"""The machines of some folds under one kernel, trained for one C after another."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.training import weighted
from ..conventions.types import Array, Index
from ..core.binaries import Binaries
from ..core.fit import Fit, slices
from ..core.regression import regress
from ..kernels.gram import Gram
from ..kernels.memory import runs_side_by_side
from ..solvers.problem import NoMinimum
from ..solvers.settings import Settings
from .task import Fold, Task, TrainingSet

type Trainer = Callable[[Array, float, Settings, Array | None], Fit]  # cost, ridge, settings, start


def held_out_outputs(
    task: Task,
    gram: Gram,
    folds: list[Fold],
    costs: Array,
    ridge: float,
    epsilon: float,
    settings: Settings,
) -> Iterator[Array | None]:
    """For each of the rising `costs`, the outputs of fold after fold; None without an optimum."""
    machines = [machine for fold in folds for machine in fold.machines]
    sizes, most = [len(machine.rows) for machine in machines], len(machines) if task.plain else 1
    rows, walks = [], []
    for run in runs_side_by_side(gram, sizes, most, again=True) if machines else ():
        joined = TrainingSet(*map(np.concatenate, zip(*machines[run])))
        train = _trainer(task, gram, joined, np.array(sizes[run]), epsilon)
        rows.append(joined.rows)
        walks.append(list(_along(train, joined.weights, costs, ridge, settings)))
    shares = list(slices(np.array([len(fold.machines) for fold in folds])))
    for step in range(len(costs)):
        fits = [fit for walk in walks if (fit := walk[step]) is not None]
        if len(fits) < len(walks):
            yield None
            continue
        if not step or any(walk[step] is not walk[step - 1] for walk in walks):
            stack = Fit.stacked(fits, rows, len(gram)) if fits else None
            scores = (
                stack.machines(own).evaluate(gram, fold.test, task.basis)
                if stack and fold.machines
                else None
                for fold, own in zip(folds, shares)
            )
            outputs = np.concatenate([fold.outputs(own) for fold, own in zip(folds, scores)])
        yield outputs


def _trainer(task: Task, gram: Gram, run: TrainingSet, sizes: Index, epsilon: float) -> Trainer:
    if task.classes is not None:
        return Binaries(gram, run.rows, run.targets, sizes, task.basis, again=True).train
    basis = None if task.basis is None else task.basis[run.rows]
    regression = partial(regress, gram.subset(run.rows), run.targets)
    return lambda cost, ridge, *rest: regression(np.tile(cost, 2), epsilon, ridge, basis, *rest)


def _along(
    train: Trainer, weights: Array, costs: Array, ridge: float, settings: Settings
) -> Iterator[Fit | None]:
    """Each fit starts from the one before. One with no weight at C is optimal for any larger C."""
    last, earlier = None, 0.0
    for C in costs.tolist():
        if last and last.free.all():
            yield last
            continue
        fit = None
        if settings.limit.seconds_left() > 0:
            with suppress(ConvergenceError, NoMinimum):
                start = last.warm_start(C / earlier) if last else None
                fit = train(weighted(C, weights), ridge, settings, start)
        last, earlier = None if fit is None or fit.report.failure else fit, C
        yield last
