"""Independent fits through joblib: on local threads, or on whatever backend is configured."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..conventions.inputs import as_scalar, is_omitted
from .progress import progress
from .threads import cores

WORTH_THREADS = 30_000  # points over all fits; below, joblib's polling costs more than it saves


class Shared:
    """What all jobs read. joblib sends an argument to a Dask worker once only if it is large."""

    def __sizeof__(self) -> int:
        return 2**20


def as_jobs(n_jobs: Any) -> int | None:
    if is_omitted(n_jobs):
        return None
    count = as_scalar("n_jobs", n_jobs)
    if not count or count % 1:
        raise ValueError(f"n_jobs is {count:g}; give a number of workers, or -1 for all cores")
    return int(count)


def run_jobs(
    work: Callable[[Any, Any], Any],
    shared: Shared,
    jobs: Sequence[Any],
    n_jobs: int | None,
    *,
    points: int,
    verbose: bool,
) -> list[Any]:
    """Return ``[work(shared, job) for job in jobs]``. `points` is their total size."""
    results = []
    with cores() as threads, progress(verbose, "fits", len(jobs)) as advance:
        if n_jobs == 1 or (n_jobs is None and points < WORTH_THREADS and not _configured()):
            done = (work(shared, job) for job in jobs)
        else:
            import joblib

            n_jobs = (
                n_jobs
                or joblib.parallel.get_active_backend()[1]
                or (-1 if _configured() else threads)
            )
            parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
            done = parallel(joblib.delayed(_on_one_core)(work, shared, job) for job in jobs)
        for result in done:
            results.append(result)
            advance(len(results))
    return results


def _configured() -> bool:
    """Tell whether ``joblib.parallel_config`` has chosen something other than local threads."""
    joblib = sys.modules.get("joblib")
    if joblib is None:
        return False
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    return type(backend) is not joblib.parallel.ThreadingBackend


def _on_one_core(work: Callable[[Any, Any], Any], shared: Shared, job: Any) -> Any:
    with cores(1):
        return work(shared, job)
