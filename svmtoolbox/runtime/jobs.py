"""Independent fits: on local threads, or through joblib on whatever backend is configured."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..conventions.inputs import as_scalar, is_omitted
from ..conventions.types import Scalar
from .progress import progress
from .threads import cores, share

WORTH_THREADS = 1000  # variables of a solve: a smaller one is mostly Python, and holds the GIL


def as_jobs(n_jobs: Scalar) -> int | None:
    if is_omitted(n_jobs):
        return None
    count = as_scalar("n_jobs", n_jobs)
    if not count or count % 1:
        raise ValueError(f"n_jobs is {count:g}; give a number of workers, or -1 for all cores")
    return int(count)


def run_jobs[Common, Job, Done](
    work: Callable[[Common, Job], Done],
    common: Common,
    jobs: Sequence[Job],
    n_jobs: int | None,
    *,
    variables: float,
    verbose: bool,
) -> list[Done]:
    """Return ``[work(common, job) for job in jobs]``. Their solves have so many `variables`."""
    backend, workers = _configured()
    workers, results = n_jobs or workers, dict[int, Done]()
    with progress(verbose, "jobs", len(jobs)) as advance:

        def keep(number: int, result: Done) -> None:
            results[number] = result
            advance(len(results))

        if backend is not None and workers != 1:
            _through_joblib(work, common, jobs, backend, workers or -1, keep)
        else:
            if workers and workers < 0:  # as joblib counts
                workers = max(1, (os.process_cpu_count() or 1) + 1 + workers)
            with cores(None if workers == 1 else workers):
                threaded = workers > 1 if workers else variables >= WORTH_THREADS
                nanoseconds = math.inf if threaded else 0
                share(lambda i: keep(i, work(common, jobs[i])), range(len(jobs)), nanoseconds)
    return [results[number] for number in range(len(jobs))]


def _configured() -> tuple[Any, int | None]:
    """The backend that ``joblib.parallel_config`` has chosen, unless it is threads; and n_jobs."""
    joblib = sys.modules.get("joblib")
    if joblib is None:
        return None, None
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    local = type(backend) is joblib.parallel.ThreadingBackend
    return None if local else backend, joblib.parallel.get_active_backend()[1]


@dataclass(eq=False)
class _Parcel:
    """What all jobs read. It is emptied after them, since joblib's cycles would keep it alive."""

    content: Any

    def __sizeof__(self) -> int:
        return 2**20  # joblib sends an argument to a Dask worker once only if it is large


def _through_joblib[Common, Job, Done](
    work: Callable[[Common, Job], Done],
    common: Common,
    jobs: Sequence[Job],
    backend: Any,
    workers: int,
    keep: Callable[[int, Done], None],
) -> None:
    import joblib

    parcel, form = _Parcel(common), "generator" if backend.supports_return_generator else "list"
    try:
        calls = (joblib.delayed(_on_one_core)(work, parcel, job) for job in jobs)
        for number, result in enumerate(joblib.Parallel(workers, return_as=form)(calls)):
            keep(number, result)
    finally:
        parcel.content = None


def _on_one_core[Common, Job, Done](
    work: Callable[[Common, Job], Done], parcel: _Parcel, job: Job
) -> Done:
    with cores(1):
        return work(parcel.content, job)
