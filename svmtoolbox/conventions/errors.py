"""The package's errors and warnings."""

import contextlib
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, SupportsInt

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ConvergenceError(RuntimeError):
    """No solver reached a certified optimum. The message names the cause and the remedy.

    Attributes
    ----------
    fit
        The best model found, which can predict. Its ``info.certified`` is False, and its
        ``info.kkt_violation`` says how far it is from the optimum. From an estimator, it is a
        copy of that, with ``info_``. It is None where the function returns no machine.
    """

    def __init__(self, message: str = "", fit: Any = None) -> None:
        super().__init__(message)
        self.fit = fit


class SVMWarning(UserWarning):
    """The answer is certified, but the problem may not be the one that was meant."""


def warn(message: str) -> None:
    """Issue an `SVMWarning` that points at the first caller outside the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SVMWarning, stacklevel=level)


class _Dialect:
    matlab = False  # not per thread: the bridge has a process to itself


@contextlib.contextmanager
def speaking_matlab() -> Iterator[None]:
    """Word the messages for a script that calls through the bridge."""
    before, _Dialect.matlab = _Dialect.matlab, True
    try:
        yield
    finally:
        _Dialect.matlab = before


def worded(python: str, matlab: str) -> str:
    """The same remedy, in the caller's language."""
    return matlab if _Dialect.matlab else python


def row_name(row: SupportsInt, remark: str = "") -> str:
    return worded(f"row {row} (counting from 0{remark})", f"row {int(row) + 1}")


def fewer_outputs(count: int) -> str:
    return worded(f"pass nargout={count}", f"ask for at most {count} outputs")


def release_frames(error: BaseException | None) -> None:
    """Free the arrays that the package's frames hold, since a notebook keeps the last error."""
    while error is not None:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename.startswith(PACKAGE):
                with contextlib.suppress(RuntimeError):  # it is still running
                    frame.clear()
        error = error.__context__


def check_size(what: str, size: int, limit: int, unit: str, alternative: str) -> None:
    """Refuse a job past its stated limit, before anything is allocated."""
    if size > limit:
        raise ValueError(
            f"{what} is limited to {limit:,} {unit}, and this call needs {size:,}; {alternative}"
        )


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional package into its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is missing: install the {extra!r} extra with "
            f'pip install "svmtoolbox[{extra}]" (from a clone: pip install ".[{extra}]")',
            name=error.name,
        ) from error
