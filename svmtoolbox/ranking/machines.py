"""The SVM on pairs of a positive and a negative point."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import as_array, as_count, as_index, as_scalar, default, is_omitted
from ..conventions.marks import mark
from ..conventions.results import oriented, returns_all
from ..conventions.training import as_costs, as_ridge, as_start
from ..conventions.types import (
    Array,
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
from ..core.ranking import rank
from ..kernels.memory import check_output
from ..kernels.pairs import Pairs
from ..machines.evaluation import svmval
from ..machines.training import Fields, TwoClasses
from ..models.model import Model
from ..models.ranking import RocFit, pair_scores
from ..neighbours import InFeatureSpace
from ..runtime.threads import on_cores
from ..solvers.settings import Settings

MOST_PAIRS = 5 * 10**6  # each takes some 200 bytes while it is solved
CS_RIDGE = 1e-7  # the toolbox's


class Ranked(TwoClasses):
    """Pairs are numbered within each class: (i, j) is the i-th positive and the j-th negative."""

    def __init__(self, x: PointsLike, y: Numbers, kernel: KernelLike, option: OptionLike) -> None:
        super().__init__("x y span", x, y, kernel, option)
        self.costs(1)  # refuses a missing class
        self.positives, self.negatives = np.flatnonzero(self.y > 0), np.flatnonzero(self.y < 0)

    def _admit(self, count: int) -> None:
        check_size("svmroc", count, MOST_PAIRS, "pairs", "give a smaller kppv, such as 10")

    def all_pairs(self) -> Index:
        self._admit(len(self.positives) * len(self.negatives))
        return np.indices((len(self.positives), len(self.negatives))).reshape(2, -1).T

    def neighbouring_pairs(self, kppv: float) -> Index:
        """The positives that are near some negative, each with its nearest negatives."""
        above, below = (self.sample.inputs[rows] for rows in (self.positives, self.negatives))
        counts = [int(min(kppv, side.shape[0])) for side in (above, below)]
        self._admit(max(counts[0] * below.shape[0], counts[1] * above.shape[0]))
        kept = np.unique(InFeatureSpace(above, self.sample.kernel).nearest(below, counts[0]))
        nearest = InFeatureSpace(below, self.sample.kernel).nearest(above[kept], counts[1])
        return np.column_stack([kept.repeat(counts[1]), nearest.ravel()])

    def given_pairs(self, matriceind: IndicesLike) -> Index:
        pairs = np.atleast_2d(as_array("matriceind", matriceind))
        if pairs.shape[1:] != (2,):
            raise ValueError(
                f"matriceind has shape {pairs.shape}; give two columns, a pair to a row"
            )
        self._admit(len(pairs))
        first = as_index("matriceind's positives", pairs[:, 0], len(self.positives))
        return np.column_stack(
            [first, as_index("matriceind's negatives", pairs[:, 1], len(self.negatives))]
        )

    def ranking(
        self,
        pairs: Index,
        C: Numbers,
        margin: Scalar,
        ridge: float,
        settings: Settings,
        start: Numbers,
    ) -> Fields:
        """The fields of a `RocFit`."""
        first, second = self.positives[pairs[:, 0]], self.negatives[pairs[:, 1]]
        cost, level = as_costs(C, len(pairs)), as_scalar("margin", default(margin, 1), above=0)
        gram = Pairs(self.gram(settings, len(pairs), shared=True), first, second)
        fit = rank(gram, cost, level, ridge, settings, as_start("alphainit", start, len(pairs)))
        ends, fields = [first[fit.support], second[fit.support]], self.described()
        width = 0 if self.sample.points is None else self.sample.rows(np.arange(1)).size
        check_output("the output xsup", 2 * len(fit.support) * width, "give a smaller kppv")
        return fields | {
            "xsup": [mark(self.sample.rows(rows), fields["origin"], "xsup") for rows in ends],
            "w": oriented(fit.weights, self.column),
            "w0": 0.0,
            "pos": fit.support,
            "timeps": 0.0,
            "alpha": oriented(fit.variables, self.column),
            "matriceind": pairs,
            "rows": np.concatenate(ends),
            "obj": fit.objective,
            "info": self.info(fit, settings),
        }


def _as_neighbours(kppv: Scalar) -> float:
    count = as_scalar("kppv", default(kppv, np.inf), least=1, finite=False)
    return count if count == np.inf else as_count("kppv", count)


@returns_all
@on_cores
def svmroc(
    x: PointsLike,
    y: Numbers,
    C: Numbers,
    kppv: Scalar,
    margin: Scalar,
    lambda_: Scalar,
    kernel: KernelLike,
    kerneloption: OptionLike,
    verbose: Scalar = 0,
    span: object = None,
    qpsize: object = 500,
    kkttol: object = 1e-4,
    matriceind: IndicesLike = None,
    alphainit: Numbers = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> RocFit:
    """Train a score that is higher on each positive than on each negative, by a margin.

    For pairs a = (P_a, N_a), the score is f(u) = sum_a alpha_a (k(u, P_a) - k(u, N_a)). With Q the
    kernel between those differences, which is never stored, the multipliers solve::

        max  margin sum(alpha) - alpha'(Q + lambda I)alpha / 2,  with 0 <= alpha <= C

    Parameters
    ----------
    x, y, C, lambda_, kernel, kerneloption, verbose, solver, tol, max_seconds, nargout
        As in `svmclass`. `span`, `qpsize` and `kkttol` are ignored.
    kppv : int or inf
        inf takes all pairs, of which there may be 5 million. Otherwise, each positive that is among
        the `kppv` nearest of some negative is paired with its `kppv` nearest negatives.
    margin : float
    matriceind : array_like of int, shape (m, 2), optional
        The pairs themselves: (i, j) is the i-th positive and the j-th negative, 0-based.
    alphainit : array_like, shape (m,), optional

    Returns
    -------
    xsup : list of two ndarray
        The positives and the negatives of the pairs with alpha > 0.
    w, w0
        Their multipliers, and 0. For a threshold, see `svmroccurve`.
    pos : ndarray
        The 0-based numbers of those pairs.
    timeps : float
        0, as in the release.
    alpha : ndarray, shape (m,)
    matriceind : ndarray, shape (m, 2)

    Examples
    --------
    >>> fit = svmroc([0, 1, 3, 4], [-1, -1, 1, 1], 10, np.inf, 1, 0, "linear", 1)
    >>> fit.matriceind[fit.pos], fit.decision_function([1, 3]).round(6)
    (array([[0, 1]]), array([0.5, 1.5]))
    """
    settings, ridge = Settings.of(solver, tol, verbose, max_seconds), as_ridge(lambda_, 1e-9)
    data, count = Ranked(x, y, kernel, kerneloption), _as_neighbours(kppv)
    if is_omitted(matriceind):
        pairs = data.all_pairs() if count == np.inf else data.neighbouring_pairs(count)
    else:
        pairs = data.given_pairs(matriceind)
    return RocFit(**data.ranking(pairs, C, margin, ridge, settings, alphainit))


@returns_all
@on_cores
def svmrocCS(
    x: PointsLike,
    y: Numbers,
    C: Numbers,
    kppv: Scalar,
    margin: Scalar,
    lambda_: object,
    kernel: KernelLike,
    kerneloption: OptionLike,
    verbose: Scalar = 0,
    span: object = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> RocFit:
    """Train `svmroc` with a ridge of 1e-7, and with the pairs always in order of distance.

    Parameters
    ----------
    x, y, C, kppv, margin, kernel, kerneloption, verbose, solver, tol, max_seconds, nargout
        As in `svmroc`. `lambda_` and `span` are ignored.

    Returns
    -------
    xsup, w, w0, pos, timeps, alpha, matriceind
        As in `svmroc`, but `alpha` is `w`.

    Examples
    --------
    >>> svmrocCS([0, 1, 3, 4], [-1, -1, 1, 1], 10, 1, 1, 0, "linear", 1).matriceind
    array([[0, 1]])
    """
    data, settings = (
        Ranked(x, y, kernel, kerneloption),
        Settings.of(solver, tol, verbose, max_seconds),
    )
    pairs = data.neighbouring_pairs(_as_neighbours(kppv))
    fields = data.ranking(pairs, C, margin, CS_RIDGE, settings, None)
    return RocFit(**fields | {"alpha": fields["w"]})


@on_cores
def svmrocval(
    xtest: PointsLike,
    xsup: Sequence[PointsLike] | PointsLike | Model[Any],
    w: Numbers = None,
    w0: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    span: BasisLike = None,
) -> Array:
    """Evaluate the score of `svmroc`: (K(xtest, P) - K(xtest, N)) @ w + w0.

    Parameters
    ----------
    xtest : array_like or sparse, shape (m, d)
    xsup, w, w0
        From `svmroc`, with `xsup` = [P, N]; or the whole fit, alone. If `xsup` is one matrix, this
        is `svmval`.
    kernel, kerneloption, span
        As in `svmval`. A 'numerical' matrix has the columns of P, then those of N.

    Returns
    -------
    ypred : ndarray, shape (m,)

    Examples
    --------
    >>> svmrocval([1, 3], [np.array([3]), np.array([1])], [0.25], 0, "linear")
    array([0.5, 1.5])
    """
    if (sides := _as_pair(xsup, w)) is None:
        plain: tuple[Any, ...] = xtest, xsup, w, w0, kernel, kerneloption, span
        return svmval(*plain)
    return pair_scores(xtest, sides, w, kernel, kerneloption) + as_scalar("w0", default(w0, 0))


def _as_pair(xsup: Any, w: Numbers) -> list[PointsLike] | None:
    """[P, N], if `xsup` is a list or a cell of two arrays, rather than one of two points."""
    if isinstance(xsup, np.ndarray) and xsup.dtype == object and xsup.size == 2:
        xsup = list(xsup.ravel())
    if type(xsup) not in (list, tuple) or len(xsup) != 2:
        return None
    two_points = np.size(np.asarray(w)) == 2 and all(
        isinstance(side, list | tuple | int | float) and np.ndim(side) < 2 for side in xsup
    )
    return None if two_points else list(xsup)
