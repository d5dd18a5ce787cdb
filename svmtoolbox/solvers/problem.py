"""The quadratic problem that every machine builds and every solver takes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ..conventions.types import Array, Index
from ..kernels.gram import Gram


class NoMinimum(ValueError):
    """The objective falls without end, as far as float64 can tell."""


class Infeasible(ValueError):
    """No point of the box satisfies the equalities."""


@dataclass
class Problem:
    """Minimise a'(K + diag(ridge))a/2 + linear'a, with lower <= a <= upper and E'a = rhs.

    At the optimum, the gradient plus E times the multipliers is zero where a is free,
    non-negative at a lower bound and non-positive at an upper one. Each variable has at least
    one finite bound. Variables are signed: a classifier's are alpha * y, so that K is the plain
    kernel matrix and the multipliers are w0.
    """

    gram: Gram
    ridge: Array
    linear: Array
    lower: Array
    upper: Array
    equalities: Array  # E, n by m; m may be 0, and columns may be dependent
    rhs: Array
    scale: Callable[[Array], float] = lambda multipliers: 1.0  # the unit of a violation
    groups: Index | None = None  # a hint: E may fix the sum of each of these groups
    watch: Callable[[Array], None] | None = None  # is shown the variables on their way
    unbounded: str = "the problem has no minimum; give finite bounds"  # for NoMinimum
    remedy: str = "scale the data (see normalizemeanstd), lower C, or raise lambda_"


@dataclass
class Phase:
    """One stretch of a solve: a method, on so many variables, and what it spent."""

    method: str
    size: int
    steps: int = 0
    single_values: int = 0  # of the kernel, asked for in float32
    double_values: int = 0  # and in float64


def _by_method(phases: Iterable[Phase]) -> list[Phase]:
    totals: dict[str, Phase] = {}
    for phase in phases:
        total = totals.setdefault(phase.method, Phase(phase.method, 0))
        total.size, total.steps = max(total.size, phase.size), total.steps + phase.steps
        total.single_values += phase.single_values
        total.double_values += phase.double_values
    return list(totals.values())


@dataclass
class Report:
    """How a solve went."""

    solvers: list[str]
    trace: list[Phase]
    violation: float
    free: int
    at_bound: int  # at a bound other than 0
    indefinite: bool = False
    overlap: bool = False  # set by classifiers: only the ridge holds a hard margin's multipliers
    failure: str = ""  # why the answer is not certified, if it is not
    stopped: bool = False  # the cause is a `Limit`
    steps: list[int] = field(default_factory=list)  # for each machine

    @classmethod
    def merged(cls, reports: Sequence[Report]) -> Report:
        """Counts are summed, for each method too, and the violation is the worst."""
        return cls(
            list(dict.fromkeys(name for report in reports for name in report.solvers)),
            _by_method(phase for report in reports for phase in report.trace),
            max(report.violation for report in reports),
            sum(report.free for report in reports),
            sum(report.at_bound for report in reports),
            any(report.indefinite for report in reports),
            any(report.overlap for report in reports),
            next((report.failure for report in reports if report.failure), ""),
            any(report.stopped for report in reports),
            [steps for report in reports for steps in report.steps],
        )


@dataclass
class Solution:
    """An optimum, unless `report` tells of a failure. `gradient` has no multipliers in it."""

    a: Array
    multipliers: Array
    gradient: Array
    objective: float  # without the ridge, as the toolbox reports it
    report: Report
