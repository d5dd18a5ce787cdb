"""Time and peak memory as problems grow: python benchmarks/scale.py [NAME ...].

Each call runs in a process of its own, under a cap of 6 GiB of address space and 5 minutes.
With --limits, each stated limit is tried instead: at it, and one point past it.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import tasks
from scipy import sparse
from tables import show

from svmtoolbox import estimators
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


def in_turn(n, labels):
    """Classes of equal size, around their own centres."""
    rng, classes = np.random.default_rng(0), np.arange(n) % len(labels)
    x = rng.normal(size=(n, 10)) + 1.5 * rng.normal(size=(len(labels), 10))[classes]
    return x, np.array(labels)[classes]


def two_bands(x, y):
    pages = svm.CreateMultiLevelKernel(x / 9, [], {}, [[0, 1], [2, 4]]).K
    return svm.backfitting(y, pages, [0.01, 0.1])


def saved_and_loaded(x, y):
    with tempfile.TemporaryDirectory() as folder:
        svm.svmsave(f"{folder}/fit.mat", svm.parzenclass(x, y))
        return svm.svmload(f"{folder}/fit.mat")


WIDE, TERMS = ("gaussian", 2.2), {"type": "nbSV", "borne": 50}
SETS = {"method": "des", "kerneloption": 1}, {"kernel": "gaussian", "kerneloption": 2.2, "nu": 0.5}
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
    "svmselect, its own grid": (1000, two, svm.svmselect),
    "SVC, 4 classes": (10_000, several, lambda x, y, _: estimators.SVC().fit(x, y)),
    "NuSVC": (5000, two, lambda x, y: estimators.NuSVC(nu=0.2).fit(x, y)),
    "SVR": (5000, real, lambda x, y: estimators.SVR().fit(x, y)),
    "NuSVR": (5000, real, lambda x, y: estimators.NuSVR().fit(x, y)),
    "OneClassSVM": (5000, two, lambda x, y: estimators.OneClassSVM(nu=0.1).fit(x)),
    "KernelPCA, 5 components": (
        1000,
        two,
        lambda x, y: estimators.KernelPCA(5, kernel="rbf").fit(x),
    ),
    "svmfit": (200, two, lambda x, y: svm.svmfit(x, y, np.full(10, 0.3), 10)),
    "FeatSelr2w2": (200, two, lambda x, y: svm.FeatSelr2w2(x, y, 10, *WIDE)),
    "FeatSelregspanbound": (100, two, lambda x, y: svm.FeatSelregspanbound(x, y, 1, 0.1, *WIDE)),
    "FeatSelregmarginGD": (100, two, lambda x, y: svm.FeatSelregmarginGD(x, y, 1, 0.1, *WIDE)),
    "LAR, 50 terms": (500, two, lambda x, y: svm.LAR(svm.svmkernel(x, *WIDE), y, TERMS)),
    "HingeLAR, 50 terms": (300, two, lambda x, y: svm.HingeLAR(svm.svmkernel(x, *WIDE), y, TERMS)),
    "svmreg, wavelets": (
        500,
        real,
        lambda x, y: svm.svmreg(x / 9, y, 1, 0.1, "tensorwavkernel", {}),
    ),
    "backfitting, 2 bands": (300, real, two_bands),
    "kernelset, 10 sets": (1000, two, lambda x, y: svm.kernelset(np.array_split(x, 10), *SETS)),
    "svmsave and svmload": (20_000, two, saved_and_loaded),
}
# name: the limit in points, the data, and the call
LIMITS = {
    "solver='simplex'": (1000, two, lambda x, y: svm.svmclass(x, y, 1, 0, *WIDE, solver="simplex")),
    "solver='activeset'": (
        20_000,
        two,
        lambda x, y: svm.svmclass(x, y, 1, 0, *WIDE, solver="activeset"),
    ),
    "solver='cvxopt'": (20_000, two, lambda x, y: svm.svmclass(x, y, 1, 0, *WIDE, solver="cvxopt")),
    "LPsvmclass": (6000, *CALLS["LPsvmclass"][1:]),
    "kernelpca": (15_000, *CALLS["kernelpca"][1:]),
    "gda": (15_000, *CALLS["gda"][1:]),
    "svmpath": (5000, *CALLS["svmpath"][1:]),
    "FeatSelmargin": (6000, two, lambda x, y: svm.FeatSelmargin(x, y, 1, *WIDE)),
    "svmroc": (4472, lambda n: in_turn(n, [1, -1]), CALLS["svmroc, all pairs"][2]),
    "spanestimate": (
        15_000,
        two,
        lambda x, y: svm.spanestimate(x, y, *WIDE, y**2, range(len(y)), 0),
    ),
    "rncalc": (20_000, *CALLS["rncalc"][1:]),
    "svmmulticlass, 100 classes": (
        5000,
        lambda n: in_turn(n, range(1, 101)),
        lambda x, y: svm.svmmulticlass(x, y, 100, 1, 0, *WIDE),
    ),
    "svmkernel": (31_622, two, lambda x, y: svm.svmkernel(x, *WIDE)),
}


def child(name, size, limits):
    cap = (20 if limits else 6) * 2**30
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    usual, data, call = (LIMITS if limits else CALLS)[name]
    call(*data(min(usual, 600)))  # loads what is lazy
    arguments = data(size)
    started, refused = time.perf_counter(), ""
    try:
        call(*arguments)
    except ValueError as error:
        if "is limited to" not in str(error):
            raise
        refused = "refused in "
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{refused}{time.perf_counter() - started:.3g};{peak:.0f}")


def measured(name, size, limits, patience):
    command = [sys.executable, __file__, name, "--child", str(size), *["--limits"] * limits]
    try:
        return subprocess.check_output(command, text=True, timeout=patience).strip().split(";")
    except subprocess.TimeoutExpired:
        return [f"over {patience}", ""]
    except subprocess.CalledProcessError:
        return ["failed", ""]


def rows(names, limits, patience):
    table = LIMITS if limits else CALLS
    yield (
        "call",
        "n",
        "seconds",
        "peak MiB",
        f"at {'n + 1' if limits else '10 n'}: seconds",
        "peak MiB",
    )
    for name in names or table:
        size = table[name][0]
        sizes = size, size + 1 if limits else 10 * size
        yield name, size, *(cell for n in sizes for cell in measured(name, n, limits, patience))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="*")
    parser.add_argument("--limits", action="store_true", help="under a cap of 20 GiB")
    parser.add_argument("--patience", type=int, default=300, help="seconds for one call")
    parser.add_argument("--child", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--publish", action="store_true", help="write the manual's table")
    given = parser.parse_args()
    if given.child:
        return child(given.name[0], given.child, given.limits)
    found = rows(given.name, given.limits, given.patience)
    return show("limits" if given.limits else "scale", found, given.publish)


if __name__ == "__main__":
    main()
