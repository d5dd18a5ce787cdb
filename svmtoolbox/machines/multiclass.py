"""Training on several classes: one against all, one against one, and the joint machine."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import as_count, as_index, as_vector, default, is_number, is_omitted
from ..conventions.results import oriented, returns_all
from ..conventions.structs import as_field
from ..conventions.training import (
    as_classes,
    as_costs,
    as_ridge,
    as_sizes,
    check_present,
    one_basis,
)
from ..conventions.types import (
    BasisLike,
    Index,
    IndicesLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
    Solver,
)
from ..core.binaries import Machine
from ..core.centring import uncentred
from ..core.classification import classify
from ..core.fit import Fit
from ..core.multiclass import (
    Guess,
    Pair,
    against_all,
    against_one,
    classify_jointly,
    classify_pairs,
)
from ..models.stacked import JointFit, OneAgainstAllFit, OneAgainstOneFit, StackedFit
from ..runtime.jobs import as_jobs
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .training import Fields, StartLike, Training

MOST_CLASSES = 10**5  # beyond which an nbclass with absent classes must be a mistake
MOST_CODES = 5 * 10**7  # values in the joint machine's equalities: 400 MB


class WarmStart(Protocol):
    """The fields that a warm start must have."""

    nbsv: Numbers
    pos: IndicesLike
    alpsup: Numbers


type WarmStartLike = WarmStart | StackedFit | Mapping[str, Any] | np.ndarray | None


class Classes(Training):
    """`y` numbers the classes from 0."""

    y: Index

    def __init__(
        self,
        machine: str,
        x: PointsLike,
        y: Numbers,
        nbclass: Scalar,
        C: Numbers,
        kernel: KernelLike,
        option: OptionLike,
        basis: BasisLike = None,
    ) -> None:
        self.machine, self.count = machine, as_count("nbclass", nbclass, least=2)
        super().__init__("x y phi", x, y, kernel, option, basis)
        self.cost = as_costs(default(C, np.inf), self.size)
        present = np.unique(self.y)
        may_lack = machine == "one against all" and len(present) > 1 and self.count <= MOST_CLASSES
        for label in present.tolist() if may_lack else range(self.count):
            check_present("y", str(label + 1), self.y == label, self.cost)

    def _labels(self, y: Numbers) -> Index:
        return as_classes("y", y, self.count)[0]

    def binaries(
        self,
        pairs: list[Pair],
        ridge: float,
        settings: Settings,
        warmstart: WarmStartLike,
        n_jobs: int | None,
        machine: Machine = classify,
    ) -> Fit:
        """Train a machine for each pair, and stack them."""
        workers, guess = as_jobs(n_jobs), self._guess(warmstart, len(pairs))
        if pairs[0][1] is None:
            gram = self.gram(settings, shared=True)
        else:
            gram = self.gram(settings, int(np.sort(np.bincount(self.y))[-2:].sum()), classes=self.y)
        return classify_pairs(
            gram, self.y, pairs, self.cost, ridge, self.basis, settings, guess, workers, machine
        )

    def fields(self, fit: Fit, settings: Settings) -> Fields:
        """The fields of a `StackedFit`."""
        weights, biases = uncentred(fit, self.sample, self.basis)
        w = oriented(weights, self.column)
        b = oriented(biases[:, 0], self.column) if self.basis is None else biases
        fields = {"xsup": self.sample.rows(fit.support), "w": w, "alpsup": w, "b": b}
        fields |= {"nbsv": fit.sizes, "pos": fit.support, "obj": fit.objective}
        return self.described() | self.quantities(fit) | fields | {"info": self.info(fit, settings)}

    def against_one(self, fit: Fit, settings: Settings) -> OneAgainstOneFit:
        pairs = np.array(against_one(self.count)) + 1
        return OneAgainstOneFit(**self.fields(fit, settings), classifier=pairs)

    def _guess(self, warmstart: WarmStartLike, count: int) -> Guess | None:
        if is_omitted(warmstart) or is_number(warmstart):
            return None
        pos = as_index("warmstart.pos", as_field("warmstart", warmstart, "pos"), self.size)
        w = as_vector("warmstart.alpsup", as_field("warmstart", warmstart, "alpsup"), len(pos))
        sizes = as_sizes(
            "warmstart.nbsv", as_field("warmstart", warmstart, "nbsv"), len(pos), count
        )
        return Guess(pos, w, sizes)


@returns_all
@on_cores
def svmmulticlassoneagainstall(
    x: PointsLike,
    y: Numbers,
    nbclass: Scalar,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    warmstart: WarmStartLike = None,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
    alphainit: WarmStartLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    n_jobs: int | None = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> OneAgainstAllFit:
    """Train one `svmclass` for each class (+1) against the rest.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    y : array_like, shape (n,) or (n, 1)
        Labels from 1 to `nbclass`.
    nbclass : int
        A class may have no point, as in a small fold. Its block is then empty, its bias is -inf,
        and it is never predicted.
    C, lambda_, kernel, kerneloption, verbose, phi, span, solver, tol, max_seconds, nargout
        As in `svmclass`.
    warmstart, alphainit : struct, optional
        An earlier result, or its ``nbsv``, ``pos`` and ``alpsup`` (which is its w).
    n_jobs : int, optional
        joblib workers. By default, all cores or the whole configured cluster.

    Returns
    -------
    xsup, w : ndarray, shapes (n_sv, d) and (n_sv,)
        The machines' blocks, one after another, for `svmmultival`.
    b, nbsv : ndarray, shape (nbclass,)
        Each block's bias and size. With a basis of m functions, `b` has shape (nbclass, m).
    pos : ndarray, shape (n_sv,)
        The 0-based rows of `xsup` in `x`.
    obj : float
        The sum of the dual maxima.

    Examples
    --------
    >>> svmmulticlassoneagainstall([0, 5, 10], [1, 2, 3], 3, 10).nbsv
    array([3, 3, 3])
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data = Classes("one against all", x, y, nbclass, C, kernel, kerneloption, one_basis(phi, span))
    pairs, start = against_all(data.count), default(warmstart, alphainit)
    fit = data.binaries(pairs, ridge, settings, start, n_jobs)
    return OneAgainstAllFit(**data.fields(fit, settings))


@returns_all
@on_cores
def svmmulticlassoneagainstone(
    x: PointsLike,
    y: Numbers,
    nbclass: Scalar,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    warmstart: WarmStartLike = None,
    *,
    phi: BasisLike = None,
    span: BasisLike = None,
    alphainit: WarmStartLike = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    n_jobs: int | None = None,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> OneAgainstOneFit:
    """Train one `svmclass` for each pair of classes i < j, with i as +1.

    Parameters
    ----------
    x, y, nbclass, C, lambda_, kernel, kerneloption, verbose, warmstart, phi, solver, tol, n_jobs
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
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data = Classes("one against one", x, y, nbclass, C, kernel, kerneloption, one_basis(phi, span))
    pairs, start = against_one(data.count), default(warmstart, alphainit)
    return data.against_one(data.binaries(pairs, ridge, settings, start, n_jobs), settings)


@returns_all
@on_cores
def svmmulticlass(
    x: PointsLike,
    y: Numbers,
    nbclass: Scalar,
    C: Numbers = np.inf,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    alphainit: StartLike = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> JointFit:
    """Train Weston and Watkins's joint machine, whose margin is 2.

    Each point i has a multiplier alpha_im for each class m but its own. It adds to the weights
    W_is of class s = y_i, and takes from those of class m. The multipliers solve::

        max  2 sum(alpha) - sum_s W_s'K W_s / 2 - lambda alpha'alpha / 2
        with 0 <= alpha_im <= C_i,  and  sum_i W_is = 0 for each s

    Parameters
    ----------
    x, y, nbclass, C, lambda_, kernel, kerneloption, verbose, solver, tol, max_seconds, nargout
        As in `svmmulticlassoneagainstall`. n times the square of `nbclass` is limited to
        50 million.
    alphainit : fit, optional
        An earlier fit to start from. An array is ignored, as in the release.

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
    >>> svmmulticlass([0, 7, 14], [1, 2, 3], 3, 10, 0).w[:3].round(4)
    array([ 1.3333, -0.6667, -0.6667])
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data = Classes("joint", x, y, nbclass, C, kernel, kerneloption)
    alternative = "use svmmulticlassoneagainstone"
    check_size("svmmulticlass", data.size * data.count**2, MOST_CODES, "of n q^2", alternative)
    start = None
    if isinstance(alphainit, JointFit) and alphainit.alpha.size == data.size * data.count:
        start = alphainit.alpha.ravel()
    gram = data.gram(settings, data.size * (data.count - 1), shared=True)
    fit = classify_jointly(gram, data.y, data.cost, ridge, settings, start)
    alpha, pos = oriented(fit.variables, data.column), np.flatnonzero(fit.variables)
    return JointFit(**data.fields(fit, settings), alpha=alpha, rows=fit.support)._replace(pos=pos)
