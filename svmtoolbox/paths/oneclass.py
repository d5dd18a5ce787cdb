"""The one-class machine for every nu at once."""

from collections.abc import Callable

import numpy as np

from ..conventions.errors import warn
from ..conventions.inputs import as_array, as_count, as_dense, as_flag, as_vector
from ..conventions.results import Result, returns_all
from ..conventions.types import (
    Array,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Row,
    Scalar,
)
from ..core.oneclass import ONE_CLASS_RIDGE
from ..kernels.functions import inverse_norms
from ..kernels.gram import Stored
from ..machines.oneclass import Unlabelled
from ..runtime.progress import progress
from ..runtime.threads import on_cores
from ..solvers.problem import Problem
from .classifier import SAME, whole_gram
from .events import FREE, LOWER, NO_VARIABLE, SHIFTED, UPPER
from .follower import Follower, Moving

FIRST, LAST = 0.999, 0.01  # of n: the toolbox lists the path between these values of lambda
BELOW_JUMP = 1e-3  # where it lists the other side of a jump of the offset
LISTED = 1e-6  # of n: a lambda this near a listed one takes its column
CODES = {(FREE, UPPER): 1, (FREE, LOWER): 2, (UPPER, FREE): 3, (LOWER, FREE): 4}

type Column = tuple[float, float, Array]  # lambda, the offset, alpha


class OneClassPath(Result[Array], outputs="alphamat alpha0vec lambdavec event"):
    alphamat: Array
    alpha0vec: Row
    lambdavec: Row
    event: Index


class PathAtNu(Result[Array], outputs="alphamat alpha0vec lambdavec nuvec"):
    alphamat: Array
    alpha0vec: Row
    lambdavec: Array
    nuvec: Array


def _between(above: Column, below: Column, value: float) -> Column:
    share = (above[0] - value) / (above[0] - below[0])
    return value, above[1] + share * (below[1] - above[1]), above[2] + share * (below[2] - above[2])


@returns_all
@on_cores
def regpathsvmoneclass(
    x: PointsLike,
    kernel: KernelLike,
    kerneloption: OptionLike,
    verbose: Scalar = 0,
    options: object = None,
    *,
    nargout: int | None = None,
) -> OneClassPath:
    """Train the one-class machine for every nu at once.

    With G the normalised kernel plus 1e-8 I, alpha minimises alpha'G alpha / 2, with
    sum(alpha) = lambda and 0 <= alpha <= 1. This is `svmoneclass` at nu = lambda / n, whose alpha
    is alpha / lambda, and whose rho is -alpha0 / lambda. Both are piecewise linear in lambda.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        At most 5000 points.
    kernel, kerneloption, verbose, nargout
        As in `svmoneclass`. `options` is ignored.

    Returns
    -------
    alphamat : ndarray, shape (n, L)
    alpha0vec, lambdavec : ndarray, shape (L,)
        The path at 0.999 n; at each breakpoint, down to the first at or below max(1, n / 100); and
        0.001 below each breakpoint that leaves no alpha free, where alpha0 jumps.
    event : ndarray
        For the breakpoints only. 1: an alpha reaches 1; 2: it reaches 0; 3: it leaves 1; 4: it
        leaves 0.

    Examples
    --------
    >>> regpathsvmoneclass([0, 1, 2], "gaussian", 1).lambdavec.round(3)
    array([2.997, 2.   , 2.   , 1.999, 0.   ])
    """
    data, talk = Unlabelled(x, kernel, kerneloption, centre=False), as_flag("verbose", verbose)
    gram, size, ones = whole_gram("regpathsvmoneclass", data.sample), data.size, np.ones(data.size)
    scales = ones if data.sample.points is None else inverse_norms("x", gram.diagonal)
    gram = Stored(gram.matrix() * scales * scales[:, None], gram.definite)
    problem = Problem(
        gram, ONE_CLASS_RIDGE * ones, 0 * ones, 0 * ones, ones, ones[:, None], np.zeros(1)
    )
    follower = Follower(Moving(problem, gram, np.arange(size), rhs=1), size, 0, ones)
    with progress(talk, "towards lambda = 0", size) as advance:
        columns, codes = _listed(follower, size, advance)
    values, offsets, alphas = zip(*columns)
    return OneClassPath(
        alphamat=np.array(alphas).T,
        alpha0vec=np.array(offsets),
        lambdavec=np.array(values),
        event=np.array(codes, np.intp),
    )


def _listed(
    follower: Follower, size: int, advance: Callable[[float], None]
) -> tuple[list[Column], list[int]]:
    """The columns and the events that the toolbox lists."""
    columns, codes = list[Column](), list[int]()
    last: Column = size, 0.0, np.ones(size)
    wanted = FIRST * size  # the next lambda to list that is no breakpoint
    bounded = size  # how many alpha rest at 1
    for found in follower:
        advance(size - found.t[-1])
        for t, level, before, after, alpha in zip(
            found.t.tolist(), found.multiplier, found.before.tolist(), found.after.tolist(), found.a
        ):
            here = t, -level, alpha
            if wanted and t < last[0] * (1 - SAME) and (t <= wanted or columns):
                # The next breakpoint can come before the toolbox's 0.001 below a jump.
                columns.append(_between(last, here, wanted if t <= wanted else (last[0] + t) / 2))
                wanted = 0
            if before == SHIFTED:
                wanted = wanted or t - BELOW_JUMP
            elif columns:
                # With none at 1, alpha is proportional to lambda, and any event is rounding.
                columns.append(here if bounded and t else (0.0, 0.0, 0 * alpha))
                codes.append(2 if not columns[-1][0] else CODES.get((before, after), 3))
                if columns[-1][0] <= max(1, LAST * size):
                    return columns, codes
            last, bounded = here, bounded + (after == UPPER) - (before in (UPPER, SHIFTED))
            if after == NO_VARIABLE:  # it was solved afresh
                bounded = int(np.count_nonzero(alpha == 1))
    return columns, codes


@returns_all
def TransformPathFromNu(
    alphamat: Numbers,
    alpha0vec: Numbers,
    lambdavec: Numbers,
    nuvec: Numbers,
    n: Scalar,
    *,
    nargout: int | None = None,
) -> PathAtNu:
    """Read a one-class path at lambda = n nu, by linear interpolation.

    Parameters
    ----------
    alphamat, alpha0vec, lambdavec
        From `regpathsvmoneclass`.
    nuvec : array_like, shape (m,)
        At most 0.999. One below the path's last gets that column, with a warning.
    n : int
        The number of points.

    Returns
    -------
    alphamat : ndarray, shape (n, m)
        It is not rescaled: each column adds up to its lambda.
    alpha0vec, lambdavec, nuvec : ndarray, shape (m,)

    Examples
    --------
    >>> TransformPathFromNu([[1, 0], [1, 0]], [3, 0], [2, 0], [0.5], 2).alpha0vec
    array([1.5])
    """
    listed, size = as_vector("lambdavec", lambdavec), as_count("n", n, least=1)
    alphas, offsets = (
        as_dense("alphamat", alphamat, len(listed)),
        as_vector("alpha0vec", alpha0vec, len(listed)),
    )
    wanted, near = size * as_vector("nuvec", nuvec), LISTED * size
    if not len(listed) or (np.diff(listed) > 0).any():
        raise ValueError("lambdavec must fall; pass the outputs of regpathsvmoneclass")
    if (wanted > listed[0] + near).any() or (wanted < 0).any():
        raise ValueError(
            f"nuvec runs from {wanted.min() / size:g} to {wanted.max() / size:g}; "
            f"give values from 0 to {listed[0] / size:g}, where the path begins"
        )
    if (wanted < listed[-1] - near).any():
        warn(f"the path ends at nu={listed[-1] / size:g}, so smaller values get that column")
    below = np.minimum(np.searchsorted(-listed, -wanted - near), len(listed) - 1)
    inside = listed[below] < wanted - near
    above, share = below - inside, np.zeros(len(wanted))
    share[inside] = (wanted - listed[below])[inside] / (listed[above] - listed[below])[inside]
    given = as_array("nuvec", nuvec).copy()
    return PathAtNu(
        alphamat=alphas[:, below] * (1 - share) + alphas[:, above] * share,
        alpha0vec=offsets[below] * (1 - share) + offsets[above] * share,
        lambdavec=size * given,
        nuvec=given,
    )
