"""How held-out outputs are judged. Whatever the score, its error is the distance from perfect."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..conventions.inputs import as_scalar, as_text, look_up
from ..conventions.types import Array, Index
from ..kernels.gram import scatter

type ScoringLike = str | Callable[..., float] | None


@dataclass
class Truth:
    """The held-out rows' labels or targets. Classes count from 0, with +1 as the first of two.

    Outputs are f(x), or a column for each class if the labels are 1..K.
    """

    y: Array
    classes: Index | None
    labels: Array  # of the classes
    weights: Array
    totals: Array = field(init=False)  # each class's weight

    def __post_init__(self) -> None:
        self.totals = self.by_class(self.weights)

    def by_class(self, values: Array) -> Array:
        return (
            np.empty(0) if self.classes is None else scatter(self.classes, values, len(self.labels))
        )

    def perfect_outputs(self) -> Array:
        several = self.classes is not None and self.labels[-1] > 0
        return np.eye(len(self.labels))[self.classes] if several else self.y


def _chosen(outputs: Array) -> Index:
    return outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs < 0).astype(np.intp)


def _mse(truth: Truth, outputs: Array) -> float:
    return float(np.average((outputs - truth.y) ** 2, weights=truth.weights))


def _error(truth: Truth, outputs: Array) -> float:
    return float(np.average(_chosen(outputs) != truth.classes, weights=truth.weights))


def _balanced_accuracy(truth: Truth, outputs: Array) -> float:
    right, seen = (
        truth.by_class(truth.weights * (_chosen(outputs) == truth.classes)),
        truth.totals > 0,
    )
    return float(np.mean(right[seen] / truth.totals[seen]))


def _f1(truth: Truth, outputs: Array) -> float:
    """That of class +1; or the mean over the classes 1..K."""
    chosen = _chosen(outputs)
    right = truth.by_class(truth.weights * (chosen == truth.classes))
    both = truth.totals + scatter(chosen, truth.weights, len(right))
    each = 2 * right / np.where(both > 0, both, 1)
    return float(each[both > 0].mean() if outputs.ndim == 2 else each[0])


def _auc(truth: Truth, outputs: Array) -> float:
    """The chance that a positive outscores a negative; or its mean, each class against the rest."""
    seen, areas = np.flatnonzero(truth.totals), []
    if len(seen) < 2:
        raise ValueError("scoring 'auc' needs both classes among the held-out rows; change folds")
    for label in seen if outputs.ndim == 2 else [0]:
        ranks = np.unique(outputs[:, label] if outputs.ndim == 2 else outputs, return_inverse=True)[
            1
        ]
        own = truth.classes == label
        positive, negative = (scatter(ranks, truth.weights * side, 0) for side in (own, ~own))
        areas.append(
            positive @ (negative.cumsum() - negative / 2) / positive.sum() / negative.sum()
        )
    return float(np.mean(areas))


SCORES = {
    "error": _error,
    "balanced_accuracy": _balanced_accuracy,
    "auc": _auc,
    "f1": _f1,
    "mse": _mse,
}


def _own_score(function: Callable[..., float]) -> Callable[[Truth, Array], float]:
    parameters = inspect.signature(function).parameters
    if "estimator" in parameters:
        raise ValueError("scoring is a scorer; give its metric, a function of (y_true, y_pred)")
    return partial(
        _call, function, list(parameters)[1:2] == ["y_score"], "sample_weight" in parameters
    )


def _call(
    function: Callable[..., float], raw: bool, weighs: bool, truth: Truth, outputs: Array
) -> float:
    given = outputs if raw or truth.classes is None else truth.labels[_chosen(outputs)]
    even = truth.weights.min() == truth.weights.max()
    if not (even or weighs):
        raise ValueError("scoring cannot weigh the rows; give it a parameter sample_weight")
    options = {} if even else {"sample_weight": truth.weights.copy()}
    value = function(truth.y.copy(), given.copy(), **options)
    return as_scalar("the result of scoring", value, finite=False) if value == value else np.nan


@dataclass
class Scoring:
    name: str
    truth: Truth
    function: Callable[[Truth, Array], float]
    perfect: float
    sign: float  # 1 if a higher score is better

    @classmethod
    def of(cls, scoring: str | Callable[..., float], truth: Truth) -> Scoring:
        if callable(scoring):
            name, function = "score", _own_score(scoring)
        else:
            name, function = as_text("scoring", scoring), look_up("scoring", scoring, SCORES)
            if (name == "mse") != (truth.classes is None):
                raise ValueError(
                    f"scoring {name!r} is for classes, but this is a regression; use 'mse'"
                )
        # A loss is told from a merit by trying it on perfect outputs, and on poor ones.
        ideal = truth.perfect_outputs()
        poor = np.roll(ideal, 1, axis=1) if ideal.ndim == 2 else -ideal
        poor = ideal.max() + ideal.min() - ideal if truth.classes is None else poor
        perfect = function(truth, ideal)
        sign = -1.0 if perfect < function(truth, poor) or name in ("error", "mse") else 1.0
        return cls(name, truth, function, perfect if np.isfinite(perfect) else 0.0, sign)

    def score(self, outputs: Array) -> float:
        return np.nan if np.isnan(outputs).any() else self.function(self.truth, outputs)

    def errors(self, scores: Array) -> Array:
        return self.sign * (self.perfect - scores) + 0.0
