"""The process: imports, threads, forks, interrupts, and a read-only install."""

import _thread
import multiprocessing
import os
import shutil
import threading
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import svmtoolbox as svm
from svmtoolbox.runtime import blas, threads
from svmtoolbox.runtime.threads import cores, share

SMALL_SCRIPT = """
import sys, numpy as np, svmtoolbox as svm
heavy = {"numba", "matplotlib", "sklearn", "dask", "joblib", "tqdm", "pandas"}
assert not (heavy | {"scipy"}) & set(sys.modules)
x, y = svm.datasets("gaussian", 250, 0, 0.5, rng=0, nargout=2)
svm.svmval(np.ones((10_000, 2)), *svm.svmclass(x, y, 10)[:3])
svm.svmclass([], y, 10, 0, "numerical", {"matrix": svm.svmkernel(x)}, 0, x)
svm.svmreg(x, y, 10)
svm.svmmulticlassoneagainstall(x, (y + 3) / 2, 2, 10)
print(sorted(heavy & set(sys.modules)))
"""


def test_a_small_script_loads_no_extra_and_not_numba(python):
    assert python("-c", SMALL_SCRIPT) == "[]\n"


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [("plotting", "matplotlib", "plot"), ("estimators", "sklearn", "sklearn")],
)
def test_a_missing_extra_gives_its_install_command(python, module, package, extra):
    script = f"import sys; sys.modules['{package}'] = None\n"
    script += f"try: import svmtoolbox.{module}\nexcept ImportError as e: print(e)"
    assert f'pip install "svmtoolbox[{extra}]"' in python("-c", script)


def weights(seed):
    x, y = svm.datasets("checkers", 3000, rng=seed, nargout=2)
    return svm.svmclass(x, y, 10).w


def process_state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    seed = np.random.get_state()[1].tolist()  # noqa: NPY002
    return (
        pools,
        seed,
        np.geterr(),
        list(warnings.filters),
        threading.active_count(),
        dict(os.environ),
    )


def test_concurrent_calls_agree_and_leave_no_trace():
    expected = [weights(seed) for seed in range(6)]
    before = process_state()
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(pool.map(weights, range(6))), expected)
    assert process_state() == before


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_workers_after_the_parent_has_run(method):
    expected = [weights(0), weights(1)]
    with multiprocessing.get_context(method).Pool(2) as pool:
        np.testing.assert_equal(pool.map_async(weights, [0, 1]).get(120), expected)


@pytest.mark.parametrize("trainer", ["svmclass", "svmmulticlassoneagainstall"])
def test_an_interrupt_stops_a_fit_and_leaves_all_usable(blobs, trainer):
    expected = weights(0)
    before = process_state()[:3]
    x, y = blobs(150_000, None if trainer == "svmclass" else 4)  # minutes of work
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        getattr(svm, trainer)(x, y, *([] if trainer == "svmclass" else [4]), 1e4)
    timer.join()
    assert process_state()[:3] == before
    np.testing.assert_equal(weights(0), expected)


def test_it_works_where_no_cache_can_be_written(python, tmp_path):
    package = tmp_path / "svmtoolbox"
    shutil.copytree(
        Path(svm.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # Plain files where the folders should be block even root.
    blocker = tmp_path / "blocker"
    for path in [
        blocker,
        *(init.with_name("__pycache__") for init in package.rglob("__init__.py")),
    ]:
        path.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker / "below"))
    script = "import svmtoolbox as s; print(s.__file__, "
    script += "s.svmclass([0, 1], [-1, 1], 9, 0, 'linear', solver='smo').w)"
    assert python("-c", script, env=os.environ | places).split() == [
        str(package / "__init__.py"),
        "[-2.",
        "2.]",
    ]


def test_a_limit_that_another_thread_releases_is_lifted():
    entered, left = threading.Event(), threading.Event()

    def outlast():
        with cores():
            entered.set()
            left.wait(10)

    with threadpool_limits(2):
        before, other = process_state()[0], threading.Thread(target=outlast)
        with cores():
            other.start()
            entered.wait(10)
        left.set()
        other.join()
        assert process_state()[0] == before


class PerThreadBlas(threading.local):
    count = 2

    def get_num_threads(self):
        return self.count

    def set_num_threads(self, count):
        self.count = count


def test_helpers_limit_a_blas_whose_count_is_per_thread(monkeypatch):
    library, both, seen = PerThreadBlas(), threading.Barrier(2, timeout=10), []
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [library]))
    with cores():
        share(lambda _: seen.append((both.wait(), library.count)[1]), (0, 1), 1e9)
    assert seen == [1, 1] and library.count == 2


@pytest.mark.parametrize("last", ["the caller", "a helper"])
def test_a_thread_with_no_job_left_helps_with_the_last(last):
    caller, before, seen = threading.get_ident(), threading.active_count(), set()
    started, together = (threading.Barrier(2, timeout=10) for _ in range(2))

    def job(_):
        started.wait()
        if (threading.get_ident() == caller) == (last == "the caller"):
            deadline = time.monotonic() + 10
            while len(threads.pieces(100, 1e6)) == 1 and time.monotonic() < deadline:
                time.sleep(0.001)
            share(lambda _: (together.wait(), seen.add(threading.get_ident())), (0, 1), 1e9)

    with cores(2):
        share(job, (0, 1), np.inf)
    assert len(seen) == 2 and threading.active_count() == before


def test_the_environment_limits_us_where_blas_cannot_be_seen(monkeypatch):
    monkeypatch.setattr(blas, "_libraries", lambda: ([], []))
    for count in (1, 3):
        monkeypatch.setenv("OMP_NUM_THREADS", str(count))
        with cores() as size:
            assert size == count


TINY_FIT = (
    "import svmtoolbox as s; print(s.svmclass([0, 1], [-1, 1], 9, 0, 'linear', solver='smo').w)"
)


def test_it_works_with_compilation_switched_off(python):
    script = "import svmtoolbox as s; x, y = s.datasets('gaussian', 500, rng=0, nargout=2); "
    script += "print(s.svmclass(x, y, 1).obj)"
    plain = python("-c", script, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert float(plain) == pytest.approx(float(python("-c", script)))


def test_a_damaged_or_full_cache_costs_only_a_compilation(python, tmp_path):
    places = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    expected = python("-c", TINY_FIT, env=places)
    files = sorted((tmp_path / "cache").rglob("*.nb[ic]"))
    for path in files:
        path.write_bytes(path.read_bytes()[:20])
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000)); "
    assert files and python("-B", "-c", full + TINY_FIT, env=places) == expected


def test_large_blocks_reuse_their_pages_but_never_those_in_use():
    count = threads.KEPT_BY_MALLOC // 8 + 1
    with threads.cores():
        view = threads.borrowed(count, float)[5:].reshape(-1, 1)
        view[:] = 1
        second = threads.borrowed(count, float)
        assert not np.shares_memory(view, second)
        second[:], room = 2, weakref.ref(threads._team.room)
        del second
        assert (threads.borrowed(count, float) == 2).all() and (view == 1).all()
    assert room() is None
