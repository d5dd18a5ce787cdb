"""Repeated rows are solved for once, and the answer is still that of the whole problem."""

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import svmtoolbox as svm
from svmtoolbox.kernels.copies import first_copies


def bootstrap(size, dimension=4):
    """Copies of a point may have either label."""
    rng = np.random.default_rng(size)
    x = rng.normal(size=(size // 4, dimension))[rng.integers(size // 4, size=size)]
    return x, np.sign(x[:, 0] + rng.normal(size=size) / 2), rng


def solved_for(fit):
    return max(phase.size for phase in fit.info.trace)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
@pytest.mark.parametrize("functions", [1, 2])
def test_a_classifier_with_uneven_costs(kernel, functions, form):
    x, y, rng = bootstrap(2400)
    C, phi = rng.choice([0, 0.1, 0.1, 0.1, 7], 2400), np.column_stack([y**2, x])[:, :functions]
    K = rbf_kernel(x, gamma=0.5) if kernel == "gaussian" else laplacian_kernel(x, gamma=1)
    fit = svm.svmclass(form(x), y, C, 1e-3, kernel, 1, 0, phi)
    assert solved_for(fit) == len(np.unique(np.column_stack([x, y, C]), axis=0))
    judge.assert_classifier(K, y, C, 1e-3, fit.pos, fit.w, fit.w0, phi)
    assert fit.info.at_bound == np.count_nonzero(fit.alpha == C[fit.pos]) == len(fit.bounded)
    assert fit.info.free + fit.info.at_bound == len(fit.pos)
    f = K[:, fit.pos] @ fit.w
    slack = np.maximum(1 - y * (f + phi @ np.atleast_1d(fit.w0)), 0)
    assert_allclose(fit.slack[fit.pos], slack[fit.pos], atol=1e-9)
    assert_allclose(fit.obj, fit.alpha.sum() - fit.w @ f[fit.pos] / 2, rtol=1e-9)
    warm = svm.svmclass(form(x), y, C, 1e-3, kernel, 1, 0, phi, fit)
    assert warm.info.iterations < fit.info.iterations / 10


@pytest.mark.parametrize(
    "train",
    [
        lambda x, y: svm.svmreg(x, np.sin(x[:, 0]), 3, 0.05, "gaussian", 1),
        lambda x, y: svm.svmnureg(x, np.sin(x[:, 0]), 3000, 0.3, "gaussian", 1),
        lambda x, y: svm.svmnuclass(x, y, 0.4, 1e-7, "gaussian", 1),
        lambda x, y: svm.svmoneclass(x, "gaussian", 1, 0.2),
        lambda x, y: svm.svmclassL2(x, y, 2, 1e-7, "gaussian", 1),
        lambda x, y: svm.svmclass(x, np.sign(x[:, 0]), np.inf, 1e-7, "gaussian", 1),
    ],
    ids=["regression", "nu regression", "nu", "one class", "squared slacks", "hard margin"],
)
def test_other_machines_give_what_they_do_unmerged(train, monkeypatch):
    x, y, _ = bootstrap(1600)
    merged = train(x, y)
    monkeypatch.setattr("svmtoolbox.kernels.copies.MOST_DISTINCT", 0)
    whole = train(x, y)
    assert solved_for(merged) < solved_for(whole) / 2
    expected = whole.decision_function(x)
    assert_allclose(merged.decision_function(x), expected, atol=1e-4 * np.abs(expected).max())


def test_a_huge_column_does_not_make_rows_equal():
    x = bootstrap(2000)[0]
    x[:, 0] = 1e30 * np.sign(x[:, 0])
    assert_array_equal(x[first_copies(x)], x)


def test_distinct_rows_have_no_copies():
    assert first_copies(np.random.default_rng(0).normal(size=(2000, 2))) is None
