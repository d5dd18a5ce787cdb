"""Evaluation of a trained model, from its loose arrays or from the whole fit."""

from typing import Any

import numpy as np

from ..conventions.files import NamesFile, from_file
from ..conventions.inputs import (
    as_dense,
    is_omitted,
)
from ..conventions.marks import origin_of
from ..conventions.results import Result, oriented, returns_first
from ..conventions.training import (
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
from ..core.multiclass import count_votes
from ..models.expansion import Expansion, expand, is_matrix_of_weights, parts_of_f, parts_of_several
from ..models.model import Model
from ..models.single import FunctionFit
from ..models.stack import Stack
from ..models.stacked import StackedFit
from ..runtime.threads import on_cores


class Outputs(Result[Array], outputs="y y1 y2"):
    y: Array
    y1: Array | float
    y2: Array


class Scores(Result[Array], outputs="ypred maxi scores"):
    ypred: Array
    maxi: Array
    scores: Array


class Votes(Result[Array], outputs="ypred vote"):
    ypred: Array
    vote: Array


def of_kind[Kind](fit: Model[Any], kind: type[Kind], evaluator: str, *loose: object) -> Kind:
    """Check a whole fit that stands in the place of a model's arrays, the rest being `loose`."""
    if not isinstance(fit, kind):
        raise ValueError(
            f"{evaluator} cannot evaluate this kind of fit ({type(fit).__name__}) in that way; "
            "use fit.predict or fit.decision_function"
        )
    if not all(map(is_omitted, loose)):
        raise ValueError(
            "a whole fit stands alone; give what follows it by name, as in kernel= or phi="
        )
    return fit


def _stack(
    evaluator: str,
    x: PointsLike,
    xsup: PointsLike | StackedFit,
    w: Numbers,
    b: Numbers,
    nbsv: Numbers,
    kernel: KernelLike,
    option: OptionLike,
    phi: BasisLike,
) -> tuple[Stack, str]:
    """The machines at the points `x`, and their kind if it is known."""
    if not isinstance(xsup, Model):
        return Stack(x, xsup, w, b, nbsv, kernel, option, phi), origin_of(w, xsup, b).machine
    fit = of_kind(xsup, StackedFit, evaluator, w, b, nbsv)
    x, option = fit._arguments(x, kernel, option)
    return fit._stack(x, phi, kernel, option), fit.origin.machine


@returns_first
@on_cores
def svmval(
    Xtest: PointsLike | NamesFile,
    xsup: PointsLike | NamesFile | Model[Any],
    w: Numbers = None,
    w0: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    phi: BasisLike = None,
    framematrix: object = None,
    vector: object = None,
    dual: object = None,
    *,
    span: BasisLike = None,
    nargout: int | None = None,
) -> Outputs:
    """Evaluate f(x) = sum_i w_i k(x, xsup_i) + sum_j w0_j phi_j(x).

    Parameters
    ----------
    Xtest : array_like or sparse, shape (n, d)
        One point per row. A 1-D array of length d > 1 is one point. This and `xsup` may be structs
        that name a file, as in `fileaccess`.
    xsup, w, w0
        The model, from `svmclass`, `svmreg` or a sibling; or any whole fit, alone. If `w` is a
        matrix, each of its columns gives a column of outputs, and `w0` may have one for each.
    kernel, kerneloption : optional
        By default, those of training, which a fit's arrays remember; for arrays from a file,
        'gaussian' and 1. With 'numerical', the matrix has shape (n, n_sv), and `Xtest` and
        `xsup` may be empty.
    phi, span : array_like of shape (n, m) or callable, optional
        The basis at `Xtest`. It is required if the model was trained with its values.
    framematrix, vector, dual
        Ignored: they serve kernels that never worked in the release.
    nargout : int, optional
        Up to 3. Without it, `y` alone is returned.

    Returns
    -------
    y : ndarray, shape (n,)
        The real-valued output, whose sign is the class. It is a column if `w` is one.
    y1 : float or ndarray
        Its basis part: the bias, or ``phi @ w0``.
    y2 : ndarray
        Its kernel part.

    Examples
    --------
    >>> svmval([0, 2.5], [1, 3], [-0.5, 0.5], -2, "linear")
    array([-2. ,  0.5])
    """
    basis, Xtest, xsup = one_basis(phi, span), from_file("Xtest", Xtest), from_file("xsup", xsup)
    if isinstance(xsup, Model):
        if nargout == 1:
            fit = of_kind(xsup, Model, "svmval", w, w0)
            y = fit._evaluate(Xtest, basis, kernel, kerneloption)
            return Outputs(y=y, y1=np.nan, y2=y)  # only y goes out
        function = of_kind(xsup, FunctionFit, "svmval", w, w0)
        Xtest, kerneloption = function._arguments(Xtest, kernel, kerneloption)
        xsup, w, w0 = function.xsup, function.w, function.w0
    y1: Array | float
    if is_matrix_of_weights(w, xsup):
        weights, origin = as_dense("w", w), origin_of(w, xsup)
        new = Expansion("Xtest xsup w", Xtest, xsup, weights, origin, kernel, kerneloption)
        y1, y2 = parts_of_several(new, w0, basis)
    else:
        new = expand("Xtest xsup w", Xtest, xsup, w, kernel, kerneloption)
        y1, y2 = parts_of_f("phi w0", new, w, w0, basis)
    return Outputs(y=y1 + y2, y1=y1, y2=y2)


@returns_first
@on_cores
def svmmultival(
    x: PointsLike,
    xsup: PointsLike | StackedFit,
    w: Numbers = None,
    b: Numbers = None,
    nbsv: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
    nargout: int | None = None,
) -> Scores:
    """Classify by the largest score of a one-against-all or joint machine.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, w, b, nbsv
        From `svmmulticlassoneagainstall` or `svmmulticlass`; or the whole fit, alone. A model
        that remembers being one against one is decided by its votes, which `maxi` then counts.
    kernel, kerneloption, phi, span, nargout
        As in `svmval`.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Labels from 1 to nbclass. A tie goes to the lowest.
    maxi : ndarray, shape (n,)
        The winning scores.
    scores : ndarray, shape (n, nbclass)
        Each block's `svmval`.

    Examples
    --------
    >>> svmmultival([1, 9], [0, 10], [1, 1], [0, 0], [1, 1])
    array([1, 2])
    """
    basis = one_basis(phi, span)
    stack, machine = _stack("svmmultival", x, xsup, w, b, nbsv, kernel, kerneloption, basis)
    scores = stack.scores()
    merits = count_votes(scores, stack.classes()) if machine == "one against one" else scores
    maxi = oriented(merits.max(axis=1), stack.column)
    return Scores(ypred=stack.winners(merits), maxi=maxi, scores=scores)


@returns_first
@on_cores
def svmmultivaloneagainstone(
    x: PointsLike,
    xsup: PointsLike | StackedFit,
    w: Numbers = None,
    b: Numbers = None,
    nbsv: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
    nargout: int | None = None,
) -> Votes:
    """Classify by votes: the machine of a pair (i, j) votes for i where its output is >= 0.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, w, b, nbsv
        From `svmmulticlassoneagainstone`; or the whole fit, alone.
    kernel, kerneloption, phi, span, nargout
        As in `svmval`.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Labels from 1 to nbclass. A tie goes to the lowest.
    vote : ndarray, shape (n, nbclass)

    Examples
    --------
    >>> svmmultivaloneagainstone([1, 9], [0, 10], [1, -1], [0], [2])
    array([1, 2])
    """
    name, basis = "svmmultivaloneagainstone", one_basis(phi, span)
    stack, machine = _stack(name, x, xsup, w, b, nbsv, kernel, kerneloption, basis)
    if machine in ("one against all", "joint"):
        raise ValueError(
            f"the model is {machine}, so its machines are not pairs that vote; use svmmultival"
        )
    vote = stack.votes()
    return Votes(ypred=stack.winners(vote), vote=vote)
