"""The active-set method: Newton steps on the free variables, the others being held at bounds."""

from copy import copy

import numpy as np
from scipy.linalg import lapack

from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..runtime.threads import checkpoint
from . import tuning
from .problem import NoMinimum
from .state import State


def active_set(state: State, tol: float, floor: float = 0, rounds: int | None = None) -> None:
    """Minimise over the free variables, free the worst violators, and repeat.

    It stops at a violation of `tol` of the problem's scale, or of `floor`, or at rounding.
    """
    free, stalls, futile = state.free(), 0, 0
    face = free
    for _ in range(rounds or tuning.ROUNDS + tuning.ROUNDS_EACH * len(state)):
        state.history.checkpoint()
        before = state.a.copy()
        free = minimise_face(state, free, max(tol * state.scale(), floor))
        repeated, face = np.array_equal(face, np.sort(free)), np.sort(free)
        if state.pairwise:
            state.centre()
        violations = state.violations()
        worst, scale, noise = violations.max(), state.scale(), state.noise()
        moved = not np.array_equal(before, state.a)
        futile += worst < tuning.NOISY * noise or scale < noise or (repeated and moved)
        if not worst > max(tol * scale, floor, 2 * noise) or futile == tuning.FUTILE_ROUNDS:
            return
        stalls = 0 if moved else stalls + 1
        if stalls > tuning.STALLS + tuning.STALLS_EACH * state.basis.shape[1]:
            break
        free = np.union1d(free, _entering(state, violations, len(free), stalls))


def _entering(state: State, violations: Array, free: int, stalls: int) -> Index:
    """Choose the variables to free. At a degenerate vertex, one at a time, as in the simplex."""
    violators = np.flatnonzero(violations >= tuning.WORST_SHARE * violations.max())
    violators = violators[np.argsort(-violations[violators], kind="stable")]
    if stalls > 1 and not state.pairwise:  # at random, which breaks cycles
        return violators[[np.random.default_rng(stalls).integers(len(violators))]]
    # A sum is kept only if some variables of its group rise while others fall.
    kinds = 2 * state.groups[violators] + (state.slope()[violators] > 0)
    each = 1 if stalls > 1 else tuning.LEAST_FREED + int(tuning.FREED_SHARE * free)
    return np.concatenate([violators[kinds == kind][:each] for kind in np.unique(kinds)])


def minimise_face(state: State, free: Index, goal: float) -> Index:
    """Take Newton steps on `free`, holding each variable that meets a bound; return the rest."""
    if not len(free):
        return free
    goal = max(goal / 4, state.noise())
    face = Face(state, free, goal)
    while not state.history.spent() and state.history.allowance >= 0 and face.step(goal):
        state.history.count(
            steps=1, nanoseconds=tuning.CALL_COST + 3 * tuning.ENTRY_COST * len(free) ** 2
        )
    state.move(free, face.a)
    state.multipliers += face.multipliers()
    return free[np.append(face.basic, face.others)]


class Face:
    """The problem over some variables, with the equalities eliminated.

    A few variables are basic: a step d on the others moves them by ``follow @ d``, which keeps
    the equalities. `factor` is the Cholesky factor of the Hessian in d, plus the `damping`.

    Without that, a flat direction would be followed to a bound, and so would hundreds of others,
    though their slopes are already below the `goal` (Levenberg and Marquardt).
    """

    def __init__(self, state: State, free: Index, goal: float) -> None:
        self.state, self.hessian, self.basis = state, state.hessian(free), state.basis[free]
        self.a, self.lower, self.upper = state.a[free], state.lower[free], state.upper[free]
        self.slope = state.gradient[free] + self.basis @ state.multipliers
        self.roots = np.sqrt(np.abs(self.hessian.diagonal()))
        self.full_steps, self.leaps, self.damping = 0, 0, 0.0
        if len(free) >= tuning.DAMPED_FROM:
            rooms = np.minimum(self.a - self.lower, self.upper - self.a)
            typical = np.partition(rooms, len(free) // 2)[len(free) // 2]
            self.damping = tuning.DAMPING * goal / typical if typical > 0 else 0.0
        self.least_damping = self.damping
        self._eliminate(np.arange(len(free)))

    def _eliminate(self, live: Index) -> None:
        self.factor: Array | None = None
        if not (len(live) and self.basis.shape[1]):
            self.basic, self.others, self.follow = live[:0], live, np.zeros((0, len(live)))
            return
        # Basic variables should be far from their bounds, and add little rounding.
        room = np.minimum(self.a - self.lower, self.upper - self.a)[live]
        roots = self.roots[live] + 1e-300
        weights = tuning.BASIC_FLOOR + room / (room.max() + 1e-300)
        weights *= tuning.BASIC_FLOOR + roots.min() / roots
        r, order = lapack.dgeqp3(self.basis[live].T * weights)[:2]
        order -= 1
        rank = np.count_nonzero(np.abs(r.diagonal()) > tuning.IN_SPAN * max(abs(r[0, 0]), 1e-4))
        basic, others = order[:rank], order[rank:]
        self.follow = np.zeros((rank, len(others)))
        if self.follow.size:
            self.follow = lapack.dtrtrs(r[:rank, :rank], -r[:rank, rank:])[0]
            self.follow *= weights[basic, None] / weights[others]
            self.follow[np.abs(self.follow) < 1e-13] = 0
        self.basic, self.others = live[basic], live[others]

    def _factorise(self) -> Array:
        """Factorise with the least shift that works, so that flat directions get long steps."""
        basic, others, follow = self.basic, self.others, self.follow
        reduced = self.hessian.take(others, axis=0).take(others, axis=1)
        rows = self.hessian[basic]
        cross = rows[:, others] + rows[:, basic] @ follow / 2
        reduced += np.vstack([follow, cross]).T @ np.vstack([cross, follow])
        sizes = (self.roots[others] + self.roots[basic] @ np.abs(follow)) ** 2
        sizes[sizes == 0] = 1e-16 * sizes.max() or np.abs(reduced).max() or 1.0
        diagonal, shift = reduced.diagonal().copy(), tuning.FIRST_SHIFT * EPS
        while shift < 1e300:
            np.fill_diagonal(reduced, diagonal + shift * sizes + self.damping)
            factor, failed = lapack.dpotrf(reduced.T)
            self.state.history.count(nanoseconds=tuning.CHOLESKY_COST * len(others) ** 3 / 3)
            if not failed:
                return factor
            self.state.history.indefinite |= shift > tuning.INDEFINITE_SHIFT
            shift *= tuning.SHIFT_GROWTH
        raise NoMinimum

    def _reduced_slope(self) -> Array:
        return self.slope[self.others] + self.slope[self.basic] @ self.follow

    def _newton(self) -> Array:
        checkpoint()
        direction = np.zeros(len(self.a))
        if len(self.others):
            self.factor = self._factorise() if self.factor is None else self.factor
            newton = lapack.dpotrs(self.factor, -self._reduced_slope())[0]
            direction[self.others], direction[self.basic] = newton, self.follow @ newton
        return direction

    def _leap(self, direction: Array) -> bool:
        """Take whole Newton steps, holding all that overshoot; keep the end if it is lower."""
        trial = copy(self)
        for _ in range(tuning.LEAPS):
            end = trial.a + direction
            trial.a = np.clip(end, self.lower, self.upper)
            inside = trial.a == end
            if not inside.all():
                live = np.append(trial.basic, trial.others)
                trial._eliminate(live[inside[live]])
                if len(trial.basic) < len(self.basic):
                    return False
                residual = (self.a - trial.a) @ self.basis
                trial.a[trial.basic] += np.linalg.lstsq(
                    self.basis[trial.basic].T, residual, rcond=0
                )[0]
            trial.slope = self.slope + self.hessian @ (trial.a - self.a)
            if inside.all():
                lower = (trial.a - self.a) @ (trial.slope + self.slope) < 0
                vars(self).update(vars(trial) if lower else {})
                self.state.history.stiff |= bool(lower) and len(self.others) > tuning.STIFF
                return bool(lower)
            if self.state.history.spent():
                break
            direction = trial._newton()
        return False

    def step(self, goal: float) -> bool:
        """Step to the minimum along the Newton direction, or to the first bound on the way."""
        slope = self._reduced_slope()
        if self.full_steps == tuning.FULL_STEPS or not np.abs(slope).max(initial=0) > goal:
            return False
        direction = self._newton()
        change = self.hessian @ direction
        reach = np.abs(direction) @ self.roots
        curvature, descent = direction @ change, -slope @ direction[self.others]
        if not np.isfinite(curvature + descent):
            raise NoMinimum  # the weights have overflowed
        flat = curvature <= 2 * EPS * ((direction * self.roots) ** 2).sum()
        length = np.inf if flat else descent / curvature

        bounds = np.where(direction > 0, self.upper, self.lower)
        room = np.where(direction != 0, (bounds - self.a) / direction, np.inf)
        crowded = np.count_nonzero(room < 1) > tuning.LEAP_FROM
        if crowded and not flat and self.leaps < (tuning.LEAP_TRIES if self.damping else 1):
            self.leaps += 1
            landed = self._leap(direction)
            if self.damping:  # a shorter leap is likelier to land
                damping = self.least_damping if landed else self.damping * tuning.DAMPING_GROWTH
                self.damping, self.factor = (
                    damping,
                    self.factor if damping == self.damping else None,
                )
            if landed or self.damping:
                return True
        first = room.argmin()
        length = min(length, room[first])
        swamped = flat and not EPS * length * reach * self.roots.max() < self.state.scale()
        if swamped and np.isinf(bounds[direction != 0]).any():
            raise NoMinimum
        self.a = np.clip(self.a + length * direction, self.lower, self.upper)
        self.slope += length * change
        if length < room[first]:
            self.full_steps += 1
            self.state.history.stiff |= len(self.others) > tuning.STIFF and not self.leaps
            return True
        blocked = np.flatnonzero(room <= length * (1 + 8 * EPS))
        self.a[blocked] = bounds[blocked]
        self._hold(blocked if length == 0 else blocked[:1])
        return True

    def _hold(self, blocked: Index) -> None:
        """Take variables that have met a bound out of the face."""
        leaving = np.zeros(len(self.a), bool)
        leaving[blocked] = True
        staying = ~leaving[self.others]
        gone = np.flatnonzero(~staying)
        if not len(gone):  # a basic variable leaves, and another takes its place
            self._eliminate(np.append(self.basic[self.basic != blocked[0]], self.others))
            return
        self.others, self.follow = self.others[staying], self.follow[:, staying]
        if len(gone) > 1 or len(self.others) < tuning.UPDATE_FROM:
            self.factor = None
            return
        # Reflections restore the triangle in n^2 operations, where a new factor takes n^3.
        assert self.factor is not None
        self.factor = _without(self.factor, gone[0])

    def multipliers(self) -> Array:
        """The change of the multipliers that makes the slope of the basic variables zero."""
        rows, slope = self.basis[self.basic], self.slope[self.basic]
        if rows.shape == (1, 1):
            return -slope / rows[0]
        return np.linalg.lstsq(rows, -slope, rcond=tuning.NEGLIGIBLE_ENTRY)[0]


def _without(factor: Array, place: int) -> Array:
    """The upper Cholesky factor of a matrix, once a row and its column are taken out."""
    size, after = len(factor) - 1, slice(place + 1, None)
    shorter = np.empty((size, size), order="F")
    shorter[:place, :place], shorter[:place, place:] = factor[:place, :place], factor[:place, after]
    shorter[place:, :place] = 0
    if place < size:  # the row that leaves is folded into the triangle below it
        row = factor[None, place, after]
        folded = lapack.dtpqrt(0, min(size - place, 8), factor[after, after], row)
        shorter[place:, place:] = folded[0]
    return shorter
