"""The one place that decides which kernel values are held in memory."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import is_sparse
from ..conventions.types import Index, Points
from .cache import Cached
from .components import BlockDiagonal, HeldDiagonal
from .computed import Computed
from .gram import Gram, Stored
from .kernel import Kernel
from .tiles import SMALL

BUDGET = 2**30  # bytes for one call's cache of rows
MOST_VALUES = 10**9  # in a matrix that the caller asks for: 8 GB
WHOLE = 1500  # up to this many points, the whole matrix costs less than choosing among its rows
COMPOSED = 500  # the same, where its values need only be read and multiplied
WIDE_WHOLE = 3000  # as WHOLE, for wide points, of which many are support vectors
SHARED = 7000  # the same, where many machines will read it
ITERATED = 16_000  # the same, where an eigensolver will multiply by all of it again and again
WIDE = 80  # from this many features on, reading a value back is faster than computing it
FUSED_WIDE = 320  # the same for the fused loops, where one machine reads a value once or twice
WHOLE_FEATURES = 48  # from which the Gaussian's whole matrix may beat several float64 passes
WHOLE_EACH = 10  # points for each feature, up to which it does so for one machine
# Machines side by side: the points of one, up to which Python is much of its cost; a run's size.
HELD_MACHINE, HELD_POINTS, HELD_VALUES = 1000, 6000, 2**21  # if their matrices are held: 16 MB
HELD_AGAIN = 600  # points for each nanosecond of a value: holding then repays one trained again
MOST_HELD_AGAIN = 2000  # points: beyond, SMO loses more by sweeping them all. Two take 64 MB
ON_DEMAND_MACHINE, ON_DEMAND_POINTS = 5000, 30_000  # if not: their vectors stay in the cache
LEAST_CACHED = 1 / 4  # of the rows: with fewer, copying them out costs as much as they save


def check_output(what: str, values: int, alternative: str) -> None:
    check_size(what, values, MOST_VALUES, "values", alternative)


def gram_of(
    kernel: Kernel,
    points: Points,
    compiled: bool,
    *,
    shared: bool,
    classes: Index | None,
    regression: bool,
) -> Gram:
    """Choose the operator. `shared` is for many machines, `classes` for one against one.

    Most points of a wide `regression` are support vectors, so it reads its values as often.
    """
    if (given := kernel.measure.stored()) is not None:
        return Stored(given, kernel.definite)
    size, dimension = points.shape
    if compiled:
        from .fused_gram import Fused

        if (fused := Fused.on(kernel, points)) is not None:
            shared = shared or (regression and fused.costly)
            return _for_fused(fused, fused.embedding.double.features, shared, classes)
    computed, wide = Computed.on(kernel.tuned() if compiled else kernel, points), dimension >= WIDE
    if size <= (SMALL if kernel.linear else SHARED if shared else WIDE_WHOLE if wide else WHOLE):
        return Stored(computed.matrix(), kernel.definite, computed)
    cheap = kernel.measure.by_matrix_product and not (is_sparse(points) or wide or shared)
    return computed if kernel.linear or cheap else _cached(computed, classes, 8)


def _for_fused(fused: Gram, features: int, shared: bool, classes: Index | None) -> Gram:
    """The fused loops are so quick that only the values of wide points are worth keeping."""
    size = len(fused)
    if classes is None:  # the pairs of one against one have few values in common
        most = SHARED if shared else min(WHOLE_EACH * features, WIDE_WHOLE)
        if features > WHOLE_FEATURES and size <= most:
            return Stored(fused.working_block(np.arange(size), single=False), True, fused)
        if features > FUSED_WIDE:
            return _cached(fused, None, 4)
    read_often = shared and fused.costly and 4 * size**2 <= BUDGET
    return _cached(fused, classes, 4) if read_often else fused


def _cached(source: Gram, classes: Index | None, itemsize: int) -> Gram:
    size = len(source)
    rows = BUDGET // (itemsize * size)
    if rows < LEAST_CACHED * size:
        return source
    return Cached.over(source, np.zeros(size, np.intp) if classes is None else classes, rows)


def held_if_small(gram: Gram) -> Gram:
    """A composed operator as one matrix, if that is small."""
    return Stored(gram.matrix(), gram.definite, gram) if len(gram) <= COMPOSED else gram


def runs_side_by_side(
    gram: Gram, sizes: Sequence[int], most: int, again: bool = False
) -> Iterator[slice]:
    """Cut machines of these `sizes` into runs of up to `most` small ones, and single large ones."""
    start, used, held = 0, 0.0, _most_held(gram, again)
    for machine, size in enumerate(sizes):
        if size <= held:
            share = max(size**2 / max(HELD_VALUES, 2 * held**2), size / HELD_POINTS)
        elif gram.on_demand and size <= ON_DEMAND_MACHINE:
            share = size / ON_DEMAND_POINTS
        else:
            share = math.inf
        if machine and (used + share > 1 or machine - start == most):
            yield slice(start, machine)
            start, used = machine, 0
        used += share
    yield slice(start, len(sizes))


def side_by_side(gram: Gram, points: Index, sizes: Index, again: bool) -> BlockDiagonal:
    """The operator of one such run. `again` says that it will be trained several times."""
    if sizes.max() <= _most_held(gram, again):
        return HeldDiagonal(gram, points, sizes)
    from .fused_gram import Fused, FusedDiagonal

    return FusedDiagonal(cast(Fused, gram), points, sizes)


def _most_held(gram: Gram, again: bool) -> float:
    """The points of the largest machine whose matrix is worth holding."""
    repaid = min(HELD_AGAIN * gram.cost, MOST_HELD_AGAIN) if again else 0
    return max(repaid, 0 if gram.on_demand else HELD_MACHINE)
