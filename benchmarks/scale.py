"""Time and peak memory as problems grow: python benchmarks/scale.py [NAME ...].

Each call runs in a process of its own, under a cap of 6 GiB of address space and 5 minutes.
"""

import argparse
import resource
import subprocess
import sys
import time

import numpy as np
import tasks
from scipy import sparse
from tables import show

from svmtoolbox import svmkm as svm


def two(n, dimension=10):
    t = tasks.mixture(n, dimension, C=1, spread=5)
    return t.x, t.y


def several(n):
    t = tasks.mixture(n, 10, classes=4, spread=5)
    return t.x, t.y, 4


def real(n):
    t = tasks.sinc(n)
    return t.x, t.y


def smooth(n):
    x = tasks.sinc(n).x
    return x, np.sinc(np.hypot(*x.T))


def text(n):
    rng = np.random.default_rng(0)
    x = sparse.random_array((n, 50_000), density=1e-3, format="csr", random_state=rng)
    return x, np.sign(x @ rng.normal(size=50_000))


def quadratic(n):
    x, y = two(n)
    H = svm.svmkernel(x, *WIDE)
    H *= y
    H *= y[:, None]
    return H, np.ones(n), y, 0


WIDE = "gaussian", 2.2
# name: the usual size, the data, and the call
CALLS = {
    "svmclass": (20_000, two, lambda x, y: svm.svmclass(x, y, 1, 1e-9, *WIDE)),
    "svmclass, 100 features": (
        3000,
        lambda n: two(n, 100),
        lambda x, y: svm.svmclass(x, y, 1, 0, "gaussian", 7),
    ),
    "svmclass, a basis": (
        20_000,
        two,
        lambda x, y: svm.svmclass(x, y, 1, 1e-9, *WIDE, 0, x[:, :5] + 1),
    ),
    "svmclass, sparse": (2000, text, lambda x, y: svm.svmclass(x, y, 1, 1e-9, "gaussian", 4)),
    "svmval, 2000 vectors": (
        100_000,
        two,
        lambda x, y: svm.svmval(x, x[:2000], y[:2000], 0, *WIDE),
    ),
    "svmclassL2": (3000, two, lambda x, y: svm.svmclassL2(x, y, 1, 1e-9, *WIDE)),
    "svmnuclass": (5000, two, lambda x, y: svm.svmnuclass(x, y, 0.2, 1e-9, *WIDE)),
    "svmreg": (5000, real, lambda x, y: svm.svmreg(x, y, 1)),
    "svmregL2": (5000, real, lambda x, y: svm.svmregL2(x, y, 1)),
    "svmnureg": (5000, real, lambda x, y: svm.svmnureg(x, y, len(y), 0.3)),
    "svmsparse": (5000, smooth, lambda x, y: svm.svmsparse(x, y, 0.05)),
    "svmoneclass": (5000, two, lambda x, y: svm.svmoneclass(x, *WIDE, 0.1)),
    "r2smallestsphere": (5000, two, lambda x, y: svm.r2smallestsphere(x, *WIDE)),
    "one against all": (5000, several, lambda *d: svm.svmmulticlassoneagainstall(*d, 1, 0, *WIDE)),
    "one against one": (5000, several, lambda *d: svm.svmmulticlassoneagainstone(*d, 1, 0, *WIDE)),
    "svmmulticlass": (2000, several, lambda *d: svm.svmmulticlass(*d, 1, 0, *WIDE)),
    "svmselect, 2 x 2": (
        2000,
        two,
        lambda x, y: svm.svmselect(x, y, [1, 10], 0, "gaussian", [2, 4]),
    ),
    "monqp": (800, quadratic, lambda *d: svm.monqp(*d, 1)),
    "kernelpca, 5 components": (
        3000,
        two,
        lambda x, y: svm.kernelpca(x, *WIDE, n_components=5, nargout=2),
    ),
    "kernelpca": (400, two, lambda x, y: svm.kernelpca(x, *WIDE)),
    "gda": (400, several, lambda x, y, q: svm.gda(x, y, x, q, *WIDE)),
    "rncalc": (500, real, lambda x, y: svm.rncalc(x, y, "gaussian", 1, 0.1)),
    "LPsvmclass": (200, two, lambda x, y: svm.LPsvmclass(x, y, 1, 0, *WIDE)),
    "FeatSelmargin, 52 features": (
        200,
        lambda n: two(n, 52),
        lambda x, y: svm.FeatSelmargin(x, y, 10, "gaussian", 5),
    ),
    "svmroc, all pairs": (200, two, lambda x, y: svm.svmroc(x, y, 0.1, np.inf, 1, 1e-7, *WIDE)),
    "rankboostAUC, 100 rounds": (1000, two, lambda x, y: svm.rankboostAUC(x, y, 100)),
    "regpathsvmoneclass": (500, two, lambda x, y: svm.regpathsvmoneclass(x, *WIDE)),
    "svmpath": (500, two, lambda x, y: svm.svmpath(x, y, 1e-9, *WIDE)),
    "LPsvmreg": (150, real, lambda x, y: svm.LPsvmreg(x, y, 1)),
}


def child(name, size):
    resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30, 6 * 2**30))
    usual, data, call = CALLS[name]
    call(*data(min(usual, 600)))  # loads what is lazy
    arguments = data(size)
    started = time.perf_counter()
    call(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.perf_counter() - started:.3g} {peak:.0f}")


def rows(names):
    yield "call", "n", "seconds", "peak MiB", "at 10 n: seconds", "peak MiB"
    for name in names:
        row = [name, CALLS[name][0]]
        for size in (row[1], 10 * row[1]):
            command = [sys.executable, __file__, name, "--child", str(size)]
            row += subprocess.check_output(command, text=True, timeout=300).split()
        yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="*", default=list(CALLS))
    parser.add_argument("--child", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--publish", action="store_true", help="write the manual's table")
    arguments = parser.parse_args()
    if arguments.child:
        return child(arguments.name[0], arguments.child)
    return show("scale", rows(arguments.name), arguments.publish)


if __name__ == "__main__":
    main()
