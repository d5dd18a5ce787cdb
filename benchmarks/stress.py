"""Solve random hard problems, and count how they end: python benchmarks/stress.py 20000.

An independent check judges every answer. Where the problem is one that LIBSVM also solves, its
objective is a second opinion, and a refusal of ours is a fault if LIBSVM reaches its tolerance.
With --wide, the problems go to all the other public functions, as in tests/trials.
"""

import argparse
import gc
import signal
import sys
import time
import traceback
import tracemalloc
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.svm import SVC, SVR
from tables import show
from threadpoolctl import threadpool_limits

from svmtoolbox import ConvergenceError

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import judge  # noqa: E402
import problems  # noqa: E402
import trials  # noqa: E402

PATIENCE = 60  # seconds, after which a problem counts as a hang
WEIGHED, KEPT = 11, 200_000  # one trial in so many has its memory traced; the bytes that may remain


def libsvm(case):
    """LIBSVM's signed weights and their true KKT violation, if it handles such a problem."""
    if case.machine not in ("class", "reg") or case.phi is not None or np.isinf(case.C):
        return None, np.inf
    K, size = case.matrix(), len(case.y)
    options = {"C": case.C, "kernel": "precomputed", "max_iter": 200_000}
    epsilon = problems.tube(case)
    peer, y = (
        (SVC(**options), case.y)
        if case.machine == "class"
        else (SVR(epsilon=epsilon, **options), case.target)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            peer.fit(K.astype(float) + case.ridge * np.eye(size), y)
        except ValueError:
            return None, np.inf
    w = judge.expand(peer.dual_coef_, peer.support_, size).clip(-case.C, case.C)
    f = K @ w + case.ridge * w + peer.intercept_
    scale = 1 if case.machine == "class" else y.std() or 1
    if judge.EPS * (np.abs(K) @ np.abs(w)).max() > 1e-3 * scale:  # float64 could not evaluate it
        return w, np.inf
    if case.machine == "class":
        return w, judge.violation(y * f - 1, np.abs(w), case.C)
    slope, alpha = np.append(f - y, y - f) + epsilon, np.append(w, -w).clip(0)
    return w, judge.violation(slope, alpha, case.C) / scale


def solvable(case):
    """Whether one of our solvers, named and from a cold start, succeeds after all."""
    for solver in ["smo", "cvxopt", "activeset"] if len(case.y) <= 401 else []:
        with suppress(ConvergenceError, ValueError):
            problems.solve_and_judge(replace(case, solver=solver, start=None))
            return True
    return False


def outcome(case):
    try:
        fit = problems.solve_and_judge(case)
    except AssertionError:
        return "FAULT: wrong answer"
    except ConvergenceError as error:
        if "leave no margin but" in str(error):
            return "ConvergenceError: nu leaves no margin"
        cause = "rounding" if "rounding alone" in str(error) else "no solver reached tol"
        if solvable(case):
            return "FAULT: refused, but another solver succeeds"
        return (
            "FAULT: refused, but LIBSVM solves it"
            if libsvm(case)[1] <= 1e-3
            else f"ConvergenceError: {cause}"
        )
    except TimeoutError:
        raise
    except Exception as error:
        if isinstance(error, ValueError) and problems.has_no_solution(case, error):
            return "ValueError: no solution exists"
        return f"FAULT: raw {type(error).__name__}: {error}"
    w = libsvm(case)[0] if case.machine == "class" and case.convex else None
    if w is None:
        return "certified"
    K, ours = case.matrix(), judge.expand(fit.w, fit.pos, len(w))
    # By convexity, a violation v can cost at most v times the distance between the weights.
    gap = judge.dual_objective(K, case.y, case.ridge, ours) - judge.dual_objective(
        K, case.y, case.ridge, w
    )
    allowed = judge.allowance(K, ours) * (np.abs(w).sum() + np.abs(ours).sum()) + abs(
        fit.w0 * w.sum()
    )
    return "certified, and as good as LIBSVM" if gap <= allowed else "FAULT: worse than LIBSVM"


def wide_outcome(case, weighed):
    try:
        trials.run_and_judge(case)
    except AssertionError as error:
        lines = (f for f in traceback.extract_tb(error.__traceback__) if f.name == case.machine)
        return f"FAULT: wrong answer (line {next(lines).lineno})"
    except (ValueError, ConvergenceError) as error:
        if trials.may_refuse(case, error):
            return f"rightly refused, by a {type(error).__name__}"
        return f"FAULT: refused: {error}"
    except TimeoutError:
        raise
    except Exception as error:
        return f"FAULT: raw {type(error).__name__}: {error}"
    return "FAULT: memory kept" if weighed and bytes_kept(case) > KEPT else "judged right"


def bytes_kept(case):
    gc.disable()
    tracemalloc.start()
    try:
        trials.run_and_judge(case)
        arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
        return sum(
            trace.size for trace in tracemalloc.take_snapshot().filter_traces([arrays]).traces
        )
    finally:
        tracemalloc.stop()
        gc.enable()


def time_out(*_):
    raise TimeoutError


def run(wide, seed):
    case, started = (trials if wide else problems).draw(seed), time.perf_counter()
    signal.signal(signal.SIGALRM, time_out)
    signal.alarm(PATIENCE)
    try:
        weighed = seed % WEIGHED == 0 and len(case.y) <= 1001
        result = wide_outcome(case, weighed) if wide else outcome(case)
    except TimeoutError:
        result = "FAULT: hang"
    signal.alarm(0)
    return seed, result, time.perf_counter() - started, str(case)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--wide", action="store_true", help="all the other functions")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--slow", type=float, default=10, help="list what takes more seconds")
    parser.add_argument("--show", nargs="*", default=[], help="list these outcomes too")
    parser.add_argument("--keep", type=Path, help="a folder for the listed problems, as data")
    parser.add_argument("--publish", action="store_true", help="write the manual's table")
    arguments = parser.parse_args()
    counts, slowest = Counter(), 0
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        seeds = range(arguments.first, arguments.first + arguments.count)
        for seed, result, seconds, text in pool.map(
            partial(run, arguments.wide), seeds, chunksize=10
        ):
            counts[result] += 1
            slowest = max(slowest, seconds)
            if result.startswith(("FAULT", *arguments.show)) or seconds > arguments.slow:
                print(f"seed {seed}: {result} in {seconds:.1f} s: {text}", flush=True)
                if arguments.keep:
                    case = (trials if arguments.wide else problems).draw(seed)
                    case.save(arguments.keep / f"seed_{seed}.npz")
    name = "stress_wide" if arguments.wide else "stress"
    show(name, [("outcome", "problems"), *counts.most_common()], arguments.publish)
    print(f"slowest: {slowest:.1f} s, with its check")
    return any(result.startswith("FAULT") for result in counts)


if __name__ == "__main__":
    sys.exit(main())
