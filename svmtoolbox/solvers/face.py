"""Newton steps on a face of the box: some variables are free, and the others are held."""

from itertools import repeat

import numpy as np
from scipy.linalg import lapack

from ..conventions.types import Array, Index
from ..kernels.measures import EPS
from ..runtime.threads import checkpoint
from . import tuning
from .problem import NoMinimum
from .state import State


class Inverse:
    """G, such that -G slope is the Newton step that keeps the equalities.

    To hold one more variable takes a term zz' off G, which costs far less than a new factor.
    """

    def __init__(self, face: Face, factor: Array) -> None:
        self.basic, self.others, self.follow = face.basic, face.others, face.follow
        self.factor, self.size = factor, len(face.a)
        self.terms, self.held = np.empty((len(self.others), self.size)), 0
        # For some variables: the first diagonal entry, and the column less so many terms.
        self.columns: dict[int, tuple[float, Array, int]] = {}

    def _at_first(self, vectors: Array) -> Array:
        reduced = vectors[self.others] + self.follow.T @ vectors[self.basic]
        found, solved = np.zeros_like(vectors), lapack.dpotrs(self.factor, reduced)[0]
        found[self.others], found[self.basic] = solved, self.follow @ solved
        return found

    def times(self, vector: Array) -> Array | None:
        """G @ vector; None if the terms have cancelled too many of its digits."""
        whole, terms = self._at_first(vector), self.terms[: self.held]
        left = whole - (terms @ vector) @ terms
        lost = self.held and not np.abs(left).max() > tuning.CANCELLED * np.abs(whole).max()
        return None if lost else left

    def hold(self, variable: int, rooms: Array) -> Array | None:
        """Hold a variable, and return its z, or None as `times` does. Least `rooms` come next."""
        if variable not in self.columns:
            soon = np.argsort(rooms)[: tuning.COLUMNS_AHEAD].tolist()
            wanted = list({variable, *(v for v in soon if rooms[v] < 1)} - self.columns.keys())
            units = np.zeros((self.size, len(wanted)))
            units[wanted, range(len(wanted))] = 1
            columns, terms = self._at_first(units).T, self.terms[: self.held]
            diagonal = columns[range(len(wanted)), wanted].tolist()
            columns = columns - terms[:, wanted].T @ terms
            self.columns.update(zip(wanted, zip(diagonal, columns, repeat(self.held))))
        first, column, known = self.columns.pop(variable)
        terms = self.terms[known : self.held]
        column = column - terms[:, variable] @ terms
        if self.held == len(self.terms) or not column[variable] > tuning.CANCELLED * first:
            return None
        self.terms[self.held] = term = column / np.sqrt(column[variable])
        self.held += 1
        return term


class Face:
    """The problem over some variables, with the equalities eliminated.

    A few variables are basic: a step d on the others moves them by ``follow @ d``, which keeps
    the equalities. Steps go by the Hessian in d, plus the `damping`.

    Without that, a flat direction would be followed to a bound, and so would hundreds of others,
    though their slopes are already below the `goal` (Levenberg and Marquardt).
    """

    def __init__(self, state: State, free: Index, goal: float) -> None:
        self.state, self.hessian, self.basis = state, state.hessian(free), state.basis[free]
        self.a, self.lower, self.upper = state.a[free], state.lower[free], state.upper[free]
        self.slope = state.gradient[free] + self.basis @ state.multipliers
        self.roots = np.sqrt(np.abs(self.hessian.diagonal()))
        self.full_steps, self.damping = 0, 0.0
        self.inverse: Inverse | None = None
        if len(free) >= tuning.DAMPED_FROM:
            rooms = np.minimum(self.a - self.lower, self.upper - self.a)
            typical = np.partition(rooms, len(free) // 2)[len(free) // 2]
            self.damping = tuning.DAMPING * goal / typical if typical > 0 else 0.0
        self._eliminate(np.arange(len(free)))

    def _eliminate(self, live: Index) -> None:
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

    def _newton(self, slope: Array) -> Array:
        """The direction, for this `_reduced_slope`."""
        checkpoint()
        descent, direction = np.zeros((2, len(self.a)))
        descent[self.others] = -slope
        found = None
        while found is None:
            self.inverse = self.inverse or Inverse(self, self._factorise())
            found = self.inverse.times(descent)
            self.inverse = None if found is None else self.inverse
        newton = found[self.others]
        direction[self.others], direction[self.basic] = newton, self.follow @ newton
        return direction

    def _rooms(self, a: Array, direction: Array) -> tuple[Array, Array]:
        """The bounds that lie ahead, and the length of step at which each is met."""
        bounds = np.where(direction > 0, self.upper, self.lower)
        return bounds, np.where(direction != 0, (bounds - a) / direction, np.inf)

    def _bend(self, direction: Array) -> bool:
        """Go on along the Newton direction, which turns at each bound that it meets.

        The end is kept if it is lower, as it is unless rounding has spoilt the way.
        """
        inverse, self.inverse = self.inverse, None
        assert inverse is not None
        a, live, largest = self.a.copy(), np.zeros(len(self.a), bool), np.abs(direction).max()
        live[self.basic] = live[self.others] = True
        history, cost = self.state.history, tuning.TURN_COST + len(a) ** 2 * tuning.CHOLESKY_COST
        while not history.spent() and np.abs(direction).max() > tuning.CANCELLED * largest:
            checkpoint()
            history.count(nanoseconds=cost)
            bounds, rooms = self._rooms(a, direction)
            first = int(rooms.argmin())
            length = min(max(rooms[first], 0), 1)
            a += length * direction
            if length == 1:
                self.inverse, self.full_steps = inverse, self.full_steps + 1
                break
            a[first], live[first] = bounds[first], False
            if (term := inverse.hold(first, rooms)) is None:
                break
            turned = direction - term * (direction[first] / term[first])
            direction = turned * ((1 - length) * live)
        before = self.basic, self.others, self.follow
        self._eliminate(live.nonzero()[0])
        drift = (self.a - a) @ self.basis
        a[self.basic] += np.linalg.lstsq(self.basis[self.basic].T, drift, rcond=tuning.IN_SPAN)[0]
        a = np.clip(a, self.lower, self.upper)
        slope = self.slope + self.hessian @ (a - self.a)
        if (a - self.a) @ (slope + self.slope) < 0:
            self.a, self.slope = a, slope
            return True
        (self.basic, self.others, self.follow), self.inverse = before, None
        return False

    def step(self, goal: float) -> bool:
        """Step to the minimum along the Newton direction, or to the first bound on the way."""
        slope = self._reduced_slope()
        if self.full_steps >= tuning.FULL_STEPS or not np.abs(slope).max(initial=0) > goal:
            return False
        direction = self._newton(slope)
        change = self.hessian @ direction
        reach = np.abs(direction) @ self.roots
        curvature, descent = direction @ change, -slope @ direction[self.others]
        if not np.isfinite(curvature + descent):
            raise NoMinimum  # the weights have overflowed
        flat = curvature <= 2 * EPS * ((direction * self.roots) ** 2).sum()
        length = np.inf if flat else descent / curvature

        bounds, room = self._rooms(self.a, direction)
        if (
            len(self.others) >= tuning.BENT_FROM
            and room.min() < min(length, 1)
            and self._bend(direction)
        ):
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
            return True
        blocked = np.flatnonzero(room <= length * (1 + 8 * EPS))
        self.a[blocked] = bounds[blocked]
        self._hold(blocked if length == 0 else blocked[:1])
        return True

    def _hold(self, blocked: Index) -> None:
        """Take variables that have met a bound out of the face."""
        leaving, self.inverse = np.zeros(len(self.a), bool), None
        leaving[blocked] = True
        staying = ~leaving[self.others]
        if staying.all():  # a basic variable leaves, and another takes its place
            self._eliminate(np.append(self.basic[self.basic != blocked[0]], self.others))
            return
        self.others, self.follow = self.others[staying], self.follow[:, staying]

    def multipliers(self) -> Array:
        """The change of the multipliers that makes the slope of the basic variables zero."""
        rows, slope = self.basis[self.basic], self.slope[self.basic]
        if rows.shape == (1, 1):
            return -slope / rows[0]
        return np.linalg.lstsq(rows, -slope, rcond=tuning.NEGLIGIBLE_ENTRY)[0]
