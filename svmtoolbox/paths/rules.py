"""The rules that say at which knots of a lasso path a solution is wanted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import as_count, as_vector, look_up
from ..conventions.structs import as_field, as_structs
from ..conventions.types import Array

RANDOM_TRAPS = 15  # vectors of noise, for the rule RVtrap


@dataclass
class Knot:
    """A point of the path at which a column is about to enter, or its end."""

    active: list[int]  # in order of entry; the constant is the last column
    beta: Array
    removals: int
    loss: Callable[[], float]  # as a share of y'y
    trapped: Callable[[], int]  # how many vectors of noise would have entered on this piece


def _real_traps(knot: Knot, first: int) -> int:
    """How many traps are active, if the last column to enter is one."""
    traps = [column for column in knot.active if first <= column < len(knot.beta) - 1]
    return len(traps) if traps and traps[-1] == knot.active[-1] else 0


# Each takes the knot, the bound, and the first column that is a trap.
TESTS: Mapping[str, Callable[[Knot, float, int], bool]] = {
    "nbSV": lambda knot, t, _: len(knot.active) >= t,
    "pcSV": lambda knot, t, _: len(knot.active) / len(knot.beta) > t,
    "sumBeta": lambda knot, t, _: bool(np.abs(knot.beta).sum() > t),
    "countback": lambda knot, t, _: knot.removals > t,
    "trapscale": lambda knot, t, first: _real_traps(knot, first) > max(t, 0),
    "pcNRJ": lambda knot, t, _: knot.loss() < t,
    "RVtrap": lambda knot, t, _: knot.trapped() > t,
}


@dataclass
class Rule:
    kind: str
    bounds: list[float]  # those that are not yet used
    first_trap: int = 0

    def holds(self, knot: Knot) -> bool:
        return bool(self.bounds) and TESTS[self.kind](knot, self.bounds[0], self.first_trap)

    def label(self, bound: float) -> float:
        """The bound, as a solution records it."""
        return self.first_trap + bound / 100 if self.kind == "trapscale" else bound


def as_rules(value: Any, rows: int) -> list[Rule]:
    rules, kinds = [], {kind.lower(): kind for kind in TESTS}
    for struct in as_structs(value):
        kind = look_up("AllBorne's type", as_field("AllBorne", struct, "type"), kinds)
        rules.append(Rule(kind, as_vector("borne", as_field("AllBorne", struct, "borne")).tolist()))
        if kind == "trapscale":
            number = as_count("indTS", as_field("a trapscale rule", struct, "indTS"), least=1)
            rules[-1].first_trap = (number - 1) * rows
    if not any(rule.bounds for rule in rules):
        raise ValueError(
            "AllBorne has no bound; give a rule such as the type 'nbSV' and the borne 10"
        )
    return rules
