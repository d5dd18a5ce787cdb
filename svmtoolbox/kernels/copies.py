"""Which points repeat one another, as in a bootstrap sample or in columns of few values."""

import numpy as np

from ..conventions.types import Index, Points
from .measures import row_keys
from .tiles import row_bands

LEAST_POINTS = 1500  # with fewer, a fit is too quick to repay the search
MOST_DISTINCT = 0.85  # of the points: time goes by their square, so merging then saves a quarter


def worth_merging(distinct: int | np.integer, size: int) -> bool:
    return bool(size >= LEAST_POINTS and distinct <= MOST_DISTINCT * size)


def first_copies(points: Points) -> Index | None:
    """For each row, one that equals it: as a rule the first. None if few rows repeat."""
    size, width = points.shape
    if size < LEAST_POINTS:
        return None
    keys = row_keys(points)
    if not worth_merging(1 + np.count_nonzero(np.diff(np.sort(keys))), size):
        return None
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    copies, own = firsts[kinds], np.arange(size)
    # A huge column can swamp the others in a key, so the rows themselves must be compared.
    for band in row_bands(size, points.size // size):
        differs = (points[band] != points[copies[band]]) @ np.ones(width, bool)
        copies[band] = np.where(differs, own[band], copies[band])
    return copies
