"""Training on several classes: one against all, one against one, and the joint machine."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import (
    Array,
    Index,
    as_field,
    as_index,
    as_vector,
    default,
    is_column,
    is_omitted,
)
from ..conventions.outputs import Named, oriented, outputs
from ..conventions.training import as_classes, as_costs, as_sizes, check_present
from ..kernels.gram import Coded, Gram, scatter
from ..kernels.sample import as_sample
from ..runtime.jobs import Shared, as_jobs, run_jobs
from ..runtime.threads import on_cores
from ..solvers.choice import Settings, solve
from ..solvers.problem import Problem, Solution
from .classification import NOT_SEPARABLE, margin_problem, solve_margin
from .fitting import FitInfo, Run, as_ridge

Pair = tuple[int, int | None]  # a class, and its rival or None for all the rest
MOST_CODES = 5 * 10**7


def pair_rows(classes: Index, pair: Pair) -> tuple[Index, Array]:
    """The rows of one machine, the first class's before its rival's, and their signs."""
    rows = np.arange(len(classes))
    if pair[1] is not None:
        rows = np.append(rows[classes == pair[0]], rows[classes == pair[1]])
    return rows, np.where(classes[rows] == pair[0], 1.0, -1.0)


@dataclass
class Binaries(Shared):
    """What the binary machines of one call share, kernel values included."""

    gram: Gram
    classes: Index
    cost: Array
    ridge: float
    settings: Settings

    def train(self, job: tuple[Pair, tuple[Index, Array] | None]) -> tuple[Index, Solution]:
        """Return the support vectors' rows, and the solution cut down to them."""
        pair, guess = job
        (rows, y), size = pair_rows(self.classes, pair), len(self.classes)
        gram = self.gram if pair[1] is None else self.gram.subset(rows)
        start = None if guess is None else scatter(*guess, size)[rows]
        problem = margin_problem(gram, y, self.cost[rows], self.ridge, None)
        solution = solve_margin(problem, self.settings, start, size)
        support = np.flatnonzero(solution.a)
        return rows[support], replace(solution, a=solution.a[support], gradient=np.empty(0))


class Classes:
    """The arguments that the multiclass trainers share."""

    def __init__(
        self, x: Any, y: Any, nbclass: Any, C: Any, lambda_: Any, kernel: Any, option: Any
    ) -> None:
        self.classes, self.count = as_classes("y", y, nbclass)
        self.column, self.size = is_column(y), len(self.classes)
        self.sample = as_sample("x", x, kernel, option, ("y", self.size))
        self.cost, self.ridge = as_costs(default(C, np.inf), self.size), as_ridge(lambda_, 1e-9)
        for label in range(self.count):
            check_present("y", str(label + 1), self.classes == label, self.cost)

    def binaries(self, run: Run, pairs: list[Any], warmstart: Any, n_jobs: Any) -> Named:
        """Train a machine for each pair, and stack them."""
        n_jobs, guesses = as_jobs(n_jobs), self._guesses(warmstart, len(pairs))
        if pairs[0][1] is None:
            gram = run.gram(self.sample, shared=True)
        else:
            largest = int(np.sort(np.bincount(self.classes))[-2:].sum())
            gram = run.gram(self.sample, largest, classes=self.classes)
        quiet = replace(run.settings, verbose=False)
        trained = run_jobs(
            Binaries.train,
            Binaries(gram, self.classes, self.cost, self.ridge, quiet),
            list(zip(pairs, guesses)),
            n_jobs,
            points=self.size * self.count,
            verbose=run.settings.verbose,
        )
        rows, solutions = zip(*trained)
        biases = np.concatenate([solution.multipliers for solution in solutions])
        info = run.report(self.sample.name, solutions)
        return self.stack(rows, [solution.a for solution in solutions], biases, info)

    def stack(self, rows: Any, weights: Any, biases: Array, info: FitInfo) -> Named:
        pos, w = np.concatenate(rows), oriented(np.concatenate(weights), self.column)
        named = {"xsup": self.sample.rows(pos), "w": w, "b": oriented(biases, self.column)}
        named |= {"nbsv": np.array([len(block) for block in rows]), "pos": pos, "alpsup": w}
        return named | {"obj": info.objective, "info": info}

    def _guesses(self, warmstart: Any, count: int) -> list[Any]:
        if is_omitted(warmstart):
            return [None] * count
        pos = as_index("warmstart.pos", as_field("warmstart", warmstart, "pos"), self.size)
        w = as_vector("warmstart.alpsup", as_field("warmstart", warmstart, "alpsup"), len(pos))
        sizes = as_sizes(
            "warmstart.nbsv", as_field("warmstart", warmstart, "nbsv"), len(pos), count
        )
        ends = np.cumsum(sizes)[:-1]
        return list(zip(np.split(pos, ends), np.split(w, ends)))


@outputs("xsup w b nbsv pos obj")
@on_cores
def svmmulticlassoneagainstall(
    x: Any,
    y: Any,
    nbclass: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    warmstart: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    n_jobs: int | None = None,
    nargout: int | None = None,
) -> Named:
    """Train one `svmclass` for each class (+1) against the rest.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    y : array_like, shape (n,) or (n, 1)
        Labels from 1 to `nbclass`.
    nbclass : int
    C, lambda_, kernel, kerneloption, verbose, solver, tol, nargout
        As in `svmclass`.
    warmstart : struct, optional
        An earlier result, or its ``nbsv``, ``pos`` and ``alpsup`` (which is its w).
    n_jobs : int, optional
        joblib workers. By default, all cores or the whole configured cluster.

    Returns
    -------
    xsup, w : ndarray, shapes (n_sv, d) and (n_sv,)
        The machines' blocks, one after another, for `svmmultival`.
    b, nbsv : ndarray, shape (nbclass,)
        Each block's bias and size.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of `xsup` in `x`.
    obj : float
        The sum of the dual maxima.

    Examples
    --------
    >>> svmmulticlassoneagainstall([0, 5, 10], [1, 2, 3], 3, 10).nbsv
    array([3, 3, 3])
    """
    run, data = Run(solver, tol, verbose), Classes(x, y, nbclass, C, lambda_, kernel, kerneloption)
    return data.binaries(run, [(label, None) for label in range(data.count)], warmstart, n_jobs)


@outputs("xsup w b nbsv classifier pos obj")
@on_cores
def svmmulticlassoneagainstone(
    x: Any,
    y: Any,
    nbclass: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    warmstart: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    n_jobs: int | None = None,
    nargout: int | None = None,
) -> Named:
    """Train one `svmclass` for each pair of classes i < j, with i as +1.

    Parameters
    ----------
    x, y, nbclass, C, lambda_, kernel, kerneloption, verbose, warmstart, solver, tol, n_jobs
        As in `svmmulticlassoneagainstall`.

    Returns
    -------
    xsup, w, b, nbsv
        One block for each pair, for `svmmultivaloneagainstone`.
    classifier : ndarray, shape (n_pairs, 2)
        The pairs: (1, 2), (1, 3), and so on.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of `xsup` in `x`. Within a block, class i's come first.
    obj : float
        The sum of the dual maxima.

    Examples
    --------
    >>> svmmulticlassoneagainstone([0, 5, 10], [1, 2, 3], 3, 10).classifier.tolist()
    [[1, 2], [1, 3], [2, 3]]
    """
    run, data = Run(solver, tol, verbose), Classes(x, y, nbclass, C, lambda_, kernel, kerneloption)
    pairs = list(combinations(range(data.count), 2))
    return data.binaries(run, pairs, warmstart, n_jobs) | {"classifier": np.array(pairs) + 1}


@outputs("xsup w b nbsv pos alpha")
@on_cores
def svmmulticlass(
    x: Any,
    y: Any,
    nbclass: Any,
    C: Any = np.inf,
    lambda_: Any = 1e-9,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train Weston and Watkins's joint machine, whose margin is 2.

    Each point i has a multiplier alpha_im for each class m but its own. It adds to the weights
    W_is of class s = y_i, and takes from those of class m. The multipliers solve::

        max  2 sum(alpha) - sum_s W_s'K W_s / 2 - lambda alpha'alpha / 2
        with 0 <= alpha_im <= C_i,  and  sum_i W_is = 0 for each s

    Parameters
    ----------
    x, y, nbclass, C, lambda_, kernel, kerneloption, verbose, solver, tol, nargout
        As in `svmmulticlassoneagainstall`; `alphainit` is ignored. n times the square of
        `nbclass` is limited to 50 million.

    Returns
    -------
    xsup, w, b, nbsv
        One block for each class, for `svmmultival`. The biases add up to 0.
    pos : ndarray
        The 0-based places of the non-zeros in `alpha`.
    alpha : ndarray, shape (nbclass * n,)
        All multipliers, class after class, with the points sorted stably by label.

    Notes
    -----
    The attribute ``rows`` gives the rows of `xsup` in `x`, as kernel 'numerical' needs them.

    Examples
    --------
    >>> svmmulticlass([0, 10, 20], [1, 2, 3], 3, 10, 0).w[:3].round(4)
    array([ 1.3333, -0.6667, -0.6667])
    """
    run, data = Run(solver, tol, verbose), Classes(x, y, nbclass, C, lambda_, kernel, kerneloption)
    alternative = "use svmmulticlassoneagainstone"
    check_size("svmmulticlass", data.size * data.count**2, MOST_CODES, "of n q^2", alternative)
    order = np.argsort(data.classes, kind="stable")
    exists = data.classes[order] != np.arange(data.count)[:, None]
    rivals, places = np.nonzero(exists)
    points, identity = order[places], np.eye(data.count)
    codes = identity[data.classes[points]] - identity[rivals]
    problem = Problem(
        Coded(run.gram(data.sample, len(points), shared=True), points, codes),
        np.full(len(points), data.ridge),
        np.full(len(points), -2.0),
        np.zeros(len(points)),
        data.cost[points],
        codes,
        np.zeros(data.count),
        unbounded=NOT_SEPARABLE,
    )
    solution = solve(problem, run.settings, None, data.size)
    alpha = np.zeros(exists.shape)
    alpha[exists] = solution.a
    weights = np.where(exists, -alpha, alpha.sum(axis=0))
    named = data.stack(
        [order[row != 0] for row in weights],
        [row[row != 0] for row in weights],
        solution.multipliers,
        run.report(data.sample.name, [solution]),
    )
    named["rows"], named["pos"] = named["pos"], np.flatnonzero(alpha)
    return named | {"alpha": oriented(alpha.ravel(), data.column)}
