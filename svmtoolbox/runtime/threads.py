"""Work on all cores, with BLAS held to one thread meanwhile.

Tiles are too small for BLAS to share out well, and numpy and scipy each bring a thread pool
that spins against the other's. So we split the work ourselves.
"""

import functools
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np

from . import blas

WAKING, STARTING = 1.5e5, 6e5  # nanoseconds of work that repay waking a helper, and starting one
PIECES = 8  # into which a shared job is cut: enough to keep the threads busy to the end
LEAST_PIECE = WAKING / 4  # nanoseconds: several times the Python around a piece
PIECE_NANOSECONDS = 2e7  # the longest piece, after which an interrupt is felt
KEPT_BY_MALLOC = 30 * 2**20  # bytes: glibc keeps no larger block for its next request


@functools.cache
def _keep_freed_pages() -> None:
    """Free one large block, never touched.

    Until glibc has seen that, it hands every tile's memory back to the system, and fresh pages
    cost more than the kernel values that fill them.
    """
    bytes(KEPT_BY_MALLOC)


class _Task:
    """Items that several threads take one at a time. The first error stops them all.

    Once none is left to take, those in hand divide so many `threads` among their own work.
    """

    def __init__(
        self, work: Callable[[Any], Any] | None, items: Sequence[Any], threads: int
    ) -> None:
        self.work, self.items, self.threads = work, list(reversed(items)), threads
        self.outer = _team.task  # of which this is one item's work
        self.errors: list[BaseException] = []
        self.busy: list[threading.Lock] = []  # one for each thread that has joined in
        self.working: set[int] = set()  # those that have not left again

    def drain(self) -> None:
        before = _team.size, _team.task
        _team.size, _team.task = 1, self
        self.working.add(threading.get_ident())
        try:
            while self.work and not self.errors:
                if self.outer and self.outer.errors:
                    raise CancelledError
                try:
                    item = self.items.pop()
                except IndexError:
                    return
                self.work(item)
        except BaseException as error:
            self.errors.append(error)
        finally:
            self.working.discard(threading.get_ident())
            _team.size, _team.task = before

    def finish(self) -> None:
        """Wait for the helpers that have begun; one that wakes later finds nothing to do."""
        try:
            for lock in self.busy:
                with lock:
                    pass
        except BaseException as error:  # an interrupt
            self.errors.append(error)
        self.work = None
        if self.errors:
            try:
                raise self.errors[0]
            finally:
                self.errors = [CancelledError()]  # the error holds this frame: avoid a cycle


class _Team(threading.local):
    size = 0  # outside `cores`
    helpers: list[threading.Thread] | None = None
    inbox: SimpleQueue[_Task | None]
    task: _Task | None = None
    room: np.ndarray | None = None  # see `borrowed`
    borrower: Callable[[], np.ndarray | None]


_team = _Team()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_team).clear())


def _help(inbox: SimpleQueue[_Task | None]) -> None:
    blas.limit_this_thread()
    np.seterr(all="ignore")  # this is per thread
    while task := inbox.get():
        lock = threading.Lock()
        with lock:
            task.busy.append(lock)
            task.drain()
    _dismiss_helpers()


def _threads() -> int:
    """How many may share this thread's work."""
    task = _team.task
    spare = task.threads // len(task.working) if task and not task.items else 0
    return max(_team.size, spare)


def _dismiss_helpers() -> None:
    helpers, _team.helpers = _team.helpers or [], None
    for _ in helpers:
        _team.inbox.put(None)
    for helper in helpers:
        helper.join()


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
    with blas.single_threaded() as allowed, np.errstate(all="ignore"):
        _team.size = size or allowed
        try:
            yield _team.size
        finally:
            _team.size = outer
            if not outer:
                _team.room = None
                _dismiss_helpers()


def on_cores[**Arguments, Returned](
    function: Callable[Arguments, Returned],
) -> Callable[Arguments, Returned]:
    """Run `function` inside `cores`."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if _team.size:
            return function(*args, **kwargs)
        with cores():
            return function(*args, **kwargs)

    return call


def borrowed(count: int, dtype: Any) -> np.ndarray:
    """``np.empty``, in the pages of this thread's last large request if nothing uses them any more.

    Fresh pages cost more than the kernel values that fill them. They are kept until `cores` ends.
    """
    size = count * np.dtype(dtype).itemsize
    if size <= KEPT_BY_MALLOC or not _team.size:
        return np.empty(count, dtype)
    if _team.room is None or len(_team.room) < size or _team.borrower() is not None:
        _team.room = None
        _team.room = np.empty(size * 3 // 2, np.uint8)  # blocks grow, and idle pages cost nothing
    lent = np.frombuffer(_team.room.data, dtype, count)  # all its views keep this alive
    _team.borrower = weakref.ref(lent)
    return lent


def checkpoint() -> None:
    """End this thread's work if its task has failed, since only the main one feels an interrupt."""
    if _team.task and _team.task.errors:
        raise CancelledError


def share(work: Callable[[Any], Any], items: Sequence[Any], nanoseconds: float) -> None:
    """Call `work` on each item, in any order, on the threads that `cores` allows.

    `nanoseconds` is a guess at the whole job. If it is infinite, the items are long, and threads
    that find none left will help with those still in hand.
    """
    threads = _threads()
    count = min(threads, len(items)) - 1
    if count < 1 or nanoseconds < (WAKING if _team.helpers else STARTING):
        for item in items:
            checkpoint()
            work(item)
        return
    if _team.helpers is None:
        _team.helpers, _team.inbox = [], SimpleQueue()
    while len(_team.helpers) < count:
        helper = threading.Thread(target=_help, args=(_team.inbox,), name="svmtoolbox", daemon=True)
        helper.start()
        _team.helpers.append(helper)
    task = _Task(work, items, threads if nanoseconds == math.inf else 1)
    for _ in range(count):
        _team.inbox.put(task)
    task.drain()
    task.finish()


def pieces(count: int, nanoseconds: float, lanes: int = 1, fixed: bool = False) -> list[slice]:
    """Cover range(count) with whole lanes. `fixed` cuts depend on the job alone, so sums repeat.

    A thread that works alone cuts no more than it must: each cut may make it wait for the GIL.
    """
    wanted = min(PIECES, nanoseconds / LEAST_PIECE) if fixed or _threads() > 1 else 1
    wanted = max(wanted, nanoseconds / PIECE_NANOSECONDS)
    if wanted < 2 or not count:
        return [slice(0, count)]
    step = math.ceil(count / wanted / lanes) * lanes
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
