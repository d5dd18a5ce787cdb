"""How square blocks lie in memory, for the compiled loops."""

from typing import Any, NamedTuple

import numpy as np

from ..conventions.types import Array, Index
from ..runtime.threads import borrowed

SMO_LANES = 16  # SMO reads a block's padding up to a multiple of this, to save a last short turn
UNFILLED = -1  # the slot of a variable that has no row yet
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


def read_only(matrix: Array) -> Array:
    """One array type for numba to compile, whether or not the caller's is writable."""
    view = matrix.view()
    view.flags.writeable = False
    return view


class Entries(NamedTuple):
    """A block inside a float64 matrix: (i, j) is values[rows[i] + columns[j]] signs[i] signs[j]."""

    values: Array
    rows: Index
    columns: Index
    signs: Array


NO_ENTRIES = Entries(
    read_only(np.empty(0)), np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
)


class Blocks(NamedTuple):
    """Square blocks along a diagonal, one after another in `values`.

    A row of `layout` gives a block's first variable, its size, its offset in `values`, and the
    length of its padded rows. If there are `points`, as `fused` takes them, or `entries`, then
    `values` is only room for one block at a time. SMO fills those rows that it needs, from them,
    and notes in `slots` which row it gave to each variable.
    """

    values: Array
    layout: Index
    slots: Index
    points: Array
    entries: Entries = NO_ENTRIES

    @classmethod
    def of(cls, block: Array) -> Blocks:
        layout = np.array([[0, len(block), 0, block.shape[1]]])
        return cls(block.reshape(-1), layout, np.arange(len(block)), block[:0])

    @classmethod
    def empty(
        cls, sizes: Index, lanes: int, points: Array, entries: Entries = NO_ENTRIES
    ) -> Blocks:
        """Room for blocks of these `sizes`, in the precision of `points`, which may be empty."""
        strides = padded_length(sizes, lanes, points.itemsize)
        areas, firsts = sizes * strides, sizes.cumsum() - sizes
        if len(points) or len(entries.rows):
            offsets, slots = 0 * areas, np.full(firsts[-1] + sizes[-1], UNFILLED)
        else:
            offsets, slots = areas.cumsum() - areas, np.arange(sizes.sum()) - firsts.repeat(sizes)
        layout = np.array([firsts, sizes, offsets, strides]).T.copy()
        return cls(aligned((offsets + areas).max(), points.dtype), layout, slots, points, entries)

    @classmethod
    def read_from(cls, matrix: Array, index: Index, single: bool) -> Blocks:
        """Room for one block, matrix[index][:, index], of a contiguous `matrix`."""
        values, signs = read_only(matrix.reshape(-1)), np.ones(len(index))
        entries = Entries(values, index * matrix.shape[1], index, signs)
        no_points = np.empty((0, 0), np.float32 if single else np.float64)
        return cls.empty(np.array([len(index)]), SMO_LANES, no_points, entries)

    @property
    def on_demand(self) -> bool:
        return bool(len(self.points) or len(self.entries.rows))

    def block(self, number: int) -> Array:
        _, size, offset, stride = self.layout[number].tolist()
        return self.values[offset : offset + size * stride].reshape(size, stride)
