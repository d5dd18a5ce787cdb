"""The one path follower: the optimum of a quadratic problem, as its terms move with a parameter t.

While the same variables are free, the optimum is linear in t. So the path is known from its
breakpoints, where one variable meets or leaves a bound (the parametric method of Best, 1996). The
optimality conditions are watched all the way. Where rounding spoils them, the certified solver
takes the path up again a little further on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Gram, Reindexed, scatter
from ..runtime.threads import checkpoint
from ..solvers.choice import solve
from ..solvers.problem import Problem
from ..solvers.settings import Settings
from .events import FREE, LOWER, NO_VARIABLE, UPPER, Breakpoints, Stop

TOL = 1e-9  # of a solve, which must tell the free variables from the others
FIRST_HOP, HOP_GROWTH = 1e-7, 4  # of t: how far on it starts again; after each loss in a row
CALM = 0.01  # of t: after so much of the way, a loss is no longer one in a row
FIRST_ROOM = 64  # free variables; it doubles as needed


@dataclass
class Moving:
    """A `Problem` at t = 0 whose variables stand on the `points` of `gram`, and its rates in t.

    Its only equality, if it has one, fixes the sum of the variables.
    """

    problem: Problem
    gram: Gram
    points: Index
    linear: Array | float = 0.0
    lower: Array | float = 0.0
    upper: Array | float = 0.0
    rhs: float = 0.0

    def at(self, t: float) -> Problem:
        p = self.problem
        return replace(
            p,
            gram=Reindexed(self.gram, self.points),
            linear=p.linear + t * self.linear,
            lower=p.lower + t * self.lower,
            upper=p.upper + t * self.upper,
            rhs=p.rhs + t * self.rhs,
        )


class Follower:
    """Iterate for the breakpoints from `start` to `end`. `stop` then tells how the path ended.

    `a` is the optimum at `start`, if it is known; `burst` is the most breakpoints at a time.
    """

    def __init__(
        self, moving: Moving, start: float, end: float, a: Array | None = None, burst: int = 256
    ) -> None:
        p, gram, size = moving.problem, moving.gram, len(moving.points)
        self.moving, self.end, self.burst, self.stop = moving, end, burst, Stop.LOG_FULL
        self.heading, self.scale = 1.0 if end > start else -1.0, p.scale(np.zeros(len(p.rhs)))
        rows = p.lower, moving.lower, p.upper, moving.upper, moving.linear
        self.lines = np.array([np.broadcast_to(row, size) for row in rows])
        # The rows of H that have been needed; `slots` says where each point's is.
        self.matrix = np.ascontiguousarray(gram.matrix()) if gram.held else np.empty((0, len(gram)))
        self.slots = np.arange(len(gram)) if gram.held else np.full(len(gram), -1)
        self.filled, self.factor = len(self.matrix), np.zeros((FIRST_ROOM, FIRST_ROOM))
        self.pin = len(p.rhs) * (float(np.abs(gram.diagonal).mean()) or 1.0)
        self.roots = gram.roots[moving.points]
        self._begin(start, a, solved=a is not None)

    def _begin(self, t: float, a: Array | None, solved: bool) -> None:
        problem, level = self.moving.at(t), 0.0
        if a is None or not solved:
            solution = solve(problem, Settings("smo", TOL), a)
            a, level = solution.a, solution.multipliers.sum()
        self.a, support = np.array(a, float), a.nonzero()[0]
        self.status = np.select([a == problem.lower, a == problem.upper], [LOWER, UPPER], FREE)
        self.slope = problem.linear + problem.ridge * a + level
        self.slope += problem.gram.product(support, a[support]) if len(support) else 0
        rates = np.choose(self.status, [self.lines[1], self.lines[3], 0 * a])
        weights, gram = scatter(self.moving.points, rates, len(self.slots)), self.moving.gram
        moved = weights.nonzero()[0]
        self.push = gram.product(moved, weights[moved]) if len(moved) else weights
        self.free = np.argsort(self.status != FREE, kind="stable")  # the first are those
        # How many are free, how many of them are in the factor, and the steps in a tie so far.
        self.counts = np.array([np.count_nonzero(self.status == FREE), 0, 0])
        self.clock = np.array([t, level])

    @property
    def t(self) -> float:
        return float(self.clock[0])

    def _make_room(self) -> None:
        count = int(self.counts[0])
        if count > len(self.factor):
            self.factor = np.pad(self.factor, (0, 2 * count - len(self.factor)))
        for point in self.moving.points[self.free[self.counts[1] : count]].tolist():
            if self.slots[point] < 0:
                if self.filled == len(self.matrix):
                    more = np.empty((max(self.filled, FIRST_ROOM), len(self.slots)))
                    self.matrix = np.vstack([self.matrix, more])
                self.matrix[self.filled] = self.moving.gram.row(point)
                self.slots[point], self.filled = self.filled, self.filled + 1

    def __iter__(self) -> Iterator[Breakpoints]:
        from .steps import advance

        moving, hop, restart = self.moving, FIRST_HOP, self.t
        terms = float(moving.rhs), float(self.pin), self.heading, float(self.end), float(self.scale)
        while self.stop not in (Stop.END, Stop.ROUNDING):
            checkpoint()
            self._make_room()
            hessian = self.matrix, self.slots, moving.points, moving.problem.ridge, self.roots
            state = self.a, self.slope, self.push, self.status, self.free, self.counts, self.clock
            times, events = np.empty((self.burst, 2)), np.zeros((self.burst, 3), np.intp)
            trail = np.empty((self.burst, len(self.a)))
            log = times, events, trail
            count, why = advance(hessian, self.lines, terms, state, self.factor, log)
            self.stop = Stop(why)
            if count:
                yield Breakpoints(*times[:count].T, *events[:count].T, trail[:count])  # type: ignore[call-arg]
            if self.stop == Stop.INDEFINITE and moving.gram.definite is not True:
                raise ValueError(
                    "the kernel is indefinite, so the optimum is no continuous path; use a "
                    "positive definite kernel, or train at each value apart"
                )
            if self.stop in (Stop.LOST, Stop.INDEFINITE):
                calm = abs(self.t - restart) > CALM * abs(self.t)
                hop = FIRST_HOP if calm else hop * HOP_GROWTH
                yield self._solved_afresh(hop)
                restart = self.t

    def _solved_afresh(self, hop: float) -> Breakpoints:
        left = abs(self.end - self.t)
        t = self.end if hop * abs(self.t) >= left else self.t + self.heading * hop * abs(self.t)
        self._begin(t, self.a if np.isfinite(self.a).all() else None, solved=False)
        self.stop = Stop.END if t == self.end else Stop.LOG_FULL
        nobody = np.array([NO_VARIABLE])
        return Breakpoints(
            np.array([t]), self.clock[1:].copy(), nobody, nobody, nobody, self.a[None].copy()
        )
