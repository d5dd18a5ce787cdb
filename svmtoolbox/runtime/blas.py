"""Holding BLAS to one thread, and giving its threads back.

Most builds have one thread count for the process, so concurrent calls must share one counted
limit. MKL and the OpenMP builds of OpenBLAS have a count for each thread.
"""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

type Library = Any  # a threadpoolctl.LibController, which is not loaded until it is needed


@functools.cache
def _libraries() -> tuple[list[Library], list[Library]]:
    """The loaded libraries whose count is the process's, and those whose count is a thread's."""
    import scipy.linalg  # noqa: F401  (loads scipy's BLAS, so that it is found)
    from threadpoolctl import ThreadpoolController

    shared: list[Library] = []
    own: list[Library] = []
    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        openmp = getattr(library, "threading_layer", None) == "openmp"
        (own if openmp or library.internal_api == "mkl" else shared).append(library)
    return shared, own


def _swap(libraries: list[Library], counts: list[int]) -> list[int]:
    """Set the thread counts, and return what they were."""
    found = [library.get_num_threads() for library in libraries]
    for library, count, old in zip(libraries, counts, found):
        if count == old:
            continue
        library.set_num_threads(count)
        # Since threadpoolctl 3.8, the thread that sets a count would otherwise lock others out.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()
    return found


class _CountedLimit:
    """The first call to enter sets it, and the last to leave lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.found: list[int] = []

    def hold(self) -> None:
        shared = _libraries()[0]
        with self.lock:
            if not self.holders:
                self.found = _swap(shared, [1] * len(shared))
            self.holders += 1

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                _swap(_libraries()[0], self.found)

    def after_fork(self) -> None:
        """Forget the parent's calls, whose threads do not exist in the child."""
        self.lock = threading.Lock()
        if self.holders:
            self.holders = 1
            self.release()


_limit = _CountedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.after_fork)


def limit_this_thread() -> list[int]:
    """Set to 1 the counts that are this thread's own, and return what they were."""
    own = _libraries()[1]
    return _swap(own, [1] * len(own))


@contextmanager
def single_threaded() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of threads that the user allows."""
    _limit.hold()
    found = limit_this_thread()
    try:
        yield max(_limit.found + found, default=0) or _allowed_by_environment()
    finally:
        _swap(_libraries()[1], found)
        _limit.release()


def _allowed_by_environment() -> int:
    """For a BLAS that threadpoolctl cannot see, such as Apple's Accelerate."""
    for variable in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        count = os.environ.get(variable, "").partition(",")[0].strip()
        if count.isdecimal() and int(count):
            return int(count)
    return os.process_cpu_count() or 1
