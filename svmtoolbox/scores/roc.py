"""ROC curves."""

from typing import Any

import numpy as np

from ..conventions.inputs import (
    as_array,
    as_vector,
    is_column,
)
from ..conventions.marks import mark, origin_of
from ..conventions.results import Result, oriented, returns_all
from ..conventions.training import (
    check_both_classes,
    one_basis,
)
from ..conventions.types import (
    Array,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
)
from ..core.fit import constant_in
from ..machines.evaluation import of_kind
from ..models.expansion import basis_matrix, expand, parts_of_f
from ..models.model import Model
from ..models.single import FunctionFit

NUDGE = 1e-7  # the toolbox's: it lifts the score at the threshold just above 0


class Curve(Result[float], outputs="AUC tpr fpr b"):
    AUC: float
    tpr: Array
    fpr: Array
    b: float | Array


def _balancing_shift(positives: Array, negatives: Array, bias: float) -> float:
    """What to add to the sorted scores, which hold `bias`, for the closest two error rates."""
    scores = np.union1d(positives, negatives)
    unit = min(1.0, np.ptp(scores) or abs(scores[0]) or 1.0)  # 1 in the toolbox, whatever the units
    thresholds = np.append(scores[0] - unit, scores)
    false_alarms = len(negatives) - np.searchsorted(negatives, thresholds, "right")
    misses = np.searchsorted(positives, thresholds, "right")
    best = np.abs(false_alarms * len(positives) - misses * len(negatives)).argmin()
    room = thresholds[best] - thresholds[best - 1] if best else unit
    rounding = 64 * np.spacing(np.abs(scores).max() + abs(bias))
    return float(min(max(NUDGE * unit, rounding), room / 2) - thresholds[best])


def _curve(ypred: PointsLike, ytest: Numbers, bias: float) -> Curve:
    """`b` is what to add to the scores."""
    scores = as_vector("ypred", ypred)
    positive = as_vector("ytest", ytest, len(scores)) > 0
    check_both_classes("ytest", positive)
    positives, negatives = np.sort(scores[positive]), np.sort(scores[~positive])
    falling = np.sort(scores)[::-1]
    tpr, fpr = (
        np.concatenate([[0], 1 - np.searchsorted(side, falling) / len(side), [1]])
        for side in (positives, negatives)
    )
    return Curve(
        AUC=float(np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2),
        tpr=oriented(tpr, is_column(ytest)),
        fpr=oriented(fpr, is_column(ytest)),
        b=_balancing_shift(positives, negatives, bias),
    )


def _two_sets(xsup: Any) -> tuple[PointsLike, PointsLike]:
    """The two matrices of a cell {P, N}; or else `xsup` and nothing."""
    cell = xsup.ravel() if getattr(xsup, "dtype", None) == np.dtype(object) else xsup
    listed = isinstance(cell, list | tuple | np.ndarray) and np.shape(cell[:0]) == (0,)
    return tuple(cell) if listed and len(cell) == 2 and np.ndim(cell[0]) == 2 else (xsup, None)


@returns_all
def rankroccurve(ypred: Numbers, ytest: Numbers, *, nargout: int | None = None) -> Curve:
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
    return _curve(ypred, ytest, 0.0)


@returns_all
def svmroccurve(
    xtest: PointsLike,
    ytest: Numbers,
    xsup: PointsLike | FunctionFit[Any] = None,
    w: Numbers = None,
    w0: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    span: BasisLike = None,
    *,
    phi: BasisLike = None,
    nargout: int | None = None,
) -> Curve:
    """Compute the ROC curve of a model; or, with two arguments, that of the scores `xtest`.

    Parameters
    ----------
    xtest, xsup, w, w0, kernel, kerneloption, span, phi
        As in `svmval`. If `xsup` is a pair (P, N) of matrices, the score is
        (K(x, P) - K(x, N)) w + w0.
    ytest : array_like, shape (n,)
        Positives have ``ytest > 0``.

    Returns
    -------
    AUC, tpr, fpr, b
        As in `rankroccurve`, with `w0` added to `b`: the bias that balances the error rates.
        With a basis, `b` holds the coefficients that shift f so, or NaN if the basis cannot.

    Examples
    --------
    >>> svmroccurve([0, 1, 3, 4], [-1, -1, 1, 1], [1, 3], [-0.5, 0.5], -2, "linear").AUC
    1.0
    """
    if isinstance(xsup, Model):
        fit = of_kind(xsup, FunctionFit, "svmroccurve", w, w0)
        xtest, kerneloption = fit._arguments(xtest, kernel, kerneloption)
        xsup, w, w0 = fit.xsup, fit.w, fit.w0
    if w is None and w0 is None:
        return _curve(xtest, ytest, 0.0)
    (added, subtracted), basis = _two_sets(xsup), one_basis(phi, span)
    new = expand("xtest xsup w", xtest, added, w, kernel, kerneloption)
    trend, scores = parts_of_f("span w0", new, w, w0, basis)
    if subtracted is not None:
        other = expand("xtest xsup w", xtest, subtracted, w, kernel, kerneloption)
        scores = scores - other.times(other.weights).reshape(scores.shape)
    curve = _curve(scores + trend, ytest, np.abs(trend).max())
    if isinstance(trend, float):
        return curve._replace(b=trend + curve.b)
    coefficients = as_array("w0", w0)
    values = new.basis("span", basis, origin_of(w0))
    constant = constant_in(basis_matrix("span", values, "w0", new.size, coefficients.size))
    shift = curve.b * (np.nan if constant is None else constant.reshape(coefficients.shape))
    return curve._replace(b=mark(coefficients + shift, origin_of(w0), "w0"))
