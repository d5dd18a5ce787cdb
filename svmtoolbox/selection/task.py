"""What is to be learnt, and what each fold learns it from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..conventions.training import class_weights
from ..conventions.types import Array, ClassWeight, Index
from ..core.fit import slices
from ..core.multiclass import against_one, graded_votes, pair_rows, rows_by_class
from ..kernels.gram import scatter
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

    @property
    def plain(self) -> bool:
        """Whether its machines can be trained side by side."""
        return self.classes is not None and self.basis is None

    def weights(self, rows: Index) -> Array:
        """Each point's factor on C. Classes are balanced over the training `rows` alone."""
        if self.classes is None:
            return self.sample_weight
        totals = scatter(self.classes[rows], self.sample_weight[rows], len(self.labels))
        labels = self.labels.astype(int).tolist()
        return self.sample_weight * class_weights(self.class_weight, labels, totals)[self.classes]


class TrainingSet(NamedTuple):
    """What one machine is trained on."""

    rows: Index
    targets: Array
    weights: Array


class Fold:
    """The task on one split's training rows, from which whole classes may be absent."""

    def __init__(self, task: Task, split: Split) -> None:
        weights, self.task, self.test = task.weights(split[0]), task, split[1]
        rows = split[0][weights[split[0]] > 0]
        self.majority = np.sign(task.y[rows].sum())
        labels = 0 * rows if task.classes is None else task.classes[rows]
        self.present, classes = np.unique(labels, return_inverse=True)
        self.machines: list[TrainingSet] = []  # none, if there is nothing to learn
        if len(self.present) < (1 if task.classes is None else 2):
            return
        targets, sizes = task.y[rows], np.array([len(rows)])
        if task.several:
            pairs = against_one(len(self.present))
            places, targets, sizes = pair_rows(classes, rows_by_class(classes), pairs)
            rows = rows[places]
        weights = weights[rows]
        self.machines = [
            TrainingSet(rows[own], targets[own], weights[own]) for own in slices(sizes)
        ]

    def outputs(self, scores: Array | None) -> Array:
        """From the machines' scores on the held-out rows: f; or for labels 1..K, graded votes."""
        if not self.task.several:
            return np.full(len(self.test), self.majority) if scores is None else scores[:, 0]
        votes = np.full((len(self.test), len(self.task.labels)), -1.0)
        votes[:, self.present] = 0 if scores is None else graded_votes(scores, len(self.present))
        return votes
