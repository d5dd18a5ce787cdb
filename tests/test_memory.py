"""With the garbage collector off, a call gives back all that it took, also after an error."""

import gc
import pickle
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import svmtoolbox as svm
from svmtoolbox.estimators import SVMClassifier

rng = np.random.default_rng(0)
X = rng.normal(size=(3200, 90))  # wide enough for a cache of rows
T = X[:, 0] + X[:, 1] ** 2 / 3
Y, CLASSES = np.sign(T - 0.3), np.digitize(T, [-0.3, 0.8]) + 1
K = "gaussian", 9
x, y, t = X[:600, :3], Y[:600], T[:600]
KEPT = 150_000  # bytes: a twentieth of the smallest kernel matrix here


def failing_after(calls):
    left = [calls]

    def kernel(u, v):
        left[0] -= 1
        if left[0] < 0:
            raise ArithmeticError
        return np.exp(-cdist(u[:, :3], v[:, :3], "sqeuclidean"))

    kernel.definite = True
    return kernel


CALLS = {
    "svmclass": lambda: svm.svmclass(X, Y, 1, 1e-8, *K).predict(X),
    "verbose": lambda: svm.svmclass(X, Y, 1, 1e-8, *K, 1),
    "a basis": lambda: svm.svmclass(X, Y, 1, 1e-8, *K, phi=X[:, :3]),
    "cvxopt": lambda: svm.svmclass(x, y, 1, solver="cvxopt"),
    "activeset": lambda: svm.svmclass(x, y, 1, solver="activeset"),
    "simplex": lambda: svm.svmclass(x[:200], y[:200], 1, solver="simplex"),
    "svmclassL2": lambda: svm.svmclassL2(x, y, 1),
    "svmnuclass": lambda: svm.svmnuclass(x, y, 0.5),
    "svmreg": lambda: svm.svmreg(x, t, 1),
    "svmnureg": lambda: svm.svmnureg(x, t, 100, 0.3),
    "svmsparse": lambda: svm.svmsparse(x, t, 1),
    "svmoneclass": lambda: svm.svmoneclass(X, *K, 0.2).predict(X),
    "r2smallestsphere": lambda: svm.r2smallestsphere(x),
    "monqp": lambda: svm.monqp(svm.svmkernel(x), t, y, 0, 1),
    "against all": lambda: svm.svmmulticlassoneagainstall(X, CLASSES, 3, 1, 0, *K, n_jobs=2),
    "against one": lambda: svm.svmmulticlassoneagainstone(X, CLASSES, 3, 1, 0, *K, n_jobs=2),
    "joint": lambda: svm.svmmulticlass(x, CLASSES[:600], 3, 1).predict(x),
    "svmselect": lambda: svm.svmselect(X, Y, [1], [0], "gaussian", [9], 2, n_jobs=2),
    "estimator": lambda: SVMClassifier(kerneloption=9).fit(X, CLASSES).predict(X),
    "LP": lambda: (svm.LPsvmclass(x, y, 1), svm.LPsvmreg(x[:300], t[:300], 1)),
    "rncalc": lambda: svm.rncalc(x, t, "gaussian", 1, 1).predict(x),
    "kernelpca": lambda: svm.kernelpca(x, "gaussian", 1).predict(x),
    "partial kernelpca": lambda: svm.kernelpca(x, "gaussian", 1, n_components=3),
    "gda": lambda: svm.gda(x, CLASSES[:600], x, 3),
    "kernelknn": lambda: svm.kernelknn(x, y, [1, -1], "gaussian", 1, x, nargout=3),
    "spanestimate": lambda: svm.spanestimate(x, y, "gaussian", 1, y**2 / 9, range(600), 0, 1),
}
FAILURES = {
    "no solution": lambda: svm.svmclass(x, y, np.inf, 0, "linear"),
    "no certificate": lambda: svm.svmclass(1e4 * x, y, 1e9, 0, "poly", 3),
    "in a kernel": lambda: svm.svmclass(X, Y, 1, 0, failing_after(30)),
    "in a worker": lambda: svm.svmmulticlassoneagainstone(
        X, CLASSES, 3, 1, 0, failing_after(60), n_jobs=2
    ),
    "in a helper thread": lambda: svm.svmkernel(X[:, :3], "hardy"),
    "in a selection": lambda: svm.svmselect(x, y, [np.inf], [0], "linear", [1], 2, n_jobs=2),
    "in a selection's worker": lambda: svm.svmselect(
        X, Y, [1], [0], failing_after(120), [1, 2], 2, n_jobs=2
    ),
}


def kept_by(call):
    """The bytes that outlive `call`, its result included. A first call loads what is lazy."""
    call()
    gc.collect()
    gc.disable()
    tracemalloc.start()
    try:
        result = call()  # noqa: F841
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize("name", CALLS)
def test_nothing_outlives_a_call(name):
    assert kept_by(lambda: CALLS[name]() is None) < KEPT


@pytest.mark.parametrize("name", FAILURES)
def test_nothing_outlives_an_error(name):
    def call():
        with suppress(ValueError, ArithmeticError, svm.ConvergenceError):
            FAILURES[name]()
            pytest.fail("it should have failed")

    assert kept_by(call) < KEPT


def test_an_error_that_is_kept_holds_no_kernel_values():
    def call():
        with pytest.raises(ValueError, match="no solution") as caught:
            FAILURES["no solution"]()
        return caught.value

    assert kept_by(call) < KEPT


MODEST = {
    "kernelpca": lambda: svm.kernelpca(x, "poly", 2, nargout=2),
    "partial kernelpca": lambda: svm.kernelpca(x, "gaussian", 1, n_components=3, nargout=2),
    "gda": lambda: svm.gda(x, CLASSES[:600], x, 3, nargout=3),
    "svmoneclass": lambda: svm.svmoneclass(x, "gaussian", 1, 0.9, nargout=4),
    "knn": lambda: svm.knn(x, y, [1, -1], x, nargout=2),
    "numerical": lambda: svm.svmclass([], y, 1, 0, "numerical", {"matrix": svm.svmkernel(x)}),
}


@pytest.mark.parametrize("name", MODEST)
def test_a_result_holds_only_what_was_asked_for(name):
    assert kept_by(MODEST[name]) < KEPT and len(pickle.dumps(MODEST[name]())) < KEPT
