"""The choice between solvers, and the hand-over from one that misses to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import as_flag, as_scalar, as_text, default, look_up
from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..kernels.tiles import SMALL
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from .certificate import MOST_ROUNDING, Verdict, certify, gradient_at
from .feasible import feasible_point, tidy
from .problem import Equalities, NoMinimum, Problem, Report, Solution
from .state import Log, State

LIMITS = {"auto": None, "cvxopt": 20_000, "activeset": 20_000, "smo": None, "simplex": 1000}
RESCUE = 6000  # variables, up to which a dense solver may take over unasked


@dataclass
class Settings:
    solver: str = "auto"
    tol: float = 1e-6
    verbose: bool = False
    points: int | None = None  # the size that "auto" goes by, if not the number of variables

    @classmethod
    def of(cls, solver: Any, tol: Any, verbose: Any = 0) -> "Settings":
        look_up("solver", solver, LIMITS)
        tol = as_scalar("tol", default(tol, 1e-6), above=0)
        return cls(as_text("solver", solver), tol, as_flag("verbose", verbose))

    def for_points(self, points: int) -> "Settings":
        return replace(self, points=points)

    def admit(self, variables: int) -> None:
        """Refuse a problem that is too large for a solver that holds it whole."""
        limit = LIMITS[self.solver] or variables
        check_size(f"solver {self.solver!r}", variables, limit, "variables", "use solver='auto'")


@on_cores
def solve(problem: Problem, settings: Settings, start: Array | None = None) -> Solution:
    """Return a certified optimum, or raise."""
    size, first = len(problem.linear), settings.solver
    if first == "auto":
        small = start is None and (settings.points or size) <= SMALL and size <= 4 * SMALL
        # What remains "auto" is SMO, with cvxopt over the undecided variables if there is a basis.
        first = "cvxopt" if small else "smo" if start is not None else "auto"
    with progress(settings.verbose, "towards the optimum", 100) as advance:

        def report(count: int, gap: float, scale: float, violations: Array) -> None:
            """Half of the way is to settle the violators, and half to close the gap."""
            if settings.verbose and count == size and gap > 0 and scale > 0:
                closed = np.log(gap / scale) / np.log(min(settings.tol, 0.5))
                advance(50 * np.mean(violations <= 0) + 49 * np.clip(closed, 0, 1))

        solution = Attempt(problem, settings.tol, report).run(first, start)
        advance(100)
    return solution


class Attempt:
    """One problem, put to one solver after another until the certificate accepts an answer."""

    def __init__(self, problem: Problem, tol: float, report: Callable[..., None]) -> None:
        self.problem, self.tol = problem, tol
        self.equalities = Equalities.of(problem.equalities, problem.rhs, problem.groups)
        back, scale = self.equalities.back, problem.scale  # closing over self would be a cycle
        self.log = Log(lambda nu: scale(back @ nu), report)
        self.names: list[str] = []
        self.violation, self.rounding = np.inf, 0.0  # the least and the largest that were met

    def run(self, first: str, start: Array | None) -> Solution:
        size = len(self.problem.linear)
        rescuers = ["cvxopt", "smo", "activeset"] if size <= RESCUE else ["smo"]
        rescuers = [name for name in rescuers if name != first or start is not None]
        for name, guess in [(first, start), *((name, None) for name in rescuers)]:
            try:
                solution = self.finish(name, self.begin(guess))
            except NoMinimum:
                # A wild guess can pass for a ray, and a ridge on a convex problem rules one out.
                convex = self.problem.gram.definite is not False and not self.log.indefinite
                if guess is None and not (convex and self.problem.ridge.all()):
                    raise NoMinimum(self.problem.unbounded) from None
                solution, self.rounding = None, np.inf
            except np.linalg.LinAlgError:
                solution = None
            if solution:
                return solution
            # Huge weights from a cold start are the problem's own: others would find them too.
            if guess is not None:
                self.rounding = 0.0
            elif self.rounding > MOST_ROUNDING and size > 4 * SMALL:
                break
        raise ConvergenceError(self.diagnosis())

    def begin(self, start: Array | None) -> State:
        p, e = self.problem, self.equalities
        a, gradient, multipliers = np.zeros(len(p.linear)), p.linear, np.zeros(len(e.target))
        constraints = p.lower, p.upper, e.basis, e.groups, e.count
        state = State(p.gram, p.ridge, *constraints, a, gradient, multipliers, self.log)
        if start is not None or e.target.any():
            state.a = feasible_point(state, a if start is None else start, e.target)
        state.gradient = gradient_at(p, state.a)
        return state

    def finish(self, name: str, state: State) -> Solution | None:
        """Run one solver. A miss is retried from the certificate's fresh gradient."""
        self.log.rounding = np.inf
        self.names.append(self.apply(name, state))
        for retry in range(4):
            if not np.isfinite(state.a).all():
                return None
            tidy(state, self.equalities.target, self.tol)
            sharper = self.problem.gram.sharper(state.a, self.tol * state.scale() / 10)
            if sharper:
                self.problem, state.gram = replace(self.problem, gram=sharper), sharper
            state.gradient = gradient_at(self.problem, state.a)
            state.centre()
            multipliers = self.equalities.back @ state.multipliers
            verdict = certify(self.problem, state.a, multipliers, state.gradient, self.tol)
            if verdict.certified:
                return self.solution(state, multipliers, verdict)
            self.violation = min(self.violation, verdict.violation)
            self.rounding = max(self.rounding, verdict.rounding)
            if retry == 3 or verdict.rounding > 2 * MOST_ROUNDING:
                break
            self.log.rounding = verdict.rounding * state.scale()
            self.apply("smo" if name in ("auto", "smo") else "activeset", state)
        return None

    def apply(self, name: str, state: State) -> str:
        """Move `state` with one solver, and return the name to report."""
        from .activeset import active_set

        tol, self.log.futile = 0.9 * self.tol, 0
        if name in ("auto", "smo"):
            from .screening import screen

            def exact(rows: Index) -> Array:
                p, support = self.problem, np.flatnonzero(state.a)
                product = p.gram.product(support, state.a[support], rows)
                return product + p.ridge[rows] * state.a[rows] + p.linear[rows]

            return "smo+cvxopt" if screen(state, tol, exact, name == "auto") else "smo"
        if name == "cvxopt":
            from .interior import interior_point

            # Where a Newton step is cheap, the finish beats further iterations.
            if not interior_point(state, 1e-2 if len(state) <= 2 * SMALL else 1e-8, distance=0.3):
                name = "cvxopt+activeset"
        elif name == "simplex":
            from .simplex import simplex

            if not simplex(state):
                name = "simplex+activeset"
        active_set(state, tol * 1e-3)
        return name

    def solution(self, state: State, multipliers: Array, verdict: Verdict) -> Solution:
        problem, a = self.problem, state.a + 0.0  # no negative zeros
        objective = a @ (state.gradient + problem.linear - problem.ridge * a) / 2
        definite = problem.gram.definite
        indefinite = definite is False or (
            definite is None and (self.log.indefinite or _negative_minor(state))
        )
        names, free = list(dict.fromkeys("+".join(self.names).split("+"))), len(state.free())
        at_bound = int(np.count_nonzero(a)) - free
        report = Report(names, self.log.iterations, verdict.violation, free, at_bound, indefinite)
        return Solution(a, multipliers, state.gradient, float(objective), report)

    def diagnosis(self) -> str:
        remedy = self.problem.remedy
        if self.rounding > MOST_ROUNDING:
            return (
                "the weights times the kernel values are too large for float64: rounding alone "
                f"is {self.rounding:.1g} of the margin, so no optimum can be certified; {remedy}"
            )
        return (
            f"no solver reached tol={self.tol:g}: the least KKT violation was "
            f"{self.violation:.1e}, because the problem is badly conditioned; {remedy}"
        )


def _negative_minor(state: State) -> bool:
    """Look along a few support vectors' rows for a pair of points with negative curvature."""
    rows, diagonal = np.flatnonzero(state.a)[:8], state.gram.diagonal + state.ridge
    block = state.gram.block(rows, np.arange(len(state)))
    allowed = 1.0001 * diagonal[rows, None] * diagonal + EPS * diagonal.max() ** 2
    return bool((block**2 > allowed).any())
