"""The choice among the methods, and the hand-over from one that misses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import as_flag, as_scalar, as_text, default, look_up
from ..conventions.types import Array, Scalar, Solver
from ..kernels.components import BlockDiagonal
from ..kernels.measures import EPS
from ..kernels.tiles import SMALL
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from . import tuning
from .certificate import MOST_ROUNDING, Measurement, Verdict, certify, measure
from .equalities import Equalities
from .feasible import tidy
from .methods import METHODS, Job
from .problem import NoMinimum, Phase, Problem, Report, Solution
from .state import Notebook, State


@dataclass
class Settings:
    solver: str = "auto"
    tol: float = 1e-6
    verbose: bool = False
    on_overlap: Callable[[], None] | None = None  # for a classifier to call as soon as it knows
    points: int | None = None  # the size that "auto" goes by, if not the number of variables

    @classmethod
    def of(cls, solver: Solver, tol: Scalar, verbose: Scalar = 0) -> "Settings":
        look_up("solver", solver, METHODS)
        tolerance = as_scalar("tol", default(tol, 1e-6), above=0)
        return cls(as_text("solver", solver), tolerance, as_flag("verbose", verbose))

    def for_points(self, points: int) -> "Settings":
        return replace(self, points=points)

    def admit(self, variables: int) -> None:
        """Refuse a problem that is too large for a solver that holds it whole."""
        limit = METHODS[self.solver].limit or variables
        check_size(
            f"solver {self.solver!r}", variables, limit, "variables", "use the solver 'auto'"
        )


@on_cores
def solve(problem: Problem, settings: Settings, start: Array | None = None) -> Solution:
    """Return a certified optimum, or raise."""
    size, first = len(problem.linear), settings.solver
    if first == "auto":
        small = start is None and (settings.points or size) <= SMALL and size <= tuning.QUICK_DENSE
        # What remains "auto" is SMO, with cvxopt over the undecided variables if there is a basis.
        first = "cvxopt" if small else "smo" if start is not None else "auto"
    with progress(settings.verbose, "towards the optimum", 100) as advance:

        def watch(state: State, gap: float) -> None:
            """Half of the way is to settle the violators, and half to close the gap."""
            if problem.watch:
                problem.watch(state.a)
            if settings.verbose and gap > 0 and state.scale() > 0:
                closed = np.log(gap / state.scale()) / np.log(min(settings.tol, 0.5))
                advance(50 * np.mean(state.violations() <= 0) + 49 * np.clip(closed, 0, 1))

        solution = Attempt(problem, settings.tol, Notebook(watch)).run(first, start)
        advance(100)
    return solution


class Attempt:
    """One problem, put to one solver after another until the certificate accepts an answer."""

    def __init__(self, problem: Problem, tol: float, notes: Notebook) -> None:
        self.problem, self.tol, self.notes = problem, tol, notes
        self.equalities = Equalities.of(problem.equalities, problem.rhs, problem.groups)
        self.names: list[str] = []
        self.violation, self.rounding = np.inf, 0.0  # the least and the largest that were met

    def run(self, first: str, start: Array | None) -> Solution:
        size = len(self.problem.linear)
        rescuers = ["cvxopt", "smo", "activeset"] if size <= tuning.RESCUE else ["smo"]
        if isinstance(self.problem.gram, BlockDiagonal):  # their owner solves them apart
            rescuers = []
        rescuers = [name for name in rescuers if name != first or start is not None]
        for name, guess in [(first, start), *((name, None) for name in rescuers)]:
            try:
                solution = self.finish(name, guess)
            except NoMinimum:
                # A wild guess can pass for a ray, and a ridge on a convex problem rules one out.
                convex = self.problem.gram.definite is not False and not self.notes.indefinite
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
            elif self.rounding > MOST_ROUNDING and size > tuning.QUICK_DENSE:
                break
        raise ConvergenceError(self.diagnosis())

    def state_at_zero(self) -> State:
        p, e, size = self.problem, self.equalities, len(self.problem.linear)
        scale, back = p.scale, e.back  # closing over self would be a reference cycle
        return State(
            *(p.gram, p.ridge, p.linear, p.lower, p.upper, e.basis, e.groups, e.count),
            a=np.zeros(size),
            gradient=p.linear.copy(),
            error=np.zeros(size),
            multipliers=np.zeros(len(e.target)),
            scale_of=lambda multipliers: scale(back @ multipliers),
            notes=self.notes,
        )

    def finish(self, name: str, start: Array | None) -> Solution | None:
        """Run one method. A miss is retried from the certificate's fresh gradient."""
        state, target, method = self.state_at_zero(), self.equalities.target, METHODS[name]
        self.notes.rounding, tol = np.inf, tuning.AIM * self.tol
        self.names += method.run(Job(state, target, tol, start))
        best: Solution | None = None
        for retry in range(tuning.RETRIES + 1):
            if not np.isfinite(state.a).all():
                break
            tidy(state, target, self.tol)
            sharper = self.problem.gram.sharper(
                state.a, tuning.KERNEL_ERROR * self.tol * state.scale()
            )
            if sharper:
                self.problem, state.gram = replace(self.problem, gram=sharper), sharper
            found = self.measured(state)
            state.centre()
            multipliers = self.equalities.back @ state.multipliers
            verdict = certify(self.problem, state.a, multipliers, found, self.tol)
            if verdict.certified and (best is None or verdict.violation < best.report.violation):
                best = self.solution(state, multipliers, verdict)
            # Exact sums can improve on the rounding that the certificate allows for.
            if best and (best.report.violation <= self.tol or not state.gram.linear):
                break
            self.violation = min(self.violation, verdict.violation)
            self.rounding = max(self.rounding, verdict.rounding)
            if retry == tuning.RETRIES or (
                verdict.rounding > 2 * MOST_ROUNDING and not state.gram.linear
            ):
                break
            self.notes.rounding = verdict.rounding * state.scale()
            method.resume(state, target, tol)
        return best

    def measured(self, state: State) -> Measurement:
        """Have the certificate measure the gradient, and let `state` go on from that."""
        # Without a free variable, a multiplier is the middle of an interval that any can bound.
        pinned = len(set(state.groups[state.free()].tolist())) >= max(state.count, 1)
        found = measure(
            self.problem, state.a, self.equalities.back @ state.multipliers if pinned else None
        )
        state.gradient, state.error = found.gradient, found.error
        self.notes.phases.append(
            Phase("certificate", len(state), 0, found.single_values, found.double_values)
        )
        return found

    def solution(self, state: State, multipliers: Array, verdict: Verdict) -> Solution:
        problem, a = self.problem, state.a + 0.0  # no negative zeros
        objective = a @ (state.gradient + problem.linear - problem.ridge * a) / 2
        definite = problem.gram.definite
        indefinite = definite is False or (
            definite is None and (self.notes.indefinite or _negative_minor(state))
        )
        names, free = list(dict.fromkeys(self.names)), len(state.free())
        at_bound = int(np.count_nonzero(a)) - free
        report = Report(names, self.notes.phases, verdict.violation, free, at_bound, indefinite)
        return Solution(a, multipliers, state.gradient.copy(), float(objective), report)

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
