"""Which points repeat one another, as in a bootstrap sample or in columns of few values."""

import numpy as np

from ..conventions.types import Index, Points
from .measures import row_keys
from .tiles import row_bands

LEAST_POINTS = 1500  # with fewer, a fit is too quick to repay the search
MOST_DISTINCT = 0.85  # of the points: time goes by their square, so merging then saves a quarter


def worth_merging(distinct: int, size: int) -> bool:
    return bool(size >= LEAST_POINTS and distinct <= MOST_DISTINCT * size)


def distinct_rows(points: Points) -> tuple[Index, Index]:
    """The first of each set of equal rows, and the set of each row."""
    _, first, sets = np.unique(row_keys(points), return_index=True, return_inverse=True)
    first, own = first[sets], np.arange(len(sets))
    # A huge column can swamp the others in a key, so the rows themselves must be compared.
    for band in row_bands(len(own), points.size // max(len(own), 1)):
        differs = (points[band] != points[first[band]]) @ np.ones(points.shape[1], bool)
        first[band] = np.where(differs, own[band], first[band])
    return np.unique(first, return_inverse=True)


def first_copies(points: Points) -> Index | None:
    """For each row, one that equals it: as a rule the first. None if few rows repeat."""
    size = points.shape[0]
    if size < LEAST_POINTS or not worth_merging(len(np.unique(row_keys(points))), size):
        return None
    first, sets = distinct_rows(points)
    return first[sets]
