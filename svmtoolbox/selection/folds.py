"""The splits of a cross-validation: for each, the rows to train on and the rows held out."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np

from ..conventions.inputs import as_count, as_index
from ..conventions.types import Array, Index, Numbers, Points, Seed

type Split = tuple[Index, Index]


class Splitter(Protocol):
    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[Any, Any]]: ...
    def get_n_splits(self) -> int: ...


type FoldsLike = Numbers | Splitter | Iterable[tuple[Numbers, Numbers]]


def as_splits(
    folds: Any, points: Points, y: Array, strata: Index, groups: Numbers, rng: Seed
) -> list[Split]:
    size = len(y)
    if hasattr(folds, "get_n_splits"):
        folds = folds.split(np.zeros((size, 1)) if points is None else points, y, groups)
    elif groups is not None:
        raise ValueError("groups is for a splitter; give folds=GroupKFold(), or folds=groups")
    folds = list(folds) if isinstance(folds, Iterator) else folds
    if not _lists_splits(folds):
        dealt = (
            _dealt(folds, strata, rng)
            if np.size(np.asarray(folds, object)) == 1
            else _named(folds, size)
        )
        return [
            (np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in range(dealt.max() + 1)
        ]
    splits = [
        (as_index("folds", train, size), as_index("folds", test, size)) for train, test in folds
    ]
    for train, test in splits:
        if not (len(train) and len(test)) or np.isin(test, train).any():
            raise ValueError("each split of folds needs rows to train on, and others to hold out")
    return splits


def _lists_splits(folds: Any) -> bool:
    first = folds[0] if isinstance(folds, list | tuple) and folds else None
    return isinstance(first, list | tuple) and len(first) == 2 and np.ndim(first[0]) == 1


def _dealt(folds: Numbers, strata: Index, rng: Seed) -> Index:
    """Shuffle each stratum, and deal its rows out to the folds in turn."""
    size, count = len(strata), as_count("folds", folds, least=2)
    if count > size:
        raise ValueError(f"folds is {count}, but there are only {size} rows; lower it")
    order, dealt = np.random.default_rng(rng).permutation(size), np.empty(size, np.intp)
    dealt[order[np.argsort(strata[order], kind="stable")]] = np.arange(size) % count
    return dealt


def _named(folds: Numbers, size: int) -> Index:
    """Number the labels of the folds from 0."""
    labels, numbers = np.asarray(folds, object).ravel(), dict[Any, int]()
    if len(labels) != size or any(str(label) in ("nan", "None", "<NA>", "NaT") for label in labels):
        raise ValueError(
            f"folds must be a count, or {size} labels with none missing; it has {len(labels)}"
        )
    dealt = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    if len(numbers) < 2:
        raise ValueError(
            "folds has one label only, which leaves nothing to train on; give two or more"
        )
    return dealt
