"""The choice among the methods, and the hand-over from one that misses."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..conventions.errors import ConvergenceError
from ..conventions.types import Array
from ..kernels.measures import EPS
from ..kernels.tiles import SMALL
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from . import tuning
from .certificate import MOST_ROUNDING, Measurement, Verdict, certify, measure
from .equalities import Equalities
from .feasible import restore_feasibility
from .history import History
from .limits import Stopped
from .methods import METHODS, Job
from .problem import NoMinimum, Phase, Problem, Report, Solution
from .repeats import Repeats
from .settings import Settings
from .state import State


@on_cores
def solve(problem: Problem, settings: Settings, start: Array | None = None) -> Solution:
    """Return a certified optimum, or raise unless the `settings` keep failures."""
    size, first = len(problem.linear), settings.solver
    if first == "auto":
        small = start is None and (settings.points or size) <= SMALL and size <= tuning.QUICK_DENSE
        # What remains "auto" is SMO, with cvxopt over the undecided variables if there is a basis.
        first = "cvxopt" if small else "smo" if start is not None else "auto"
    if repeats := Repeats.among(problem):
        problem, start = repeats.merged(), repeats.summed(start)
    with progress(settings.verbose, "towards the optimum", 100) as advance:

        def watch(state: State, gap: float) -> None:
            """Half of the way is to settle the violators, and half to close the gap."""
            if problem.watch:
                problem.watch(state.a)
            if settings.verbose and gap > 0 and state.scale() > 0:
                closed = np.log(gap / state.scale()) / np.log(min(settings.tol, 0.5))
                advance(50 * np.mean(state.violations() <= 0) + 49 * np.clip(closed, 0, 1))

        history = History(watch, np.zeros(problem.gram.machines, np.intp), settings.limit)
        solution = Attempt(problem, settings.tol, history).run(first, start)
        if not solution.report.failure:
            advance(100)
        elif not settings.keeps_failure:
            raise ConvergenceError(solution.report.failure)
    return repeats.shared_out(solution) if repeats else solution


class Attempt:
    """One problem, put to one solver after another until the certificate accepts an answer."""

    def __init__(self, problem: Problem, tol: float, history: History) -> None:
        self.problem, self.tol, self.history = problem, tol, history
        self.equalities = Equalities.of(problem.equalities, problem.rhs, problem.groups)
        self.names: list[str] = []
        self.nearest: Solution | None = None  # of the answers that were not certified
        self.rounding, self.stopped = 0.0, False  # the largest that was met; by the limit

    def run(self, first: str, start: Array | None) -> Solution:
        size = len(self.problem.linear)
        rescuers = ["cvxopt", "smo", "activeset"] if size <= tuning.RESCUE else ["smo"]
        if self.problem.gram.machines > 1:  # their owner solves them apart
            rescuers = []
        rescuers = [name for name in rescuers if name != first or start is not None]
        for name, guess in [(first, start), *((name, None) for name in rescuers)]:
            try:
                solution = self.finish(name, guess)
            except NoMinimum:
                # A wild guess can pass for a ray, and a ridge on a convex problem rules one out.
                convex = self.problem.gram.definite is not False and not self.history.indefinite
                open_ended = np.isinf(self.problem.upper - self.problem.lower).any()
                if guess is None and open_ended and not (convex and self.problem.ridge.all()):
                    raise NoMinimum(self.problem.unbounded) from None
                solution, self.rounding = None, np.inf
            except np.linalg.LinAlgError:
                solution = None
            if solution:
                return solution
            if self.stopped:
                break
            # Huge weights from a cold start are the problem's own: others would find them too.
            if guess is not None:
                self.rounding = 0.0
            elif self.rounding > MOST_ROUNDING and size > tuning.QUICK_DENSE:
                break
        return self.failed()

    def failed(self) -> Solution:
        """The nearest miss, marked as such. If all overflowed, that is the starting point."""
        if self.nearest is None:
            self.judged(self.state_at_zero())
        assert self.nearest is not None
        report = self.nearest.report
        report.failure, report.stopped = self.diagnosis(report.violation), self.stopped
        return self.nearest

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
            history=self.history,
        )

    def finish(self, name: str, start: Array | None) -> Solution | None:
        """Run one method. A miss is retried from the certificate's fresh gradient."""
        state, target, method = self.state_at_zero(), self.equalities.target, METHODS[name]
        self.history.rounding, tol = np.inf, tuning.AIM * self.tol
        try:
            self.names += method.run(Job(state, target, tol, start))
        except Stopped:
            self.names.append("smo" if name == "auto" else name)
            if self.history.settled is not None:  # halfway into a sample, f can be far worse
                state.a = self.history.settled
        best: Solution | None = None
        for retry in range(tuning.RETRIES + 1):
            self.stopped = self.history.spent()
            if not np.isfinite(state.a).all():
                break
            verdict, found = self.judged(state)
            if verdict.certified and (best is None or verdict.violation < best.report.violation):
                best = found
            # Exact sums can improve on the rounding that the certificate allows for.
            if best and (best.report.violation <= self.tol or not state.gram.linear):
                break
            self.rounding = max(self.rounding, verdict.rounding)
            hopeless = verdict.rounding > 2 * MOST_ROUNDING and not state.gram.linear
            if self.stopped or hopeless or retry == tuning.RETRIES:
                break
            self.history.rounding = verdict.rounding * state.scale()
            with suppress(Stopped):
                method.resume(state, target, tol)
        return best

    def judged(self, state: State) -> tuple[Verdict, Solution]:
        """Put `state` to the certificate, and remember it if it is the nearest miss."""
        # A sample holds only its share of a sum. The rest would be countless terms, and no gain.
        if not (self.stopped and self.equalities.target.any()):
            restore_feasibility(state, self.equalities.target, self.tol)
        allowed = tuning.KERNEL_ERROR * self.tol * state.scale()
        if accurate := self.problem.gram.more_accurate(state.a, allowed):
            self.problem, state.gram = replace(self.problem, gram=accurate), accurate
        found = self.measured(state)
        state.centre()
        if self.stopped and state.gram.machines == 1:
            state.fit_multipliers()
        multipliers = self.equalities.back @ state.multipliers
        verdict = certify(self.problem, state.a, multipliers, found, self.tol)
        solution = self.solution(state, multipliers, verdict)
        if not verdict.certified and (
            self.nearest is None or not verdict.violation >= self.nearest.report.violation
        ):
            self.nearest = solution
        return verdict, solution

    def measured(self, state: State) -> Measurement:
        """Have the certificate measure the gradient, and let `state` go on from that."""
        # Without a free variable, a multiplier is the middle of an interval that any can bound.
        pinned = np.bincount(state.groups[state.free()], minlength=max(state.count, 1)).all()
        found = measure(
            self.problem, state.a, self.equalities.back @ state.multipliers if pinned else None
        )
        state.gradient, state.error = found.gradient, found.error
        self.history.phases.append(
            Phase("certificate", len(state), 0, found.single_values, found.double_values)
        )
        return found

    def solution(self, state: State, multipliers: Array, verdict: Verdict) -> Solution:
        problem, a = self.problem, state.a + 0.0  # no negative zeros
        objective = a @ (state.gradient + problem.linear - problem.ridge * a) / 2
        definite = problem.gram.definite
        indefinite = definite is False or (
            definite is None and (self.history.indefinite or _negative_minor(state))
        )
        names, free = list(dict.fromkeys(self.names)), len(state.free())
        at_bound = int(np.count_nonzero(a)) - free
        report = Report(names, self.history.phases, verdict.violation, free, at_bound, indefinite)
        together = problem.gram.machines > 1
        report.steps = self.history.machine_steps.tolist() if together else [self.history.steps]
        return Solution(a, multipliers, state.gradient.copy(), float(objective), report)

    def diagnosis(self, violation: float) -> str:
        remedy, limit = self.problem.remedy, self.history.limit
        if self.stopped:
            return limit.out_of_time() if self.history.steps_left() > 0 else limit.out_of_steps()
        if self.rounding > MOST_ROUNDING:
            return (
                "the weights times the kernel values are too large for float64: rounding alone "
                f"is {self.rounding:.1g} of the margin, so no optimum can be certified; {remedy}"
            )
        return (
            f"no solver reached tol={self.tol:g}: the least KKT violation was "
            f"{violation:.1e}, because the problem is badly conditioned; {remedy}"
        )


def _negative_minor(state: State) -> bool:
    """Look along a few support vectors' rows for a pair of points with negative curvature."""
    rows, diagonal = np.flatnonzero(state.a)[:8], state.gram.diagonal + state.ridge
    block = state.gram.block(rows, np.arange(len(state)))
    allowed = 1.0001 * diagonal[rows, None] * diagonal + EPS * diagonal.max() ** 2
    return bool((block**2 > allowed).any())
