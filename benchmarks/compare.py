"""Time svmtoolbox beside its peers: python benchmarks/compare.py [--data DIR] [SECTION ...].

Each time is the least of up to 30 runs within half a second, and of at least two unless one run
takes over a second. We solve to 1e-6, and the peers to their default 1e-3.
"""

import argparse

import numpy as np
from peers import SECTIONS
from tables import published, show
from timing import timed

COLUMNS = ["task", "ours (ms)", "peers (ms)", "ratio to the faster", "our KKT"]


def enough(times):
    return len(times) >= 30 or sum(times) >= (1 if len(times) < 2 else 0.5)


def milliseconds(seconds):
    return f"{1e3 * seconds:.3g}" if seconds < 0.1 else f"{1e3 * seconds:.0f}"


def measure(section, folder):
    """Print a row for each task. Yield the task, and each peer's time over ours."""
    print(f"\n== {section.__name__}\n" + " | ".join(COLUMNS))
    for number, (task, ours, peers) in enumerate(section(folder)):
        for call in () if number else (ours, *peers.values()):
            call()  # loads what is lazy, and starts any workers
        seconds, fit = timed(ours, enough)
        theirs = {name: timed(call, enough)[0] for name, call in peers.items()}
        violation = getattr(getattr(fit, "info", None), "kkt_violation", None)
        row = [
            task,
            milliseconds(seconds),
            ", ".join(f"{name} {milliseconds(took)}" for name, took in theirs.items()),
            f"{min(theirs.values()) / seconds:.1f}",
            "n/a" if violation is None else f"{violation:.0e}",
        ]
        print(*row, sep=" | ", flush=True)
        yield task, {name: took / seconds for name, took in theirs.items()}


def summary(sections, folder):
    """A row for each section: the geometric mean against its first peer, and its worst task."""
    rows = [["work", "tasks", "peer", "mean ratio", "worst ratio", "where"]]
    for section in sections:
        results = list(measure(section, folder))
        firsts = [next(iter(ratios.items())) for _, ratios in results]
        mean = np.exp(np.mean([np.log(ratio) for _, ratio in firsts]))
        worst, rival, task = min((r, p, str(t)) for t, ratios in results for p, r in ratios.items())
        peers = ", ".join(dict.fromkeys(name for name, _ in firsts))
        where = task if rival == peers else f"{task} ({rival})"
        rows.append([SECTIONS[section], len(results), peers, f"{mean:.1f}", f"{worst:.1f}", where])
    return rows


def main():
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="*", help=f"by default, all of: {', '.join(sections)}")
    parser.add_argument("--data", default=".", help="a folder of MAT files, named as in tasks.py")
    parser.add_argument("--publish", action="store_true", help="write the manual's table")
    arguments = parser.parse_args()
    chosen = [sections[name] for name in arguments.section or sections]
    rows = summary(chosen, arguments.data)
    if arguments.publish and arguments.section:  # the other sections keep their figures
        rows = list({row[0]: row for row in [*published("peers"), *rows]}.values())
    show("peers", rows, arguments.publish)


if __name__ == "__main__":
    main()
