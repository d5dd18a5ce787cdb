"""MATLAB values as one flat vector of doubles. private/svmtoolbox_pack.m and unpack.m mirror this.

A value is its kind, two sizes, and a body:

==========  ===============  ==========================================================
kind        sizes            body
==========  ===============  ==========================================================
0, matrix   rows, columns    the entries, column by column
1, text     1, length        the character codes
2, cell     1, count         the values
3, struct   1, count         a name and a value for each field
4, sparse   rows, columns    a matrix with a (row, column, entry) for each non-zero
5, pages    rows, columns    a matrix of a 3-D array's pages, side by side (replies only)
==========  ===============  ==========================================================
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..conventions.inputs import is_sparse
from ..conventions.types import Array

MATRIX, TEXT, CELL, STRUCT, SPARSE, PAGES = range(6)
DEEPEST = 16
LARGEST = 2**31  # for any size


class Malformed(ValueError):
    def __str__(self) -> str:
        return "the request is truncated or malformed; write the .m files again"


def pack(value: Any) -> Array:
    return np.concatenate(list(_pieces(value)), dtype=float)


def _pieces(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        yield [TEXT, 1, len(value), *value.encode("ascii", "replace")]
    elif isinstance(value, list | dict):
        yield [CELL if isinstance(value, list) else STRUCT, 1, len(value)]
        for item in value if isinstance(value, list) else sum(value.items(), ()):
            yield from _pieces(item)
    elif is_sparse(value):
        entries = value.tocoo()
        yield [SPARSE, *value.shape]
        yield from _pieces(np.column_stack([entries.row + 1, entries.col + 1, entries.data]))
    elif np.ndim(value) == 3:
        yield [PAGES, *value.shape[:2]]
        yield from _pieces(value.reshape(len(value), -1, order="F"))
    else:
        matrix = np.atleast_2d(value)
        yield [MATRIX, *matrix.shape]
        yield matrix.ravel("F")


def unpack(message: Array) -> Any:
    """Read one value, which must fill the message. Matrices are views of it."""
    value, rest = _read(message, 0)
    if len(rest):
        raise Malformed
    return value


def _read(message: Array, depth: int) -> tuple[Any, Array]:
    header, rest = message[:3].tolist(), message[3:]
    if (
        len(header) < 3
        or depth > DEEPEST
        or not all(0 <= x <= LARGEST and x % 1 == 0 for x in header)
    ):
        raise Malformed
    kind, rows, columns = map(int, header)
    if kind in (MATRIX, TEXT) and rows * columns <= len(rest):
        body, rest = rest[: rows * columns], rest[rows * columns :]
        if kind == MATRIX:
            return body.reshape(columns, rows).T, rest
        if ((body >= 0) & (body < 2**16)).all():
            return "".join(map(chr, body.astype(int))), rest
    if kind in (CELL, STRUCT):
        items = []
        for _ in range(columns if kind == CELL else 2 * columns):
            item, rest = _read(rest, depth + 1)
            items.append(item)
        if kind == CELL:
            return items, rest
        if all(isinstance(name, str) for name in items[::2]):
            return dict(zip(items[::2], items[1::2])), rest
    if kind == SPARSE:
        from scipy.sparse import coo_array

        entries, rest = _read(rest, depth + 1)
        if isinstance(entries, np.ndarray) and entries.shape[1] == 3:
            places = entries[:, :2]
            if ((places >= 1) & (places <= (rows, columns))).all():
                return coo_array(
                    (entries[:, 2], places.T.astype(np.intp) - 1), (rows, columns)
                ), rest
    raise Malformed
