"""Compiled loops over kernel values. Import this module only where a job is large."""

import math
from typing import Any

import numpy as np

from ..conventions.types import Array, Index, Points
from ..runtime.jit import compiled, compiled_in_place
from ..runtime.lanes import BYTES, exp2, load, spread, store
from .blocks import read_only

LANES = BYTES // 8


def exp(s: Array) -> Array:
    """exp(s) in place, for s <= 0. Without AVX-512, numpy's is five times slower."""
    s = np.ascontiguousarray(s)
    whole = s.size - s.size % LANES
    _exp(s.reshape(-1)[:whole], np.array([1 / math.log(2)]))
    np.exp(s.reshape(-1)[whole:], out=s.reshape(-1)[whole:])
    return s


@compiled
def _exp(s: Array, factor: Array) -> None:
    for i in range(0, len(s), LANES):
        store(s, i, exp2((load(s, i) * spread(factor, 0),))[0])


@compiled
def differences(x: Array, columns: Array, weights: Array, power: int, tile: Array) -> None:
    """Add sum_l weights[l] |x[i, l] - columns[l, j]|^power to tile[i, j]."""
    for i in range(len(x)):
        row = tile[i]
        for feature in range(len(columns)):
            u, v, weight = x[i, feature], columns[feature], weights[feature]
            for j in range(len(row)):
                gap = abs(u - v[j])
                row[j] += weight * (gap if power == 1 else gap * gap)


@compiled
def gather(matrix: Array, rows: Index, columns: Index, block: Array, slots: Index) -> None:
    """block[slots[i], j] = matrix[rows[i], columns[j]]."""
    for i in range(len(rows)):
        source, target = matrix[rows[i]], block[slots[i]]
        for j in range(len(columns)):
            target[j] = source[np.uintp(columns[j])]  # unsigned: no test for a negative index


@compiled
def combine(matrix: Array, rows: Index, weights: Array, start: int, total: Array) -> None:
    """Add sum_i weights[i] matrix[rows[i], start + j] to total[j]."""
    stop, last = start + len(total), len(rows) - 1
    for i in range(0, len(rows), 4):  # four rows at a time keep the memory busy
        a, b = matrix[rows[i], start:stop], matrix[rows[min(i + 1, last)], start:stop]
        c, d = (
            matrix[rows[min(i + 2, last)], start:stop],
            matrix[rows[min(i + 3, last)], start:stop],
        )
        wa, wb = weights[i], weights[i + 1] if i + 1 <= last else 0.0
        wc, wd = weights[i + 2] if i + 2 <= last else 0.0, weights[i + 3] if i + 3 <= last else 0.0
        for j in range(len(total)):
            total[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]


@compiled
def from_both_sides(matrix: Array, vector: Array, start: int, right: Array, left: Array) -> None:
    """For the rows R from `start` on, set `right` to R @ vector, and add vector @ R to `left`."""
    for i in range(start, start + len(right), 2):  # two rows at a time keep the memory busy
        k = min(i + 1, start + len(right) - 1)
        a, b, wa, wb = matrix[i], matrix[k], vector[i], vector[k] * (k > i)
        first = second = 0.0
        for j in range(len(vector)):
            first, second = first + a[j] * vector[j], second + b[j] * vector[j]
            left[j] += wa * a[j] + wb * b[j]
        right[i - start], right[k - start] = first, second


def sparse_product(left: Points, right: Points) -> Array:
    """left @ right for CSR matrices, straight into a dense tile: scipy's takes three passes."""
    tile = np.zeros((left.shape[0], right.shape[1]))
    _add_product(*_csr_arrays(left), *_csr_arrays(right), tile)
    return tile


def sparse_differences(left: Points, right: Points, weights: Array, power: int) -> Array:
    """sum_l weights_l |u_l - v_l|^power, between the rows of two CSR matrices."""
    tile = np.empty((left.shape[0], right.shape[0]))
    sides = (_csr_arrays(side.sorted_indices()) for side in (left, right))
    _merge_rows(*sides, weights, power, tile)
    return tile


@compiled
def _merge_rows(left: Any, right: Any, weights: Array, power: int, tile: Array) -> None:
    (starts, features, u), (their_starts, their_features, v) = left, right
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            k, m, total = starts[i], their_starts[j], 0.0
            while k < starts[i + 1] or m < their_starts[j + 1]:
                own = features[k] if k < starts[i + 1] else len(weights)
                other = their_features[m] if m < their_starts[j + 1] else len(weights)
                gap = abs((u[k] if own <= other else 0) - (v[m] if other <= own else 0))
                total += weights[min(own, other)] * (gap if power == 1 else gap * gap)
                k, m = k + (own <= other), m + (other <= own)
            tile[i, j] = total


def _csr_arrays(matrix: Points) -> tuple[Array, ...]:
    return tuple(read_only(array) for array in (matrix.indptr, matrix.indices, matrix.data))


@compiled
def _add_product(
    starts: Index,
    features: Index,
    u: Array,
    their_starts: Index,
    points: Index,
    v: Array,
    tile: Array,
) -> None:
    for i in range(len(tile)):
        row = tile[i]
        for k in range(starts[i], starts[i + 1]):
            feature, value = features[k], u[k]
            for m in range(np.uintp(their_starts[feature]), np.uintp(their_starts[feature + 1])):
                row[np.uintp(points[m])] += value * v[m]


@compiled_in_place
def block_products(values: Array, layout: Index, weights: Array, total: Array) -> None:
    """Add `weights` times some `Blocks` to `total`, which is padded as far as the last block."""
    for m in range(len(layout)):
        first, size, offset, stride = layout[m, 0], layout[m, 1], layout[m, 2], layout[m, 3]
        for i in range(size):
            weight, row = weights[first + i], np.uintp(offset + i * stride)
            for j in range(np.uintp(stride if weight else 0)):
                total[np.uintp(first) + j] += weight * values[row + j]


@compiled
def differences_of_pairs(
    matrix: Array, p: Index, n: Index, q: Index, m: Index, block: Array
) -> None:
    """block[a, b] = K[p_a, q_b] - K[n_a, q_b] - K[p_a, m_b] + K[n_a, m_b]."""
    row = np.empty(matrix.shape[1])
    for a in range(len(p)):
        first, second, target = matrix[p[a]], matrix[n[a]], block[a]
        for j in range(len(row)):
            row[j] = first[j] - second[j]
        for b in range(len(q)):
            target[b] = row[np.uintp(q[b])] - row[np.uintp(m[b])]
