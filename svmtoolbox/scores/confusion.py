"""Confusion matrices."""

import numpy as np

from ..conventions.errors import check_size, worded
from ..conventions.inputs import (
    as_vector,
    is_omitted,
)
from ..conventions.results import Result, Struct, returns_all
from ..conventions.training import as_classcode
from ..conventions.types import Array, Index, Numbers, Row

MOST_LABELS = 10_000  # whose matrix takes 800 MB


class Metrics(Struct):
    detection: float
    accuracy: float
    precision: float
    recall: float
    fmeasure: float
    wracc: float


class Confusion(Result[Index], outputs="C metric"):
    C: Index
    metric: Metrics
    classcode: Row


def _codes_present(guess: Array, truth: Array) -> Array:
    """The true labels, the larger of two first; then those that are only predicted."""
    present = np.union1d(guess, truth)
    if np.isin(present, (1, -1)).all():
        return np.array([1.0, -1.0])
    true = present if len(present) == 2 else np.unique(truth)
    return np.append(true[::-1] if len(true) == 2 else true, np.setdiff1d(present, true))


@returns_all
def ConfusionMatrix(
    ypred: Numbers, ytrue: Numbers, classcode: Numbers = None, *, nargout: int | None = None
) -> Confusion:
    """Count the predictions against the truth.

    Parameters
    ----------
    ypred, ytrue : array_like, shape (n,)
        Labels.
    classcode : array_like, shape (q,), optional
        The labels, the positive one first. It must list all of `ytrue`'s. A prediction that it
        does not list has no column in `C`, and counts as wrong. By default: the true labels in
        ascending order, but the larger of two first; then any that are only predicted. The
        result's attribute ``classcode`` gives that order.

    Returns
    -------
    C : ndarray, shape (q, q)
        C[i, j] counts the truth classcode[i] predicted as classcode[j].
    metric : struct
        ``detection``, ``accuracy``, ``precision``, ``recall``, ``fmeasure``, and ``wracc``,
        which is 4r / (1 + r)^2 (TP - FP) with r = negatives / positives. 0/0 is NaN.

    Examples
    --------
    >>> C, metric = ConfusionMatrix([1, 1, -1], [1, -1, -1], [1, -1])
    >>> C.tolist(), metric.precision
    ([[1, 0], [1, 1]], 0.5)
    """
    guess = as_vector("ypred", ypred)
    truth = as_vector("ytrue", ytrue, len(guess))
    if not len(guess):
        raise ValueError("ypred is empty, so there is nothing to count; give at least one label")
    if is_omitted(classcode):
        codes, known = _codes_present(guess, truth), truth
    else:
        codes = known = as_classcode(classcode, "ytrue", truth)
    if (guess[~np.isin(guess, known)] % 1).any():
        raise ValueError(f"ypred holds scores, not labels; pass {worded('np.', '')}sign(ypred)")
    alternative = "give class labels, not scores or targets"
    check_size("ConfusionMatrix", len(codes), MOST_LABELS, "labels", alternative)
    order, size = np.argsort(codes), len(codes)
    rows, columns = (order[np.searchsorted(codes, v, sorter=order) % size] for v in (truth, guess))
    cells = (rows * size + columns)[codes[columns] == guess]
    counts = np.bincount(cells, minlength=size**2).reshape(size, size)
    hits, claimed, positives = counts[0, 0], counts[:, 0].sum(), np.sum(rows == 0)
    share = positives / len(truth)
    with np.errstate(all="ignore"):
        metric = Metrics(
            detection=float(hits / positives),
            accuracy=float(counts.trace() / len(truth)),
            precision=float(hits / claimed),
            recall=float(hits / positives),
            fmeasure=float(2 * hits / (positives + claimed)),
            wracc=float(4 * share * (1 - share) * (2 * hits - claimed)),
        )
    return Confusion(C=counts, metric=metric, classcode=codes)
