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
    IndicesLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
)
from ..kernels.tiles import cut, kernel_product
from ..machines.training import TwoClasses
from ..runtime.threads import on_cores

MOST_FREE = 15_000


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
    free, spans = rows[is_free], np.zeros(len(rows))
    check_size("spanestimate", len(free), MOST_FREE, "free support vectors", "use svmselect")
    if len(free):
        # The nearest point of the hull solves this system; the ridge lets points coincide.
        unit, border = np.abs(gram.diagonal[rows]).max() or 1.0, np.ones((len(free), 1))
        block = gram.block(free, free) / unit + 1e-12 * np.eye(len(free))
        inverse = np.linalg.inv(np.block([[block, border], [border.T, 0]]))
        for band in cut(len(rows), 1000):
            right = np.vstack([gram.block(free, rows[band]) / unit, np.ones(len(rows[band]))])
            spans[band] = gram.diagonal[rows[band]] - unit * (right * (inverse @ right)).sum(axis=0)
        spans[is_free] = unit / inverse.diagonal()[:-1] if len(free) > 1 else np.inf
    margins[rows] -= weights * np.maximum(spans, 0)
    return float(np.mean(margins < 0))
