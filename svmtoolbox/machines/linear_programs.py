"""Machines that pay sum(abs(v)) for their weights: linear programs, solved by SciPy's HiGHS."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import Array, Index, as_flag, as_scalar, default
from ..conventions.outputs import Named, oriented, outputs
from ..kernels.gram import scatter
from ..kernels.sample import Sample
from ..kernels.tiles import EPS
from ..solvers.certificate import MOST_ROUNDING
from ..solvers.problem import Infeasible
from .classification import TwoClasses
from .regression import Targets

MOST_POINTS = 6000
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

    def solve(self) -> tuple[Array, float]:
        """Return v and b.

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
                    return v, b
        if infeasible and np.isinf(self.cost).any():
            raise ValueError(
                "no function of this kernel fits every point, so C=inf has no solution; "
                "give a finite C"
            )
        raise ConvergenceError(
            "the linear program is too badly scaled for an optimum to be certified; "
            "scale the data (see normalizemeanstd), or lower C"
        )

    def _pull(self, dual: Array) -> Array:
        """What each weight would gain; at the optimum, a subgradient of abs(v)."""
        return scatter(self.points, dual * self.signs, len(self.K)) @ self.K

    def _generate_columns(self, boost: float, blend: float) -> tuple[Array, float, Array]:
        """Few weights are non-zero: solve for some, bring in those that would gain, and repeat."""
        size = len(self.K)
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
        prices, v = -self.unit * result.eqlin.marginals, np.zeros(len(self.K))
        tight = result.x[len(block) :] * np.sign(prices[:-1]) >= (1 - TOL) * pulls  # else dust
        v[columns] = stretch * prices[:-1] * tight
        return v, float(prices[-1] - centres @ v[columns]), worth * result.x[: len(block)]

    def _optimal(self, v: Array, b: float, dual: Array) -> bool:
        """Check the KKT conditions, each up to TOL or to its own rounding."""
        magnitudes, dual = np.abs(self.K), np.clip(dual, 0, self.cost)
        rounding = EPS * (magnitudes @ np.abs(v) + abs(b)).max()
        excess = self.signs * (self.K @ v + b)[self.points] - self.least
        allowed, pull = max(TOL * self.unit, 8 * rounding), self._pull(dual)
        slack = np.maximum(TOL, 64 * EPS * (scatter(self.points, dual, len(v)) @ magnitudes))
        return bool(
            rounding <= MOST_ROUNDING * self.unit
            and (dual >= (1 - TOL) * self.cost)[excess < -allowed].all()
            and (dual <= TOL * dual.max())[excess > allowed].all()
            and (np.abs(pull) <= 1 + slack).all()
            and (np.abs(pull - np.sign(v)) <= slack)[v != 0].all()
            and abs(dual @ self.signs) <= TOL * dual.sum()
        )


def _matrix(name: str, sample: Sample, alternative: str) -> Array:
    check_size(name, len(sample), MOST_POINTS, "points", f"use {alternative}")
    return sample.whole()


def _model(sample: Sample, v: Array, b: float, column: bool, verbose: bool) -> Named:
    pos = np.flatnonzero(v)
    if verbose:
        print(f"{len(pos)} support vectors, whose absolute weights add up to {np.abs(v).sum():.6g}")
    return {"xsup": sample.rows(pos), "w": oriented(v[pos], column), "b": b, "pos": pos}


@outputs("xsup w b pos")
def LPsvmclass(
    x: Any,
    y: Any,
    C: Any,
    lambda_: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    *,
    nargout: int | None = None,
) -> Named:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, 1 - y_i f(x_i)).

    Parameters
    ----------
    x, y, C, kernel, kerneloption, verbose, nargout
        As in `svmclass`, with at most 6000 points. `lambda_` is ignored.

    Returns
    -------
    xsup, w, b
        The model, for `svmval`, where `w` holds the non-zero v.
    pos : ndarray, shape (n_sv,)
        Their 0-based rows.

    Examples
    --------
    >>> fit = LPsvmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10, 0, "linear")
    >>> fit.xsup, fit.w
    (array([4.]), array([0.25]))
    """
    data, verbose = (
        TwoClasses("x y span", x, y, kernel, kerneloption, None, None),
        as_flag("verbose", verbose),
    )
    cost = data.costs(C)
    matrix = _matrix("LPsvmclass", data.sample, "svmclass")
    v, b = Program(matrix, np.arange(len(cost)), data.y, np.ones(len(cost)), cost, 1.0).solve()
    return _model(data.sample, v, b, data.column, verbose)


@outputs("xsup ysup w b pos")
def LPsvmreg(
    x: Any,
    y: Any,
    C: Any,
    epsilon: Any = 0.1,
    lambda_: Any = None,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    verbose: Any = 0,
    *,
    nargout: int | None = None,
) -> Named:
    """Train f = Kv + b to minimise sum(abs(v)) + C sum_i max(0, abs(y_i - f(x_i)) - epsilon).

    Parameters
    ----------
    x, y, C, epsilon, kernel, kerneloption, verbose, nargout
        As in `svmreg`, with at most 6000 points. `lambda_` is ignored; note where it stands.

    Returns
    -------
    xsup, ysup, w, b, pos
        As in `svmreg`, where `w` holds the non-zero v.

    Examples
    --------
    >>> LPsvmreg(range(6), [1, 3, 5, 7, 9, 11], 100, 0.1, 0, "linear").w.round(4)
    array([0.392])
    """
    data, verbose = Targets("x y", x, y, kernel, kerneloption, None), as_flag("verbose", verbose)
    cost, epsilon = data.costs(C), as_scalar("epsilon", default(epsilon, 0.1), least=0)
    matrix = _matrix("LPsvmreg", data.sample, "svmreg")
    signs, middle = np.repeat([1.0, -1.0], data.size), float(np.median(data.y))
    least = signs * np.tile(data.y - middle, 2) - epsilon
    points = np.arange(len(signs)) % data.size
    v, b = Program(matrix, points, signs, least, cost, data.y.std() or 1.0).solve()
    named = _model(data.sample, v, b + middle, data.column, verbose)
    return named | {"ysup": oriented(data.y[named["pos"]], data.column)}
