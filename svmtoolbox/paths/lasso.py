"""Kernel basis pursuit: the path of the lasso, for squared errors and for squared hinges."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size, warn
from ..conventions.inputs import as_flag, as_rows, as_scalar, as_vector, dense
from ..conventions.results import Result, Struct, returns_all
from ..conventions.structs import field_or
from ..conventions.training import as_ridge, as_signs
from ..conventions.types import (
    Array,
    Indices,
    Numbers,
    OptionLike,
    PointsLike,
    Row,
    Scalar,
    Seed,
    Trait,
)
from ..kernels.computed import Computed
from ..kernels.table import make_kernel
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from ..solvers.problem import Problem
from .events import FREE, NO_VARIABLE
from .follower import Follower, Moving
from .rules import RANDOM_TRAPS, Knot, Rule, as_rules

MOST_VALUES = 2 * 10**8  # in a dictionary
MOST_HINGES = 5000  # points of HingeLAR, each of which is a variable
NEWTON_STEPS, HALVINGS = 200, 50  # bounds on a refit, which ends once the same points miss
RulesLike = Sequence[Mapping[str, Any]] | Mapping[str, Any] | np.ndarray


class Solution(Struct):
    indxsup: Indices
    Beta: Row
    b: float
    type: str
    borne: float


class HingeSolution(Solution):
    indxsup: Annotated[Indices, Trait.ROW]


class Solutions(Result[list[Solution]], outputs="solution solution_OLS"):
    solution: list[Solution]
    solution_OLS: list[Solution]


@dataclass
class Lasso:
    """Minimise |r|^2 / 2 + ridge |beta|^2 / 2 + mu |beta|_1. `design` ends with the constant."""

    design: Array
    y: Array
    ridge: float
    hinge: bool

    def residual(self, outputs: Array) -> Array:
        return self.y * np.maximum(1 - self.y * outputs, 0) if self.hinge else self.y - outputs

    def moving(self) -> Moving:
        """The problem in beta's two signed halves, whose price is mu.

        A hinge is a squared error, less what a variable s >= 0 of the point's own takes up.
        """
        width, size = self.design.shape[1], len(self.y) * self.hinge
        columns = np.vstack([self.design.T, -np.diag(self.y)]) if self.hinge else self.design.T
        gram = Computed.on(make_kernel("linear", None, len(self.y)), columns)
        points = np.append(np.arange(width), np.arange(width + size))
        signs = np.repeat([-1.0, 1.0, 0.0], [width, width, size])
        pulls = columns @ self.y
        scale = np.abs(pulls[:width]).max() or 1.0
        lower, upper = np.where(signs < 0, -np.inf, 0), np.where(signs < 0, 0, np.inf)
        no_equality = np.empty((len(points), 0)), np.empty(0)
        ridge = self.ridge * np.abs(signs)
        problem = Problem(gram, ridge, -pulls[points], lower, upper, *no_equality, lambda _: scale)
        return Moving(problem, gram, points, linear=signs)

    def knots(self, noise: Array) -> Iterator[Knot]:
        moving, width = self.moving(), self.design.shape[1]
        top = float(np.abs(moving.problem.linear[:width]).max())
        follower = Follower(moving, top, 0, np.zeros(len(moving.points)), burst=1)
        active, removals, start = list[int](), 0, (top, np.zeros(width))
        for found in follower:
            mu, variable, a = found.t[0], found.variable[0], found.a[0]
            beta, enters = a[:width] + a[width : 2 * width], found.after[0] == FREE
            if variable == NO_VARIABLE and mu:  # it was solved afresh
                staying = [column for column in active if beta[column]]
                removals += len(active) - len(staying)
                active = staying + np.setdiff1d(beta.nonzero()[0], staying).tolist()
            elif not mu or (enters and variable < 2 * width and mu < top * (1 - 1e-12)):
                loss, trapped = partial(self._loss, beta), partial(self._trapped, noise, *start)
                yield Knot(active, beta, removals, loss, trapped)
            if 0 <= variable < 2 * width:
                column = int(variable % width)
                active = [*active, column] if enters else [c for c in active if c != column]
                removals += not enters
            start = mu, beta

    def _loss(self, beta: Array) -> float:
        return float(np.sum(self.residual(self.design @ beta) ** 2) / (self.y @ self.y or 1))

    def _trapped(self, noise: Array, mu: float, beta: Array) -> int:
        return int(np.count_nonzero(np.abs(noise @ self.residual(self.design @ beta)) > mu))

    def refitted(self, knot: Knot) -> Array:
        """The optimum at mu = 0 over the active columns, by Newton's method."""
        columns, beta = self.design[:, knot.active], knot.beta[knot.active]
        penalty, counted = np.sqrt(self.ridge) * np.eye(len(beta)), None

        def objective(beta: Array) -> float:
            return float(np.sum(self.residual(columns @ beta) ** 2) + self.ridge * beta @ beta)

        for _ in range(NEWTON_STEPS):
            missing = (self.y * (columns @ beta) < 1) | (not self.hinge)
            if counted is not None and (missing == counted).all():
                break
            system, right = (
                np.vstack([columns[missing], penalty]),
                np.append(self.y[missing], 0 * beta),
            )
            step, now = np.linalg.lstsq(system, right, rcond=None)[0] - beta, objective(beta)
            lengths = (0.5**k for k in range(HALVINGS))
            length = next((h for h in lengths if objective(beta + h * step) < now), 0)
            beta, counted = beta + length * step, missing if length in (0, 1) else None
        whole = np.zeros(len(knot.beta))
        whole[knot.active] = beta
        return whole

    def solution(self, knot: Knot, beta: Array, rule: Rule, bound: float) -> Solution:
        constant = len(beta) - 1
        columns = np.array([column for column in knot.active if column != constant], np.intp)
        columns = np.sort(columns) if len(columns) == constant else columns
        return (HingeSolution if self.hinge else Solution)(
            indxsup=columns,
            Beta=beta[columns],
            b=float(beta[constant] * self.design[0, constant]),
            type=rule.kind,
            borne=rule.label(bound),
        )


def _pursue(
    lasso: Lasso, rules: list[Rule], limits: OptionLike, verbose: Scalar, rng: Seed, refit: bool
) -> Solutions:
    most_active, most_removals = (
        as_scalar(f"Limites.{name}", field_or("Limites", limits, name, 1e8), least=0, finite=False)
        for name in ("nbmaxSV", "nbmaxMoveBack")
    )
    random = any(rule.kind == "RVtrap" for rule in rules)
    noise = np.random.default_rng(rng).standard_normal((RANDOM_TRAPS * random, len(lasso.y)))
    found, total = Solutions(solution=[], solution_OLS=[]), sum(len(rule.bounds) for rule in rules)
    with progress(as_flag("verbose", verbose), "solutions", total) as advance:
        try:
            for knot in lasso.knots(noise):
                if len(knot.active) > most_active or knot.removals > most_removals:
                    break
                for rule in [rule for rule in rules if rule.holds(knot)]:
                    bound = rule.bounds.pop(0)
                    found.solution.append(lasso.solution(knot, knot.beta, rule, bound))
                    if refit:
                        found.solution_OLS.append(
                            lasso.solution(knot, lasso.refitted(knot), rule, bound)
                        )
                advance(len(found.solution))
                if len(found.solution) == total:
                    break
        except ConvergenceError:
            warn("float64 cannot follow the path further; raise lambda_, or scale the dictionary")
    for rule in rules:
        if rule.bounds:
            warn(f"the path ended before {rule.kind} reached {rule.bounds[0]:g}: no solution there")
    return found


def _lasso(x: PointsLike, y: Array, lambda_: Scalar, hinge: bool) -> Lasso:
    words = as_rows("x", x, len(y), "y")
    check_size("a dictionary", len(y) * words.shape[1], MOST_VALUES, "values", "use fewer kernels")
    if not len(y):
        raise ValueError("y is empty; give one target for each row of x")
    design = np.empty((len(y), words.shape[1] + 1), order="F")
    design[:, :-1], design[:, -1] = dense(words), len(y) ** -0.5
    return Lasso(design, y, as_ridge(lambda_, 1e-6), hinge)


@returns_all
@on_cores
def LAR(
    x: PointsLike,
    y: Numbers,
    AllBorne: RulesLike,
    Limites: OptionLike = None,
    lambda_: Scalar = 1e-6,
    verbose: Scalar = 0,
    xappforplot: object = None,
    *,
    rng: Seed = None,
    nargout: int | None = None,
) -> Solutions:
    """Explain y by a few columns of a dictionary, by following the path of the lasso.

    With X = [x, 1 / sqrt(n)], whose constant is penalised too, beta minimises::

        |y - X beta|^2 / 2 + lambda |beta|^2 / 2 + mu sum(abs(beta))

    as mu falls to 0. A knot is a mu at which a column is about to enter, or 0.

    Parameters
    ----------
    x : array_like, shape (n, p)
        Any dictionary, such as that of `multiplekernel`, of at most 2e8 values.
    y : array_like, shape (n,)
    AllBorne : list of struct
        Rules, each with a ``type`` and its bounds ``borne``. A bound t gives a solution at the
        first knot at which its test holds, or else a warning. With A the active columns:

        - 'nbSV': A has t columns or more, the constant included
        - 'pcSV': A has more than the fraction t of them
        - 'sumBeta': sum(abs(beta)) > t
        - 'countback': more than t columns have left
        - 'pcNRJ': the squared loss is below t y'y
        - 'trapscale': A ends with a trap, and has more than t. Traps are the columns of the kernels
          from the number ``indTS`` on, counted from 1
        - 'RVtrap': more than t of 15 vectors of noise would have entered
    Limites : struct, optional
        The path stops once A exceeds ``nbmaxSV``, or more than ``nbmaxMoveBack`` columns have left.
    lambda_ : float
    verbose, nargout
        As in `svmclass`. `xappforplot` is ignored.
    rng : int or numpy.random.Generator, optional
        Draws the noise of 'RVtrap'.

    Returns
    -------
    solution : list of struct
        In the order of the path, for `LARval`. ``indxsup`` lists the 0-based columns in order of
        entry (ascending if it has all), ``Beta`` their weights, and ``b`` is the bias. ``type`` and
        ``borne`` name the rule.
    solution_OLS : list of struct
        The same, refitted on those columns at mu = 0.

    Examples
    --------
    >>> x, y = [[1, 0], [-1, 0], [0, 1], [0, -1]], [1, -1, 3, -3]
    >>> solution, refitted = LAR(x, y, [{"type": "nbSV", "borne": 1}])
    >>> solution[0].indxsup, solution[0].Beta.round(3), refitted[0].Beta.round(3)
    (array([1]), array([2.]), array([3.]))
    """
    lasso = _lasso(x, as_vector("y", y), lambda_, hinge=False)
    return _pursue(lasso, as_rules(AllBorne, len(lasso.y)), Limites, verbose, rng, nargout != 1)


@returns_all
@on_cores
def HingeLAR(
    x: PointsLike,
    y: Numbers,
    AllBorne: RulesLike,
    Limites: OptionLike = None,
    lambda_: Scalar = 1e-6,
    verbose: Scalar = 0,
    xappforplot: object = None,
    *,
    rng: Seed = None,
    nargout: int | None = None,
) -> Solutions:
    """Classify by a few columns of a dictionary: `LAR` with the loss max(0, 1 - y X beta)^2 / 2.

    Parameters
    ----------
    y : array_like, shape (n,)
        Labels -1 and +1, for at most 5000 points.
    x, AllBorne, Limites, lambda_, verbose, xappforplot, rng, nargout
        As in `LAR`.

    Returns
    -------
    solution, solution_OLS
        As in `LAR`. The path also bends where a point crosses its margin, but that is no knot.

    Examples
    --------
    >>> x, y = [[1, 2], [1, 1], [-1, -1], [1, -2]], [1, 1, -1, -1]
    >>> HingeLAR(x, y, {"type": "nbSV", "borne": 1}).solution[0].indxsup
    array([1])
    """
    lasso = _lasso(x, as_signs("y", y), lambda_, hinge=True)
    check_size("HingeLAR", len(lasso.y), MOST_HINGES, "points", "use LAR on the labels")
    return _pursue(lasso, as_rules(AllBorne, len(lasso.y)), Limites, verbose, rng, nargout != 1)
