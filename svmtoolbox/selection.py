"""Choosing the kernel's option, C and lambda by cross-validation."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from .conventions.errors import ConvergenceError, warn
from .conventions.inputs import (
    as_count,
    as_flag,
    as_scalar,
    as_vector,
    is_omitted,
)
from .conventions.results import Result, returns_all
from .conventions.training import (
    as_basis,
    as_classes,
    as_signs,
    basis_at,
    check_present,
    one_basis,
)
from .conventions.types import (
    Array,
    BasisLike,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Seed,
)
from .core.centring import centred_for
from .core.classification import classify
from .core.fit import Fit
from .core.multiclass import against_one, count_votes, pair_rows, rows_by_class
from .core.regression import regress
from .kernels.gram import Gram
from .kernels.sample import Sample, as_sample
from .machines.classification import svmclass
from .machines.multiclass import svmmulticlassoneagainstone
from .machines.regression import svmreg
from .models.model import Model
from .runtime.jobs import as_jobs, run_jobs
from .solvers.choice import Settings
from .solvers.problem import NoMinimum


class Selection(Result[Array], outputs="error C lambda_ kerneloption fit"):
    error: Array
    C: float
    lambda_: float
    kerneloption: Any
    fit: Model[Any]

    def predict(self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None) -> Array:
        """The predictions of `fit`."""
        return self.fit.predict(X, phi, span=span)

    def decision_function(
        self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None
    ) -> Array:
        """The real outputs of `fit`."""
        return self.fit.decision_function(X, phi, span=span)


@dataclass
class Study:
    """What all fits of a grid share. Two classes are a single pair; regression has no classes."""

    samples: list[Sample]  # one for each kerneloption
    y: Array
    classes: Index | None
    basis: Array | None
    epsilon: float
    folds: Index
    costs: Array
    ridges: Array
    current: tuple[int, Gram] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, tuple(vars(self).values())[:-2]  # it travels without its kernel values

    def gram(self, option: int) -> Gram:
        """One option's kernel values serve all folds, pairs, C and lambda."""
        with self.lock:
            if self.current is None or self.current[0] != option:
                self.current = None  # free the old cache first
                parts = (
                    self.classes if self.classes is not None and self.classes.max() > 1 else None
                )
                sample = centred_for(self.samples[option], self.basis)
                self.current = option, sample.gram(compiled=True, shared=True, classes=parts)
            return self.current[1]

    def losses(self, job: tuple[int, int]) -> Array:
        """The total loss on one fold with one option, for each C and lambda."""
        gram, held = self.gram(job[0]), self.folds == job[1]
        test, rows = np.flatnonzero(held), np.flatnonzero(~held)
        if self.classes is None:
            return ((self.scores(gram, rows, self.y[rows], test) - self.y[test]) ** 2).sum(axis=-1)
        members = [own[~held[own]] for own in rows_by_class(self.classes)]
        count = len(members)
        machines = (pair_rows(members, pair) for pair in against_one(count))
        scores = np.stack([self.scores(gram, *machine, test) for machine in machines], axis=-1)
        votes = count_votes(scores.reshape(-1, scores.shape[-1]), count)
        wrong = votes.argmax(axis=1).reshape(scores.shape[:-1]) != self.classes[test]
        return np.where(np.isnan(scores).any(axis=(2, 3)), np.nan, wrong.sum(axis=-1))

    def scores(self, gram: Gram, rows: Index, y: Array, test: Index) -> Array:
        """The outputs on `test` of a machine trained on `rows`: (C, lambda, row), NaN if none."""
        scores = np.full((len(self.costs), len(self.ridges), len(test)), np.nan)
        if self.classes is not None and abs(y.sum()) == len(y):  # the fold holds all of one class
            return np.full_like(scores, np.sign(y.sum()))
        part = gram.subset(rows)
        basis = None if self.basis is None else self.basis[rows]
        for j, ridge in enumerate(self.ridges):
            last: tuple[Fit, float] | None = None
            for i in np.argsort(self.costs, kind="stable"):
                cost = self.costs[i]
                start = last[0].warm_start(last[1], cost) if last else None
                try:
                    fit = self.train(part, y, cost, ridge, basis, start)
                except (ConvergenceError, NoMinimum):
                    continue
                last, scores[i, j] = (
                    (fit, cost),
                    fit.among(rows).evaluate(gram, test, self.basis)[:, 0],
                )
        return scores

    def train(
        self,
        gram: Gram,
        y: Array,
        cost: float,
        ridge: float,
        basis: Array | None,
        start: Array | None,
    ) -> Fit:
        settings = Settings("smo")
        if self.classes is not None:
            return classify(gram, y, np.full(len(y), cost), ridge, basis, settings, start)
        costs = np.full(2 * len(y), cost)
        return regress(gram, y, costs, self.epsilon, ridge, basis, settings, start)


def _folds(folds: Numbers, strata: Array | Index, rng: Seed) -> Index:
    """Number each row's fold from 0."""
    size = len(strata)
    if hasattr(folds, "get_n_splits"):
        raise ValueError(
            f"folds is a splitter ({type(folds).__name__}); give a number of folds, or the fold "
            "of each row: for k, (_, test) in enumerate(splitter.split(X, y)): folds[test] = k"
        )
    if np.size(np.asarray(folds, object)) == 1:
        count = as_count("folds", folds, least=2)
        if count > size:
            raise ValueError(f"folds is {count}, but there are only {size} rows; lower it")
        order = np.random.default_rng(rng).permutation(size)
        dealt = np.empty(size, np.intp)
        dealt[order[np.argsort(strata[order], kind="stable")]] = np.arange(size) % count
        return dealt
    labels, numbers = np.asarray(folds, object).ravel(), dict[Any, int]()
    if len(labels) != size or any(str(label) in ("nan", "None", "<NA>", "NaT") for label in labels):
        raise ValueError(
            f"folds must be a count, or {size} labels with none missing; it has {len(labels)}"
        )
    dealt = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    if len(numbers) < 2:
        raise ValueError(
            "folds has one label only, which leaves nothing to train on; give two or more"
        )
    return dealt


def _candidates(name: str, values: Numbers, **limits: Any) -> Array:
    if is_omitted(values):
        raise ValueError(f"{name} is empty; give at least one candidate")
    return np.array([as_scalar(name, v, **limits) for v in as_vector(name, values, finite=False)])


def _options(kerneloption: Any) -> list[Any]:
    """A list's items, a vector's entries or a matrix's rows; anything else is one candidate."""
    if isinstance(kerneloption, list | tuple) and kerneloption:
        return list(kerneloption)
    if is_omitted(kerneloption) or isinstance(kerneloption, Mapping):
        return [kerneloption]
    array = np.asarray(kerneloption)
    if array.dtype.kind not in "iuf":
        return list(array.ravel())
    return list(array) if array.ndim == 2 and min(array.shape) > 1 else array.ravel().tolist()


def _classes(yi: Numbers) -> tuple[Index, bool]:
    """The 0-based classes, with +1 as the first of two; and whether labels are 1..K."""
    y = as_vector("yi", yi)
    if (y % 1).any():
        raise ValueError("yi holds real values, not labels; for regression, give epsilon")
    if y.max() <= 1:
        classes, names = (as_signs("yi", y) < 0).astype(np.intp), ["+1", "-1"]
    else:
        classes, count = as_classes("yi", y, y.max())
        names = [str(label + 1) for label in range(min(count, len(y) + 1))]
    for label, name in enumerate(names):
        check_present("yi", name, classes == label)
    return classes, y.max() > 1


@returns_all
def svmselect(
    Xapp: PointsLike,
    yi: Numbers,
    C: Numbers,
    lambda_: Numbers,
    kernel: KernelLike,
    kerneloption: OptionLike | Sequence[OptionLike],
    folds: Numbers = 5,
    *,
    span: BasisLike = None,
    phi: BasisLike = None,
    epsilon: Scalar = None,
    rng: Seed = 0,
    verbose: Scalar = 0,
    n_jobs: int | None = None,
    nargout: int | None = None,
) -> Selection:
    """Cross-validate a grid of kernel options, C and lambda, and refit the best.

    Kernel values are shared across folds and C, each fit starts from the one at the next smaller
    C, and every fit is certified.

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
    yi : array_like, shape (n,)
        Labels -1 and +1; or labels 1..K, for one against one; or real targets, with `epsilon`.
    C, lambda_, kerneloption : list
        The candidates. An option that is itself a vector goes in a list of its own.
    kernel
        As in `svmkernel`.
    folds : int or array_like of shape (n,)
        A number of folds, stratified by class; or any label for each row's fold.
    phi, span : array_like of shape (n, m) or callable, optional
        A basis, as in `svmclass`.
    epsilon : float, optional
        The half-width of the tube. Giving it asks for regression.
    rng : int or numpy.random.Generator
        Shuffles the rows into folds.
    verbose : bool
        Show a progress bar, and print the choice.
    n_jobs : int, optional
        joblib workers. By default, all cores or the whole configured cluster.

    Returns
    -------
    error : ndarray, shape (len(kerneloption), len(C), len(lambda_))
        The fraction misclassified, or the mean squared error, over all held-out rows. NaN, with
        a warning, where a candidate has no certified optimum.
    C, lambda_, kerneloption
        The best candidates. A tie goes to the first.
    fit : tuple
        `svmclass`, `svmmulticlassoneagainstone` or `svmreg` on all rows, with those.

    Examples
    --------
    >>> x = np.arange(40.0)
    >>> best = svmselect(x, np.sign(np.sin(x / 4 + 0.1)), [10], [1e-7], "gaussian", [0.01, 4])
    >>> best.kerneloption, best.error.shape
    (4, (2, 1, 1))
    """
    y, options, workers = as_vector("yi", yi), _options(kerneloption), as_jobs(n_jobs)
    costs = _candidates("C", C, above=0, finite=False)
    ridges = _candidates("lambda_", lambda_, least=0)
    if len(costs) == len(y) > 1:
        raise ValueError(
            f"C has one entry for each of the {len(y)} points, but here it lists the candidates, "
            "each a cost for all points; give a few values such as [1, 10, 100]"
        )
    samples = [as_sample("Xapp", Xapp, kernel, options[0], ("yi", len(y)))]
    points, given, talk = samples[0].points, one_basis(phi, span), as_flag("verbose", verbose)
    samples += [as_sample("Xapp", points, kernel, option, ("yi", len(y))) for option in options[1:]]
    for sample in samples:
        sample.kernel.check_similarity()
    values = basis_at("phi", given, points) if callable(given) else given
    basis = as_basis("phi", values, len(y), "yi")
    classes, several = _classes(yi) if is_omitted(epsilon) else (None, False)
    width = 0.0 if is_omitted(epsilon) else as_scalar("epsilon", epsilon, least=0)
    dealt = _folds(folds, np.zeros(len(y)) if classes is None else classes, rng)

    jobs = list(product(range(len(options)), range(dealt.max() + 1)))
    losses = run_jobs(
        Study.losses,
        Study(samples, y, classes, basis, width, dealt, costs, ridges),
        jobs,
        workers,
        points=len(y) * len(jobs) * len(costs) * len(ridges),
        verbose=talk,
    )
    error = np.reshape(losses, (len(options), -1, len(costs), len(ridges))).sum(axis=1) / len(y)

    failed = np.isnan(error)
    best = np.unravel_index(np.where(failed, np.inf, error).argmin(), error.shape)
    option, cost, ridge = options[best[0]], float(costs[best[1]]), float(ridges[best[2]])
    if failed.all():
        raise ConvergenceError(
            "no candidate has a certified optimum on every fold; "
            "scale the data (see normalizemeanstd), lower C, or raise lambda_"
        )
    if failed.any():
        warn(f"{failed.sum()} candidates have no certified optimum, and their error is NaN")
    if talk:
        print(f"best: kerneloption {option}, C {cost:g}, lambda {ridge:g}, error {error[best]:.4g}")
    fit: Model[Any]
    if classes is None:
        fit = svmreg(Xapp, yi, cost, width, kernel, option, ridge, phi=given)
    elif several:
        fit = svmmulticlassoneagainstone(
            Xapp, yi, classes.max() + 1, cost, ridge, kernel, option, phi=given, n_jobs=n_jobs
        )
    else:
        fit = svmclass(Xapp, yi, cost, ridge, kernel, option, phi=given)
    return Selection(error=error, C=cost, lambda_=ridge, kerneloption=option, fit=fit)
