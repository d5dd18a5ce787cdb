"""The method "smo": which form of the one loop a problem takes."""

from functools import partial

import numpy as np

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Index, Points
from ..kernels.components import BlockDiagonal
from ..kernels.gram import Gram
from . import tuning
from .activeset import active_set
from .barrier import central_nanoseconds, follow_central_path
from .coordinates import coordinate_descent
from .decomposition import Method, descend, enlarge, samples
from .factor import pivoted_cholesky
from .feasible import feasible_point
from .interior import interior_point
from .jacobi import jacobi_steps
from .lagrangian import augmented_lagrangian
from .limits import Crawling
from .lowrank import held_by_ridge, solve_in_primal
from .smo import solve_block
from .state import State
from .survey import Survey, survey


def decompose(state: State, target: Array, tol: float, cold: bool, with_cvxopt: bool) -> None:
    """Solve to `tol`. A `cold` state is at 0, and has yet to reach the equalities' `target`."""
    if isinstance(state.gram, BlockDiagonal):
        _solve_side_by_side(state, state.gram, target, tol, cold)
        return
    method = solve_block if state.pairwise else partial(_finish_with_basis, with_cvxopt)
    features = state.gram.features() if len(state) > tuning.TINY else None
    if features is None:
        _unless_rank_is_low(state, target, tol, cold, method)
        return
    allowance = np.inf if held_by_ridge(state) else central_nanoseconds(state, features)
    quicker = partial(_by_primal_weights, state, features, target, tol, cold, method)
    if not state.history.finishes_within(tuning.TRIED_FIRST * allowance, quicker):
        follow_central_path(state, features, target)
        if not solve_in_primal(state, features, target, tol):
            _by_working_sets(state, target, tol, False, method)


def _unless_rank_is_low(
    state: State, target: Array, tol: float, cold: bool, method: Method
) -> None:
    """Working sets crawl if far more points tie on the margin than the kernel has rank.

    The central path does not. It takes over once they have had as long as it would need.
    """
    size, history = len(state), state.history

    def allowance(rank: int) -> float:
        path = central_nanoseconds(state, np.broadcast_to(0.0, (size, rank)))  # its shape will do
        return tuning.WITH_FACTOR * path + tuning.DENSE_PASSES * size**2

    def factor_of(gram: Gram, most: int) -> Array | None:
        return pivoted_cholesky(gram, tuning.CENTRAL_ACCURACY * gram.diagonal.sum(), most, history)

    def extension() -> float:
        sample = np.arange(0, size, size // tuning.RANK_SAMPLE + 1)
        factor = factor_of(state.gram.subset(sample), tuning.MOST_LOW_RANK)
        return np.inf if factor is None else allowance(factor.shape[1]) - first

    applies = size > tuning.RANK_SAMPLE and state.pairwise
    first = allowance(tuning.LEAST_LOW_RANK) if applies else np.inf
    quicker = partial(_by_working_sets, state, target, tol, cold, method)
    if not history.finishes_within(first, quicker, extension):
        history.begin("factor", size)
        if (factor := factor_of(state.gram, 2 * tuning.MOST_LOW_RANK)) is not None:
            follow_central_path(state, factor, target)
        state.a = feasible_point(state, state.a, target)
        state.refresh(np.arange(size))
        _by_working_sets(state, target, tol, False, method)


def _by_primal_weights(
    state: State, features: Points, target: Array, tol: float, cold: bool, method: Method
) -> None:
    """A linear kernel is XX', and both of these methods work through w = X'a.

    Coordinate descent is the cheaper, and ends an easy problem. Newton's takes what it leaves.
    """
    by_newton = _is_tall(state, features) and held_by_ridge(state)
    if not by_newton and (cold or is_sparse(features)):
        coordinate_descent(state, features, target, tol)
        now = survey(state, np.arange(len(state)))
        state.multipliers = now.multipliers
        if now.gap <= tol * now.scale:
            return
        far = now.gap > tuning.SETTLED * now.scale
        by_newton = _is_tall(state, features) and (far or now.free > tuning.MANY_FREE)
        if far and not by_newton and is_sparse(features) and state.history.allowance < np.inf:
            raise Crawling  # SMO is no better
    if not (by_newton and solve_in_primal(state, dense(features), target, tol)):
        _by_working_sets(state, target, tol, False, method)


def _by_working_sets(state: State, target: Array, tol: float, cold: bool, method: Method) -> None:
    size = len(state)
    cold = not jacobi_steps(state, target, tol) and cold
    alone = state.gram.machines == 1 and not state.gram.linear
    may_be_primal = size > tuning.MANY_FREE and alone and held_by_ridge(state)
    for sample, added in (
        samples(size, state.gram.machines) if cold else [(np.arange(size), np.arange(0))]
    ):
        if may_be_primal and _looks_low_rank(state, len(sample) - len(added)):
            may_be_primal = False
            state.history.begin("factor", size)
            enough = tuning.TRACE_LEFT * state.ridge[state.ridge > 0].min()
            factor = pivoted_cholesky(state.gram, enough, tuning.MOST_RANK, state.history)
            if factor is not None:
                if not solve_in_primal(state, factor, target, tol):
                    state.history.begin("smo", size)
                    descend(state, np.arange(size), tol, 0, method)
                return
        state.history.begin("smo", len(sample))
        if cold:
            enlarge(state, sample, added, target[: state.count])
        if not state.pairwise:
            now = survey(state, sample)
            rough = (tuning.SCREENED if len(sample) == size else tuning.SAMPLE_TOL) * now.scale
            if now.gap > rough:
                augmented_lagrangian(state, sample, now, rough or now.gap * tuning.SCREENED)
        elif len(sample) < size:
            descend(state, sample, tuning.SAMPLE_TOL)
            state.history.watch(state, 0)
        if len(sample) < size and state.history.limit.seconds < np.inf:
            state.history.settled = state.a.copy()
    missed = any(phase.method == "certificate" for phase in state.history.phases)
    aim = tol * (tuning.FINE if size <= tuning.FEW else 1)
    descend(state, sample, aim, 0, method, last=state.pairwise and not missed)


def _looks_low_rank(state: State, solved: int) -> bool:
    """After a sample of this size: are many of its variables free, or some huge?"""
    many = len(state.free()) > tuning.MOSTLY_FREE * solved
    return bool(
        many or np.abs(state.a * state.gram.diagonal).max() > tuning.HUGE_WEIGHT * state.scale()
    )


def _is_tall(state: State, features: Points) -> bool:
    """Tell whether Newton steps on the primal weights cost less than working sets."""
    size, dimension = features.shape
    ratio = tuning.TALL_UNDER_RIDGE if held_by_ridge(state) else tuning.TALL
    fits = not is_sparse(features) or size * dimension <= tuning.MOST_FACTOR_VALUES
    return fits and size >= ratio * dimension and dimension <= tuning.MOST_RANK


def _solve_side_by_side(
    state: State, gram: BlockDiagonal, target: Array, tol: float, cold: bool
) -> None:
    """Machines share their rounds. If they cannot, or crawl, each goes on alone."""
    everything, history = np.arange(len(state)), state.history
    tol *= tuning.FINE if len(gram.base) <= tuning.FEW else 1
    if gram.held:
        history.begin("smo", len(state))
        now = survey(state, everything)
        if now.gap > tol * now.scale:
            solve_block(state, everything, now, tol * now.scale)
    elif gram.on_demand:
        in_step = partial(_by_working_sets, state, target, tol, cold, solve_block)
        if history.finishes_within(tuning.IN_STEP_COST * float(gram.sizes @ gram.sizes), in_step):
            return
        state.refresh(everything)
    now = survey(state, everything)
    for machine in np.flatnonzero(now.gaps > tol * now.scale).tolist():
        with state.machine(machine) as (own, _):
            decompose(own, target[[machine]], tol, cold=False, with_cvxopt=False)


def _finish_with_basis(
    with_cvxopt: bool, state: State, index: Index, now: Survey, goal: float
) -> None:
    """Once SMO has screened the variables, a dense method can take those that are undecided."""
    if len(index) > tuning.MOST_UNDECIDED:
        augmented_lagrangian(state, index, now, goal)
        return
    state.refresh(index[state.error[index] > 0])
    part = state.part(index)
    if with_cvxopt and not any(phase.method == "cvxopt" for phase in state.history.phases):
        interior_point(part, tuning.SCREENED_ACCURACY, tuning.SCREENED_DISTANCE)
    active_set(part, 0, floor=goal * tuning.EXACT_FINISH)
    state.adopt(index, part)
