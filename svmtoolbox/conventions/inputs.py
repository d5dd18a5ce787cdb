"""Conversion of what callers hold into clean float64 arrays, once, at entry.

No function here modifies its argument, but a result may share memory with it.
"""

import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from .errors import row_name, worded
from .frames import locate
from .types import Array, Index, Points


def is_sparse(value: Any) -> bool:
    # Whoever holds a sparse matrix has imported scipy.sparse; others need not pay for it.
    if isinstance(value, np.ndarray):
        return False
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value)


def is_omitted(value: Any) -> bool:
    """Tell whether `value` stands for MATLAB's ``[]``."""
    if isinstance(value, (list, tuple, str)):
        return len(value) == 0
    return value is None or 0 in getattr(value, "shape", ())


def default(value: Any, fallback: Any) -> Any:
    return fallback if is_omitted(value) else value


def take_rows(points: Points, index: Index) -> Points:
    """points[index], which is several times slower on short dense rows."""
    return points[index] if is_sparse(points) else points.take(index, axis=0)


def dense(points: Points) -> Array:
    return points.toarray() if is_sparse(points) else points


def shape_of(value: Any) -> tuple[int, ...]:
    """``np.shape``, but () for what is no array, which its conversion will complain of."""
    try:
        return value.shape if isinstance(value, np.ndarray) else np.shape(value)
    except ValueError:
        return ()


def is_number(value: Any) -> bool:
    """Tell whether `value` is one number, in any of its forms."""
    array = isinstance(value, np.ndarray | np.generic)
    return (
        value.size == 1 and value.dtype.kind in "biuf" if array else isinstance(value, int | float)
    )


def is_column(value: Any) -> bool:
    return shape_of(value)[1:] == (1,)


def as_array(name: str, value: Any, *, finite: bool = True) -> Array:
    """Convert to float64, refusing text, complex numbers, gaps and (by default) NaN and inf."""
    if value is None:
        raise ValueError(f"{name} is required, but it is None")
    if isinstance(value, tuple) and hasattr(value, "_outputs"):
        raise ValueError(
            f"{name} is a whole result ({', '.join(getattr(value, '_fields', ()))}); unpack it, "
            "or call the function that made it with nargout=1 for its first output alone"
        )
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    try:
        raw = np.asarray(dense(value))
    except ValueError:
        raise ValueError(
            worded(
                f"{name} must be a rectangular array, but its rows differ in length; "
                "give every row the same number of entries",
                f"{name} must be a matrix, but is a cell; join its parts with vertcat",
            )
        ) from None
    try:
        if raw.dtype.kind not in "biufO":
            raise TypeError
        array = np.asarray(raw, np.float64)
    except TypeError, ValueError:
        fault = _why_not_real(value, raw)
        raise ValueError(f"{name} must be made of real numbers, but {fault}") from None
    if finite and raw.dtype.kind in "fO":
        check_finite(name, array, value)
    return array


def _why_not_real(value: Any, raw: np.ndarray) -> str:
    """The cause and the remedy, for a `value` whose array `raw` does not convert to float64."""
    if raw.dtype.kind == "c":
        return "is complex; pass its real part, or its two parts as separate columns"
    if raw.dtype.kind == "O" and not raw.ndim:
        if callable(value):
            return "is a function; call it, and pass its result"
        return worded(
            f"is a {type(value).__name__}; pass the numbers themselves, as an array or a list",
            "is a struct; pass the numbers themselves",
        )
    for place, entry in np.ndenumerate(raw):
        if not _is_real(entry):
            where = f" in {_where(value, place)}" if place else ""
            if isinstance(entry, str | bytes):
                return f"holds the text {str(entry)!r}{where}; encode text as numbers"
            missing = str(entry) in ("<NA>", "NaT")
            remedy = "drop or fill missing values" if missing else "convert it to a number"
            return f"holds {' '.join(str(entry).split())[:40]}{where}; {remedy}"
    return f"has the type {raw.dtype}; convert it with astype(float)"


def _is_real(entry: Any) -> bool:
    try:
        return np.ndim(entry) == 0 and isinstance(float(entry), float)
    except TypeError, ValueError:
        return False


def _where(value: Any, place: Any) -> str:
    return locate(value, place[0], place[1] if len(place) > 1 else None)


def check_finite(name: str, array: Array, source: Any = None) -> None:
    """Refuse NaN and inf. `source` is what `array` was made from, whose labels name the place."""
    good = np.isfinite(array)
    if np.count_nonzero(good) < good.size:
        where = f" in {_where(source, np.argwhere(~good)[0])}" if array.ndim else ""
        raise ValueError(f"{name} holds {array[~good][0]}{where}; drop or replace such values")


def transpose_hint(name: str, fits: bool) -> str:
    return f". It looks transposed: try {name}" + worded(".T", "'") if fits else ""


def as_points(name: str, value: Any, dimension: int | None = None) -> Points:
    """Convert to one point per row. A 1-D array is n points, or one if it has `dimension` > 1."""
    points = _as_sparse(name, value) if is_sparse(value) else as_array(name, value)
    if points.ndim > 2:
        raise ValueError(f"{name} has shape {points.shape}; reshape it to one point per row")
    if dimension is not None and points.shape in [(0,), (0, 0)]:
        return np.empty((0, dimension))
    if points.ndim < 2:
        points = points.reshape((1, -1) if points.size == dimension else (-1, 1))
    if dimension is not None and points.shape[1] != dimension:
        raise ValueError(
            f"{name} has {points.shape[1]} columns where {dimension} are expected; "
            "give one point per row, with the same features throughout"
            + transpose_hint(name, points.shape[0] == dimension)
        )
    return points


def _as_sparse(name: str, value: Any) -> Points:
    from scipy.sparse import csr_array

    points = csr_array(value.reshape(1, -1) if value.ndim == 1 else value, copy=True)
    points.data = as_array(name, points.data, finite=False)
    points.sum_duplicates()
    bad = np.flatnonzero(~np.isfinite(points.data))
    if len(bad):
        row = np.searchsorted(points.indptr, bad[0], side="right") - 1
        raise ValueError(
            f"{name} holds {points.data[bad[0]]} in {row_name(row)}; drop or replace such values"
        )
    return points


def as_dense(name: str, value: Any, dimension: int | None = None) -> Array:
    """`as_points` for functions whose result is dense anyway."""
    return as_points(name, dense(value), dimension)


def as_rows(name: str, value: Any, count: int, other: str) -> Points:
    """`as_points` for an array that has one row for each of the `count` entries of `other`."""
    points = as_points(name, value)
    if points.shape == (1, count) or (count == 1 and np.ndim(value) == 1):
        points = points.T  # a row of one feature, or a lone point that was squeezed
    if points.shape[0] != count:
        raise ValueError(
            f"{name} has {points.shape[0]} rows but {other} has {count} entries; "
            f"give one row of {name} for each" + transpose_hint(name, points.shape[1] == count)
        )
    return points


def as_vector(name: str, value: Any, length: int | None = None, *, finite: bool = True) -> Array:
    """Convert a row, a column or a 1-D array to 1-D."""
    if isinstance(value, (float, int)) and length is None and math.isfinite(value):
        return np.array([value], float)
    array = as_array(name, value, finite=False)
    if array.size and max(array.shape, default=1) != array.size:
        raise ValueError(f"{name} must be a row or a column, but has shape {array.shape}")
    vector = array.ravel()
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} must have {length} entries, but has {len(vector)}")
    if finite:
        check_finite(name, vector, value if array.shape[:1] == vector.shape else None)
    return vector


def as_scalar(
    name: str, value: Any, *, least: float = -np.inf, above: float = -np.inf, finite: bool = True
) -> float:
    """Convert to one number, which is at least `least` and greater than `above`."""
    if not isinstance(value, (float, int)):
        array = as_array(name, value, finite=False)
        if array.size != 1:
            raise ValueError(f"{name} must be one number, but has shape {array.shape}")
        value = array.item()
    if value != value or (finite and abs(value) == np.inf):
        raise ValueError(f"{name} is {value}; give a finite number")
    if value < least or value <= above:
        rule = f"at least {least:g}" if value < least else f"greater than {above:g}"
        raise ValueError(f"{name} is {value:g}; it must be {rule}")
    return float(value)


def as_count(name: str, value: Any, least: int = 0) -> int:
    number = as_scalar(name, value, least=least)
    if not number.is_integer():
        raise ValueError(f"{name} is {number:g}; it must be a whole number")
    return int(number)


def as_flag(name: str, value: Any) -> bool:
    return as_scalar(name, default(value, 0)) != 0


def as_index(name: str, value: Any, size: int) -> Index:
    """Convert to 0-based indices into `size` items."""
    index = as_vector(name, value)
    bad = (index < 0) | (index >= size) | (index % 1 != 0)
    if bad.any() or np.asarray(value).dtype == bool:
        found = np.ravel(value)[bad.argmax()]
        raise ValueError(
            worded(
                f"{name} must hold whole numbers from 0 to {size - 1}, not a mask, but holds "
                f"{found}; Python counts from 0, so subtract 1 from MATLAB's indices",
                f"{name} must hold whole numbers from 1 to {size}, but holds "
                f"{index[bad.argmax()] + 1:g}; for a mask, pass find(mask)",
            )
        )
    return index.astype(np.intp)


def _unwrapped(value: Any) -> Any:
    """Text as a str, from any of the arrays that ``loadmat`` makes of it."""
    while isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype == "U1" and value.squeeze().ndim == 1:
        value = "".join(value.ravel())
    return value.decode() if isinstance(value, bytes) else value


def is_text(value: Any) -> bool:
    return isinstance(_unwrapped(value), str)


def as_string(name: str, value: Any) -> str:
    value = _unwrapped(value)
    if not isinstance(value, str):
        found = worded(f"is a {type(value).__name__}", "is not text")
        raise ValueError(f"{name} must be a name in quotes, but {found}")
    return value


def as_text(name: str, value: Any) -> str:
    """Convert a name to lower case."""
    return as_string(name, value).strip().lower()


def look_up[Entry](name: str, value: Any, table: Mapping[str, Entry]) -> Entry:
    key = as_text(name, value)
    if key not in table:
        raise ValueError(f"unknown {name} {key!r}; choose from {', '.join(table)}")
    return table[key]
