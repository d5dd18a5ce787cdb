"""Variables that the problem cannot tell apart, solved for as one.

If k variables have the same point, costs and equalities, the optimum may give each the same value,
as any ridge requires. Their sum is then one variable, with k times the box and 1/k of the ridge,
and with the same slope. So what certifies the merged problem certifies the whole.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.copies import worth_merging
from .problem import Problem, Solution


@dataclass
class Repeats:
    """Variable i of `problem` is part of the merged one `owners[i]`, which has `counts` of them."""

    problem: Problem
    firsts: Index
    owners: Index
    counts: Index

    @classmethod
    def among(cls, problem: Problem) -> Repeats | None:
        """None if there are too few to matter."""
        p = problem
        if p.gram.copies is None:
            return None
        traits = np.array([*p.equalities.T, p.ridge, p.linear, p.lower, p.upper, p.gram.copies])
        order = np.lexsort(traits)
        begins = np.append(True, (traits[:, order[1:]] != traits[:, order[:-1]]).any(axis=0))
        if not worth_merging(int(begins.sum()), len(order)):
            return None
        first_of = np.empty_like(order)
        first_of[order] = order[begins][begins.cumsum() - 1]
        return cls(problem, *np.unique(first_of, return_inverse=True, return_counts=True))

    def merged(self) -> Problem:
        p, firsts, counts, watch = self.problem, self.firsts, self.counts, self.problem.watch
        return replace(
            p,
            gram=p.gram.subset(firsts),
            ridge=p.ridge[firsts] / counts,
            linear=p.linear[firsts],
            lower=p.lower[firsts] * counts,
            upper=p.upper[firsts] * counts,
            equalities=p.equalities[firsts],
            groups=None if p.groups is None else p.groups[firsts],
            watch=watch and (lambda sums: watch(self._shares(sums))),
        )

    def summed(self, a: Array | None) -> Array | None:
        return None if a is None else np.bincount(self.owners, a)

    def shared_out(self, solution: Solution) -> Solution:
        """The whole problem's solution, from the merged one's."""
        p, a = self.problem, self._shares(solution.a)
        free = int(np.count_nonzero((p.lower < a) & (a < p.upper)))
        report = replace(solution.report, free=free, at_bound=int(np.count_nonzero(a)) - free)
        return replace(solution, a=a, gradient=solution.gradient[self.owners], report=report)

    def _shares(self, sums: Array) -> Array:
        """A sum on its bound leaves each share exactly on its own."""
        sums, counts = sums[self.owners], self.counts[self.owners]
        lower, upper = self.problem.lower, self.problem.upper
        ends = [sums <= lower * counts, sums >= upper * counts]
        return np.select(ends, [lower, upper], sums / counts)
