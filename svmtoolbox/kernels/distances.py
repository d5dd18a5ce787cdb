"""The measures of radial kernels: minus a distance, by differences or by one matrix product."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Index, Points
from ..runtime.threads import share
from .measures import Dot, Measure, filled_means, loses_digits, minus_row, squared_norms

FAR = 5e3  # past this |u|^2, in widths, |u|^2 + |v|^2 - 2u'v has lost too many digits
CENTRED_ON = 128  # points, whose mean is near enough to that of all
MANY_FEATURES, NEAR = 200, 50  # with more, and |u|^2 under so many widths, centring is not worth it
SPARSE_ENTRY = 40  # dense features whose differences cost as much as one sparse entry's
MOST_DENSE = 2000  # features to which a tile of sparse points may be filled in
EMBEDDED_AT_ONCE = 2**17  # entries: 1 MB, which stays in the cache


@dataclass
class Differences(Measure):
    """-sum_l weights_l |u_l - v_l|^power, for a power of 1 or 2, from the differences."""

    weights: Any
    power: int
    cost_per_feature = 0.2

    def unscaled(self) -> Measure:
        return replace(self, weights=self.weights / (np.max(self.weights) or 1))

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
        used = np.union1d(side.indices, partner.indices)
        entries = (side.nnz + partner.nnz) / (side.shape[0] + partner.shape[0] or 1)
        if 0 < len(used) <= min(SPARSE_ENTRY * entries, MOST_DENSE):
            narrow = replace(self, weights=weights[used] if np.ndim(self.weights) else self.weights)
            return narrow(dense(side[:, used]), dense(partner[:, used]))
        if self.tuned:
            from .loops import sparse_differences

            return sparse_differences(side, partner, -weights, self.power)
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

    def __getitem__(self, index: Any) -> Embedded:
        return Embedded(self.features[index], self.norms[index], self.points, self.rows[index])


@dataclass
class Distance(Measure):
    """-sum_l weights_l (u_l - v_l)^2, by the slides' identity |u - v|^2 = |u|^2 + |v|^2 - 2u'v.

    One matrix product then serves a whole tile, but its rounding grows with |v|^2.
    """

    weights: Any
    means: Points = field(default=None, kw_only=True)  # a sparse row, to take from sparse points
    by_matrix_product = True

    def about(self, points: Points) -> Measure:
        """Centre the points, but neither fill them in, nor copy many features for nothing."""
        if is_sparse(points):
            return replace(self, means=filled_means(points))
        sample = points[:: len(points) // CENTRED_ON + 1]
        if (
            points.shape[1] > MANY_FEATURES
            and squared_norms(sample, self.weights).max(initial=0) < NEAR
        ):
            return self
        return CentredDistance(
            self.weights, sample.sum(axis=0) / max(len(sample), 1), tuned=self.tuned
        )

    def direct(self) -> Measure:
        return Differences(self.weights, 2, tuned=self.tuned)

    def unscaled(self) -> Measure:
        return self.direct().unscaled()

    def squared_weights(self) -> Array | float:
        return self.weights

    def more_accurate(
        self, side: Embedded, weights: Any, tolerance: float
    ) -> tuple[Measure, Any] | None:
        if loses_digits(side.norms, weights, tolerance):
            return self.direct(), side.points[side.rows]
        return None

    def embed(self, points: Points) -> Embedded:
        features = points if self.means is None else minus_row(points, self.means)
        norms = squared_norms(features, self.weights)
        return Embedded(features, norms, points, np.arange(len(norms)))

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
        tile = self._product(side.features, operand[0])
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

        step = 1 + EMBEDDED_AT_ONCE // (dimension + 2)
        share(fill, range(0, count, step), 3 * features.size)
        return Embedded(features, features[:, -2].copy(), points, np.arange(count))

    def _operand(self, side: Embedded) -> Any:
        operand = 2 * side.features
        operand[:, -2], operand[:, -1] = -1, -side.norms
        return operand.T

    def _identity(self, side: Embedded, operand: Any) -> Array:
        return side.features @ operand
