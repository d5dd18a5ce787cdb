"""How square blocks lie in memory, for the compiled loops."""

from typing import Any, NamedTuple

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.threads import borrowed

SMO_LANES = 16  # SMO reads a block's padding up to a multiple of this, to save a last short turn
CACHE_LINE, COLLIDING = 64, 1024  # bytes; rows a multiple of the second apart evict one another


def padded_length(size: Any, lanes: int, itemsize: int) -> Any:
    """The length of a row that holds `size` values in whole lanes."""
    length = size + -size % lanes
    return length + lanes * (length * itemsize % COLLIDING == 0)


def aligned(count: int, dtype: np.dtype[Any]) -> Array:
    """Room for `count` values, which begins on a cache line."""
    raw = borrowed(count + CACHE_LINE, dtype)
    start = -raw.__array_interface__["data"][0] % CACHE_LINE // raw.itemsize
    return raw[start : start + count]


class Blocks(NamedTuple):
    """Square blocks along a diagonal, one after another in `values`.

    A row of `layout` gives a block's first variable, its size, its offset in `values`, and the
    length of its padded rows. If there are `points`, as `fused` takes them, nothing is computed
    yet: `values` is room for the rows of one block at a time, which SMO fills as it needs them.
    """

    values: Array
    layout: Index
    points: Array

    @classmethod
    def of(cls, block: Array) -> Blocks:
        return cls(block.reshape(-1), np.array([[0, len(block), 0, block.shape[1]]]), block[:0])

    @classmethod
    def empty(cls, sizes: Index, lanes: int, points: Array) -> Blocks:
        """Room for blocks of these `sizes`, in the precision of `points`, which may be empty."""
        strides = padded_length(sizes, lanes, points.itemsize)
        areas = sizes * strides
        offsets = 0 * areas if len(points) else areas.cumsum() - areas
        layout = np.array([sizes.cumsum() - sizes, sizes, offsets, strides]).T.copy()
        return cls(aligned((offsets + areas).max(), points.dtype), layout, points)

    def block(self, number: int) -> Array:
        _, size, offset, stride = self.layout[number].tolist()
        return self.values[offset : offset + size * stride].reshape(size, stride)
