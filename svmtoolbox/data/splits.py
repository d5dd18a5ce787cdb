"""Splits of a data set into training and test rows."""

from typing import Any

import numpy as np

from ..conventions.inputs import (
    Index,
    as_count,
    as_rows,
    as_vector,
    default,
    is_column,
)
from ..conventions.outputs import Named, Struct, oriented, outputs


def rounded(value: float) -> int:
    """MATLAB's round, in which halves go up."""
    return int(np.floor(value + 0.5))


def _split(x: Any, y: Any, parts: list[tuple[Index, Index]]) -> Named:
    """Stack the (training, test) rows of each class."""
    labels = as_vector("y", y)
    points = as_rows("x", x, len(labels), "y")
    points = points[:, 0] if np.ndim(x) == 1 and points.shape[1] == 1 else points
    app, test = (np.concatenate(rows) for rows in zip(*parts))
    yapp, ytest = oriented(labels[app], is_column(y)), oriented(labels[test], is_column(y))
    named = {"xapp": points[app], "yapp": yapp, "xtest": points[test], "ytest": ytest}
    return named | {"indice": Struct(app=app, test=test)}


def _class_rows(y: Any, classcode: Any) -> list[Index]:
    labels, codes = as_vector("y", y), as_vector("classcode", default(classcode, (1, -1)))
    missing = codes[~np.isin(codes, labels)]
    if len(missing):
        raise ValueError(
            f"y has no point of class {missing[0]:g}; list its labels, such as "
            f"{np.unique(labels)[:5].tolist()}, in classcode"
        )
    return [np.flatnonzero(labels == code) for code in codes]


def _fold(rows: Index, N: Any, k: Any, whole: Any) -> tuple[Index, Index]:
    """Cut `rows` into N runs of ``whole(len(rows) / N)``, and hold out run k."""
    N, k = as_count("N", N, least=1), as_count("k", k, least=1)
    if k > N:
        raise ValueError(f"k is {k}; folds are numbered from 1 to N={N}")
    run = whole(len(rows) / N)
    held = slice((k - 1) * run, k * run if k < N else None)
    return np.delete(rows, held), rows[held]


@outputs("xapp yapp xtest ytest indice")
def nfcv(
    x: Any, y: Any, N: Any, k: Any, classcode: Any = (1, -1), *, nargout: int | None = None
) -> Named:
    """Hold out fold k of N from each of two classes, without shuffling.

    The first class is cut into runs of floor(n1 / N) rows and the second of round(n2 / N).
    The last run takes what remains.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (n,)
    N, k : int
        Folds are numbered from 1, as in MATLAB.
    classcode : array_like, shape (2,)
        The two labels. Rows with any other are dropped.

    Returns
    -------
    xapp, yapp, xtest, ytest : ndarray
        Each lists the first class, then the second.
    indice : struct
        Their 0-based rows, as ``app`` and ``test``.

    Examples
    --------
    >>> nfcv(range(4), [1, -1, 1, -1], 2, 1).indice.test
    array([0, 1])
    """
    first, second = _class_rows(y, as_vector("classcode", default(classcode, (1, -1)), 2))
    return _split(x, y, [_fold(first, N, k, int), _fold(second, N, k, rounded)])


@outputs("xapp yapp xtest ytest")
def nfcvreg(x: Any, y: Any, N: Any, k: Any, *, nargout: int | None = None) -> Named:
    """Hold out fold k of N, in runs of round(n / N) rows, without shuffling.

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
    return _split(x, y, [_fold(np.arange(len(as_vector("y", y))), N, k, rounded)])


def _drawn(rows: Index, count: Any, rng: np.random.Generator) -> tuple[Index, Index]:
    count = as_count("nbtrain", count)
    if count > len(rows):
        raise ValueError(f"nbtrain asks for {count} rows out of {len(rows)}; lower it")
    rows = rng.permutation(rows)
    return rows[:count], rows[count:]


@outputs("xapp yapp xtest ytest indice")
def CreateDataAppTest(
    x: Any,
    y: Any,
    nbtrain: Any,
    classcode: Any = (1, -1),
    *,
    rng: Any = None,
    nargout: int | None = None,
) -> Named:
    """Split at random, class by class.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (n,)
    nbtrain : int or pair of int
        Class s gives round(nbtrain n_s / n) training rows. A pair gives the counts for +1 and -1.
    classcode : array_like
        The labels, in the order of the outputs.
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
    wanted, rng = as_vector("nbtrain", nbtrain), np.random.default_rng(rng)
    classes = _class_rows(y, (1, -1) if len(wanted) == 2 else classcode)
    counts: Any = wanted
    if len(wanted) != 2:
        share = as_count("nbtrain", np.floor(wanted + 0.5))
        counts = [rounded(share * len(rows) / np.size(y)) for rows in classes]
    return _split(x, y, [_drawn(rows, count, rng) for rows, count in zip(classes, counts)])


@outputs("xapp yapp xtest ytest indice")
def CreateDataAppTestReg(
    x: Any, y: Any, nbtrain: Any, *, rng: Any = None, nargout: int | None = None
) -> Named:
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
    return _split(x, y, [_drawn(rows, nbtrain, np.random.default_rng(rng))])
