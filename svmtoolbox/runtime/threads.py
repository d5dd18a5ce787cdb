"""Work on all cores, with BLAS held to one thread meanwhile.

Tiles are too small for BLAS to share out well, and numpy and scipy each bring a thread pool
that spins against the other's. So we split the work ourselves.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import blas

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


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


_team = _Team()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_team).clear())


@contextmanager
def cores(size: int | None = None) -> Iterator[int]:
    """Let `share` use `size` threads: by default, as many as BLAS was allowed.

    Floating-point warnings are off inside, since results are checked instead.
    """
    outer = _team.size
    if outer and size is None:
        yield outer
        return
    _keep_freed_pages()
    try:
        with blas.single_threaded() as allowed, np.errstate(all="ignore"):
            _team.size = size or allowed
            yield _team.size
    finally:
        _team.size = outer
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
    try:
        drain()
    finally:
        jobs = [job for job in jobs if not job.cancel()]
        wait(jobs)
    while jobs:
        jobs.pop().result()  # popped, since an error that this frame held would be a cycle


def _start_helper() -> None:
    _team.size = 1
    blas.limit_this_thread()
    np.seterr(all="ignore")  # this is per thread
