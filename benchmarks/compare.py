"""Time svmtoolbox beside its peers: python benchmarks/compare.py [--data DIR] [SECTION ...].

Each time is the least of up to 30 runs within a second, and of at least two unless one run takes
longer than three seconds. We solve to 1e-6, and the peers to their default 1e-3.
"""

import argparse
import csv
import time
from pathlib import Path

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
    rows, ratios = [], []
    for task, ours, peers in section(folder):
        timed(ours)  # loads what is lazy, and warms the memory
        seconds, fit = timed(ours)
        theirs = {name: timed(call) for name, call in peers.items()}
        violation = getattr(getattr(fit, "info", None), "kkt_violation", None)
        row = [
            str(task),
            milliseconds(seconds),
            ", ".join(f"{name} {milliseconds(took)}" for name, (took, _) in theirs.items()),
            f"{min(took for took, _ in theirs.values()) / seconds:.1f}",
            "" if violation is None else f"{violation:.0e}",
        ]
        if section.__name__ in ("gaussian", "held_out"):
            # The floor: each support vector's kernel row once, which the certificate needs.
            floor = timed(lambda t=task, fit=fit: svm.svmval(t.x, *fit[:3], "gaussian", t.sigma))[0]
            ratios.append(theirs["LIBSVM"][0] / seconds)
            row += [", ".join(f"{peer_violation(task, peer):.0e}" for _, peer in theirs.values())]
            row += [f"{ratios[-1]:.1f}", f"{seconds / floor:.1f}"]
        print(" | ".join(row), flush=True)
        rows.append(row)
    if ratios:
        rows.append(["geometric mean", *[""] * 5, f"{np.exp(np.log(ratios).mean()):.1f}", ""])
        print("geometric mean of the ratios to LIBSVM:", rows[-1][6])
    return [GAUSSIAN_COLUMNS if ratios else COLUMNS, *rows]


def main():
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="*", help=f"by default, all of: {', '.join(sections)}")
    parser.add_argument("--data", default=".", help="a folder of MAT files, named as in tasks.py")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each table as CSV")
    arguments = parser.parse_args()
    print(" | ".join(GAUSSIAN_COLUMNS))
    for name in arguments.section or sections:
        print(f"\n== {name}")
        table = measure(sections[name], arguments.data)
        if arguments.save:
            with open(arguments.save / f"{name}.csv", "w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(table)


if __name__ == "__main__":
    main()
