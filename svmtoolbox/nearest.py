"""The k nearest points. A quick search draws up a shortlist, and exact distances order it.

The quick search may round as it likes, since its shortlist allows for that. So equal distances
tie, and go in row order.
"""

from collections.abc import Callable

import numpy as np

from .conventions.inputs import dense, is_sparse
from .conventions.types import Array, Index, Points
from .kernels.distances import Distance
from .kernels.measures import EPS
from .kernels.tiles import SMALL, cut
from .runtime.threads import on_cores, share

DISTANCES_AT_ONCE = 2**18  # 2 MB, which stays in the cache
LEAST_BAND = 64  # rows, below which a matrix product is slow
TREE_BAND = 64  # times as many rows for a tree, which lists all points only if they all tie
TREE_FEATURES = 8  # up to which a k-d tree skips most points
LOTS = 8  # for each neighbour: then few of the nearest share a lot

type Pairs = tuple[Index, Index]  # rows of a band of new points, and the known ones listed for them


def _within_kth(ranks: Array, k: int, allowance: Callable[[Array], Array] | None = None) -> Pairs:
    """At least the k least of each row, with their ties, and few more.

    The k-th among the least of some lots is no less than the true k-th, and needs no sorting.
    """
    size = ranks.shape[1]
    least = np.minimum.reduceat(ranks, np.arange(0, size, max(size // (LOTS * k), 1)), axis=1)
    bound = np.partition(least, k - 1)[:, k - 1]
    bound = bound + allowance(bound) if allowance else bound
    return np.divmod(np.flatnonzero(ranks <= bound[:, None]), size)


def _first(pairs: Pairs, ranks: Array, k: int) -> Index:
    """The k points of least rank for each row."""
    rows, points = pairs
    order = np.lexsort((points, ranks, rows))
    starts = np.flatnonzero(np.diff(rows[order], prepend=-1))
    return points[order[starts[:, None] + np.arange(k)]]


@on_cores
def _by_bands(
    find: Callable[[slice], Index], shape: tuple[int, int], k: int, most: int, nanoseconds: float
) -> Index:
    nearest, rows = np.empty((shape[0], k), np.intp), max(most // shape[1], LEAST_BAND)
    share(lambda band: np.copyto(nearest[band], find(band)), cut(shape[0], rows), nanoseconds)
    return nearest


def least_ranked(ranks: Callable[[slice], Array], shape: tuple[int, int], k: int) -> Index:
    """The k least columns in each row of a matrix, whose bands ``ranks(band)`` computes."""

    def find(band: slice) -> Index:
        values = ranks(band)
        pairs = _within_kth(values, k)
        return _first(pairs, values[pairs], k)

    return _by_bands(find, shape, k, 16 * DISTANCES_AT_ONCE, 0)  # `ranks` shares its own work


def nearest_points(x: Points, z: Points, k: int) -> Index:
    """The rows of the k points of `z` that are nearest each row of `x`, nearest first."""
    size, dimension = z.shape
    if not max(abs(x).max() if x.shape[0] else 0, abs(z).max()) < 1e150:
        raise ValueError("the distances between these points overflow; scale the data")
    by_tree = dimension <= TREE_FEATURES and min(size, x.shape[0]) > max(SMALL, k)
    shortlist = _tree_search(dense(z), k) if by_tree else _product_search(z, k)

    def find(band: slice) -> Index:
        new = x[band]
        pairs = shortlist(new)
        return _first(pairs, _squared_distances(new, z, pairs), k)

    most = DISTANCES_AT_ONCE * (TREE_BAND if by_tree else 1)
    return _by_bands(find, (x.shape[0], size), k, most, x.shape[0] * size)


def _squared_distances(x: Points, z: Points, pairs: Pairs) -> Array:
    total = np.empty(len(pairs[0]))
    width = z.nnz // z.shape[0] + 1 if is_sparse(x) and is_sparse(z) else z.shape[1]
    for part in cut(len(total), 1 + DISTANCES_AT_ONCE // width):
        gaps = x[pairs[0][part]] - z[pairs[1][part]]
        if is_sparse(gaps):
            total[part] = gaps.multiply(gaps) @ np.ones(z.shape[1])
        else:  # feature by feature
            total[part] = np.cumsum(np.square(gaps), axis=1)[:, -1]
    return total


def _tree_search(z: Array, k: int) -> Callable[[Points], Pairs]:
    from scipy.spatial import KDTree

    tree = KDTree(z, balanced_tree=False)

    def shortlist(x: Points) -> Pairs:
        distances, points = tree.query(x := dense(x), k + 1)
        radii = distances[:, k - 1] * (1 + 4 * TREE_FEATURES * EPS)
        tied = distances[:, k] <= radii
        balls = tree.query_ball_point(x[tied], radii[tied])
        rows = np.flatnonzero(~tied).repeat(k), np.flatnonzero(tied).repeat(list(map(len, balls)))
        return np.concatenate(rows), np.concatenate([points[~tied, :k].ravel(), *balls])

    return shortlist


def _product_search(z: Points, k: int) -> Callable[[Points], Pairs]:
    extent = abs(z).max() if is_sparse(z) else np.ptp(z, axis=0).max()
    unit = max(extent, 1e-100) ** 2 * z.shape[1]  # so that no point counts as far
    measure = Distance(1 / unit, tuned=z.shape[0] > SMALL).about(z)
    partner = measure.partner(measure.embed(z))

    def shortlist(x: Points) -> Pairs:
        side = measure.embed(x)
        tile = measure(side, partner)
        # The identity errs by a rounding of |u|^2 + |v|^2 a term, and |v|^2 <= 2|u|^2 + 2|u - v|^2.
        error = 8 * (z.shape[1] + 4) * EPS
        return _within_kth(
            np.negative(tile, out=tile), k, lambda d: error * (3 * side.norms + 2 * d)
        )

    return shortlist
