"""The active-set method: Newton steps on the free variables, the others being held at bounds."""

from copy import copy

import numpy as np
from scipy.linalg import lapack, qr_delete

from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..runtime.threads import checkpoint
from .problem import NoMinimum
from .state import State


def active_set(state: State, tol: float, rounds: int | None = None) -> bool:
    """Minimise over the free variables, free the worst violators, and repeat.

    Returns whether the violation fell to `tol`, in the problem's scale.
    """
    free, stalls = state.free(), 0
    for _ in range(rounds or 200 + 20 * len(state)):
        before = state.a.copy()
        free = minimise_face(state, free, tol * state.scale())
        if state.pairwise:
            state.centre()
        violations = state.violations()
        worst = violations.max()
        if not worst > state.goal(worst, tol):
            return True
        stalls = stalls + 1 if np.array_equal(before, state.a) else 0
        if stalls > 50 + 20 * state.basis.shape[1]:
            break
        free = np.union1d(free, _entering(state, violations, len(free), stalls))
    return False


def _entering(state: State, violations: Array, free: int, stalls: int) -> Index:
    """Choose the variables to free. At a degenerate vertex, one at a time, as in the simplex."""
    violators = np.flatnonzero(violations >= 0.1 * violations.max())
    violators = violators[np.argsort(-violations[violators], kind="stable")]
    if stalls > 1 and not state.pairwise:  # at random, which breaks cycles
        return violators[[np.random.default_rng(stalls).integers(len(violators))]]
    # A sum is kept only if some variables of its group rise while others fall.
    kinds = 2 * state.groups[violators] + (state.slope()[violators] > 0)
    each = 1 if stalls > 1 else 4 + free // 8
    return np.concatenate([violators[kinds == kind][:each] for kind in np.unique(kinds)])


def minimise_face(state: State, free: Index, tol: float) -> Index:
    """Take Newton steps on `free`, holding each variable that meets a bound; return the rest."""
    if not len(free):
        return free
    face = Face(state, free)
    tol = max(tol / 4, min(state.noise(), state.log.rounding))
    while face.step(tol):
        state.log.iterations += 1
    state.move(free, face.a)
    state.multipliers += face.multipliers()
    return free[np.append(face.basic, face.others)]


class Face:
    """The problem over some variables, with the equalities eliminated.

    A few variables are basic: a step d on the others moves them by ``follow @ d``, which keeps
    the equalities. `factor` is the Cholesky factor of the Hessian in d.
    """

    def __init__(self, state: State, free: Index) -> None:
        self.state, self.hessian, self.basis = state, state.hessian(free), state.basis[free]
        self.a, self.lower, self.upper = state.a[free], state.lower[free], state.upper[free]
        self.slope = state.gradient[free] + self.basis @ state.multipliers
        self.roots = np.sqrt(np.abs(self.hessian.diagonal()))
        self.full_steps, self.may_leap = 0, True
        self._eliminate(np.arange(len(free)))

    def _eliminate(self, live: Index) -> None:
        self.factor: Array | None = None
        if not (len(live) and self.basis.shape[1]):
            self.basic, self.others, self.follow = live[:0], live, np.zeros((0, len(live)))
            return
        # Basic variables should be far from their bounds, and add little rounding.
        room = np.minimum(self.a - self.lower, self.upper - self.a)[live]
        roots = self.roots[live] + 1e-300
        weights = (1e-2 + room / (room.max() + 1e-300)) * (1e-2 + roots.min() / roots)
        r, order = lapack.dgeqp3(self.basis[live].T * weights)[:2]
        order -= 1
        rank = np.count_nonzero(np.abs(r.diagonal()) > 1e-11 * max(abs(r[0, 0]), 1e-4))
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
        diagonal, shift = reduced.diagonal().copy(), 4 * EPS
        while shift < 1e300:
            np.fill_diagonal(reduced, diagonal + shift * sizes)
            factor, failed = lapack.dpotrf(reduced.T)
            if not failed:
                return factor
            self.state.log.indefinite |= shift > 1e-5
            shift *= 30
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
        trial, self.may_leap = copy(self), False
        for _ in range(15):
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
                self.state.log.stiff |= bool(lower) and len(self.others) > 300
                return bool(lower)
            direction = trial._newton()
        return False

    def step(self, tol: float) -> bool:
        """Step to the minimum along the Newton direction, or to the first bound on the way."""
        slope = self._reduced_slope()
        if self.full_steps == 8 or not np.abs(slope).max(initial=0) > tol:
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
        if self.may_leap and not flat and np.count_nonzero(room < 1) > 8 and self._leap(direction):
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
            self.state.log.stiff |= len(self.others) > 300 and self.may_leap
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
        if len(gone) > 1 or len(self.others) < 60:
            self.factor = None
            return
        # Rotations restore the triangle in n^2 operations, where a new factor takes n^3.
        unused = np.zeros_like(self.factor)
        shorter = qr_delete(unused, self.factor, gone[0], 1, "col", True, False)[1]
        self.factor = np.asfortranarray(shorter[:-1])

    def multipliers(self) -> Array:
        """The change of the multipliers that makes the slope of the basic variables zero."""
        rows, slope = self.basis[self.basic], self.slope[self.basic]
        if rows.shape == (1, 1):
            return -slope / rows[0]
        return np.linalg.lstsq(rows, -slope, rcond=1e-14)[0]
