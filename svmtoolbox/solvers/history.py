"""What one solve has learnt and spent, and whether it may go on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.threads import checkpoint
from .limits import UNLIMITED, Crawling, Limit, Stopped
from .problem import Phase


@dataclass
class History:
    """All the states of one solve share this."""

    watch: Callable[[Any, float], None]  # is shown the whole problem's `State`, and its gap
    machine_steps: Index  # for machines side by side, each one's share of the `steps`
    limit: Limit = UNLIMITED
    steps: int = 0
    allowance: float = np.inf  # nanoseconds, as `count` is told them, so that solves repeat
    extension: Callable[[], float] | None = None  # is asked once, when the allowance is spent
    settled: Array | None = None  # the last sample's answer, until the variables are better
    last_pass: float = 0.0  # seconds that the certificate will need, which the limit must leave
    throughput: float = 0.0  # kernel values a second, at best
    phases: list[Phase] = field(default_factory=list)
    indefinite: bool = False
    needs_double: bool = False  # float32 blocks have proved too coarse
    rounding: float = np.inf  # as the certificate measured it; `State.noise` is only an estimate

    def begin(self, method: str, size: int) -> None:
        self.phases.append(Phase(method, size))

    def count(
        self, steps: int = 0, values: int = 0, single: bool = False, nanoseconds: float = 0
    ) -> None:
        self.allowance -= nanoseconds
        phase = self.phases[-1]
        phase.steps += steps
        self.steps += steps
        phase.single_values += values * single
        phase.double_values += values * (not single)

    def steps_left(self) -> float:
        return self.limit.steps - self.steps

    def spent(self) -> bool:
        """Whether the limit is reached. An estimate may cost no more than half of the time."""
        reserve = min(self.last_pass, self.limit.seconds / 2)
        return self.steps_left() <= 0 or self.limit.seconds_left() <= reserve

    def checkpoint(self) -> None:
        """Call this where the variables are within their box: the solve may end here."""
        checkpoint()
        if self.spent():
            raise Stopped
        if self.allowance < 0 and (extension := self.extension):
            self.allowance, self.extension = np.inf, None
            self.allowance = extension()
        if self.allowance < 0:
            raise Crawling

    def finishes_within(
        self,
        nanoseconds: float,
        work: Callable[[], None],
        extension: Callable[[], float] | None = None,
    ) -> bool:
        """Run `work`, and stop it at the first checkpoint after its allowance is spent."""
        self.allowance, self.extension = nanoseconds, extension
        try:
            work()
        except Crawling:
            return False
        finally:
            self.allowance, self.extension = np.inf, None
        return True

    def foresee_last_pass(self, values: int, seconds: float, needed: int) -> None:
        """So many kernel `values` have just taken `seconds`; the certificate will need `needed`."""
        self.throughput = max(self.throughput, values / (seconds or np.inf))
        self.last_pass = needed / (self.throughput or np.inf)
