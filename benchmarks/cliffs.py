"""Look for ordinary tasks on which a peer is faster: python benchmarks/cliffs.py 300.

Each seed draws a task. A peer runs in a process of its own, and is stopped once it has taken
twice our time, so a ratio of 2 means "2 or more".
"""

import argparse
import multiprocessing
import os
import sys
import time
import warnings
from dataclasses import dataclass

import numpy as np
from peers import RIDGE, libsvm, onedal
from scipy import sparse
from tables import show
from tasks import standardised
from timing import timed

import svmtoolbox as svm

WARM_UP = 30  # small tasks, which load the usual loops
ENOUGH = 2  # the ratio at which a peer is stopped
LIBLINEAR_ITERATIONS = 10**7  # so many that it converges


@dataclass
class Draw:
    machine: str
    x: np.ndarray
    y: np.ndarray
    C: float
    gamma: float
    traits: list

    def __str__(self):
        size, dimension = self.x.shape
        return f"{self.machine} {size}x{dimension} C={self.C:g} {', '.join(self.traits)}"


def draw(seed, largest):
    rng = np.random.default_rng(seed)
    size = int(np.exp(rng.uniform(np.log(2000), np.log(largest))))
    machine = rng.choice(
        ["two classes", "classes", "regression", "linear"], p=[0.5, 0.2, 0.15, 0.15]
    )
    dimension, noise = rng.choice([2, 3, 5, 10, 20, 50, 100, 300]), rng.choice([0, 0.1, 0.3, 1])
    kind = rng.choice(["normal", "clusters", "correlated", "raw", "duplicates", "sparse"])
    x = points(rng, kind, size, dimension)
    scaled = x if kind == "sparse" else standardised(x)
    hidden = standardised(scaled @ rng.normal(size=(x.shape[1], 4)))
    score = hidden[:, 0] + rng.choice([0, 1]) * (np.sin(2 * hidden[:, 1]) + hidden[:, 2] ** 2 / 2)
    score = standardised(standardised(score) + noise * rng.normal(size=size))
    traits = [kind, f"noise {noise:g}"]
    if machine == "regression":
        y = score
    elif machine == "classes":
        count = rng.choice([3, 5, 10, 26, 100])
        centres = rng.normal(size=(count, 4))
        blurred = hidden + noise * rng.normal(size=hidden.shape)
        nearest = ((blurred[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        y = np.unique(nearest, return_inverse=True)[1] + 1.0
        traits.append(f"{y.max():.0f} classes")
    else:
        share = rng.choice([0.5, 0.5, 0.2, 0.03])
        y = np.where(score > np.quantile(score, 1 - share), 1.0, -1.0)
        traits.append(f"{share:.0%} positive")
    # The corners of the usual grid, about scikit-learn's gamma="scale".
    factor, C = rng.choice([1 / 16, 1, 1, 16]), rng.choice([0.1, 1, 1, 10, 100, 1000])
    variance = x.multiply(x).mean() - x.mean() ** 2 if kind == "sparse" else x.var()
    traits += [] if machine == "linear" else [f"gamma {factor:g} x scale"]
    return Draw(machine, x, y, C, factor / (x.shape[1] * variance), traits)


def points(rng, kind, size, dimension):
    if kind == "sparse":
        columns, filled = 100 * dimension, min(5 * dimension, 50)
        odds = 1 / np.arange(10, columns + 10)
        drawn = rng.choice(columns, size * filled, p=odds / odds.sum())
        entries = rng.random(len(drawn)), (np.repeat(np.arange(size), filled), drawn)
        return sparse.csr_matrix(entries, shape=(size, columns))
    x = rng.normal(size=(size, dimension))
    if kind == "clusters":
        centres = rng.normal(size=(12, dimension)) * 4 / np.sqrt(dimension)
        return standardised(x + centres[rng.integers(12, size=size)])
    if kind == "correlated":
        return standardised(x / np.arange(1, dimension + 1) @ rng.normal(size=(dimension,) * 2))
    if kind == "raw":
        return (x + rng.uniform(0, 5, dimension)) * 10 ** rng.uniform(-1, 2, dimension)
    return x[rng.integers(size // 3, size=size)] if kind == "duplicates" else x


def ours(t):
    gaussian = "gaussian", np.sqrt(0.5 / t.gamma)
    if t.machine == "regression":
        return svm.svmreg(t.x, t.y, t.C, 0.1, *gaussian)
    if t.machine == "classes":
        return svm.svmmulticlassoneagainstone(t.x, t.y, t.y.max(), t.C, RIDGE, *gaussian)
    return svm.svmclass(t.x, t.y, t.C, RIDGE, *(["linear"] if t.machine == "linear" else gaussian))


def peers(t):
    if t.machine == "linear":
        return {"LIBLINEAR": libsvm.LinearSVC(C=t.C, loss="hinge", max_iter=LIBLINEAR_ITERATIONS)}
    name, modules = "SVR" if t.machine == "regression" else "SVC", {"LIBSVM": libsvm}
    modules |= {"oneDAL": onedal} if onedal else {}
    options = {"C": t.C, "gamma": t.gamma, "cache_size": 2000}
    return {peer: getattr(module, name)(**options) for peer, module in modules.items()}


def fit_peer(peer, t, pipe):
    warnings.simplefilter("ignore")
    type(peer)().fit(np.eye(4), [0, 1, 0, 1])  # loads what is lazy
    pipe.send("ready")
    started = time.perf_counter()
    peer.fit(t.x, t.y)
    pipe.send(time.perf_counter() - started)


def peer_seconds(context, peer, t, patience):
    here, there = context.Pipe()
    child = context.Process(target=fit_peer, args=(peer, t, there))
    child.start()
    here.recv()
    seconds = here.recv() if here.poll(patience) else patience
    child.kill()
    child.join()
    return seconds


def our_seconds(t):
    """The better of two runs if they are short, since those are the noisiest."""
    return timed(lambda: ours(t), lambda times: len(times) == 2 or sum(times) >= 1)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--largest", type=int, default=50_000, help="the most points")
    parser.add_argument("--publish", action="store_true", help="write the manual's table")
    arguments, ratios = parser.parse_args(), {}
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # so that the server finds `peers`
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["peers"])
    for seed in range(10**6, 10**6 + WARM_UP):
        ours(draw(seed, 2001))
    for seed in range(arguments.first, arguments.first + arguments.count):
        t = draw(seed, arguments.largest)
        try:
            seconds = our_seconds(t)
        except svm.ConvergenceError:
            ratios.setdefault(t.machine, []).append((0, str(t)))
            print(f"seed {seed}: refused: {t}", flush=True)
            continue
        theirs = {n: peer_seconds(context, p, t, ENOUGH * seconds) for n, p in peers(t).items()}
        faster = min(theirs, key=theirs.get)
        ratio = theirs[faster] / seconds
        ratios.setdefault(t.machine, []).append((ratio, str(t)))
        if ratio < ENOUGH:
            print(f"seed {seed}: {ratio:.2f}x {faster} in {seconds:.2f} s: {t}", flush=True)
    rows = [["work", "tasks", f"under {ENOUGH}x", "lost", "worst ratio", "where"]]
    for machine, found in ratios.items():
        counts = (sum(ratio < level for ratio, _ in found) for level in (ENOUGH, 1))
        ratio, task = min(found)
        rows.append([machine, len(found), *counts, f"{ratio:.2f}", task * (ratio < ENOUGH)])
    show(f"cliffs_{arguments.largest}", rows, arguments.publish)


if __name__ == "__main__":
    main()
