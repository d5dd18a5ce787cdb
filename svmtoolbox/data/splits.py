"""Splits of a data set into training and test rows."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from ..conventions.inputs import (
    as_count,
    as_rows,
    as_scalar,
    as_vector,
    is_column,
    is_omitted,
    shape_of,
)
from ..conventions.results import Result, Struct, oriented, returns_all
from ..conventions.training import (
    as_classcode,
    as_signs,
)
from ..conventions.types import (
    Array,
    Index,
    Indices,
    Numbers,
    Points,
    PointsLike,
    Scalar,
    Seed,
    Trait,
)

type Part = tuple[Index, Index]  # the training rows and the test rows of one class


class Rows(Struct):
    app: Indices
    test: Indices


class Split(Result[Points], outputs="xapp yapp xtest ytest indice"):
    xapp: Points
    yapp: Array
    xtest: Points
    ytest: Array
    indice: Rows


class RegFold(Split, outputs="xapp yapp xtest ytest"):
    pass


class RegSplit(Split, outputs="xapp yapp xtest ytest indice"):
    indice: Annotated[Rows, Trait.ROW]


def rounded(value: float) -> int:
    """MATLAB's round, in which halves go up."""
    return int(np.floor(value + 0.5))


def _split(x: PointsLike, y: Numbers, parts: Sequence[Part]) -> dict[str, Any]:
    """Stack the classes' `parts` into the fields of a `Split`."""
    labels = as_vector("y", y)
    points = as_rows("x", x, len(labels), "y")
    points = points[:, 0] if len(shape_of(x)) == 1 and points.shape[1] == 1 else points
    app, test = (np.concatenate(rows) for rows in zip(*parts))
    yapp, ytest = oriented(labels[app], is_column(y)), oriented(labels[test], is_column(y))
    fields = {"xapp": points[app], "yapp": yapp, "xtest": points[test], "ytest": ytest}
    return fields | {"indice": Rows(app=app, test=test)}


def _class_rows(y: Numbers, classcode: Numbers) -> list[Index]:
    """The rows of each class. By default +1 comes before -1, and other labels ascend."""
    labels = as_vector("y", y)
    if is_omitted(classcode):
        if (labels % 1).any():
            raise ValueError("y holds real values, not labels; use nfcvreg or CreateDataAppTestReg")
        classcode = (1, -1) if np.isin(labels, (1, -1)).all() else np.unique(labels)
    codes = as_classcode(classcode, "y", labels)
    missing = codes[~np.isin(codes, labels)]
    if len(missing):
        raise ValueError(
            f"y has no point of class {missing[0]:g}; list its labels, such as "
            f"{np.unique(labels)[:5].tolist()}, in classcode"
        )
    return [np.flatnonzero(labels == code) for code in codes]


def _fold(classes: list[Index], N: Scalar, k: Scalar, first_rounds_down: bool) -> list[Part]:
    """Cut each class into N runs, and hold out run k."""
    folds, fold, total = (
        as_count("N", N, least=2),
        as_count("k", k, least=1),
        sum(map(len, classes)),
    )
    if fold > folds:
        raise ValueError(f"k is {fold}; folds are numbered from 1 to N={folds}")
    if folds > total:
        raise ValueError(f"N is {folds}, so some folds would be empty; give at most {total}")
    parts, dealt = list[Part](), 0
    for rows in classes:
        run = len(rows) // folds if first_rounds_down and not parts else rounded(len(rows) / folds)
        sizes = np.append(np.full(folds - 1, run), len(rows) - run * (folds - 1))
        if sizes.min() <= 0:  # deal the rows as cards, going on from where the last class ended
            sizes = np.bincount(np.arange(dealt, dealt + len(rows)) % folds, minlength=folds)
            dealt += len(rows)
        held = slice(sizes[: fold - 1].sum(), sizes[:fold].sum())
        parts.append((np.delete(rows, held), rows[held]))
    return parts


def _training_count(nbtrain: Numbers, size: int) -> int:
    """Scripts compute it, as in 0.7 * n, so it is rounded. But a bare fraction is a mistake."""
    count = as_scalar("nbtrain", nbtrain, least=0)
    if count < 1:
        raise ValueError(
            f"nbtrain is {count:g}, but it is a number of rows, not a fraction; "
            f"for that share of the {size} rows, give {max(1, rounded(count * size))}"
        )
    return rounded(count)


def _drawn(rows: Index, count: int, rng: np.random.Generator) -> Part:
    if count > len(rows):
        raise ValueError(f"nbtrain asks for {count} rows out of {len(rows)}; lower it")
    rows = rng.permutation(rows)
    return rows[:count], rows[count:]


@returns_all
def nfcv(
    x: PointsLike,
    y: Numbers,
    N: Scalar,
    k: Scalar,
    classcode: Numbers = None,
    *,
    nargout: int | None = None,
) -> Split:
    """Hold out fold k of N from each class, without shuffling.

    The first class is cut into runs of floor(n1 / N) rows and the others of round(n_s / N).
    The last run takes what remains. Where that would leave a run empty, the class is shared
    out evenly instead, so that no fold is empty.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (n,)
    N, k : int
        Folds are numbered from 1, as in MATLAB.
    classcode : array_like, optional
        All the labels, in the order of the outputs. By default (1, -1), or others ascending.

    Returns
    -------
    xapp, yapp, xtest, ytest : ndarray
        Each lists the classes one after another.
    indice : struct
        Their 0-based rows, as ``app`` and ``test``.

    Examples
    --------
    >>> nfcv(range(4), [1, -1, 1, -1], 2, 1).indice.test
    array([0, 1])
    """
    return Split(**_split(x, y, _fold(_class_rows(y, classcode), N, k, first_rounds_down=True)))


@returns_all
def nfcvreg(
    x: PointsLike, y: Numbers, N: Scalar, k: Scalar, *, nargout: int | None = None
) -> RegFold:
    """Hold out fold k of N, in runs of round(n / N) rows, without shuffling.

    Where that would leave a fold empty, the rows are shared out evenly instead.

    Parameters
    ----------
    x, y, N, k
        As in `nfcv`.

    Returns
    -------
    xapp, yapp, xtest, ytest : ndarray

    Examples
    --------
    >>> nfcvreg(range(5), [5, 6, 7, 8, 9], 2, 2).ytest
    array([8., 9.])
    """
    rows = np.arange(len(as_vector("y", y)))
    return RegFold(**_split(x, y, _fold([rows], N, k, first_rounds_down=False)))


@returns_all
def CreateDataAppTest(
    x: PointsLike,
    y: Numbers,
    nbtrain: Numbers,
    classcode: Numbers = None,
    *,
    rng: Seed = None,
    nargout: int | None = None,
) -> Split:
    """Split at random, class by class.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (n,)
    nbtrain : int or pair of int
        Class s gives round(nbtrain n_s / n) training rows. A pair gives the counts for +1 and -1.
    classcode : array_like, optional
        As in `nfcv`.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    xapp, yapp, xtest, ytest, indice
        As in `nfcv`, shuffled within each class.

    Examples
    --------
    >>> CreateDataAppTest(range(6), [1, 1, 1, 1, -1, -1], 3, rng=0).yapp
    array([ 1.,  1., -1.])
    """
    wanted, generator = as_vector("nbtrain", nbtrain), np.random.default_rng(rng)
    if len(wanted) == 2:
        as_signs("y", y)
        classes = _class_rows(y, (1, -1))
        counts = [_training_count(n, len(rows)) if n else 0 for n, rows in zip(wanted, classes)]
    else:
        classes = _class_rows(y, classcode)
        size = sum(map(len, classes))
        counts = [rounded(_training_count(wanted, size) * len(rows) / size) for rows in classes]
    if not any(counts):
        raise ValueError(
            f"nbtrain leaves no training row; give at least {len(classes)}, one for each class"
        )
    parts = [_drawn(rows, count, generator) for rows, count in zip(classes, counts)]
    return Split(**_split(x, y, parts))


@returns_all
def CreateDataAppTestReg(
    x: PointsLike, y: Numbers, nbtrain: Numbers, *, rng: Seed = None, nargout: int | None = None
) -> RegSplit:
    """Split at random into `nbtrain` rows and the rest.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (n,)
    nbtrain : int
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    xapp, yapp, xtest, ytest, indice
        As in `nfcv`, shuffled.

    Examples
    --------
    >>> len(CreateDataAppTestReg(range(6), range(6), 4, rng=0).ytest)
    2
    """
    rows = np.arange(len(as_vector("y", y)))
    part = _drawn(rows, _training_count(nbtrain, len(rows)), np.random.default_rng(rng))
    return RegSplit(**_split(x, y, [part]))
