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

FAR = 5e3  # past this |u|^2, in widths, |u|^2 + |v|^2 - 2u'v has lost too many digits


def dense(points: Points) -> Array:
    return points.toarray() if is_sparse(points) else points


def squared_norms(points: Points, weights: Any = 1.0) -> Array:
    if is_sparse(points):
        return points.multiply(points) @ np.broadcast_to(weights, points.shape[1])
    if np.size(weights) == 1:
        return weights * np.einsum("ij,ij->i", points, points)
    return np.einsum("ij,ij,j->i", points, points, weights)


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
    """Rows `rows` of `points`, with the features and the |u|^2 that stand for them."""

    features: Any
    norms: Array
    points: Points
    rows: Index

    def __getitem__(self, index: Any) -> "Embedded":
        return Embedded(self.features[index], self.norms[index], self.points, self.rows[index])

    def astype(self, dtype: Any) -> "Embedded":
        return replace(self, features=self.features.astype(dtype))


@dataclass
class Distance(Measure):
    """-sum_l weights_l (u_l - v_l)^2, by the slides' identity |u - v|^2 = |u|^2 + |v|^2 - 2u'v.

    One matrix product then serves a whole tile, but its rounding grows with |v|^2.
    """

    weights: Any

    def about(self, points: Points) -> Measure:
        """Centre the points, unless that would fill them in, or copy many features for nothing."""
        if is_sparse(points):
            return self
        sample = points[:: len(points) // 128 + 1]
        if points.shape[1] > 200 and squared_norms(sample, self.weights).max(initial=0) < 50:
            return self
        return CentredDistance(
            self.weights, sample.sum(axis=0) / max(len(sample), 1), tuned=self.tuned
        )

    def direct(self) -> Measure:
        return Differences(self.weights, 2, tuned=self.tuned)

    def embed(self, points: Points) -> Embedded:
        norms = squared_norms(points, self.weights)
        return Embedded(points, norms, points, np.arange(len(norms)))

    def partner(self, side: Embedded) -> Any:
        far = np.flatnonzero(~(side.norms < FAR))
        return self._operand(side), far, side.points[side.rows[far]] if len(far) else None

    def __call__(self, side: Embedded, partner: Any) -> Array:
        operand, far, far_points = partner
        tile = self._identity(side, operand)
        if len(far):
            tile[:, far] = self.direct()(side.points[side.rows], far_points)
        return tile

    def _operand(self, side: Embedded) -> Any:
        return Dot(2 * self.weights).partner(side.features), side.norms

    def _identity(self, side: Embedded, operand: Any) -> Array:
        tile = dense(side.features @ operand[0])
        tile -= operand[1]
        tile -= side.norms[:, None]
        return tile

    def diagonal(self, points: Points) -> Array:
        return np.zeros(points.shape[0])


@dataclass
class CentredDistance(Distance):
    """On centred and scaled points, the whole identity is (u, |u|^2, 1)'(2v, -1, -|v|^2)."""

    centre: Array

    def embed(self, points: Points) -> Embedded:
        count, dimension = points.shape
        features, scale = np.empty((count, dimension + 2)), np.sqrt(self.weights)

        def fill(start: int) -> None:
            u = dense(points[start : start + step]) - self.centre
            u *= scale
            rows = features[start : start + step]
            rows[:, :-2], rows[:, -2], rows[:, -1] = u, np.einsum("ij,ij->i", u, u), 1

        step = 1 + 2**17 // (dimension + 2)
        share(fill, range(0, count, step), 3 * features.size)
        return Embedded(features, features[:, -2].copy(), points, np.arange(count))

    def _operand(self, side: Embedded) -> Any:
        operand = 2 * side.features
        operand[:, -2], operand[:, -1] = -1, -side.norms
        return operand.T

    def _identity(self, side: Embedded, operand: Any) -> Array:
        return side.features @ operand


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
