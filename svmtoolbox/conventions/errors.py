"""The package's errors and warnings."""

import contextlib
import os
import sys
import traceback
import warnings
from collections.abc import Iterator

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ConvergenceError(RuntimeError):
    """No solver reached a certified optimum. The message names the cause and the remedy."""


class SVMWarning(UserWarning):
    """The answer is certified, but the problem may not be the one that was meant."""


def warn(message: str) -> None:
    """Issue an `SVMWarning` that points at the first caller outside the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SVMWarning, stacklevel=level)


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
