"""K as LL' with few columns in L, by Cholesky's method with pivots (Fine and Scheinberg, 2001)."""

import numpy as np

from ..conventions.types import Array, Index
from ..kernels.gram import Gram
from ..kernels.measures import EPS
from . import tuning
from .history import History


def pivoted_cholesky(gram: Gram, enough: float, most: int, history: History) -> Array | None:
    """L, if `most` columns leave no more than `enough` of K's trace."""
    diagonal, size = gram.diagonal, len(gram)
    remainder, rank = diagonal.copy(), 0
    rows = np.empty((min(most, tuning.MOST_FACTOR_VALUES // size), size))
    while remainder.sum() > enough and (remainder > tuning.PIVOT_ROUNDING * EPS * diagonal).any():
        slow = rank >= tuning.TRIAL_RANK and remainder.sum() > tuning.SLOW_DECAY * diagonal.sum()
        if slow or rank == len(rows):
            return None
        history.checkpoint()
        # A block of candidates makes this a matrix product; those that add too little are dropped.
        chosen: Index = np.argpartition(-remainder, tuning.PIVOTS)[: tuning.PIVOTS]
        block = gram.block(chosen, np.arange(size)) - rows[:rank, chosen].T @ rows[:rank]
        history.count(values=block.size)
        first, least = rank, remainder.max() / tuning.PIVOT_SPREAD
        while rank < len(rows) and remainder[chosen].max() > least:
            best = remainder[chosen].argmax()
            pivot = chosen[best]
            column = block[best] - rows[first:rank, pivot] @ rows[first:rank]
            rows[rank] = column / np.sqrt(remainder[pivot])
            remainder -= rows[rank] ** 2
            remainder[pivot], rank = 0, rank + 1
    return rows[:rank].T
