"""How good a classifier is: ROC curves, confusion matrices, the leave-one-out estimate."""

from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import as_index, as_scalar, as_vector, default, is_column, is_omitted
from ..conventions.outputs import Named, Struct, oriented, outputs
from ..conventions.training import check_present
from ..kernels.tiles import cut
from ..runtime.threads import on_cores
from .classification import TwoClasses
from .prediction import svmval

MOST_FREE = 15_000


@outputs("AUC tpr fpr b")
def rankroccurve(ypred: Any, ytest: Any, *, nargout: int | None = None) -> Named:
    """Compute the ROC curve of scores, and the area under it.

    Parameters
    ----------
    ypred, ytest : array_like, shape (n,)
        Scores and labels. Positives have ``ytest > 0``.

    Returns
    -------
    AUC : float
        The probability that a positive outscores a negative, a tie counting one half.
    tpr, fpr : ndarray, shape (n + 2,)
        The rates: 0, then as each point is admitted by falling score, then 1.
    b : float
        What to add to the scores so that the two error rates are closest.

    Examples
    --------
    >>> rankroccurve([0.1, 0.4, 0.35, 0.8], [-1, -1, 1, 1]).AUC
    0.75
    """
    scores = as_vector("ypred", ypred)
    positive = as_vector("ytest", ytest, len(scores)) > 0
    check_present("ytest", "+1", positive)
    check_present("ytest", "-1", ~positive)
    positives, negatives = np.sort(scores[positive]), np.sort(scores[~positive])
    falling = np.sort(scores)[::-1]
    tpr, fpr = (
        np.concatenate([[0], 1 - np.searchsorted(side, falling) / len(side), [1]])
        for side in (positives, negatives)
    )
    thresholds = np.append(falling[-1] - 1, falling[::-1])
    false_alarms = len(negatives) - np.searchsorted(negatives, thresholds, "right")
    misses = np.searchsorted(positives, thresholds, "right")
    best = np.abs(false_alarms * len(positives) - misses * len(negatives)).argmin()
    return {
        "AUC": float(np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2),
        "tpr": oriented(tpr, is_column(ytest)),
        "fpr": oriented(fpr, is_column(ytest)),
        "b": float(1e-7 - thresholds[best]),
    }


@outputs("AUC tpr fpr b")
def svmroccurve(
    xtest: Any,
    ytest: Any,
    xsup: Any = None,
    w: Any = None,
    w0: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    span: Any = None,
    *,
    nargout: int | None = None,
) -> Named:
    """Compute the ROC curve of a model; or, with two arguments, that of the scores `xtest`.

    Parameters
    ----------
    xtest, xsup, w, w0, kernel, kerneloption, span
        As in `svmval`. If `xsup` is a pair (P, N) of matrices, the score is
        (K(x, P) - K(x, N)) w + w0.
    ytest : array_like, shape (n,)
        Positives have ``ytest > 0``.

    Returns
    -------
    AUC, tpr, fpr, b
        As in `rankroccurve`, with `w0` added to `b`: the bias that balances the error rates.

    Examples
    --------
    >>> svmroccurve([0, 1, 3, 4], [-1, -1, 1, 1], [1, 3], [-0.5, 0.5], -2, "linear").AUC
    1.0
    """
    if w is None and w0 is None:
        return rankroccurve(xtest, ytest).named()
    cell = xsup.ravel() if getattr(xsup, "dtype", None) == np.dtype(object) else xsup
    pair = isinstance(cell, list | tuple | np.ndarray) and np.shape(cell[:0]) == (0,)
    if pair and len(cell) == 2 and np.ndim(cell[0]) == 2:
        scores = svmval(xtest, cell[0], w, w0, kernel, kerneloption, span)
        scores -= svmval(xtest, cell[1], w, 0, kernel, kerneloption)
    else:
        scores = svmval(xtest, xsup, w, w0, kernel, kerneloption, span)
    curve = rankroccurve(scores, ytest)
    bias = as_vector("w0", w0)
    return curve.named() | {
        "b": curve.b + (bias.item() if len(bias) == 1 else bias.reshape(np.shape(w0)))
    }


@outputs("C metric")
def ConfusionMatrix(
    ypred: Any, ytrue: Any, classcode: Any = (1, -1), *, nargout: int | None = None
) -> Named:
    """Count the predictions against the truth.

    Parameters
    ----------
    ypred, ytrue : array_like, shape (n,)
        Labels. Those that `classcode` does not list are not counted.
    classcode : array_like, shape (q,)
        The labels, the positive one first.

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
    guess, codes = as_vector("ypred", ypred), as_vector("classcode", default(classcode, (1, -1)))
    truth = as_vector("ytrue", ytrue, len(guess))
    if len(guess) and not np.isin(guess, codes).any() and (guess % 1).any():
        raise ValueError("ypred holds scores, not the labels of classcode; pass np.sign(ypred)")
    counts = np.array([[np.sum(guess[truth == i] == j) for j in codes] for i in codes])
    hits, positives, claimed, total = (
        counts[0, 0],
        counts[0].sum(),
        counts[:, 0].sum(),
        counts.sum(),
    )
    with np.errstate(all="ignore"):
        metric = {
            "detection": hits / positives,
            "accuracy": counts.trace() / total,
            "precision": hits / claimed,
            "recall": hits / positives,
            "fmeasure": 2 * hits / (positives + claimed),
            "wracc": 4 * (positives / total) * (1 - positives / total) * (2 * hits - claimed),
        }
    return {"C": counts, "metric": Struct({name: float(v) for name, v in metric.items()})}


@on_cores
def spanestimate(
    x: Any, y: Any, kernel: Any, kerneloption: Any, alpha: Any, pos: Any, b: Any, C: Any = np.inf
) -> float:
    """Estimate the leave-one-out error of `svmclass` from the spans of its support vectors.

    It is the fraction of the points with y_i f(x_i) < alpha_i S_i^2, where S_i is the distance in
    feature space from x_i to the affine hull of the other free support vectors.

    Parameters
    ----------
    x, y, kernel, kerneloption, C
        As given to `svmclass`.
    alpha, pos, b
        Its multipliers, their 0-based rows, and its scalar bias. At most 15000 may be free.

    Returns
    -------
    loo : float
        With no free support vector, the training error.

    Examples
    --------
    >>> spanestimate([0, 1, 3, 4], [-1, -1, 1, 1], "linear", 1, [0.5, 0.5], [1, 2], -2, 10)
    0.5
    """
    data = TwoClasses("x y span", x, y, kernel, kerneloption, None, None)
    rows = as_index("pos", [] if is_omitted(pos) else pos, len(data.y))
    weights, cost, gram = as_vector("alpha", alpha, len(rows)), data.costs(C), data.sample.gram()
    margins = data.y * (gram.product(rows, weights * data.y[rows]) + as_scalar("b", b))
    counted = weights > 1e-5 * weights.max(initial=0)
    rows, weights = rows[counted], weights[counted]
    is_free = weights < (1 - 1e-5) * cost[rows]
    free, spans = rows[is_free], np.zeros(len(rows))
    check_size("spanestimate", len(free), MOST_FREE, "free support vectors", "use svmselect")
    if len(free):
        # The nearest point of the hull solves this system; the ridge lets points coincide.
        unit, border = np.abs(gram.diagonal[rows]).max() or 1.0, np.ones((len(free), 1))
        block = gram.block(free, free) / unit + 1e-12 * np.eye(len(free))
        inverse = np.linalg.inv(np.block([[block, border], [border.T, 0]]))
        for band in cut(len(rows), 1000):
            right = np.vstack([gram.block(free, rows[band]) / unit, np.ones(len(rows[band]))])
            spans[band] = gram.diagonal[rows[band]] - unit * (right * (inverse @ right)).sum(axis=0)
        spans[is_free] = unit / inverse.diagonal()[:-1] if len(free) > 1 else np.inf
    margins[rows] -= weights * np.maximum(spans, 0)
    return float(np.mean(margins < 0))
