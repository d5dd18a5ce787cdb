"""The table of methods. Each is imported when it first runs, since scipy and numba load slowly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..conventions.types import Array
from . import tuning
from .feasible import feasible_point
from .state import State


@dataclass
class Job:
    """Move `state` from 0 to the optimum, at which basis'a = `target`. `start` is a guess."""

    state: State
    target: Array
    tol: float
    start: Array | None

    def begin(self, allowed: float = 0) -> State:
        """Put the state on a feasible point, with a gradient that errs by at most `allowed`."""
        state = self.state
        if self.start is not None or self.target.any():
            state.history.begin("start", len(state))
            state.a = feasible_point(
                state, state.a if self.start is None else self.start, self.target
            )
            state.refresh(np.arange(len(state)), allowed)
        return state


@dataclass(frozen=True)
class Method:
    run: Callable[[Job], list[str]]  # returns the names of the solvers that did the work
    resume: Callable[[State, Array, float], None]  # after the certificate has found a miss
    limit: int | None = None  # on the variables, for a method that holds the whole matrix


def _newton_finish(state: State, target: Array, tol: float, rounds: int | None = None) -> None:
    from .activeset import active_set

    state.history.begin("activeset", len(state))
    active_set(state, tol * tuning.FINE, rounds=rounds)


def _activeset(job: Job) -> list[str]:
    _newton_finish(job.begin(), job.target, job.tol)
    return ["activeset"]


def _cvxopt(job: Job) -> list[str]:
    from .interior import interior_point

    cheap = len(job.state) <= tuning.CHEAP_FINISH
    accuracy = tuning.ROUGH_ACCURACY if cheap else tuning.ACCURACY
    found = interior_point(job.begin(), accuracy, tuning.COLD_DISTANCE)
    _newton_finish(job.state, job.target, job.tol)
    return ["cvxopt"] if found else ["cvxopt", "activeset"]


def _simplex(job: Job) -> list[str]:
    from .simplex import simplex

    found = simplex(job.begin())
    _newton_finish(job.state, job.target, job.tol)
    return ["simplex"] if found else ["simplex", "activeset"]


def _smo(with_cvxopt: bool, job: Job) -> list[str]:
    from .large import decompose

    state = job.state
    cold = job.start is None and (state.pairwise or not job.target.any())
    if not cold:
        job.begin(tuning.SINGLE_SLACK * state.scale())
    decompose(state, job.target, job.tol, cold, with_cvxopt)
    helped = with_cvxopt and any(phase.method == "cvxopt" for phase in state.history.phases)
    return ["smo", "cvxopt"] if helped else ["smo"]


def _resume_smo(state: State, target: Array, tol: float) -> None:
    from .large import decompose

    decompose(state, target, tol, cold=False, with_cvxopt=False)


_resume_newton = partial(_newton_finish, rounds=tuning.LAST_ROUNDS)

METHODS = {
    "auto": Method(partial(_smo, True), _resume_smo),  # as it is for a large problem
    "cvxopt": Method(_cvxopt, _resume_newton, 20_000),
    "activeset": Method(_activeset, _resume_newton, 20_000),
    "smo": Method(partial(_smo, False), _resume_smo),
    "simplex": Method(_simplex, _resume_newton, 1000),
}
