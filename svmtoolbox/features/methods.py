"""What a FeatSel name does: a row of options over `eliminate` or over `Search`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from ..conventions.inputs import as_flag, as_scalar, is_omitted
from ..conventions.results import Result
from ..conventions.types import Array, Index, Indices, Row, Scalar, Seed, Trait
from ..runtime.progress import progress
from .arguments import Options
from .criteria import Criterion, Machine
from .descent import Search, against_the_gradient
from .elimination import SLOPES, eliminate, fixed, refit, signed_slope
from .space import Space

Counts = Annotated[Index, Trait.ROW]
RANDOM_SCALES = 0, 2  # the range of a random start


class Ranking(Result[Index], outputs="ranked values"):
    ranked: Annotated[Indices, Trait.ROW]
    values: Row


class CountedRanking(Ranking, outputs="ranked nbsv values"):
    nbsv: Counts


class DescentRanking(CountedRanking, outputs="ranked nbsv values NbQP iter"):
    NbQP: int
    iter: int


class SpanRanking(DescentRanking, outputs="ranked nbsv values NbQP NbInv iter"):
    NbInv: int


def by_size(values: Array) -> dict[str, Any]:
    """Columns by falling absolute value, the higher one first in a tie."""
    ranked = np.argsort(np.abs(values), kind="stable")[::-1]
    return {"ranked": ranked, "values": values[ranked]}


@dataclass(frozen=True)
class Backward:
    """The criterion of each kind of score that a name offers, and its habits."""

    fixed: str = ""
    refit: str = ""
    slope: str = ""
    keep: int | None = 0  # None leaves it to opt.Nbkeep
    refits: str = "on request"  # or "by default", or "without opt"
    first_round_first: bool = False  # in nbsv
    with_kept_value: bool = False
    signed: bool = False  # the machines' slopes are added before their size is taken

    def __call__(
        self, machines: Sequence[tuple[Machine, Space]], options: Options, verbose: Scalar
    ) -> dict[str, Any]:
        refits = self.refits == "by default" or (
            self.refits == "without opt" and is_omitted(options.given)
        )
        if self.slope:
            name, score = self.slope, options.slope(machines[0][1])
            score = signed_slope if self.signed and score is SLOPES["scal"] else score
        elif options.holds_weights(not refits) and self.fixed:
            name, score = self.fixed, fixed
        else:
            name, score = self.refit, refit
        schedule = options.schedule(options.count("Nbkeep", 0) if self.keep is None else self.keep)
        found = eliminate(machines, Criterion(name), score, schedule, as_flag("verbose", verbose))
        return {
            "ranked": found.ranked,
            "nbsv": found.supports if self.first_round_first else found.supports[::-1],
            "values": np.append(found.kept_values[: self.with_kept_value], found.values),
        }


@dataclass(frozen=True)
class Descent:
    criterion: str
    restarts: bool = False

    def __call__(
        self, machine: Machine, space: Space, options: Options, verbose: Scalar, rng: Seed
    ) -> dict[str, Any]:
        count = options.count("GDnbiterrandommax", 5, least=1) if self.restarts else 1
        iterations, additive = options.count("GDitermax", 20), space.differentiable()
        steps = against_the_gradient(
            as_scalar("opt.GDthresh", options.field("GDthresh", 0.01), least=0)
        )
        generator, size, best = np.random.default_rng(rng), len(space.columns), None
        with progress(as_flag("verbose", verbose), "iterations", count * iterations) as advance:
            for start in range(count):
                scales = generator.uniform(*RANDOM_SCALES, size) if start else np.ones(size)
                search = Search(Criterion(self.criterion), machine, additive, scales)
                search.descend(steps, iterations, advance, start * iterations)
                best = search if best is None or search.value < best.value else best
        assert best is not None
        return by_size(best.scales) | {
            "nbsv": np.array(best.supports, np.intp),
            "iter": len(best.supports),
            "NbQP": best.fits * (1 + ("R" in self.criterion)),
            "NbInv": best.fits + 2 * len(best.supports),
        }
