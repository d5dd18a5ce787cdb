"""A fit that is stopped, or cannot be certified, still hands over its best model."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import svmtoolbox as svm
from svmtoolbox import svmkm

X = np.random.default_rng(0).normal(size=(300, 3))
Y = np.sign(X[:, 0] + np.cos(np.arange(300) ** 2.0))
CLASSES = 1 + np.arange(300) % 4
CALLS = [
    *(
        (name, (X, Y, 10))
        for name in [
            "svmclass",
            "svmclassL2",
            "svmclassLS",
            "svmclassL2LS",
            "svmclassnpa",
            "svmclasslib",
        ]
    ),
    *((name, (X, Y, 10)) for name in ["svmreg", "svmregL2", "svmregLS", "LPsvmclass", "LPsvmreg"]),
    *(
        (f"svmmulticlass{end}", (X, CLASSES, 4, 10))
        for end in ("", "oneagainstone", "oneagainstall")
    ),
    ("svmnuclass", (X, Y, 0.7)),
    ("svmnureg", (X, Y, 10, 0.5)),
    ("svmsparse", (X, X[:, 0], 0.1)),
    ("svmoneclass", (X, "gaussian", 1, 0.3)),
    ("r2smallestsphere", (X,)),
    ("rncalc", (X, Y, "gaussian", 1, 0.1)),
    ("svmroc", (X, Y, 1, 3, 1, 0, "gaussian", 1)),
]


def stopped(train, *arguments, **options):
    with pytest.raises(svm.ConvergenceError, match=next(iter(options), "float64")) as caught:
        train(*arguments, **options)
    return pickle.loads(pickle.dumps(caught.value)).fit


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_every_trainer_stops(name, arguments, tmp_path):
    train = getattr(svmkm, name)
    fit, whole = stopped(train, *arguments, max_seconds=1e-9), train(*arguments, max_seconds=1e3)
    assert type(fit) is type(whole) and whole.info.certified
    assert not fit.info.certified and fit.info.kkt_violation > 1e-3 and "NOT CERTIFIED" in repr(fit)
    assert fit.predict(X).shape == whole.predict(X).shape
    assert_array_equal(whole.predict(X), train(*arguments).predict(X))
    svm.svmsave(tmp_path / "fit.mat", fit)
    assert svm.svmload(tmp_path / "fit.mat").info == fit.info


def test_a_search_a_path_and_a_program_stop_too():
    assert not stopped(svm.svmselect, X, Y, max_seconds=1e-9).info.certified
    assert not stopped(svm.monqp, X @ X.T, Y**2, Y, 0, 1, max_seconds=1e-9).info.certified
    part, whole = stopped(svm.svmpath, X, Y, max_seconds=1e-9), svm.svmpath(X, Y)
    assert part.end < whole.C[-1]
    assert_allclose(part.C, whole.C[: len(part.C)])


@pytest.mark.parametrize("solver", ["smo", "activeset", "cvxopt", "simplex"])
@pytest.mark.parametrize("phi", [None, np.column_stack([X**0, X])[:, 2:5]])
def test_the_violation_is_that_of_the_model_that_is_handed_over(solver, phi):
    fit = stopped(svm.svmclass, X, Y, 10, 0, max_iter=3, solver=solver, phi=phi)
    alpha, excess = np.zeros(300), Y * fit.decision_function(X, phi) - 1
    alpha[fit.pos] = fit.alpha
    violation = max((-excess[alpha < 10]).max(initial=0), excess[alpha > 0].max(initial=0))
    assert fit.info.kkt_violation == pytest.approx(violation) and fit.info.iterations == 3
    assert_allclose((alpha * Y) @ (np.ones(300) if phi is None else phi), 0, atol=1e-9)


def test_a_stopped_fit_is_useful_and_can_be_resumed(spam):
    whole = svm.svmclass(*spam, 10, 0, "gaussian", "scale")
    fit = stopped(
        svm.svmclass, *spam, 10, 0, "gaussian", "scale", max_iter=whole.info.iterations // 2
    )
    assert np.mean(fit.predict(spam[0]) == whole.predict(spam[0])) > 0.9
    assert svm.svmclass(*spam, 10, 0, "gaussian", "scale", alphainit=fit).obj == pytest.approx(
        whole.obj
    )


def test_a_refusal_for_rounding_has_a_model_too():
    fit = stopped(svm.svmclass, 1e4 * X, Y, 1e12, 0, "poly", 2)
    assert not fit.info.certified and fit.predict(X).shape == Y.shape


def test_time_that_runs_out_in_a_sample_leaves_the_last_ones_model(monkeypatch):
    x = np.random.default_rng(0).normal(size=(12_000, 6))
    y = np.sign(x[:, 0] * x[:, 1] + np.cos(np.arange(12_000) ** 2.0) / 2)

    def spent(history):
        return any(phase.size == len(y) and phase.steps for phase in history.phases)

    monkeypatch.setattr("svmtoolbox.solvers.history.History.spent", spent)
    for train, option in (svm.svmclass, 10), (svm.svmnuclass, 0.5):
        fit = stopped(train, x, y, option, 0, "gaussian", "scale", max_seconds=1e3)
        assert len(fit.w) <= 3000 and np.mean(fit.predict(x) != y) < 0.25
