"""Machines that pay sum(abs(v)) for their weights: linear programs, solved by SciPy's HiGHS."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array, Index
from ..kernels.gram import scatter
from ..kernels.measures import EPS
from ..solvers.certificate import MOST_ROUNDING
from ..solvers.problem import Infeasible, Report
from .fit import Fit

TOL = 1e-6
BATCH = 100  # weights in the first round; each later one at most doubles them


@dataclass
class Program:
    """Minimise sum(abs(v)) + cost'xi, with signs * (Kv + b)[points] + xi >= least and xi >= 0."""

    K: Array
    points: Index
    signs: Array
    least: Array
    cost: Array
    unit: float  # the size of `least`

    def solve(self) -> Fit:
        """Return the certified optimum.

        HiGHS has absolute tolerances, and drops small coefficients. So it gets the problem in
        several scalings, until an answer passes our own check.
        """
        infeasible = False
        for scaling in product((1e3, 1.0, 1e6), (0, 0.5, 1)):
            try:
                v, b, dual = self._generate_columns(*scaling)
            except Infeasible:
                infeasible = True
            except ConvergenceError:
                continue
            else:
                if self._optimal(v, b, dual):
                    return self._fit(v, b, dual)
        if infeasible and np.isinf(self.cost).any():
            raise ValueError(
                "no function of this kernel fits every point, so C=inf has no solution; "
                "give a finite C"
            )
        raise ConvergenceError(
            "the linear program is too badly scaled for an optimum to be certified; "
            "scale the data (see normalizemeanstd), or lower C"
        )

    def _fit(self, v: Array, b: float, dual: Array) -> Fit:
        support, outputs = np.flatnonzero(v), self.K @ v
        slack = np.maximum(self.least - self.signs * (outputs + b)[self.points], 0)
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
            Report(["highs"], [], TOL, len(support), 0),
            dual,
        )

    def _pull(self, dual: Array) -> Array:
        """What each weight would gain; at the optimum, a subgradient of abs(v)."""
        return scatter(self.points, dual * self.signs, len(self.K)) @ self.K

    def _generate_columns(self, boost: float, blend: float) -> tuple[Array, float, Array]:
        """Few weights are non-zero: solve for some, bring in those that would gain, and repeat."""
        size = self.K.shape[1]
        columns = np.arange(0, size, 1 if np.isinf(self.cost).any() else size // BATCH + 1)
        while True:
            v, b, dual = self._highs(columns, boost, blend)
            gain = np.abs(self._pull(dual))
            gain[columns] = 0
            gaining = np.flatnonzero(gain > 1 + TOL / 10)
            if not len(gaining):
                return v, b, dual
            # The best gainers are alike, so take them from all ranks.
            gaining = gaining[np.argsort(-gain[gaining], kind="stable")]
            columns = np.append(columns, gaining[:: len(gaining) // len(columns) + 1])

    def _highs(self, columns: Index, boost: float, blend: float) -> tuple[Array, float, Array]:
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
                "maxiter": 20 * sum(block.shape),
            },
        )
        if result.status:
            raise Infeasible if result.status == 3 else ConvergenceError
        prices, v = -self.unit * result.eqlin.marginals, np.zeros(self.K.shape[1])
        tight = result.x[len(block) :] * np.sign(prices[:-1]) >= (1 - TOL) * pulls  # else dust
        v[columns] = stretch * prices[:-1] * tight
        return v, float(prices[-1] - centres @ v[columns]), worth * result.x[: len(block)]

    def _optimal(self, v: Array, b: float, dual: Array) -> bool:
        """Check the KKT conditions, each up to TOL or to its own rounding."""
        magnitudes, dual = np.abs(self.K), np.clip(dual, 0, self.cost)
        rounding = EPS * (magnitudes @ np.abs(v) + abs(b)).max()
        excess = self.signs * (self.K @ v + b)[self.points] - self.least
        allowed, pull = max(TOL * self.unit, 8 * rounding), self._pull(dual)
        slack = np.maximum(TOL, 64 * EPS * (scatter(self.points, dual, len(self.K)) @ magnitudes))
        return bool(
            rounding <= MOST_ROUNDING * self.unit
            and (dual >= (1 - TOL) * self.cost)[excess < -allowed].all()
            and (dual <= TOL * dual.max())[excess > allowed].all()
            and (np.abs(pull) <= 1 + slack).all()
            and (np.abs(pull - np.sign(v)) <= slack)[v != 0].all()
            and abs(dual @ self.signs) <= TOL * dual.sum()
        )


def classify_by_lp(matrix: Array, y: Array, cost: Array) -> Fit:
    return Program(matrix, np.arange(len(y)), y, np.ones(len(y)), cost, 1.0).solve()


def regress_by_lp(matrix: Array, y: Array, cost: Array, epsilon: float) -> Fit:
    signs, middle = np.repeat([1.0, -1.0], len(y)), np.median(y)
    least = signs * np.tile(y - middle, 2) - epsilon
    fit = Program(
        matrix, np.arange(len(signs)) % len(y), signs, least, cost, y.std() or 1.0
    ).solve()
    return replace(fit, bias=fit.bias + middle, level=epsilon)
