"""Matrix products that keep their digits when the terms cancel.

Each factor is cut into slices so short that BLAS multiplies and adds them without rounding
(the error-free splitting of Ozaki, Ogita, Oishi and Rump). That gains 30 to 50 bits on any
platform, whereas ``np.longdouble`` is plain float64 on some.
"""

import copy
import math

import numpy as np

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Points

AT_ONCE, LEAST_RUN = 2**15, 256  # entries that stay in the cache; terms of a sum, at least


def exact_product(left: Points, right: Points) -> Array:
    """left @ right, with an error far below the rounding of its largest term."""
    if right.ndim > 1 or is_sparse(left):
        return sum(_terms(left, right))  # type: ignore[return-value]
    step = max(AT_ONCE // max(len(left), 1), LEAST_RUN)
    runs = (slice(start, start + step) for start in range(0, max(len(right), 1), step))
    terms = [
        term for run in runs for term in _terms(np.ascontiguousarray(left[:, run]), right[run])
    ]
    return np.array([math.fsum(column) for column in np.array(terms).T.tolist()])


def with_entries(matrix: Points, entries: Array) -> Points:
    """A sparse matrix with other entries in the same places. It shares those places."""
    twin = copy.copy(matrix)
    twin.data = entries
    return twin


def _terms(left: Points, right: Points) -> list[Array]:
    """Products that add up to left @ right. Only the last, which is tiny, is rounded."""
    bits = (52 - math.ceil(math.log2(left.shape[-1] + 1))) // 2
    a1, a23 = _split(left, -1, bits)
    b1, b23 = _split(right, 0, bits)
    (a2, a3), (b2, b3) = _split(a23, -1, bits), _split(b23, 0, bits)
    return list(map(dense, (a1 @ b1, a1 @ b2, a2 @ b1, a1 @ b3 + a2 @ b23 + a3 @ right)))


def _split(matrix: Points, axis: int, bits: int) -> tuple[Points, Points]:
    """The leading `bits` bits of the entries, on one grid along `axis`; and the remainder."""
    if is_sparse(matrix):
        head, tail = (with_entries(matrix, part) for part in _split(matrix.data, 0, bits))
        return head, tail
    largest = np.abs(matrix).max(axis=axis, keepdims=True, initial=0)
    rounder = np.ldexp(1.5, np.frexp(largest)[1] - bits + 52)  # its last digit is the grid
    head = matrix + rounder
    head -= rounder
    return head, matrix - head
