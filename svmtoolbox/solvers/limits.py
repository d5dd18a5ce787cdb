"""When a solve must stop, whether or not it has converged."""

import math
import time
from dataclasses import dataclass, field

from ..conventions.inputs import as_count, as_scalar, default, is_omitted
from ..conventions.types import Scalar


class Stopped(Exception):
    """A `Limit` has been reached. The variables are where the solver left them."""


class Crawling(Exception):
    """A method has had its allowance of work, and another should take over."""


@dataclass(frozen=True)
class Limit:
    """`seconds` are shared by all the solves of one call, and each solve has its own `steps`."""

    seconds: float = math.inf
    steps: float = math.inf
    began: float = field(default_factory=time.time)  # a clock that other processes share

    @classmethod
    def of(cls, max_seconds: Scalar, max_iter: Scalar = None) -> Limit:
        seconds = as_scalar("max_seconds", default(max_seconds, math.inf), above=0, finite=False)
        return cls(seconds, math.inf if is_omitted(max_iter) else as_count("max_iter", max_iter))

    def seconds_left(self) -> float:
        return self.began + self.seconds - time.time()

    def out_of_time(self) -> str:
        return (
            f"max_seconds={self.seconds:g} ran out before an optimum was certified; raise it, "
            "lower C, or scale the data (see normalizemeanstd)"
        )

    def out_of_steps(self) -> str:
        return f"max_iter={self.steps:g} ran out before an optimum was certified; raise it"


UNLIMITED = Limit()
