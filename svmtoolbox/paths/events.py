"""What happens along a path."""

import enum
from dataclasses import dataclass

from ..conventions.types import Array, Index

LOWER, UPPER, FREE = 0, 1, 2  # where a variable stands
SHIFTED = 3  # in place of where it stood: none was free, and the multiplier jumped to free it
NO_VARIABLE = -1  # at the end of a path, and where it had to be solved afresh


class Stop(enum.IntEnum):
    LOG_FULL = 0
    NEEDS_ROOM = 1  # a row of H, or a larger factor
    END = 2
    LOST = 3  # a violation has built up, or a tie cycles
    ROUNDING = 4  # the variables are too large for float64 to go on
    INDEFINITE = 5


@dataclass
class Breakpoints:
    """Some successive breakpoints. At each, one `variable` goes from `before` to `after`."""

    t: Array
    multiplier: Array  # of the equality
    variable: Index
    before: Index
    after: Index
    a: Array  # a row for each
