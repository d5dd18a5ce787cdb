"""Machines that pay sum(abs(v)) for their weights: linear programs, solved by SciPy's HiGHS."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import scatter
from ..kernels.measures import EPS
from ..solvers.certificate import MOST_ROUNDING, Verdict
from ..solvers.limits import Limit
from ..solvers.problem import Infeasible, Phase, Report
from .fit import Fit

TOL = 1e-6
BATCH = 100  # weights in the first round; each later one at most doubles them
UNBOUNDED = 3  # the status of linprog for a dual whose primal is infeasible
BADLY_SCALED = (
    "the linear program is too badly scaled for an optimum to be certified; "
    "scale the data (see normalizemeanstd), or lower C"
)
type Answer = tuple[Array, float, Array]  # v, b, and the dual variables


@dataclass
class Program:
    """Minimise sum(abs(v)) + cost'xi, with signs * (Kv + b)[points] + xi >= least and xi >= 0."""

    K: Array
    points: Index
    signs: Array
    least: Array
    cost: Array
    unit: float  # the size of `least`
    limit: Limit
    trace: list[Phase] = field(default_factory=list)

    def solve(self) -> Fit:
        """Return the certified optimum, or else the best answer, marked as a failure.

        HiGHS has absolute tolerances, and drops small coefficients. So it gets the problem in
        several scalings, until an answer passes our own check.
        """
        infeasible = False
        misses: list[Answer] = [(np.zeros(self.K.shape[1]), 0.0, 0 * self.least)]
        for scaling in product((1e3, 1.0, 1e6), (0, 0.5, 1)):
            try:
                answers = list(self._generate_columns(*scaling))
            except Infeasible:
                infeasible, answers = True, []
            if answers and (verdict := self._judged(*answers[-1])).certified:
                return self._fit(*answers[-1], verdict.violation)
            misses += answers[-1:]
        stopped = self.limit.seconds_left() <= 0
        if infeasible and not stopped and np.isinf(self.cost).any():
            raise ValueError(
                "no function of this kernel fits every point, so C=inf has no solution; "
                "give a finite C"
            )
        best = min(misses, key=lambda answer: self._primal(*answer[:2]))
        fit = self._fit(*best, self._judged(*best).violation)
        fit.report.failure = self.limit.out_of_time() if stopped else BADLY_SCALED
        return fit

    def _excess(self, v: Array, b: float) -> Array:
        return self.signs * (self.K @ v + b)[self.points] - self.least

    def _primal(self, v: Array, b: float) -> float:
        slack = np.maximum(-self._excess(v, b), 0)
        return float(np.abs(v).sum() + np.minimum(self.cost, 1 / EPS) @ slack)

    def _fit(self, v: Array, b: float, dual: Array, violation: float) -> Fit:
        support, outputs = np.flatnonzero(v), self.K @ v
        slack = np.maximum(-self._excess(v, b), 0)
        # As in `Duality`, a hard constraint's slack is priced by its multiplier.
        primal = float(np.abs(v).sum() + np.where(np.isinf(self.cost), dual, self.cost) @ slack)
        objective = float(self.least @ dual)
        with np.errstate(all="ignore"):
            margin = 1 / np.sqrt([float(v @ outputs) if len(v) == len(outputs) else np.nan])
        return Fit(
            support,
            v[support],
            np.ones(len(support), bool),
            np.array([len(support)]),
            np.array([[b]]),
            scatter(self.points, slack, len(self.K)),
            margin,
            primal,
            primal - objective,
            objective,
            Report(["highs"], self.trace, violation, len(support), 0),
            dual,
        )

    def _pull(self, dual: Array) -> Array:
        """What each weight would gain; at the optimum, a subgradient of abs(v)."""
        return scatter(self.points, dual * self.signs, len(self.K)) @ self.K

    def _generate_columns(self, boost: float, blend: float) -> Iterator[Answer]:
        """Few weights are non-zero: solve for some, bring in those that would gain, and repeat."""
        size = self.K.shape[1]
        columns = np.arange(0, size, 1 if np.isinf(self.cost).any() else size // BATCH + 1)
        while self.limit.seconds_left() > 0 and (answer := self._highs(columns, boost, blend)):
            yield answer
            gain = np.abs(self._pull(answer[2]))
            gain[columns] = 0
            gaining = np.flatnonzero(gain > 1 + TOL / 10)
            if not len(gaining):
                return
            # The best gainers are alike, so take them from all ranks.
            gaining = gaining[np.argsort(-gain[gaining], kind="stable")]
            columns = np.append(columns, gaining[:: len(gaining) // len(columns) + 1])

    def _highs(self, columns: Index, boost: float, blend: float) -> Answer | None:
        """Solve the dual: max least'u, with 0 <= u <= cost, signs'u = 0 and pulls within 1."""
        from scipy.optimize import linprog
        from scipy.sparse import block_array, eye_array

        block = self.K[np.ix_(self.points, columns)]
        centres = np.median(block, axis=0)  # the bias takes up what a column has in common
        block = (block - centres) * self.signs[:, None]
        sizes = np.abs(block).max(axis=0)
        stretch = boost / np.where(sizes > 0, sizes, sizes.max() or 1.0)
        allowed = np.median(stretch)
        # The unit of u lies between what a pull of 1 allows and what the cost allows.
        typical = min(np.median(self.cost[self.cost > 0]), 1e15 * allowed)
        worth = min(allowed, typical) ** (1 - blend) * typical**blend
        pulls = stretch / worth
        result = linprog(
            np.append(-self.least / self.unit, 0 * pulls),
            A_eq=block_array(
                [[(stretch * block).T, -eye_array(len(columns))], [self.signs[None], None]]
            ),
            b_eq=np.zeros(len(columns) + 1),
            bounds=np.column_stack(
                [np.append(0 * self.least, -pulls), np.append(self.cost / worth, pulls)]
            ),
            method="highs-ds",
            options={
                "primal_feasibility_tolerance": 1e-9,
                "dual_feasibility_tolerance": 1e-9,
                "presolve": False,
                "time_limit": max(self.limit.seconds_left(), 0.0),
                "maxiter": 20 * sum(block.shape),
            },
        )
        self.trace.append(Phase("highs", len(columns), result.nit))
        if result.status == UNBOUNDED:
            raise Infeasible
        if result.status:
            return None
        prices, v = -self.unit * result.eqlin.marginals, np.zeros(self.K.shape[1])
        tight = result.x[len(block) :] * np.sign(prices[:-1]) >= (1 - TOL) * pulls  # else dust
        v[columns] = stretch * prices[:-1] * tight
        return v, float(prices[-1] - centres @ v[columns]), worth * result.x[: len(block)]

    def _judged(self, v: Array, b: float, dual: Array) -> Verdict:
        """Check the KKT conditions, each up to TOL or to its own rounding."""
        magnitudes, dual = np.abs(self.K), np.clip(dual, 0, self.cost)
        rounding = EPS * (magnitudes @ np.abs(v) + abs(b)).max() / self.unit
        excess, pull = self._excess(v, b) / self.unit, self._pull(dual)
        # A point falls short only at the full price, and has room to spare only at no price.
        short = np.max(-excess, where=dual < (1 - TOL) * self.cost, initial=0)
        spare = np.max(excess, where=dual > TOL * dual.max(), initial=0)
        pulled = np.where(v != 0, np.abs(pull - np.sign(v)), np.abs(pull) - 1)
        pull_rounding = 64 * EPS * (scatter(self.points, dual, len(self.K)) @ magnitudes)
        imbalance = abs(dual @ self.signs) / (dual.sum() or 1)
        certified = (
            rounding <= MOST_ROUNDING
            and max(short, spare) <= max(TOL, 8 * rounding)
            and (pulled <= np.maximum(TOL, pull_rounding)).all()
            and imbalance <= TOL
        )
        return Verdict(bool(certified), float(max(short, spare, pulled.max(), imbalance)), rounding)


def classify_by_lp(matrix: Array, y: Array, cost: Array, limit: Limit) -> Fit:
    return Program(matrix, np.arange(len(y)), y, np.ones(len(y)), cost, 1.0, limit).solve()


def regress_by_lp(matrix: Array, y: Array, cost: Array, epsilon: float, limit: Limit) -> Fit:
    signs, middle = np.repeat([1.0, -1.0], len(y)), np.median(y)
    points, least = np.arange(len(signs)) % len(y), signs * np.tile(y - middle, 2) - epsilon
    fit = Program(matrix, points, signs, least, cost, y.std() or 1.0, limit).solve()
    return replace(fit, bias=fit.bias + middle, level=epsilon)
