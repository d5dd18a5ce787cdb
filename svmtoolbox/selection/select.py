"""svmselect: its arguments, and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, warn
from ..conventions.inputs import as_flag, as_text, default, is_omitted, is_text
from ..conventions.results import Result, Struct, oriented, returns_all
from ..conventions.training import (
    as_classes,
    as_signs,
    as_weights,
    check_present,
    one_basis,
    weighted,
)
from ..conventions.types import (
    Array,
    BasisLike,
    ClassWeight,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Seed,
)
from ..kernels.sample import Sample, as_sample
from ..kernels.widths import asks_for_scale, has_width
from ..machines.classification import svmclass
from ..machines.multiclass import svmmulticlassoneagainstone
from ..machines.regression import svmreg
from ..machines.training import Targets
from ..models.model import Model
from ..runtime.jobs import as_jobs
from ..solvers.limits import Limit
from .folds import FoldsLike, as_splits
from .grid import Axis, as_costs_axis, as_numbers, listed_options, widths_around
from .scoring import Scoring, ScoringLike, Truth
from .search import Search
from .study import Study
from .task import Task

TUBE = 0.1  # of the spread of y: the half-width of the tube, if none is given
NO_CANDIDATE = (
    "no candidate has a certified optimum on every fold; "
    "scale the data (see normalizemeanstd), lower C, or raise lambda_"
)


class Selection(Result[Array], outputs="error C lambda_ kerneloption fit"):
    error: Array
    C: float
    lambda_: float
    kerneloption: Any
    fit: Model[Any]
    epsilon: float
    scores: Array
    candidates: Struct
    table: Struct

    def predict(self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None) -> Array:
        """The predictions of `fit`."""
        return self.fit.predict(X, phi, span=span)

    def decision_function(
        self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None
    ) -> Array:
        """The real outputs of `fit`."""
        return self.fit.decision_function(X, phi, span=span)


@returns_all
def svmselect(
    Xapp: PointsLike,
    yi: Numbers,
    C: Numbers = None,
    lambda_: Numbers = 0,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike | Sequence[OptionLike] = None,
    folds: FoldsLike = 5,
    *,
    scoring: ScoringLike = None,
    class_weight: ClassWeight = None,
    sample_weight: Numbers = None,
    groups: Numbers = None,
    epsilon: Numbers = None,
    span: BasisLike = None,
    phi: BasisLike = None,
    rng: Seed = 0,
    verbose: Scalar = 0,
    max_seconds: Scalar = None,
    n_jobs: int | None = None,
    nargout: int | None = None,
) -> Selection:
    """Cross-validate a grid of kernel options, C, lambda and epsilon, and refit the best.

    Kernel values are shared across folds and C, each fit starts from the one at the next smaller
    C, and every fit is certified.

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
    yi : array_like, shape (n,)
        Labels -1 and +1; or labels 1..K, for one against one; or real targets. Targets that are
        all whole numbers need `epsilon`, or the scoring "mse".
    C, kerneloption : list, optional
        The candidates. An option that is itself a vector goes in a list of its own. Left out,
        they are scaled to the data: 1/4 to 4 times the width "scale", and 0.1 to 100 times the C
        at which one point is worth a margin. These grow while the best lies on an edge.
    lambda_ : list
    kernel
        As in `svmkernel`.
    folds : int, array_like of shape (n,), splitter or list of (train, test)
        A number of folds, stratified by class; any label for each row's fold; a scikit-learn
        splitter, which is given `groups`; or the rows of each split.
    scoring : {"error", "balanced_accuracy", "auc", "f1", "mse"} or callable, optional
        It is computed on all held-out rows together. By default it is "mse", or "error" with
        each point weighed by its class's weight. "f1" is that of class +1; for labels 1..K, it
        and "auc" are means over the classes. A function takes ``(y_true, y_pred)``, or gets the
        real outputs if its second parameter is named ``y_score``. It may be a merit or a loss.
    class_weight : dict or "balanced", optional
        Multiplies C, class by class.
    sample_weight : array_like, shape (n,), optional
        Multiplies C, and weighs the rows in the score.
    epsilon : float or list, optional
        The half-width of the tube; by default, a tenth of the standard deviation of `yi`.
    phi, span : array_like of shape (n, m) or callable, optional
        A basis, as in `svmclass`.
    rng : int or numpy.random.Generator
        Shuffles the rows into folds.
    verbose : bool
        Show a progress bar, and print the choice.
    max_seconds : float, optional
        For the search, and again for the refit. If it runs out, the ``fit`` of the
        `ConvergenceError` is the model of the best candidate so far.
    n_jobs : int, optional
        joblib workers. By default, all cores or the whole configured cluster.

    Returns
    -------
    error : ndarray, shape (len(kerneloption), len(C), len(lambda_))
        How far the score falls short of a perfect one, such as 1 - AUC. A list of epsilon adds
        an axis. NaN, with a warning, where a candidate has no certified optimum.
    C, lambda_, kerneloption
        The best candidates. Errors that agree to five digits are a tie, which goes to the first, or
        to the middle of a grid that was left out.
    fit : tuple
        `svmclass`, `svmmulticlassoneagainstone` or `svmreg` on all rows, with those.

    Notes
    -----
    Attributes that do not unpack:

    ``scores``
        The best candidate's held-out output for each row, for a ROC curve or a calibration: f(x),
        or graded votes for each of the labels 1..K. It is the mean for a row that is held out
        more than once, and NaN for one that never is.
    ``table``
        A row for each candidate, for ``pandas.DataFrame(best.table)``.
    ``candidates``, ``epsilon``
        The values along each axis of `error`; and the best epsilon.

    Examples
    --------
    >>> x = np.arange(40.0)
    >>> best = svmselect(x, np.sign(np.sin(x / 4 + 0.1)), [10], [1e-7], "gaussian", [0.01, 4])
    >>> best.kerneloption, best.error.shape
    (4, (2, 1, 1))
    >>> svmselect(x, np.where(x > 24, 1, -1), scoring="auc").predict([3, 33])
    array([-1.,  1.])
    """
    limit, workers, talk = Limit.of(max_seconds), as_jobs(n_jobs), as_flag("verbose", verbose)
    ladder = is_omitted(kerneloption) and has_width(kernel)
    given, basis = ["scale"] if ladder else listed_options(kerneloption), one_basis(phi, span)
    data = Targets("Xapp yi phi", Xapp, yi, kernel, given[0], basis, centre=False)
    sample_with = partial(_sample, data, kernel)
    given = [
        sample_with(option).kernel.option if asks_for_scale(option) else option for option in given
    ]
    real = not is_omitted(epsilon) or (is_text(scoring) and as_text("scoring", scoring) == "mse")
    task = _task(data, real or bool((data.y % 1).any()), sample_weight, class_weight)
    spread = (float(data.y.std()) or 1.0) if task.classes is None else 1.0
    strata = np.zeros(data.size, np.intp) if task.classes is None else task.classes
    splits = as_splits(folds, data.sample.points, data.y, strata, groups, rng)
    ridges = as_numbers("lambda_", default(lambda_, 0), least=0)
    epsilons = as_numbers("epsilon", default(epsilon, TUBE * spread), least=0)
    held = np.concatenate([test for _, test in splits])
    search = Search(
        Study(task, splits, limit, ridges, epsilons),
        _scoring(scoring, task, held),
        sample_with,
        widths_around(data.sample) if ladder else Axis(given),
        as_costs_axis(C, data.sample, spread / task.sample_weight.mean()),
        workers,
        talk,
    )
    search.run()

    errors, best, late = search.errors(), search.best(), limit.seconds_left() <= 0
    option, cost = search.options.values[best[0]], float(search.costs.values[best[1]])
    ridge, width, failed = float(ridges[best[2]]), float(epsilons[best[3]]), np.isnan(errors)
    costs = weighted(cost, task.weights(np.arange(data.size)))
    fit = _trainer(task, width, n_jobs)(
        Xapp,
        yi,
        C=costs,
        lambda_=ridge,
        kernel=kernel,
        kerneloption=option,
        phi=basis,
        max_seconds=max_seconds,
    )
    if late or failed.all():
        message = limit.out_of_time() if late else NO_CANDIDATE
        raise ConvergenceError(
            message, fit._replace(info=replace(vars(fit)["info"], failure=message))
        )
    if failed.any():
        warn(f"{failed.sum()} candidates have no certified optimum, and their error is NaN")
    if talk:
        print(
            f"best: kerneloption {option}, C {cost:g}, lambda {ridge:g}, error {errors[best]:.4g}"
        )
    scores = _by_row(search.outputs[best], held, data.size)
    listed = len(epsilons) > 1 or isinstance(epsilon, list | tuple)
    return Selection(
        error=errors if listed and task.classes is None else errors[..., 0],
        C=cost,
        lambda_=ridge,
        kerneloption=option,
        fit=fit,
        epsilon=width if task.classes is None else np.nan,
        scores=oriented(scores, data.column and not task.several),
        candidates=search.candidates(),
        table=search.table(),
    )


def _trainer(task: Task, epsilon: float, n_jobs: int | None) -> Callable[..., Model[Any]]:
    if task.classes is None:
        return partial(svmreg, epsilon=epsilon)
    if task.several:
        return partial(svmmulticlassoneagainstone, nbclass=len(task.labels), n_jobs=n_jobs)
    return svmclass


def _sample(data: Targets, kernel: KernelLike, option: OptionLike) -> Sample:
    sample = as_sample("Xapp", data.sample.points, kernel, option, ("yi", data.size))
    sample.kernel.check_similarity()
    return sample


def _task(data: Targets, real: bool, sample_weight: Numbers, class_weight: ClassWeight) -> Task:
    y, weights = data.y, as_weights(default(sample_weight, None), data.size)
    if real:
        if class_weight is not None:
            raise ValueError("class_weight is given, but this is a regression; use sample_weight")
        return Task(y, None, np.empty(0), data.basis, weights, None)
    if y.max() <= 1:
        classes, labels = (as_signs("yi", y) < 0).astype(np.intp), np.array([1.0, -1.0])
    else:
        classes, count = as_classes("yi", y, y.max())
        labels = np.unique(y)
        if len(labels) < count:
            raise ValueError(
                f"yi has no point of class {np.setdiff1d(np.arange(1, len(y) + 2), labels)[0]}; "
                "number the classes from 1 with none absent, or for a regression, give epsilon"
            )
    for number, label in enumerate(labels):
        check_present(
            "yi", f"{label:g}" if y.max() > 1 else f"{label:+g}", classes == number, weights
        )
    return Task(y, classes, labels, data.basis, weights, class_weight)


def _scoring(scoring: ScoringLike, task: Task, held: Index) -> Scoring:
    weights = task.weights(held) if is_omitted(scoring) else task.sample_weight
    classes = None if task.classes is None else task.classes[held]
    if not weights[held].any():
        raise ValueError("sample_weight is 0 on every held-out row; change it, or folds")
    truth = Truth(task.y[held], classes, task.labels, weights[held])
    return Scoring.of(default(scoring, "mse" if classes is None else "error"), truth)


def _by_row(outputs: Array, held: Index, size: int) -> Array:
    """Each row's mean over the times that it was held out."""
    totals, counts = np.zeros((size, *outputs.shape[1:])), np.bincount(held, minlength=size)
    np.add.at(totals, held, outputs)
    return (totals.T / np.where(counts, counts, np.nan)).T
