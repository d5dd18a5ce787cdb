"""Kernel matrices and their products, in tiles that fit the processor's cache, on all cores."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..conventions.inputs import is_sparse
from ..conventions.types import Array, Points
from ..runtime.threads import on_cores, share
from .distances import FAR
from .kernel import Kernel, unchanged
from .measures import loses_digits

EVALUATION_ERROR = 1e-7  # what one term may lose to rounding, in the units of f
SMALL = 250  # up to this many points, a job is over before numba has loaded
LEAST_ROWS, MOST_ROWS = 300, 4000  # of a tile: enough for BLAS; few enough to share among threads
SPARSE_TILES = 6  # times as large, for sparse points
WORTH_NUMBA = 2**23  # kernel values, from which loading numba repays even a small model
TILE = 200_000  # values: few enough for the cache, enough to hide the hand-overs of the GIL
AT_ONCE = 2**22  # values of a matrix that is worked through in bands: 32 MB


def cut(size: int, most: int) -> list[slice]:
    """Cover range(size) with nearly equal slices of about `most` items, at most."""
    step = math.ceil(size / math.ceil(size / most)) if size else 1
    step += -step % 8
    step += 8 * (step % 128 == 0)  # such strides collide in the cache
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def row_bands(size: int, width: int) -> list[slice]:
    """Cut `size` rows of `width` values into bands that take little memory."""
    return cut(size, 1 + AT_ONCE // (width + 1))


def halves(size: int, most: int) -> list[slice]:
    """`cut` into an even number of slices, which keeps two cores busy to the end."""
    return cut(size, math.ceil(size / (2 * math.ceil(size / (2 * most))))) if size else []


class Columns:
    """Embedded points on the columns' side of a kernel matrix, ready to meet any rows."""

    def __init__(self, kernel: Kernel, side: Any, count: int) -> None:
        self.kernel, self.count = kernel, count
        # A sparse product has a high fixed cost, which only large tiles repay.
        self.values = TILE * (SPARSE_TILES if is_sparse(getattr(side, "features", side)) else 1)
        self.parts = [
            (part, kernel.measure.partner(side[part]))
            for part in cut(count, self.values // LEAST_ROWS)
        ]

    def _each(self, count: int, work: Callable[[slice], None]) -> None:
        width = self.parts[0][0].stop if self.parts else 1
        split = halves if count * self.count > TILE // 4 else cut
        share(
            work,
            split(count, min(self.values // width, MOST_ROWS)),
            count * self.count * self.kernel.cost,
        )

    def fill(self, rows: Callable[[slice], Any], count: int, store: Callable[..., None]) -> None:
        """Call ``store((band, part), tile)`` for each tile. ``rows(band)`` embeds a band."""

        def work(band: slice) -> None:
            side = rows(band)
            for part, partner in self.parts:
                store((band, part), self.kernel.tile(side, partner))

        self._each(count, work)

    def matrix(self, rows: Callable[[slice], Any], count: int) -> Array:
        values = np.empty((count, self.count))
        self.fill(rows, count, values.__setitem__)
        return values

    def times(self, rows: Callable[[slice], Any], count: int, weights: Any) -> Array:
        """The matrix times `weights`: a vector, or a dense or sparse matrix."""
        total = np.zeros((count, *weights.shape[1:]))
        parts = [(partner, *_used_columns(weights[part])) for part, partner in self.parts]

        def work(band: slice) -> None:
            side = rows(band)
            for partner, used, part in parts:
                total[band, used] += self.kernel.tile(side, partner, check=False) @ part

        self._each(count, work)
        return self.kernel.checked(total)


def _used_columns(weights: Any) -> tuple[Any, Array]:
    """Among many machines, a run of support vectors serves only a few."""
    if not is_sparse(weights):
        return ..., weights
    used = np.unique(weights.indices)
    return used, weights[:, used].toarray()


def _repays_numba(count: int, centres: int) -> bool:
    return count * centres > (SMALL**2 if centres > SMALL else WORTH_NUMBA)


def _columns(kernel: Kernel, count: int, z: Points, largest_weight: float) -> Columns:
    """Choose how to compute the kernel between `count` points and the points `z`."""
    if _repays_numba(count, z.shape[0]):
        kernel = kernel.tuned()
    # For a few rows, embedding z would cost more than the differences themselves.
    few = count <= 4 and not is_sparse(z)
    measure = kernel.measure.direct() if few else kernel.measure.about(z)
    kernel, side = replace(kernel, measure=measure), measure.embed(z)
    kernel, side = kernel.more_accurate(side, largest_weight, EVALUATION_ERROR) or (kernel, side)
    return Columns(kernel, side, z.shape[0])


@on_cores
def kernel_matrix(kernel: Kernel, x: Points, z: Points) -> Array:
    """K(x, z)."""
    columns = _columns(kernel, x.shape[0], z, 1.0)
    values = columns.matrix(lambda band: columns.kernel.measure.embed(x[band]), x.shape[0])
    if x is z and kernel.measure.by_matrix_product and not kernel.measure.bilinear:
        _mirror(values)
        np.fill_diagonal(values, kernel_diagonal(kernel, x))
    return values


def _mirror(values: Array) -> None:
    """Remove the asymmetry that rounding leaves."""
    bands = cut(len(values), LEAST_ROWS)
    for i, band in enumerate(bands):
        np.minimum(values[band, band], values[band, band].T, out=values[band, band])
        for part in bands[:i]:
            values[band, part] = values[part, band].T


@on_cores
def kernel_diagonal(kernel: Kernel, x: Points) -> Array:
    """k(u, u) for each row u of x."""
    return kernel.checked(kernel.shape(kernel.measure.diagonal(x)))


@on_cores
def kernel_product(kernel: Kernel, x: Points, z: Points, weights: Any) -> Array:
    """K(x, z) @ weights, in bounded memory."""
    if kernel.shape is unchanged and (short := kernel.measure.times(x, z, weights)) is not None:
        return kernel.checked(short)
    largest = abs(weights).max() if 0 not in weights.shape else 0
    many = _repays_numba(x.shape[0], z.shape[0])
    if many and kernel.gaussian_weights is not None and weights.ndim == 1:
        from . import embedding, gaussian

        centres = embedding.Frame.of(z, kernel.gaussian_weights).embed(z)
        norms = centres.norms / 2
        if norms.max() < FAR and not loses_digits(norms, weights, EVALUATION_ERROR):
            return kernel.checked(gaussian.evaluate(x, centres, np.array(weights)))
    columns = _columns(kernel, x.shape[0], z, largest)
    return columns.times(lambda band: columns.kernel.measure.embed(x[band]), x.shape[0], weights)
