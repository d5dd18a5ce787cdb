"""Choosing the kernel's option, C and lambda by cross-validation."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from .conventions.errors import ConvergenceError, warn
from .conventions.inputs import Array, Index, as_count, as_flag, as_scalar, as_vector, is_omitted
from .conventions.outputs import Named, outputs
from .conventions.training import as_basis, as_classes, as_signs, check_present
from .kernels.gram import Gram, Stored
from .kernels.sample import WHOLE, Sample, as_sample
from .machines.classification import margin_problem, svmclass
from .machines.fitting import basis_or_ones
from .machines.multiclass import svmmulticlassoneagainstone
from .machines.regression import svmreg, tube_problem, tube_weights
from .machines.voting import count_votes
from .runtime.jobs import Shared, as_jobs, run_jobs
from .solvers.choice import Settings, solve
from .solvers.problem import NoMinimum


@dataclass
class Study(Shared):
    """What all fits of a grid share. Two classes are a single pair; regression has no classes."""

    samples: list[Sample]  # one for each kerneloption
    y: Array
    classes: Index | None
    basis: Array | None
    epsilon: float
    folds: Index
    costs: Array
    ridges: Array
    settings: Settings
    current: tuple[int, Gram] | None = None
    lock: Any = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, tuple(vars(self).values())[:-2]  # it travels without its kernel values

    def gram(self, option: int) -> Gram:
        """One option's kernel values serve all folds, pairs, C and lambda."""
        with self.lock:
            if self.current is None or self.current[0] != option:
                self.current = None  # free the old cache first
                parts = self.classes if self.pairs[1:] else None
                self.current = option, self.samples[option].gram("smo", shared=True, classes=parts)
            return self.current[1]

    @property
    def pairs(self) -> list[Any]:
        return (
            [None] if self.classes is None else list(combinations(range(self.classes.max() + 1), 2))
        )

    def losses(self, job: tuple[int, int]) -> Array:
        """The total loss on one fold with one option, for each C and lambda."""
        gram, held = self.gram(job[0]), self.folds == job[1]
        test = np.flatnonzero(held)
        scores = np.stack([self.scores(gram, held, pair) for pair in self.pairs], axis=-1)
        if self.classes is None:
            return ((scores[..., 0] - self.y[test]) ** 2).sum(axis=-1)
        votes = count_votes(scores.reshape(-1, scores.shape[-1]), self.classes.max() + 1)
        wrong = votes.argmax(axis=1).reshape(scores.shape[:-1]) != self.classes[test]
        return np.where(np.isnan(scores).any(axis=(2, 3)), np.nan, wrong.sum(axis=-1))

    def scores(self, gram: Gram, held: Any, pair: Any) -> Array:
        """One machine's outputs on the held rows, shaped (C, lambda, row); NaN if it has none."""
        rows, test, y = np.flatnonzero(~held), np.flatnonzero(held), self.y[~held]
        scores = np.full((len(self.costs), len(self.ridges), len(test)), np.nan)
        if self.classes is not None:
            rows = rows[np.isin(self.classes[rows], pair)]
            y = np.where(self.classes[rows] == pair[0], 1.0, -1.0)
            if abs(y.sum()) == len(y):  # the fold holds all of one class
                return np.full_like(scores, np.sign(y.sum()))
        part, basis = gram.subset(rows), None if self.basis is None else self.basis[rows]
        if isinstance(gram, Stored) and len(rows) <= WHOLE:  # SMO then works on it in place
            part = Stored(part.matrix(), part.definite, part)
        phi = basis_or_ones(self.basis, len(held))[test]
        for j, ridge in enumerate(self.ridges):
            start, before = None, 0.0
            for i in np.argsort(self.costs, kind="stable"):
                cost = self.costs[i]
                if pair:
                    problem = margin_problem(part, y, np.full(len(y), cost), ridge, basis)
                else:
                    problem = tube_problem(
                        part, y, np.full(2 * len(y), cost), self.epsilon, ridge, basis
                    )
                if start is not None and cost < np.inf and (np.abs(start) == before).any():
                    start = np.where(
                        np.abs(start) == before, np.sign(start) * cost, start * (cost / before)
                    )
                try:
                    solution = solve(problem, self.settings, start)
                except (ConvergenceError, NoMinimum):
                    continue
                start, before = solution.a, cost
                w = solution.a if pair else tube_weights(solution)
                scores[i, j] = (
                    gram.product(rows[w != 0], w[w != 0], test) + phi @ solution.multipliers
                )
        return scores


def _candidates(name: str, values: Any, **limits: Any) -> Array:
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


def _folds(folds: Any, strata: Any, rng: Any) -> Index:
    """Number each row's fold from 0."""
    size = len(strata)
    if np.size(folds) == 1:
        count = as_count("folds", folds, least=2)
        if count > size:
            raise ValueError(f"folds is {count}, but there are only {size} rows; lower it")
        order = np.random.default_rng(rng).permutation(size)
        dealt = np.empty(size, np.intp)
        dealt[order[np.argsort(strata[order], kind="stable")]] = np.arange(size) % count
        return dealt
    labels, numbers = np.ravel(folds), dict[Any, int]()
    if len(labels) != size or (labels != labels).any():
        raise ValueError(
            f"folds must be a count, or {size} labels with none missing; it has {len(labels)}"
        )
    dealt = np.array([numbers.setdefault(label, len(numbers)) for label in labels.tolist()])
    if len(numbers) < 2:
        raise ValueError(
            "folds has one label only, which leaves nothing to train on; give two or more"
        )
    return dealt


def _classes(yi: Any, phi: Array | None) -> tuple[Index, bool]:
    """The 0-based classes, with +1 as the first of two; and whether labels are 1..K."""
    y = as_vector("yi", yi)
    if (y % 1).any():
        raise ValueError("yi holds real values, not labels; for regression, give epsilon")
    if y.max() <= 1:
        classes, names = (as_signs("yi", y) < 0).astype(np.intp), ["+1", "-1"]
    elif phi is not None:
        raise ValueError(
            "phi serves two classes (-1 and +1) and regression; omit it for labels 1..K"
        )
    else:
        classes, count = as_classes("yi", y, y.max())
        names = [str(label + 1) for label in range(min(count, len(y) + 1))]
    for label, name in enumerate(names):
        check_present("yi", name, classes == label)
    return classes, y.max() > 1


@outputs("error C lambda_ kerneloption fit")
def svmselect(
    Xapp: Any,
    yi: Any,
    C: Any,
    lambda_: Any,
    kernel: Any,
    kerneloption: Any,
    folds: Any = 5,
    *,
    phi: Any = None,
    epsilon: Any = None,
    rng: Any = 0,
    verbose: Any = 0,
    n_jobs: int | None = None,
    nargout: int | None = None,
) -> Named:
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
    phi : array_like, shape (n, m), optional
        A basis, for two classes or regression.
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
    y, options = as_vector("yi", yi), _options(kerneloption)
    costs, ridges = (
        _candidates("C", C, above=0, finite=False),
        _candidates("lambda_", lambda_, least=0),
    )
    samples = [as_sample("Xapp", Xapp, kernel, options[0], ("yi", len(y)))]
    for option in options[1:]:
        sample = as_sample("Xapp", samples[0].points, kernel, option, ("yi", len(y)))
        samples.append(replace(sample, points=samples[0].points))
    basis, verbose = as_basis("phi", phi, len(y), "yi"), as_flag("verbose", verbose)
    classes, several = _classes(yi, basis) if is_omitted(epsilon) else (None, False)
    width = 0.0 if is_omitted(epsilon) else as_scalar("epsilon", epsilon, least=0)
    dealt = _folds(folds, np.zeros(len(y)) if classes is None else classes, rng)

    study = Study(samples, y, classes, basis, width, dealt, costs, ridges, Settings("smo"))
    jobs = list(product(range(len(options)), range(dealt.max() + 1)))
    points = len(y) * len(jobs) * len(costs) * len(ridges)
    losses = run_jobs(Study.losses, study, jobs, as_jobs(n_jobs), points=points, verbose=verbose)
    study.current = None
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
    if verbose:
        print(f"best: kerneloption {option}, C {cost:g}, lambda {ridge:g}, error {error[best]:.4g}")
    if classes is None:
        fit = svmreg(Xapp, yi, cost, width, kernel, option, ridge, 0, phi)
    elif several:
        count = classes.max() + 1
        fit = svmmulticlassoneagainstone(
            Xapp, yi, count, cost, ridge, kernel, option, n_jobs=n_jobs
        )
    else:
        fit = svmclass(Xapp, yi, cost, ridge, kernel, option, 0, phi)
    return {"error": error, "C": cost, "lambda_": ridge, "kerneloption": option, "fit": fit}
