"""The one loop for large problems: working sets, shrinking, and a sample that grows."""

import math
from collections.abc import Callable

import numpy as np

from ..conventions.types import Array, Index
from . import tuning
from .feasible import fill_groups
from .smo import solve_block
from .state import State
from .survey import Survey, survey

# Moves the variables `index` until their gap is `goal`, and keeps their own gradient up to date.
type Method = Callable[[State, Index, Survey, float], None]


def descend(
    state: State,
    active: Index,
    tol: float,
    floor: float = 0,
    method: Method = solve_block,
    last: bool = False,
) -> None:
    """Bring the gap over `active` down to `tol` of the problem's scale, or to the gap `floor`.

    The other variables are held, and their gradient is left as it was. If this is the `last`
    work before the certificate, so is that of variables that are too far from violating to matter.
    """
    best, waited, moved = np.inf, 0, (active[:0], np.empty(0))
    while True:
        now = survey(state, active)
        state.multipliers = now.multipliers
        if len(active) == len(state):
            state.history.watch(state, now.gap)
            if now.gap <= tuning.SAMPLE_TOL * now.scale:
                state.history.settled = None
        goal = max(tol * now.scale, floor, 2 * now.noise)
        best, waited = (now.gap, 0) if now.gap < best / 2 else (best, waited + 1)
        in_noise = now.gap < tuning.NOISY * now.noise or now.scale < now.noise
        patience = (
            tuning.LITTLE_PATIENCE
            if in_noise or not state.pairwise or len(active) <= tuning.TINY
            else tuning.PATIENCE + len(active) // tuning.PATIENT_VARIABLES
        )
        if not now.gap > goal or waited > patience:
            return

        if now.machines > 1 and np.count_nonzero(now.gaps > goal) < now.machines:
            active = active[(now.gaps > goal)[state.groups[active]]]  # the others are done
            now = survey(state, active)
        if len(vague := _vague(state, now)) > tuning.LEAST_ENTERING * now.machines:
            state.refresh(vague)  # or they would crowd the real violators out, round after round
            continue
        index, rest, kind = _next_set(state, now)
        if waited and kind == "working":  # two copies of a point must meet in one set to slide
            index, rest = _with_movers(now, index, *moved)
        before, slack = state.a[index], tuning.SINGLE_SLACK * now.scale
        if kind == "shrunk":
            descend(state, index, tol, max(goal, now.gap / tuning.SHRUNK_GAIN), method)
        elif kind == "working":
            method(state, index, now, max(goal, now.gap / tuning.WORKING_GAIN))
            slack = min(slack, now.gap / tuning.CLEAR_OF_ERROR**2)  # some of the rest are free
        else:
            settled = kind == "whole" or now.gap < tuning.SETTLED * now.scale
            method(state, index, now, goal if settled else max(goal, now.gap / tuning.DECIDED_GAIN))
        if last and now.gap < tuning.SETTLED * now.scale:
            near = np.zeros(len(state), bool)
            near[active], near[index] = now.violations > -tuning.OUT_OF_REACH * now.gap, True
            rest, active = rest[near[rest]], active[near[active]]
        step = state.a[index] - before
        if kind == "working":
            moved = index, step
        state.history.checkpoint()
        state.add_product(rest, index, step, slack)


def _vague(state: State, now: Survey) -> Index:
    """The near violators of which float32's error is much of the violation."""
    return now.active[state.inexact(now.active, now.gap) & (now.violations > -now.gap / 4)]


def _next_set(state: State, now: Survey) -> tuple[Index, Index, str]:
    """The variables to work on, the others, and what kind of set the first is.

    A "whole" one has all the variables, and a "decided" one all that are near to violating. A
    "shrunk" one is too many of those for a block, and a "working" one is a block's worth of them.

    Machines side by side keep in step, and are counted as their average one.
    """
    size, free, near = (count / now.machines for count in (len(now.active), now.free, now.near))
    lots = 2 * max(state.count // state.gram.machines, 1)  # each group has two bounds
    if size <= tuning.TINY:
        return now.active, now.active[:0], "whole"
    room = tuning.MOST_SINGLE if state.has_single() else tuning.MOST_DOUBLE
    needed = now.free and (now.free + now.violators) / len(now.active)  # at first, all violate
    if state.gram.costly and state.pairwise and needed > tuning.MOST_ROWS and size <= room:
        return now.active, now.active[:0], "whole"
    entering = max(tuning.ENTERING_ROOTS * math.sqrt(size), tuning.ENTERING_SHARE * free)
    entering = int(min(max(entering, tuning.LEAST_ENTERING), tuning.MOST_ENTERING))
    decided = not state.pairwise or (near <= tuning.DECIDED * entering and free + near <= room)
    if decided or free + near < tuning.SHRINK_BELOW * size:
        spare = max(tuning.LEAST_SPARE, int(tuning.SPARE_SHARE * free)) // lots + 1
        band = now.gap / 4 if state.pairwise else max(now.gap / 2, tuning.BASIS_BAND * now.scale)
        index, rest = now.split((-band, -np.inf), (spare, 1))
        if decided or len(index) < tuning.SHRINK_BELOW * len(now.active):
            return index, rest, "decided" if decided else "shrunk"
    # While many variables have yet to enter, it is too early to settle all the free ones.
    early = now.violators > min(tuning.EARLY * now.free, tuning.MOST_ENTERING * now.machines)
    partners = tuning.SOME_FREE if now.gap > tuning.TIED * now.scale else tuning.MORE_FREE
    some = partners if early else int(tuning.ROOM_SHARE * room)
    floor = np.inf if free > (some if early else room - entering) else -np.inf
    if floor > 0:  # the others would only be carried along
        pressing = int(np.sum(now.violations > tuning.PRESSING * now.gap)) // now.machines
        some = min(some, max(pressing, tuning.SOME_FREE))
    quotas = entering // (2 * lots) + 1, some // lots + 1
    return *now.split((np.inf, floor), quotas), "working"


def _with_movers(now: Survey, index: Index, earlier: Index, step: Array) -> tuple[Index, Index]:
    """Add to `index` those `earlier` variables that moved most. Return it, and the others."""
    chosen = np.zeros(max(now.active.max(), earlier.max(initial=0)) + 1, bool)
    unkept = len(step) - tuning.KEPT_MOVERS * now.machines
    chosen[earlier[np.abs(step).argpartition(unkept)[unkept:]] if unkept > 0 else earlier] = True
    chosen[index] = True
    return now.active.compress(chosen[now.active]), now.active.compress(~chosen[now.active])


def samples(size: int, machines: int) -> list[tuple[Index, Index]]:
    """Nested samples of range(size), from a few hundred up to all, each with what it adds.

    Multiples of the golden ratio spread a sample evenly, however the points are ordered.
    """
    shares = [1.0]
    while size * shares[-1] > tuning.FIRST_SAMPLE * tuning.GROWTH * machines:
        shares.append(shares[-1] / tuning.GROWTH)
    if len(shares) == 1:
        return [(np.arange(size),) * 2]
    keys = np.arange(size) * ((math.sqrt(5) - 1) / 2)
    keys -= np.floor(keys)
    return [
        ((keys < share).nonzero()[0], ((keys < share) & (keys >= before)).nonzero()[0])
        for share, before in zip(shares[::-1], [0.0, *shares[:0:-1]])
    ]


def enlarge(state: State, sample: Index, added: Index, sums: Array) -> None:
    """Bring the variables `added` into play, and give the `sample` its share of the `sums`."""
    state.history.checkpoint()
    allowed = tuning.SINGLE_SLACK * (state.scale() or 1.0)
    state.refresh(added, allowed)
    if sums.any():
        values = fill_groups(state, state.a, sums * (len(sample) / len(state)), sample)
        state.move(sample, values[sample], sample, allowed)
