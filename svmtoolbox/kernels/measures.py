"""The one number that a kernel takes from two points: a dot product, a distance, a sum.

A measure works on tiles. Points are embedded once; the columns' side is then turned into a
partner, and ``measure(side, partner)`` is a new array with a value for each pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..conventions.inputs import Array, Index, Points, as_array, is_sparse
from ..runtime.threads import share

FAR = 1e4  # past this |u|^2, in widths, |u|^2 + |v|^2 - 2u'v has lost too many digits


def dense(points: Points) -> Array:
    return points.toarray() if is_sparse(points) else points


def squared_norms(points: Points, weights: Any = 1.0) -> Array:
    if is_sparse(points):
        return points.multiply(points) @ np.broadcast_to(weights, points.shape[1])
    return np.einsum("ij,ij->i", points, points * weights)


@dataclass
class Measure:
    """The base class leaves the points as they are."""

    tuned: bool = field(default=False, kw_only=True)  # compiled loops are worth loading

    def about(self, points: Points) -> "Measure":
        """Adapt to the points that will stand on the columns' side."""
        return self

    def direct(self) -> "Measure":
        """The same measure without any shortcut that costs digits."""
        return self

    def embed(self, points: Points) -> Any:
        return points

    def partner(self, side: Any) -> Any:
        return side

    def __call__(self, side: Any, partner: Any) -> Array:
        raise NotImplementedError

    def diagonal(self, points: Points) -> Array:
        """The measure between each point and itself."""
        sides = (self.embed(points[i : i + 32]) for i in range(0, points.shape[0], 32))
        return np.concatenate([[], *(self(u, self.partner(u)).diagonal() for u in sides)])


@dataclass
class Dot(Measure):
    """u'Mv, where `metric` is M, its diagonal, or a multiple of the identity."""

    metric: Any = 1.0

    def partner(self, side: Points) -> Any:
        if np.ndim(self.metric) == 2:
            return self.metric @ side.T
        return (side * self.metric).T.tocsr() if is_sparse(side) else (side * self.metric).T

    def __call__(self, side: Points, partner: Any) -> Array:
        return dense(side @ partner)

    def diagonal(self, points: Points) -> Array:
        if np.ndim(self.metric) == 2:
            return super().diagonal(points)
        return squared_norms(points, self.metric)


@dataclass
class Differences(Measure):
    """-sum_l weights_l |u_l - v_l|^power, for a power of 1 or 2, from the differences."""

    weights: Any
    power: int

    def __call__(self, side: Points, partner: Points) -> Array:
        weights = self.weights
        if is_sparse(side) or is_sparse(partner):
            return self._sparse(side, partner)
        if self.tuned:
            from . import loops

            tile = np.zeros((len(side), len(partner)))
            columns = np.array(partner.T, order="C")
            loops.differences(
                np.array(side, order="C"),
                columns,
                -weights * np.ones(len(columns)),
                self.power,
                tile,
            )
            return tile
        from scipy.spatial.distance import cdist

        metric = "cityblock" if self.power == 1 else "sqeuclidean"
        if np.ndim(weights):
            return -cdist(side, partner, metric, w=weights)
        return -weights * cdist(side, partner, metric)

    def _sparse(self, side: Points, partner: Points) -> Array:
        from scipy.sparse import csr_array

        side, partner = csr_array(side), csr_array(partner)
        weights = np.broadcast_to(self.weights, side.shape[1])
        tile = np.empty((side.shape[0], partner.shape[0]))
        for j in range(tile.shape[1]):
            tile[:, j] = abs(side - partner[np.full(len(tile), j)]) ** self.power @ -weights
        return tile

    def diagonal(self, points: Points) -> Array:
        return np.zeros(points.shape[0])


@dataclass
class Embedded:
    """Rows `rows` of `points`, with the features that stand for them in a `Distance`."""

    features: Any
    points: Points
    rows: Index

    def __getitem__(self, index: Any) -> "Embedded":
        return Embedded(self.features[index], self.points, self.rows[index])

    def astype(self, dtype: Any) -> "Embedded":
        return Embedded(self.features.astype(dtype), self.points, self.rows)


@dataclass
class Distance(Measure):
    """-sum_l weights_l (u_l - v_l)^2, by the slides' identity.

    On points that are centred and scaled it equals u'v - |u|^2/2 - |v|^2/2, which is the dot
    product of (u, -|u|^2/2, 1) and (v, 1, -|v|^2/2): one matrix product for a whole tile.
    """

    weights: Any
    centre: Any = 0.0

    def about(self, points: Points) -> Measure:
        if is_sparse(points):
            return SparseDistance(self.weights, tuned=self.tuned)
        sample = points[:: len(points) // 128 + 1]
        return replace(self, centre=sample.sum(axis=0) / max(len(sample), 1))

    def direct(self) -> Measure:
        return Differences(self.weights, 2, tuned=self.tuned)

    def embed(self, points: Points) -> Embedded:
        count, dimension = points.shape
        features, scale = np.empty((count, dimension + 2)), np.sqrt(2 * self.weights)
        step = 1 + 2**16 // (dimension + 2)

        def fill(start: int) -> None:
            u = dense(points[start : start + step]) - self.centre
            u *= scale
            rows = features[start : start + step]
            rows[:, :-2], rows[:, -2], rows[:, -1] = u, -0.5 * np.einsum("ij,ij->i", u, u), 1

        share(fill, range(0, count, step))
        return Embedded(features, points, np.arange(count))

    def norms(self, side: Embedded) -> Array:
        """|u|^2, which multiplies the rounding error of the identity."""
        return -2 * side.features[:, -2]

    def partner(self, side: Embedded) -> Any:
        far = np.flatnonzero(~(self.norms(side) < FAR))
        return self._columns(side.features), far, side.points[side.rows[far]] if len(far) else None

    def __call__(self, side: Embedded, partner: Any) -> Array:
        columns, far, far_points = partner
        tile = dense(side.features @ columns)
        if len(far):
            tile[:, far] = self.direct()(side.points[side.rows], far_points)
        return tile

    def _columns(self, features: Any) -> Any:
        swapped = features.copy()
        swapped[:, -2], swapped[:, -1] = 1, features[:, -2]
        return swapped.T

    def diagonal(self, points: Points) -> Array:
        return np.zeros(points.shape[0])


@dataclass
class SparseDistance(Distance):
    """Centring would fill sparse points in, and so would the two extra features."""

    def embed(self, points: Points) -> Embedded:
        from scipy.sparse import csr_array

        features = csr_array(csr_array(points) * np.sqrt(2 * self.weights))
        return Embedded(features, points, np.arange(points.shape[0]))

    def norms(self, side: Embedded) -> Array:
        return squared_norms(side.features)

    def partner(self, side: Embedded) -> Any:
        return super().partner(side), self.norms(side)

    def __call__(self, side: Embedded, partner: Any) -> Array:
        inner, norms = partner
        tile = super().__call__(side, inner)
        near = norms < FAR
        tile -= np.where(near, 0.5 * norms, 0)
        np.subtract(tile, 0.5 * self.norms(side)[:, None], out=tile, where=near.all() or near)
        return tile

    def _columns(self, features: Any) -> Any:
        return features.T.tocsr()


@dataclass
class Function(Measure):
    """Any function of two arrays of points that returns a matrix."""

    function: Callable[[Any, Any], Any]
    takes_sparse: bool = False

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
