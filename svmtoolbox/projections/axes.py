"""Axes in feature space: centring, signs, and the projection of new points on them."""

from typing import Any

import numpy as np

from ..conventions.inputs import dense
from ..conventions.marks import Origin
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    KernelLike,
    OptionLike,
    Points,
    PointsLike,
)
from ..kernels.kernel import Kernel
from ..kernels.measures import EPS
from ..kernels.sample import Sample
from ..kernels.tiles import cut, kernel_product
from ..models.expansion import Expansion
from ..models.model import Model, without_basis
from ..runtime.threads import on_cores, share

MOST_POINTS = 15_000  # for a whole eigendecomposition
TIED = 1e-6  # relative: entries this close in size are equal but for rounding


@on_cores
def centred_matrix(sample: Sample) -> tuple[Array, Array, float]:
    """JKJ, with J = I - 11'/n; the means of K's rows; and the largest absolute value in K."""
    matrix = sample.whole()
    means = matrix @ np.full(len(matrix), 1 / len(matrix))
    shifts = means - means.mean() / 2
    largest = (
        matrix.diagonal().max() if sample.kernel.definite else max(matrix.max(), -matrix.min())
    )

    def centre(band: slice) -> None:
        matrix[band] -= shifts[band, None] + shifts

    share(centre, cut(len(matrix), 1 + 2**17 // len(matrix)), matrix.size)
    return matrix, means, largest


def eigenvalue_noise(size: int, largest: float) -> float:
    """How far a few roundings of each entry, up to `largest`, can move an eigenvalue of JKJ."""
    return 16 * size * EPS * largest


def row_means(kernel: Kernel, points: Points) -> Array:
    count = points.shape[0]
    return kernel_product(kernel, points, points, np.full(count, 1 / count))


def fixed_signs(vectors: Array, points: Points) -> Array:
    """Make the largest entry of each column positive.

    Among equals, that of the lexicographically least point, so that the order of the rows does
    not matter. Without `points`, the first.
    """
    sizes = np.abs(vectors)
    largest = sizes >= (1 - TIED) * sizes.max(axis=0)
    chosen = largest.argmax(axis=0)
    torn = (largest & (vectors > 0)).any(axis=0) & (largest & (vectors < 0)).any(axis=0)
    for column in np.flatnonzero(torn) if points is not None else []:
        rows = np.flatnonzero(largest[:, column])
        chosen[column] = rows[np.lexsort(dense(points[rows]).T[::-1])[0]]
    return vectors * np.sign(vectors[chosen, np.arange(vectors.shape[1])])


def centred_expansion(
    names: str,
    x: PointsLike,
    base: PointsLike,
    axes: Array,
    origin: Origin,
    kernel: KernelLike,
    option: OptionLike,
) -> Expansion:
    """The expansion of the `axes`, which differs from the projection by a constant row."""
    new = Expansion(names, x, base, axes - axes.mean(axis=0), origin, kernel, option)
    new.move_origin(new.kernel.centre(new.centres))
    return new


class Projection[First](Model[First]):
    """Axes that are combinations of the points `xpca`. Its outputs are coordinates on them."""

    xpca: Points
    offset: Array  # the coordinates of the points' mean in feature space, before centring

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        without_basis(phi)
        axes = np.asarray(self._term_weights())
        new = centred_expansion("X xpca axes", x, self.xpca, axes, self.origin, kernel, option)
        return new.times(new.weights) - self.offset

    def _rows(self) -> Index:
        return np.arange(self.origin.points)

    def _guess(self, size: int) -> Any:
        raise ValueError("alphainit is a projection; give the fit of a machine of the same kind")
