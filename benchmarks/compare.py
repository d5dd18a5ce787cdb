"""Time svmtoolbox beside its peers: python benchmarks/compare.py [--data DIR] [SECTION ...].

Each time is the least of up to 30 runs within a second, and of at least two unless one run takes
longer than three seconds. We solve to 1e-6, and the peers to their default 1e-3.
"""

import argparse
import time
from functools import partial

import numpy as np
from peers import RIDGE, SECTIONS
from sklearn.metrics.pairwise import rbf_kernel

import svmtoolbox as svm

COLUMNS = ["task", "ours (ms)", "peers (ms)", "ratio to the faster", "our KKT"]
GAUSSIAN_COLUMNS = [*COLUMNS, "peers' KKT", "ratio to LIBSVM", "times the floor"]


def timed(call):
    times = []
    while len(times) < 30 and sum(times) < (3 if len(times) < 2 else 1):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result


def milliseconds(seconds):
    return f"{1e3 * seconds:.3g}" if seconds < 0.1 else f"{1e3 * seconds:.0f}"


def peer_violation(t, peer):
    """The KKT violation of a fitted SVC, measured as ours is."""
    w = np.bincount(peer.support_, np.ravel(peer.dual_coef_), len(t.y))
    bands = np.array_split(t.x, len(t.x) // 2000 + 1)
    f = np.concatenate([rbf_kernel(x, t.x[w != 0], t.gamma) @ w[w != 0] for x in bands])
    slope = t.y * (f + peer.intercept_ + RIDGE * w) - 1
    return max(np.max(-slope[np.abs(w) < t.C * (1 - 1e-9)]), np.max(slope[w != 0]))


def measure(section, folder):
    """Print a row for each task."""
    headline, ratios = section.__name__ in ("gaussian", "held_out"), []
    print(*(GAUSSIAN_COLUMNS if headline else COLUMNS), sep=" | ")
    for task, ours, peers in section(folder):
        ours()  # loads what is lazy
        seconds, fit = timed(ours)
        theirs = {name: timed(call) for name, call in peers.items()}
        violation = getattr(getattr(fit, "info", None), "kkt_violation", None)
        row = [
            task,
            milliseconds(seconds),
            ", ".join(f"{name} {milliseconds(took)}" for name, (took, _) in theirs.items()),
            f"{min(took for took, _ in theirs.values()) / seconds:.1f}",
            "n/a" if violation is None else f"{violation:.0e}",
        ]
        if headline:
            # The floor: each support vector's kernel row once, which the certificate needs.
            floor = timed(partial(svm.svmval, task.x, *fit[:3], "gaussian", task.sigma))[0]
            ratios.append(theirs["LIBSVM"][0] / seconds)
            row += [", ".join(f"{peer_violation(task, peer):.0e}" for _, peer in theirs.values())]
            row += [f"{ratios[-1]:.1f}", f"{seconds / floor:.1f}"]
        print(*row, sep=" | ", flush=True)
    if headline:
        print(f"geometric mean of the ratios to LIBSVM: {np.exp(np.log(ratios).mean()):.1f}")


def main():
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="*", help=f"by default, all of: {', '.join(sections)}")
    parser.add_argument("--data", default=".", help="a folder of MAT files, named as in tasks.py")
    arguments = parser.parse_args()
    for name in arguments.section or sections:
        print(f"\n== {name}")
        measure(sections[name], arguments.data)


if __name__ == "__main__":
    main()
