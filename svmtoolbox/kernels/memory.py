"""The one place that decides which kernel values are held in memory."""

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import is_sparse
from ..conventions.types import Index, Points
from .cache import Cached
from .gram import Computed, Gram, Stored
from .kernel import Kernel

BUDGET = 2**30  # bytes for one call's cache of rows
MOST_VALUES = 10**9  # in a matrix that the caller asks for: 8 GB
WHOLE = 1500  # up to this many points, the whole matrix costs less than choosing among its rows
SHARED = 7000  # the same, where many machines will read it
ITERATED = 16_000  # the same, where an eigensolver will multiply by all of it again and again
WIDE = 80  # from this many features on, reading a value back is faster than computing it


def check_output(what: str, values: int, alternative: str) -> None:
    check_size(what, values, MOST_VALUES, "values", alternative)


def gram_of(kernel: Kernel, points: Points, *, shared: bool, classes: Index | None) -> Gram:
    """Choose the operator. `shared` is for many machines, `classes` for one against one."""
    if (given := kernel.measure.stored()) is not None:
        return Stored(given, kernel.definite)
    size, computed = points.shape[0], Computed.on(kernel, points)
    wide = points.shape[1] >= WIDE
    if size <= (WHOLE if kernel.linear else SHARED if shared else 2 * WHOLE if wide else WHOLE):
        return Stored(computed.matrix(), kernel.definite, computed)
    cheap = kernel.measure.by_matrix_product and not (is_sparse(points) or wide or shared)
    capacity = BUDGET // (8 * size)
    # A cache that holds few of the rows loses each one before its next use.
    if kernel.linear or cheap or 8 * capacity < size:
        return computed
    return Cached.over(computed, np.zeros(size, np.intp) if classes is None else classes, capacity)


def held_if_small(gram: Gram) -> Gram:
    """A composed operator as one matrix, if that is small: SMO then works on it in place."""
    return Stored(gram.matrix(), gram.definite, gram) if len(gram) <= WHOLE else gram
