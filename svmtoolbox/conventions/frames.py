"""Tables with named columns, such as pandas' frames, which is never imported here."""

from typing import Any

from .errors import row_name


def column_names(value: Any) -> tuple[str, ...]:
    """The names of a table's columns; none for an array."""
    return tuple(map(str, getattr(value, "columns", ())))


def in_order(name: str, value: Any, wanted: tuple[str, ...]) -> Any:
    """Put the columns of a table, or the entries of one of its rows, in the order `wanted`."""
    if not wanted:
        return value
    one_row = hasattr(value, "iloc") and not hasattr(value, "columns")
    labels = list(value.index if one_row else getattr(value, "columns", ()))
    names = tuple(map(str, labels))
    if not names or names == wanted:
        return value
    unnamed = any(all(label.isdecimal() for label in side) for side in (names, wanted))
    found = len(set(wanted)) == len(wanted) and all(names.count(label) == 1 for label in wanted)
    if found and (len(names) == len(wanted) or not unnamed):
        return value[[labels[names.index(label)] for label in wanted]]
    if unnamed or (one_row and len(wanted) == 1):
        return value
    missing = [label for label in wanted if label not in names]
    fault = f"lacks the column {missing[0]!r}" if missing else "has columns that share a name"
    raise ValueError(
        f"{name} {fault}; give it the columns {', '.join(wanted[:8])}"
        f"{', ...' if len(wanted) > 8 else ''}, or pass an array to match them by place"
    )


def locate(value: Any, row: int, column: int | None) -> str:
    """Name an entry as its owner would look for it."""
    place = row_name(row)
    if hasattr(value, "iloc") and str(value.index[row]) != str(row):
        place = row_name(row, f"; its label is {value.index[row]}")
    names = column_names(value)
    return f"{place}, column {names[column]!r}" if names and column is not None else place
