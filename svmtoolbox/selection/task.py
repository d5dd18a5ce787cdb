"""What is to be learnt, and learning it from some of the rows."""

from dataclasses import dataclass

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.training import class_weights, weighted
from ..conventions.types import Array, ClassWeight, Index
from ..core.classification import classify
from ..core.fit import Fit
from ..core.multiclass import Guess, against_one, classify_pairs, graded_votes
from ..core.regression import regress
from ..kernels.gram import Gram, scatter
from ..solvers.settings import Settings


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


class Fold:
    """The task on its training `rows`, from which whole classes may be absent."""

    def __init__(self, task: Task, gram: Gram, rows: Index, settings: Settings) -> None:
        weights = task.weights(rows)
        self.task, self.gram, self.settings = task, gram, settings
        self.rows = rows = rows[weights[rows] > 0]
        self.part, self.y, self.weights = gram.subset(rows), task.y[rows], weights[rows]
        self.basis = None if task.basis is None else task.basis[rows]
        labels = np.zeros(len(rows), np.intp) if task.classes is None else task.classes[rows]
        self.present, self.classes = np.unique(labels, return_inverse=True)

    def trained(
        self, C: float, ridge: float, epsilon: float, last: tuple[Fit, float] | None
    ) -> Fit | None:
        """None if there is nothing to learn. `last` is a fit to start from, with its C."""
        if len(self.present) < (1 if self.task.classes is None else 2):
            return None
        costs, shared = weighted(C, self.weights), (ridge, self.basis, self.settings)
        if self.task.several:
            return self._against_one(costs, ridge, last[0] if last else None)
        start = last[0].warm_start(last[1], C) if last else None
        if self.task.classes is None:
            return regress(self.part, self.y, np.tile(costs, 2), epsilon, *shared, start)
        return classify(self.part, self.y, costs, *shared, start)

    def _against_one(self, costs: Array, ridge: float, last: Fit | None) -> Fit:
        pairs = against_one(len(self.present))
        guess = Guess(last.support, last.weights, last.sizes) if last else None
        fit = classify_pairs(
            self.part, self.classes, pairs, costs, ridge, self.basis, self.settings, guess, 1
        )
        if fit.report.failure:
            raise ConvergenceError(fit.report.failure)
        return fit

    def outputs(self, fit: Fit | None, test: Index) -> Array:
        """f on the rows `test`; or for labels 1..K, each class's graded votes."""
        scores = fit.among(self.rows).evaluate(self.gram, test, self.task.basis) if fit else None
        if not self.task.several:
            return np.full(len(test), np.sign(self.y.sum())) if scores is None else scores[:, 0]
        votes = np.full((len(test), len(self.task.labels)), -1.0)
        votes[:, self.present] = 0 if scores is None else graded_votes(scores, len(self.present))
        return votes
