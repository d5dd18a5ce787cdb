"""Progress bars, shown only for verbose calls that last."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY = 0.5  # seconds before a bar appears


@contextmanager
def progress(verbose: bool, title: str, total: int | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes how much of `total` is done; None if that is unknown."""
    if not verbose:
        yield lambda done: None
        return
    from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # tqdm's monitor thread would outlive the call

    Bar.set_lock(threading.RLock())  # its default lock would fix the multiprocessing start method
    with Bar(desc=title, total=total, delay=DELAY, miniters=0) as bar:
        yield lambda done: bar.update(max(0, min(total or math.inf, math.floor(done)) - bar.n))
