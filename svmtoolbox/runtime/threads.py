"""Work on all cores, with BLAS held to one thread meanwhile.

Tiles are too small for BLAS to share out well, and numpy and scipy each bring a thread pool
that spins against the other's. So we split the work ourselves.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class _BlasLimit:
    """One counted limit: it is process-wide, so concurrent calls must share it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.found: list[int] = []

    def hold(self) -> None:
        with self.lock:
            if not self.holders:
                self.found = [library.get_num_threads() for library in _blas_libraries()]
                for library in _blas_libraries():
                    library.set_num_threads(1)
            self.holders += 1

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                for library, count in zip(_blas_libraries(), self.found):
                    library.set_num_threads(count)

    def after_fork(self) -> None:
        """Forget the parent's calls, whose threads do not exist in the child."""
        self.lock = threading.Lock()
        if self.holders:
            self.holders = 1
            self.release()
        vars(_team).clear()


@functools.cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (loads scipy's BLAS, so that it is found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@functools.cache
def _keep_freed_pages() -> None:
    """Free one large block, never touched.

    Until glibc has seen that, it hands every tile's memory back to the system, and fresh pages
    cost more than the kernel values that fill them.
    """
    bytes(30 * 2**20)


class _Team(threading.local):
    size = 0  # outside `cores`
    helpers: ThreadPoolExecutor | None = None
    stop: threading.Event | None = None


_limit, _team = _BlasLimit(), _Team()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.after_fork)


@contextmanager
def cores(size: int | None = None) -> Iterator[int]:
    """Let `share` use `size` threads: by default, as many as BLAS was allowed.

    Floating-point warnings are off inside, since results are checked instead.
    """
    outer = _team.size
    if outer and size is None:
        yield outer
        return
    _limit.hold()
    _keep_freed_pages()
    try:
        _team.size = size or max(_limit.found, default=0) or os.cpu_count() or 1
        with np.errstate(all="ignore"):
            yield _team.size
    finally:
        _team.size = outer
        _limit.release()
        if not outer and _team.helpers:
            helpers, _team.helpers = _team.helpers, None
            helpers.shutdown()


def on_cores(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Run `function` inside `cores`."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if _team.size:
            return function(*args, **kwargs)
        with cores():
            return function(*args, **kwargs)

    return call


@contextmanager
def stoppable(stop: threading.Event | None) -> Iterator[None]:
    """Let `stop` end this thread's work, since only the main thread feels an interrupt."""
    outer, _team.stop = _team.stop, stop
    try:
        yield
    finally:
        _team.stop = outer


def checkpoint() -> None:
    if _team.stop and _team.stop.is_set():
        raise CancelledError


def share(work: Callable[[Any], Any], items: Sequence[Any], nanoseconds: float) -> None:
    """Call `work` on each item, in any order, on the threads that `cores` allows.

    `nanoseconds` is a guess at the whole job. Waking a thread takes a tenth of a millisecond,
    and starting one nearly a whole one.
    """
    queue = list(reversed(items))

    def drain() -> None:
        try:
            while True:
                try:
                    item = queue.pop()
                except IndexError:
                    return
                checkpoint()
                work(item)
        finally:
            queue.clear()  # an error or an interrupt stops the other threads too

    count = min(_team.size, len(items)) - 1
    if count < 1 or nanoseconds < (1.5e5 if _team.helpers else 2e6):
        drain()
        return
    if not _team.helpers:
        _team.helpers = ThreadPoolExecutor(_team.size - 1, "svmtoolbox", _start_helper)
    jobs = [_team.helpers.submit(drain) for _ in range(count)]
    drain()
    for job in jobs:
        if not job.cancel():
            job.result()


def _start_helper() -> None:
    _team.size = 1
    np.seterr(all="ignore")  # this is per thread
