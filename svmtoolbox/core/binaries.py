"""Several two-class machines on one Gram operator, trained side by side where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.components import BlockDiagonal
from ..kernels.gram import Gram
from ..kernels.memory import side_by_side
from ..solvers.equalities import Marks
from ..solvers.problem import NoMinimum
from ..solvers.settings import Settings
from .classification import classify, margin_problem, solve_margin
from .fit import Fit, slices

type Machine = Callable[[Gram, Array, Array, float, Array | None, Settings, Array | None], Fit]


@dataclass
class Binaries:
    """A machine on each run of `rows` of `gram` and of `basis`. The runs have these `sizes`.

    Several must be one of `runs_side_by_side`, and be plain: `classify` without a basis. Costs,
    starts and a fit's support all count along `rows`.
    """

    gram: Gram
    rows: Index
    signs: Array
    sizes: Index
    basis: Array | None = None
    machine: Machine = classify
    again: bool = False  # they will be trained several times
    diagonal: BlockDiagonal | None = field(default=None, init=False)

    def train(self, cost: Array, ridge: float, settings: Settings, start: Array | None) -> Fit:
        if len(self.sizes) == 1:
            return self._alone(slice(None), cost, ridge, settings, start)
        with suppress(NoMinimum):
            fit = self._together(cost, ridge, settings, start)
            if fit.report.stopped or not fit.report.failure:
                return fit
        # Apart, each has the rescuers' help.
        places, runs = np.arange(len(self.rows)), list(slices(self.sizes))
        fits = [self._alone(run, cost, ridge, settings, start) for run in runs]
        return Fit.stacked(fits, [places[run] for run in runs], len(places))

    def _alone(
        self, run: slice, cost: Array, ridge: float, settings: Settings, start: Array | None
    ) -> Fit:
        rows, signs = self.rows[run], self.signs[run]
        basis = None if self.basis is None else self.basis[rows]
        whole = np.array_equal(rows, np.arange(len(self.gram)))
        gram = self.gram if whole else self.gram.subset(rows)
        guess = None if start is None else start[run]
        return self.machine(gram, signs, cost[run], ridge, basis, settings, guess)

    def _together(self, cost: Array, ridge: float, settings: Settings, start: Array | None) -> Fit:
        """As one problem, they share its overhead. A failure is reported, not raised."""
        if self.diagonal is None:  # a cached_property would hold one lock over all threads
            self.diagonal = side_by_side(self.gram, self.rows, self.sizes, self.again)
        gram, marks = self.diagonal, Marks(self.sizes)
        problem = margin_problem(gram, self.signs, cost, ridge, marks)
        by_smo = replace(settings, solver="smo", keeps_failure=True)
        solution = solve_margin(problem, ridge, by_smo, start)
        fit, a = Fit.of(problem, solution), solution.a
        squared_norms = (a * (solution.gradient - ridge * a + self.signs)) @ marks
        sizes = gram.counts(fit.support)
        return replace(fit, sizes=sizes, bias=fit.bias.T, margin=squared_norms**-0.5)
