"""The one number that a kernel takes from two points: a dot product, a distance, a sum.

A measure works on tiles. Points are embedded once; the columns' side is then turned into a
partner, and ``measure(side, partner)`` is a new array with a value for each pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from ..conventions.inputs import as_array, check_finite, dense, is_sparse
from ..conventions.types import Array, Index, Points
from .exact import exact_product, with_entries

EPS = float(np.finfo(float).eps)
EPS32 = float(np.finfo(np.float32).eps)
FILLED = 0.4  # of its entries are not 0, for a sparse column to be centred
SHAPE_COST = 1.7  # nanoseconds for a value, whatever its features
SMALL_TILE = 32  # points: of so many, a whole tile costs little more than its diagonal
SUM_ERROR = 1e-12  # relative; a primal weight that could be further off is summed exactly


def probe(size: int) -> Array:
    """Fixed numbers with no pattern. Two different vectors rarely give it the same product."""
    return np.cos(np.arange(size) ** 2.0)


def row_keys(rows: Points) -> Array:
    """A number for each row. Equal rows get the same, which BLAS would not promise."""
    vector = probe(rows.shape[1])
    return rows @ vector if is_sparse(rows) else np.einsum("ij,j->i", rows, vector)


def loses_digits(sizes: Array, weights: Any, tolerance: float) -> bool:
    """Tell whether the rounding of terms of these `sizes`, times `weights`, would be noticed."""
    return bool(np.count_nonzero(np.abs(sizes * weights) > tolerance / EPS))


def squared_norms(points: Points, weights: Any = 1.0) -> Array:
    if is_sparse(points):
        return with_entries(points, points.data**2) @ np.broadcast_to(weights, points.shape[1])
    if np.size(weights) == 1:
        return weights * np.einsum("ij,ij->i", points, points)
    return np.einsum("ij,ij,j->i", points, points, weights)


def filled_means(points: Points) -> Points:
    """As a sparse row, the means of those sparse columns that centring would hardly fill in."""
    from scipy.sparse import csr_array

    count, dimension = points.shape
    filled = np.bincount(points.indices, minlength=dimension) > FILLED * count
    return csr_array((filled * points.sum(axis=0) / max(count, 1)).reshape(1, -1))


def minus_row(points: Points, row: Points) -> Points:
    return points - row[np.zeros(points.shape[0], np.intp)] if row.nnz else points


@dataclass
class Measure:
    """The base class leaves the points as they are."""

    tuned: bool = field(default=False, kw_only=True)  # compiled loops are worth loading
    bilinear: ClassVar[bool] = False
    by_matrix_product: ClassVar[bool] = False
    cost_per_feature: ClassVar[float] = 0.04  # nanoseconds

    def cost(self, dimension: int) -> float:
        """Nanoseconds for one kernel value, roughly."""
        return SHAPE_COST + dimension * self.cost_per_feature

    def stored(self) -> Array | None:
        """All the values, if they exist already."""
        return None

    def primal(self, z: Points, weights: Any, rough: bool = False) -> Array:
        """For a bilinear measure, the vector p such that measure(x, z) @ weights = x @ p."""
        raise NotImplementedError

    def squared_weights(self) -> Array | float | None:
        """The weights of the features, if the measure is minus a squared distance."""
        return None

    def times(self, x: Points, z: Points, weights: Any) -> Array | None:
        """measure(x, z) @ weights, if there is a shorter way to it than through tiles."""
        return None

    def more_accurate(
        self, side: Any, weights: Any, tolerance: float
    ) -> tuple[Measure, Any] | None:
        """See `Kernel.more_accurate`."""
        return None

    def unscaled(self) -> Measure:
        """A measure that ranks the points as this one does, and keeps exact ties."""
        return self.direct()

    def coordinates(self, points: Points) -> Points | None:
        """Rows whose dot products are the measure, if there are such."""
        return None

    def spanning(self, *sets: Points) -> Measure:
        """Adapt to all the points of a call, for a measure that depends on their range."""
        return self

    def parts(self, x: Points, z: Points) -> dict[str, Array]:
        """What the values between `x` and `z` are made of, if there is anything to tell."""
        return {}

    def about(self, points: Points) -> Measure:
        """Adapt to the points that will stand on the columns' side."""
        return self

    def direct(self) -> Measure:
        """The same measure without any shortcut that costs digits."""
        return self

    def embed(self, points: Points) -> Any:
        return points

    def partner(self, side: Any) -> Any:
        return side

    def __call__(self, side: Any, partner: Any) -> Array:
        raise NotImplementedError

    def _product(self, left: Points, right: Points) -> Array:
        if self.tuned and is_sparse(left) and is_sparse(right):
            from .loops import sparse_product

            return sparse_product(left.tocsr(), right)
        return dense(left @ right)

    def diagonal(self, points: Points) -> Array:
        """The measure between each point and itself."""
        sides = (
            self.embed(points[i : i + SMALL_TILE]) for i in range(0, points.shape[0], SMALL_TILE)
        )
        return np.concatenate([[], *(self(u, self.partner(u)).diagonal() for u in sides)])


@dataclass
class Dot(Measure):
    """u'Mv, where `metric` is M, its diagonal, or a multiple of the identity."""

    metric: Any = 1.0
    # A shape such as tanh is small where u'v cancels, so its values hide how large their errors
    # are. This is its slope there; it is 0 for a shape that grows with the terms.
    steepness: float = 0
    exact: bool = False
    bilinear = by_matrix_product = True

    def partner(self, side: Points) -> Any:
        if np.ndim(self.metric) == 2:
            return self.metric @ side.T
        return (side * self.metric).T.tocsr() if is_sparse(side) else (side * self.metric).T

    def __call__(self, side: Points, partner: Any) -> Array:
        return exact_product(side, partner) if self.exact else self._product(side, partner)

    def primal(self, z: Points, weights: Any, rough: bool = False) -> Array:
        weights = dense(weights)
        total = z.T @ weights
        if not rough:
            # Each feature's error counts by the size of that feature, which its terms tell.
            terms = abs(z).T @ np.abs(weights)
            sizes = replace(self, metric=abs(self.metric)).partner(terms.T)
            if (((EPS * terms - SUM_ERROR * np.abs(total)) * sizes).sum(axis=0) > 0).any():
                total = exact_product(z.T, weights)
        return self.partner(total.T)

    def times(self, x: Points, z: Points, weights: Any) -> Array:
        return x @ self.primal(z, weights)

    def more_accurate(
        self, side: Points, weights: Any, tolerance: float
    ) -> tuple[Measure, Any] | None:
        hidden = self.steepness and not self.exact
        if hidden and loses_digits(self.steepness * self.diagonal(side), weights, tolerance):
            return replace(self, exact=True), side
        return None

    def coordinates(self, points: Points) -> Points | None:
        if np.ndim(self.metric) == 2:
            return None
        scaled = points * np.sqrt(self.metric) if np.any(self.metric != 1) else points
        return scaled.tocsr() if is_sparse(scaled) else scaled

    def diagonal(self, points: Points) -> Array:
        if np.ndim(self.metric) == 2:
            return super().diagonal(points)
        return squared_norms(points, self.metric)


@dataclass
class Function(Measure):
    """Any function of two arrays of points that returns a matrix."""

    function: Callable[[Any, Any], Any]
    takes_sparse: bool = False
    cost_per_feature = 10.0

    def __call__(self, side: Points, partner: Points) -> Array:
        if not self.takes_sparse:
            side, partner = dense(side), dense(partner)
        # Copies both ways: the function may write to its arguments, or keep its result.
        values = self.function(side.copy(), partner.copy())
        tile = np.array(as_array("the kernel's result", values, finite=False))
        if tile.shape != (side.shape[0], partner.shape[0]):
            raise ValueError(
                f"kernel(X, Z) returned shape {tile.shape}; it must return one value for each "
                f"pair of rows, here {(side.shape[0], partner.shape[0])}"
            )
        return tile


@dataclass
class Precomputed(Measure):
    """An entry of a given matrix. A point is the number of its row, or of its column."""

    values: Array

    def stored(self) -> Array:
        return self.values

    def __call__(self, side: Index, partner: Index) -> Array:
        return self.values[np.ix_(side, partner)]

    def times(self, x: Index, z: Index, weights: Any) -> Array:
        whole = (len(x), len(z)) == self.values.shape and (np.diff(z) == 1).all()
        values = self.values if whole else self(x, z)
        check_finite("kerneloption.matrix", values)
        return values @ weights

    def diagonal(self, points: Index) -> Array:
        return self.values[points, points]
