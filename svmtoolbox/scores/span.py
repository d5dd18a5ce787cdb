"""The span estimate of the leave-one-out error."""

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import (
    as_index,
    as_scalar,
    as_vector,
    is_omitted,
)
from ..conventions.types import (
    Array,
    Index,
    IndicesLike,
    KernelLike,
    Mask,
    Numbers,
    OptionLike,
    PointsLike,
)
from ..kernels.gram import Gram
from ..kernels.tiles import cut, kernel_product
from ..machines.training import TwoClasses
from ..runtime.threads import on_cores

MOST_FREE = 15_000
AT_ONCE = 1000  # points: enough to make their solves a matrix product
HULL_RIDGE = 1e-12  # of the diagonal: it lets free points coincide


@on_cores
def spanestimate(
    x: PointsLike,
    y: Numbers,
    kernel: KernelLike,
    kerneloption: OptionLike,
    alpha: Numbers,
    pos: IndicesLike,
    b: Numbers,
    C: Numbers = np.inf,
) -> float:
    """Estimate the leave-one-out error of `svmclass` from the spans of its support vectors.

    It is the fraction of the points with y_i f(x_i) < alpha_i S_i^2, where S_i is the distance in
    feature space from x_i to the affine hull of the other free support vectors.

    Parameters
    ----------
    x, y, kernel, kerneloption, C
        As given to `svmclass`.
    alpha, pos, b
        Its multipliers, their 0-based rows, and its scalar bias. At most 15000 may be free.

    Returns
    -------
    loo : float
        With no free support vector, the training error.

    Examples
    --------
    >>> spanestimate([0, 1, 3, 4], [-1, -1, 1, 1], "linear", 1, [0.5, 0.5], [1, 2], -2, 10)
    0.5
    """
    data = TwoClasses("x y span", x, y, kernel, kerneloption)
    rows = as_index("pos", [] if is_omitted(pos) else pos, len(data.y))
    sample, weights, cost = data.sample, as_vector("alpha", alpha, len(rows)), data.costs(C)
    points = sample.inputs if sample.centre is None else sample.points  # b is for the caller's
    outputs = kernel_product(sample.kernel, points, points[rows], weights * data.y[rows])
    margins, gram = data.y * (outputs + as_scalar("b", b)), sample.gram()
    counted = weights > 1e-5 * weights.max(initial=0)
    rows, weights = rows[counted], weights[counted]
    is_free = weights < (1 - 1e-5) * cost[rows]
    free = rows[is_free]
    check_size("spanestimate", len(free), MOST_FREE, "free support vectors", "use svmselect")
    spans = _squared_spans(gram, rows, is_free) if len(free) else np.zeros(len(rows))
    margins[rows] -= weights * np.maximum(spans, 0)
    return float(np.mean(margins < 0))


def _squared_spans(gram: Gram, rows: Index, is_free: Mask) -> Array:
    """The nearest point of the hull solves one system for all the `rows`.

    Free points that coincide make it nearly singular, so to multiply by its inverse would lose
    most digits, where solving with its factors does not.
    """
    from scipy.linalg import lu_factor, lu_solve

    free, bounded, spans = rows[is_free], np.flatnonzero(~is_free), np.empty(len(rows))
    unit, border = np.abs(gram.diagonal[rows]).max() or 1.0, np.ones((len(free), 1))
    block = gram.block(free, free) / unit + HULL_RIDGE * np.eye(len(free))
    factors = lu_factor(np.block([[block, border], [border.T, 0]]))
    for band in cut(len(bounded), AT_ONCE):
        points = rows[bounded[band]]
        right = np.vstack([gram.block(free, points) / unit, np.ones(len(points))])
        explained = unit * (right * lu_solve(factors, right)).sum(axis=0)
        spans[bounded[band]] = gram.diagonal[points] - explained
    inverse = lu_solve(factors, np.eye(len(free) + 1))
    spans[is_free] = unit / inverse.diagonal()[:-1] if len(free) > 1 else np.inf
    return spans
