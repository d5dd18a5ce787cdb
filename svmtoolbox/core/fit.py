"""What the core returns: kernel expansions on numbered points, with the slides' quantities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conventions.types import Array, Index, Mask
from ..kernels.gram import Gram, scatter
from ..kernels.tiles import row_bands
from ..solvers.equalities import Equalities
from ..solvers.problem import Problem, Report, Solution

FEW_MACHINES = 50  # up to which their weights are multiplied as one dense matrix
TINY = float(np.finfo(float).tiny)  # stands for a ridge of 0 in a divisor


@dataclass
class Duality:
    """The primal side of a solved `Problem`.

    The primal is |f|^2 / 2 plus a loss on each slack xi. With the ridge lambda and the bound C,
    the loss is the maximum of alpha xi - lambda alpha^2 / 2 over 0 <= alpha <= C: Huber's loss.
    """

    slack: Array  # for each variable
    norm: float  # of f's kernel part; NaN if an indefinite kernel makes its square negative
    primal: float
    gap: float

    @classmethod
    def of(cls, problem: Problem, solution: Solution) -> Duality:
        a, ridge, lower, upper = solution.a, problem.ridge, problem.lower, problem.upper
        pull = ridge * a - solution.gradient - problem.equalities @ solution.multipliers
        squared = 2 * (solution.objective - a @ problem.linear)
        best = np.minimum(np.maximum(pull / (ridge + TINY), lower), upper)
        # A hard constraint holds only to the tolerance, which must not be priced at C = inf.
        best = np.where(np.isinf(upper - lower), a, best)
        primal = squared / 2 + solution.multipliers @ problem.rhs + best @ (pull - ridge * best / 2)
        dual = -solution.objective - (ridge * a) @ a / 2
        slack = np.maximum(np.where(lower < 0, -pull, pull), 0)
        return cls(slack, float(np.sqrt(squared + 0.0)), float(primal), float(primal - dual))


@dataclass
class Fit:
    """One machine, f = sum_i weights[i] k(., x[support[i]]) + phi @ bias; or several, stacked."""

    support: Index
    weights: Array
    free: Mask  # which of them lie strictly between their bounds
    sizes: Index  # how many belong to each machine
    bias: Array  # a row for each machine, and a column for each basis function
    slack: Array  # of each training point, summed over its constraints
    margin: Array  # of each machine: the distance from f = 0 to f = level
    primal: float
    gap: float
    objective: float  # the maximised dual without its ridge, as the toolbox reports it
    report: Report
    variables: Array  # the dual's, signed; empty for machines that were solved apart
    level: float = 1.0  # where the margin lies; for regression, the half-width of the tube

    @classmethod
    def of(cls, problem: Problem, solution: Solution, weights: Array | None = None) -> Fit:
        """A single machine. By default its weights are the variables, one on each point."""
        a, duality = solution.a, Duality.of(problem, solution)
        weights = a if weights is None else weights
        support, copies = (weights != 0).nonzero()[0], (-1, len(weights))
        free = ((problem.lower < a) & (a < problem.upper)).reshape(copies)[:, support]
        return cls(
            support,
            weights[support],
            np.logical_or.reduce(free),
            np.array([len(support)]),
            solution.multipliers[None],
            duality.slack.reshape(copies).sum(axis=0),
            np.reciprocal([duality.norm]),
            duality.primal,
            duality.gap,
            0.0 - solution.objective,
            solution.report,
            a,
        )

    @classmethod
    def stacked(cls, fits: Sequence[Fit], rows: Sequence[Index], size: int) -> Fit:
        """Machines that were each trained on some `rows`, which may repeat, of `size` points."""
        slack = sum(scatter(own, fit.slack, size) for fit, own in zip(fits, rows))
        return cls(
            np.concatenate([own[fit.support] for fit, own in zip(fits, rows)]),
            np.concatenate([fit.weights for fit in fits]),
            np.concatenate([fit.free for fit in fits]),
            np.concatenate([fit.sizes for fit in fits]),
            np.concatenate([fit.bias for fit in fits]),
            np.asarray(slack),
            np.concatenate([fit.margin for fit in fits]),
            sum(fit.primal for fit in fits),
            sum(fit.gap for fit in fits),
            sum(fit.objective for fit in fits),
            Report.merged([fit.report for fit in fits]),
            np.empty(0),
        )

    @classmethod
    def never(cls, size: int, functions: int) -> Fit:
        """The machine of a class that has none of the `size` points: its output is -inf."""
        no_terms = np.empty(0, np.intp), np.empty(0), np.empty(0, bool), np.zeros(1, np.intp)
        bias, margin = np.full((1, functions), -np.inf), np.array([np.inf])
        report = Report([], [], 0.0, 0, 0, steps=[0])
        return cls(*no_terms, bias, np.zeros(size), margin, 0.0, 0.0, 0.0, report, np.empty(0))

    def blocks(self) -> Iterator[slice]:
        """Where each machine's terms stand in `support` and `weights`."""
        return slices(self.sizes)

    def dense_weights(self, size: int) -> Array:
        """A single machine's weight on each of the `size` points."""
        return scatter(self.support, self.weights, size)

    def times(self, factor: float) -> Fit:
        """The machine whose f is `factor` times this one's."""
        scaled = {
            name: getattr(self, name) * factor for name in ("weights", "bias", "slack", "level")
        }
        return replace(self, **scaled)

    def evaluate(self, gram: Gram, rows: Index, basis: Array | None = None) -> Array:
        """f on some `rows` of `gram` and of `basis`, with a column for each machine."""
        trend = self.bias.T if basis is None else basis[rows] @ self.bias.T
        if len(self.sizes) == 1:
            return gram.product(self.support, self.weights, rows)[:, None] + trend
        # Machines share most of their support vectors, whose values are computed once.
        used = np.zeros(len(gram), bool)
        used[self.support] = True
        points, places = used.nonzero()[0], (used.cumsum() - 1)[self.support]
        weights = weight_matrix(self.weights, places, self.sizes, len(points)).T
        bands = row_bands(len(rows), len(points))
        return np.hstack([weights @ gram.block(points, rows[band]) for band in bands]).T + trend

    def machines(self, run: slice) -> Fit:
        """Some of these machines, to be evaluated. What is summed over machines is still all's."""
        terms, sizes = terms_of(run, self.sizes), self.sizes[run]
        parts = {name: getattr(self, name)[terms] for name in ("support", "weights", "free")}
        return replace(self, sizes=sizes, bias=self.bias[run], margin=self.margin[run], **parts)

    def warm_start(self, ratio: float) -> Array:
        """A guess at the variables for `ratio` times C: their best multiple within its box."""
        if len(self.sizes) == 1:
            best = self.objective * self.margin[0] ** 2 + 0.5
            return self.variables * (min(best, ratio) if 1 < best < np.inf else 1)
        # These are classifiers. Those with no weight at C are at their best already.
        machines = np.arange(len(self.sizes)).repeat(self.sizes)
        best = scatter(machines, np.abs(self.weights), len(self.sizes)) * self.margin**2
        bound = scatter(machines, (~self.free).astype(float), len(self.sizes)) > 0
        growth = np.where(bound & (best > 1) & (best < np.inf), np.minimum(best, ratio), 1)
        return scatter(self.support, self.weights * growth[machines], len(self.slack))


def slices(sizes: Index) -> Iterator[slice]:
    """Runs of these `sizes`, one after another."""
    return (slice(end - size, end) for end, size in zip(sizes.cumsum().tolist(), sizes.tolist()))


def terms_of(machines: slice, sizes: Index) -> slice:
    """Where the terms of some `machines` stand, among runs of these `sizes`."""
    return slice(sizes[: machines.start].sum(), sizes[: machines.stop].sum())


def basis_or_ones(basis: Array | None, size: int) -> Array:
    return np.ones((size, 1)) if basis is None else basis


def constant_in(basis: Array | None) -> Array | None:
    """The coefficients that combine the basis into the constant 1, if there are any."""
    if basis is None:
        return np.ones(1)
    equalities = Equalities.of(basis, np.zeros(basis.shape[1]))
    return equalities.back[:, : equalities.count].sum(axis=1) if equalities.count else None


def signed_box(signs: Array, cost: Array) -> tuple[Array, Array]:
    """The bounds of signs * alpha, where 0 <= alpha <= cost."""
    positive = signs > 0
    return np.where(positive, 0, -cost), np.where(positive, cost, 0)


def softens(ridge: float, gram: Gram) -> bool:
    """Tell whether a ridge is so large against the kernel that it must be meant as a loss."""
    return bool(ridge > 1e-4 * gram.diagonal.mean())


def weight_matrix(weights: Array, centres: Index, sizes: Index, count: int) -> Any:
    """A row for each of `count` centres, and a column for each block of `sizes` terms."""
    from scipy.sparse import csc_array

    if len(sizes) == 1:
        return scatter(centres, weights, count)
    matrix = csc_array((weights, centres, np.append(0, np.cumsum(sizes))), (count, len(sizes)))
    return matrix.toarray() if len(sizes) <= FEW_MACHINES else matrix.tocsr()
