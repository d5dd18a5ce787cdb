"""The classifier for every C at once."""

import copy
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..conventions.errors import ConvergenceError, check_size
from ..conventions.inputs import as_flag, as_scalar
from ..conventions.training import as_ridge
from ..conventions.types import (
    Array,
    KernelLike,
    Mask,
    Numbers,
    OptionLike,
    PointsLike,
    Row,
    Scalar,
)
from ..core.classification import margin_problem
from ..kernels.gram import Stored
from ..kernels.measures import probe
from ..kernels.sample import Sample
from ..machines.classification import svmclass
from ..machines.training import TwoClasses
from ..models.single import ClassFit
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from ..solvers.limits import Limit
from .events import Stop
from .follower import Follower, Moving

if TYPE_CHECKING:  # so its name stays quoted, or inspect.signature would fail
    from matplotlib.axes import Axes

MOST_POINTS = 5000  # a path has a few breakpoints for each point, and n multipliers at each
SAME = 1e-10  # relative: breakpoints this close are one tie
NEAR_ZERO = 1e-8  # of the first C: there the tie at 0 is blurred by rounding
JUMP = 1e-6  # of C: multipliers that are not unique can move this far within a tie
STRAIGHT = 1e-7  # a smaller change in the multipliers' rates is rounding


@dataclass(frozen=True, eq=False)
class ClassPath:
    """The multipliers of `svmclass` as a function of C. Between breakpoints they are linear.

    Attributes
    ----------
    C : ndarray, shape (L,)
        The breakpoints, ascending. Below the first, the multipliers are proportional to C.
    alpha : ndarray, shape (n, L)
        The multipliers of all points at each.
    end : float
        The C up to which all breakpoints are listed. It is inf, unless the multipliers grow too
        large for float64 to follow them, as they do where the classes overlap.
    """

    C: Row
    alpha: Array
    end: float
    _labels: Array = field(repr=False)
    _train: partial[ClassFit] = field(repr=False)

    def at(self, C: Scalar) -> ClassFit:
        """The certified result of `svmclass` for this C, which may be any."""
        cost = as_scalar("C", C, above=0, finite=False)
        after = int(np.searchsorted(self.C, cost))
        if after == len(self.C):
            last = self.alpha[:, -1] if after else np.zeros(len(self.alpha))
            guess = np.where(last == self.C[-1:].sum(), cost, last) if cost < np.inf else last
        else:
            start, before = (self.C[after - 1], self.alpha[:, after - 1]) if after else (0, 0)
            share = (cost - start) / (self.C[after] - start)
            guess = before + share * (self.alpha[:, after] - before)
            guess[(before == start) & (self.alpha[:, after] == self.C[after])] = cost
        return self._train(cost, alphainit=guess)

    def plot(self, ax: "Axes | None" = None) -> "Axes":  # noqa: UP037
        """Draw each point's multiplier against C."""
        from ..plotting import plot_path

        return plot_path(self.C, self.alpha, self._labels, ax=ax)

    def __repr__(self) -> str:
        span = f", from C={self.C[0]:.3g} to {self.C[-1]:.3g}" if len(self.C) else ""
        return f"a path of {len(self.alpha)} multipliers, with {len(self.C)} breakpoints{span}"


def whole_gram(what: str, sample: Sample) -> Stored:
    check_size(what, len(sample), MOST_POINTS, "points", "train at a few values, with warm starts")
    sample.kernel.check_similarity()
    if sample.kernel.definite is False:
        raise ValueError(
            f"kernel {sample.kernel.name!r} is indefinite, so the optimum is no continuous path; "
            "use a positive definite kernel, or train at each value apart"
        )
    return Stored(sample.whole(), sample.kernel.definite)


@on_cores
def svmpath(
    Xapp: PointsLike,
    yi: Numbers,
    lambda_: Scalar = 1e-9,
    kernel: KernelLike = "gaussian",
    kerneloption: OptionLike = 1,
    verbose: Scalar = 0,
    *,
    max_seconds: Scalar = None,
) -> ClassPath:
    """Train the classifier of `svmclass` for every C at once.

    The multipliers are piecewise linear in C (Hastie, Rosset, Tibshirani and Zhu, 2004). They bend
    where a point reaches or leaves its margin.

    Parameters
    ----------
    Xapp : array_like or sparse, shape (n, d)
        At most 5000 points.
    yi, lambda_, kernel, kerneloption, verbose
        As in `svmclass`. The kernel must be positive definite.
    max_seconds : float, optional
        If it runs out, the error's ``fit`` is the path so far.

    Returns
    -------
    ClassPath
        With the breakpoints ``C``, the multipliers ``alpha`` at each, ``at(C)`` and ``plot()``.

    Examples
    --------
    >>> path = svmpath([0, 1, 3, 4], [-1, -1, 1, 1], 0, "linear")
    >>> path.C.round(4)
    array([0.0833, 0.25  , 0.5   ])
    >>> path.at(10).w
    array([-0.5,  0.5])
    """
    limit = Limit.of(max_seconds)
    ridge, talk = as_ridge(lambda_, 1e-9), as_flag("verbose", verbose)
    data = TwoClasses("Xapp yi phi", Xapp, yi, kernel, kerneloption)
    data.costs(1)  # refuses a missing class
    gram, y = whole_gram("svmpath", data.sample), data.y.copy()
    problem = margin_problem(gram, y, np.zeros(len(y)), ridge, None)
    moving = Moving(
        problem, gram, np.arange(len(y)), lower=np.minimum(y, 0), upper=np.maximum(y, 0)
    )

    # At C = 0 all points tie. So start where one point's pull is worth a margin, and go both ways.
    start = 1 / (gram.diagonal.mean() + ridge or 1.0)
    down, up = Follower(moving, start, 0), Follower(moving, start, np.inf)
    costs, weights = [np.array([start])], [up.a[None].copy()]
    with progress(talk, "breakpoints", None) as advance:
        for found in down:
            costs.insert(0, found.t[::-1])
            weights.insert(0, found.a[::-1])
            advance(sum(map(len, costs)))
        for found in up:
            costs.append(found.t)
            weights.append(found.a)
            advance(sum(map(len, costs)))
            if limit.seconds_left() <= 0:
                break
    vector = probe(len(y))
    kept = _bends(np.concatenate(costs), np.concatenate([a @ vector for a in weights]), start)
    alpha, filled = np.empty((kept.sum(), len(y))), 0
    for mask in np.split(kept, np.cumsum([len(part) for part in costs[:-1]])):
        np.abs(weights.pop(0)[mask], out=alpha[filled : filled + mask.sum()])  # and freed at once
        filled += int(mask.sum())
    options = {"lambda_": ridge, "kernel": kernel, "kerneloption": copy.deepcopy(kerneloption)}
    train = partial(svmclass, copy.deepcopy(Xapp), copy.deepcopy(yi), **options)
    end = np.inf if up.stop == Stop.END else up.t
    breakpoints = np.concatenate(costs)[kept]
    while len(tied := np.flatnonzero(np.diff(breakpoints) <= 0)):  # the two sides of a jump
        breakpoints[tied + 1] = np.nextafter(breakpoints[tied], np.inf)
    path = ClassPath(breakpoints, alpha.T, end, y, train)
    if up.stop not in (Stop.END, Stop.ROUNDING):
        raise ConvergenceError(
            f"max_seconds={limit.seconds:g} ran out at C={end:g}; raise it", path
        )
    return path


def _bends(costs: Array, mixed: Array, start: float) -> Mask:
    """Which of the `costs` are breakpoints, given a random combination of the multipliers at each.

    The others are 0, repeats within a tie, and points such as the `start` where none bends.
    """
    later = np.diff(costs, prepend=0) > SAME * costs
    jumped = np.abs(np.diff(mixed, prepend=0)) > JUMP * costs
    distinct = np.flatnonzero((later | jumped) & (costs > NEAR_ZERO * start))
    rates = np.diff(mixed[distinct], prepend=0) / np.diff(costs[distinct], prepend=0)
    # Even the ridge's slight bends count, where the pieces on both sides are long.
    lengths = np.diff(costs[distinct], prepend=0)
    reach = np.maximum(np.minimum(lengths[:-1], lengths[1:]) / start, 1)
    bent = np.append(~(np.abs(np.diff(rates)) * reach <= STRAIGHT), costs[distinct[-1]] != start)
    kept = np.zeros(len(costs), bool)
    kept[distinct[bent]] = True
    return kept
