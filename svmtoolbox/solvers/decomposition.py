"""Large problems, solved a working set at a time, without ever holding n by n."""

from collections.abc import Callable

import numpy as np

from ..conventions.inputs import Array, Index
from . import loops
from .smo import solve_block
from .state import State
import os

P = lambda k, v: type(v)(os.environ.get(k, v))
BLOCK = P("BLOCK", 500)  # a problem this small is its own working set
ENTERING = P("ENT", 128)
FREE = P("FREE", 1000)
MOST_FREE = 6000
INNER = P("INNER", 0.1)
SHRINK = P("SHRINK", 0.25)
BAND = P("BAND", 0.5)
DEEP = P("DEEP", 0.01)
TRACE = P("TRACE", 0)


def decompose(
    state: State,
    tol: float,
    exact: Callable[[Index], Array] | None = None,
    floor: float = 0.0,
    depth: int = 0,
) -> None:
    violations = np.empty(len(state))
    best, waited, most_free = np.inf, 0, FREE
    while True:
        gap = loops.survey(
            state.a,
            state.gradient,
            state.lower,
            state.upper,
            state.groups,
            state.multipliers,
            violations,
        )
        scale = state.scale()
        target = max(tol * scale, floor, 2 * state.noise())
        if not depth:
            state.log.report(gap / scale if scale else np.inf)
        if TRACE:
            print(
                "  " * depth,
                len(state),
                f"gap {gap:.1e} free {len(state.free())} sv {np.count_nonzero(state.a)} viol {np.count_nonzero(violations > 0)} it {state.log.iterations}",
            )
        if not gap > target:
            return
        best, waited = (gap, 0) if gap < best / 2 else (best, waited + 1)
        if waited > 200 + len(state) // 50:
            return
        if waited % 16 == 15:
            most_free = min(2 * most_free, MOST_FREE)
        if len(state) <= BLOCK and (state.count < 2 or (np.diff(state.groups) >= 0).all()):
            block = (
                state
                if hasattr(state.gram, "values")
                else state.part(np.arange(len(state)), dense=True)
            )
            solve_block(block, max(target, gap * 1e-9) if scale else gap * 1e-3)
            state.a, state.gradient = block.a, block.gradient
            if waited > 3:
                return
            continue
        slack = 1e-3 * min(gap, scale or gap) if exact or depth and state.log.rough else 0
        undecided = violations > -BAND * gap
        count = np.count_nonzero(undecided)
        if count < SHRINK * len(state) or (exact and gap < 0.03 * scale):
            # Shrink
            keep = min(len(state) - 1, max(count + count // 2, BLOCK // 2))
            index = np.sort(np.argpartition(-violations, keep)[:keep])
            part = state.part(index, dense=False)
            goal = max(target, DEEP * gap)
            if exact and goal < 1e-3 * scale:
                part.gradient = exact(index)
                state.log.rough = False
                decompose(part, tol, None, floor, depth + 1)
                state.absorb(index, part, slack)
                exact = None
                continue
            state.log.rough = bool(slack)
            decompose(part, tol, None, goal, depth + 1)
            state.absorb(index, part, slack)
            continue
        index = working_set(state, violations, most_free)
        part = state.part(index, dense=True)
        solve_block(part, max(target, INNER * gap))
        state.absorb(index, part, slack)


def working_set(state: State, violations: Array, most_free: int) -> Index:
    at_lower, at_upper = state.a == state.lower, state.a == state.upper
    free = ~(at_lower | at_upper)
    chosen = []
    for group in range(max(state.count, 1)):
        members = state.groups == group
        for side, most in ((free, most_free), (at_lower, ENTERING), (at_upper, ENTERING)):
            index = np.flatnonzero(side & members)
            if len(index) > most:
                index = index[np.argpartition(violations[index], -most)[-most:]]
            chosen.append(index)
    index = np.unique(np.concatenate(chosen))
    return index[np.argsort(state.groups[index], kind="stable")]
