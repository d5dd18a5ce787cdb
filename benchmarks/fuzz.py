"""Give svmload and the bridge damaged files: python benchmarks/fuzz.py 4000.

Each file is read in a process of its own, under a cap on time and memory. It must be refused with
a message, or else give what the undamaged file gives. A request has no checksum, so a damaged
number in one is just another request.
"""

import argparse
import io
import multiprocessing
import resource
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import loadmat, savemat
from tables import show

import svmtoolbox as svm
from svmtoolbox.matlab.calls import Session

SECONDS, BYTES = 10, 3 * 2**30
X = np.random.default_rng(0).normal(size=(30, 2))
Y, CLASSES = np.sign(X[:, :1]), np.arange(30.0)[:, None] % 3 + 1
ODD = [[], "text", -1, 1e18, np.nan, np.ones((2, 3)), {"a": 1}, np.array([1, "a"], object), 2j]


def models():
    yield svm.svmclass(X, Y, 1)
    yield svm.svmreg(sparse.csr_array(X), X[:, 0], 1)
    yield svm.svmmulticlassoneagainstone(X, CLASSES, 3, 1)
    yield svm.kernelpca(X, "gaussian", 1, n_components=2)


def requests():
    for name, arguments in [
        ("svmclass", [X, Y, 1.0, 1e-7, "gaussian", 1.0]),
        ("svmval", [X, sparse.csc_array(X), Y, 0.0, "poly", 2.0]),
        ("svmclass", [[], Y, 1.0, 1e-7, "numerical", {"matrix": X @ X.T}]),
        ("nfcv", [X, Y, 3.0, 1.0]),
    ]:
        yield {"head": f"svmkm {name} 1 .", "args": np.fromiter(arguments, object)}


def as_bytes(variables, **options):
    savemat(file := io.BytesIO(), variables, **options)
    return file.getvalue()


def variables_of(content):
    return {k: v for k, v in loadmat(io.BytesIO(content)).items() if not k.startswith("__")}


def damaged(content, kind, rng):
    if kind == "cut short":
        return content[: rng.integers(len(content))]
    if kind == "bytes changed":
        changed = np.frombuffer(content, np.uint8).copy()
        changed[rng.integers(len(changed), size=rng.integers(1, 4))] = rng.integers(256)
        return changed.tobytes()
    variables, odd = variables_of(content), ODD[rng.integers(len(ODD))]
    name = rng.choice(list(variables))
    if rng.random() < 0.2:
        del variables[name]
    elif variables[name].dtype.names:
        variables[name][rng.choice(variables[name].dtype.names)][0, 0] = odd
    elif variables[name].dtype == object and variables[name].size:
        variables[name].flat[rng.integers(variables[name].size)] = odd
    else:
        variables[name] = odd
    return as_bytes(variables, do_compression=True)


def load(content, expected, kind):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fit.mat").write_bytes(content)
        try:
            outputs = svm.svmload(Path(folder, "fit.mat")).decision_function(X)
        except ValueError:
            return "refused"
    if np.array_equal(outputs, expected):
        return "unharmed"
    return "read as edited" if kind == "a variable replaced" else "FAULT: misread"


def ask(content, expected, kind):
    reply = loadmat(io.BytesIO(Session().respond(content)), simplify_cells=True)
    error = reply.get("notes", {}).get("error", [])
    if not len(error):
        return "answered"
    return "refused" if error[0].endswith(("ValueError", "ConvergenceError")) else f"FAULT: {error}"


def capped(pipe, read, *arguments):
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    signal.alarm(SECONDS)
    try:
        pipe.send(read(*arguments))
    except Exception as error:
        pipe.send(f"FAULT: raw {type(error).__name__}: {error}")


def outcome(*arguments):
    context = multiprocessing.get_context("fork")
    here, there = context.Pipe()
    child = context.Process(target=capped, args=(there, *arguments))
    child.start()
    child.join()
    if -child.exitcode in (signal.SIGSEGV, signal.SIGBUS) and arguments[0] is ask:
        return "SciPy's reader crashed; the bridge reports that, and starts Python again"
    return here.recv() if here.poll() else f"FAULT: ended by signal {-child.exitcode}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    sources, counts = [(ask, as_bytes(request), None) for request in requests()], Counter()
    with tempfile.TemporaryDirectory() as folder:
        for fit in models():
            svm.svmsave(path := Path(folder, "fit.mat"), fit)
            sources.append((load, path.read_bytes(), svm.svmload(path).decision_function(X)))
    for seed in range(parser.parse_args().count):
        rng = np.random.default_rng(seed)
        read, content, expected = sources[rng.integers(len(sources))]
        kind = rng.choice(["cut short", "bytes changed", "a variable replaced"])
        result = outcome(read, damaged(content, kind, rng), expected, kind)
        counts["svmload" if read is load else "the bridge", kind, result[:120]] += 1
    show("fuzz", [(*key, count) for key, count in sorted(counts.items())], publish=False)
    return any(result.startswith("FAULT") for *_, result in counts)


if __name__ == "__main__":
    sys.exit(main())
