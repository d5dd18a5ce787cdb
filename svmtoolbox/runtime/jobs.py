"""Independent fits through joblib: on local threads, or on whatever backend is configured."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

from ..conventions.inputs import as_scalar, is_omitted
from .progress import progress
from .threads import cores, stoppable

WORTH_THREADS = 30_000  # points over all fits; below, joblib's polling costs more than it saves

Common = TypeVar("Common")
Job = TypeVar("Job")
Done = TypeVar("Done")


@dataclass(eq=False)
class _Parcel:
    """What all jobs read. It is emptied after them, since joblib's cycles would keep it alive."""

    content: Any

    def __sizeof__(self) -> int:
        return 2**20  # joblib sends an argument to a Dask worker once only if it is large

    def close(self) -> None:
        self.content = None


def as_jobs(n_jobs: Any) -> int | None:
    if is_omitted(n_jobs):
        return None
    count = as_scalar("n_jobs", n_jobs)
    if not count or count % 1:
        raise ValueError(f"n_jobs is {count:g}; give a number of workers, or -1 for all cores")
    return int(count)


def run_jobs(
    work: Callable[[Common, Job], Done],
    common: Common,
    jobs: Sequence[Job],
    n_jobs: int | None,
    *,
    points: int,
    verbose: bool,
) -> list[Done]:
    """Return ``[work(common, job) for job in jobs]``. `points` is their total size."""
    results = []
    with (
        cores() as threads,
        progress(verbose, "fits", len(jobs)) as advance,
        closing(_Parcel(common)) as parcel,
        closing(_Batch()) as batch,
    ):
        if n_jobs == 1 or (n_jobs is None and points < WORTH_THREADS and not _configured()):
            done = (work(common, job) for job in jobs)
        else:
            import joblib

            backend = joblib.parallel.get_active_backend(prefer="threads")[0]
            n_jobs = n_jobs or joblib.parallel.get_active_backend()[1]
            n_jobs = n_jobs or (-1 if _configured() else threads)
            form = "generator" if backend.supports_return_generator else "list"
            parallel = joblib.Parallel(n_jobs, prefer="threads", return_as=form)
            done = parallel(joblib.delayed(batch.run)(work, parcel, job) for job in jobs)
        for result in done:
            if batch.errors:
                raise batch.errors.pop(0)
            results.append(result)
            advance(len(results))
    return results


class _Batch:
    """The jobs of one call. After an error or an interrupt, joblib leaves its threads running.

    It also keeps an error in a reference cycle, with all that the failed job held. So on local
    threads, errors go round it.
    """

    def __init__(self, local: bool = True) -> None:
        self.local, self.errors = local, list[Exception]()
        self.stop, self.running = threading.Event(), set[int]()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Batch, (False,)  # other processes are joblib's to stop

    def run(self, work: Callable[[Any, Any], Any], parcel: _Parcel, job: Any) -> Any:
        self.running.add(threading.get_ident())
        try:
            if self.stop.is_set():
                return None
            with stoppable(self.stop), cores(1):
                return work(parcel.content, job)
        except Exception as error:
            if not self.local:
                raise
            self.errors.append(error)
            self.stop.set()
            return None
        finally:
            self.running.discard(threading.get_ident())

    def close(self) -> None:
        self.stop.set()
        while self.running:
            time.sleep(0.005)
        self.errors.clear()


def _configured() -> bool:
    """Tell whether ``joblib.parallel_config`` has chosen something other than local threads."""
    joblib = sys.modules.get("joblib")
    if joblib is None:
        return False
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    return type(backend) is not joblib.parallel.ThreadingBackend
