"""Points that stand in a text file, and files that are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np

from .inputs import as_array, as_count, as_index, as_string
from .results import Struct
from .structs import as_field, has_field
from .types import Array, Index, Indices, IndicesLike, PathLike, Scalar, Text


class NamesFile(Protocol):
    """A struct that stands for some lines of a file."""

    datafile: Text
    indice: IndicesLike
    dimension: Scalar


class FileRows(Struct):
    datafile: str
    indice: Indices
    dimension: int


def as_path(name: str, value: Any) -> Path:
    return Path(value if isinstance(value, os.PathLike) else as_string(name, value))


def fileaccess(datafile: Text | PathLike, indice: IndicesLike, dimension: Scalar) -> Array:
    """Read some points from a text file, which has one on each line.

    A struct with these three fields may stand for the points in `svmclassLS`, `svmclassL2LS`,
    `svmregLS` and `svmval`.

    Parameters
    ----------
    datafile : str or path
        Numbers between blanks, in UTF-8. Empty lines do not count.
    indice : array_like of int
        The 0-based lines, in any order.
    dimension : int
        The numbers on each line.

    Returns
    -------
    X : ndarray, shape (len(indice), dimension)

    Examples
    --------
    >>> fileaccess("points.txt", [2, 0], 3)  # doctest: +SKIP
    """
    path, width = as_path("datafile", datafile), as_count("dimension", dimension, least=1)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        table = np.loadtxt(lines, ndmin=2, comments=None) if any(map(str.strip, lines)) else None
    except ValueError as error:
        raise ValueError(
            f"datafile {str(path)!r} is no table of numbers ({str(error).partition(';')[0]}); give "
            f"UTF-8 text with {width} numbers between blanks on each line"
        ) from None
    if table is None or table.shape[1] != width:
        found = 0 if table is None else table.shape[1]
        raise ValueError(
            f"dimension is {width}, but the lines of {str(path)!r} have {found} numbers"
        )
    return as_array(f"datafile {str(path)!r}", table[as_index("indice", indice, len(table))])


def names_file(value: Any) -> bool:
    plain = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return not plain and not hasattr(value, "columns") and has_field(value, "datafile")


def from_file(name: str, value: Any) -> Any:
    """The points that a struct names; anything else as it is."""
    if not names_file(value):
        return value
    return fileaccess(
        *(as_field(name, value, field) for field in ("datafile", "indice", "dimension"))
    )


def rows_of_file(struct: Any, rows: Index) -> FileRows:
    """The struct for some `rows` of those that `struct` names."""
    path, lines, width = (as_field("x", struct, f) for f in ("datafile", "indice", "dimension"))
    indice = np.ravel(lines).astype(np.intp)[rows]
    return FileRows(
        datafile=str(as_path("datafile", path)),
        indice=indice,
        dimension=as_count("dimension", width),
    )


def write_whole(path: PathLike, write: Callable[[BinaryIO], object]) -> None:
    """If `write` fails, a file that was at `path` stays as it was."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"path is {str(path)!r}, but its folder does not exist; create it")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
