"""Ranking against its optimality conditions, and against brute force."""

import tracemalloc

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import svmtoolbox as svm
from svmtoolbox.ranking import rankboostAUC, rankboostAUCval, svmroc, svmrocval


def assert_optimal(fit, x, y, C, margin, ridge, kernel):
    P, N = np.flatnonzero(y > 0)[fit.matriceind[:, 0]], np.flatnonzero(y < 0)[fit.matriceind[:, 1]]
    w = np.bincount(P, fit.alpha, len(y)) - np.bincount(N, fit.alpha, len(y))
    f = judge.kernel_matrix(x, x, kernel, 1) @ w
    assert judge.violation(f[P] - f[N] + ridge * fit.alpha - margin, fit.alpha, C) < 1e-6 * margin
    assert_allclose(svmrocval(x, *fit[:3], kernel, 1), f, atol=1e-7)


@pytest.mark.parametrize(("size", "kppv"), [(4, np.inf), (30, np.inf), (100, np.inf), (400, 5)])
@pytest.mark.parametrize(("C", "ridge"), [(1, 1e-2), (0.05, 1e-12), (100, 1e-6)])
@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_svmroc_is_optimal(blobs, size, kppv, C, ridge, kernel):
    x, y = blobs(size)
    assert_optimal(svmroc(x, y, C, kppv, 0.5, ridge, kernel, 1), x, y, C, 0.5, ridge, kernel)


def test_given_pairs_sparse_points_and_a_file(blobs, tmp_path):
    x, y = blobs(30)
    pairs = [[0, 3], [2, 3], [2, 3], [14, 0]]
    fit = svmroc(sparse.csr_array(x), y, 5, 1, 1, 0, "gaussian", 1, matriceind=pairs)
    assert_optimal(fit, x, y, 5, 1, 0, "gaussian")
    for model in fit, svmroc(x, y, 5, 2, 1, 0, "gaussian", 1):
        svm.svmsave(tmp_path / "roc.mat", model)
        assert_array_equal(svm.svmload(tmp_path / "roc.mat").predict(x), model.predict(x))
    K = svm.svmkernel(x)
    same = svmroc([], y, 5, 2, 1, 0, "numerical", {"matrix": K})
    assert_allclose(same.predict(K), model.predict(x), atol=1e-5)
    with pytest.raises(ValueError, match="from 0 to 14"):
        svmroc(x, y, 5, 1, 1, 0, "gaussian", 1, matriceind=[[0, 15]])


def test_pairs_by_pairs_are_never_stored(blobs):
    x, y = blobs(400)
    tracemalloc.start()
    fit = svmroc(x, y, 0.01, np.inf, 1, 1e-7, "gaussian", 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_optimal(fit, x, y, 0.01, 1, 1e-7, "gaussian")
    assert peak < 8 * 40_000**2 / 30
    with pytest.raises(ValueError, match="smaller kppv"):
        svmroc(*blobs(5000), 1, np.inf, 1, 0, "gaussian", 1)


def test_boosting_picks_the_best_stump_of_all(blobs):
    x, y = blobs(60, dimension=3)
    x[:, 1] = x[:, 1].round()
    stumps = rankboostAUC(x, y, 12)
    for t in range(12):
        v = np.exp(-y * rankboostAUCval(x, *stumps, t))
        v = y * v / np.where(y > 0, v[y > 0].sum(), v[y < 0].sum())
        best = max(abs(v[column > level].sum()) for column in x.T for level in column)
        assert abs(np.tanh(stumps.alpha[t])) == pytest.approx(best)


def test_boosting_on_constant_columns_adds_nothing():
    assert_array_equal(rankboostAUC(np.ones((4, 2)), [1, -1, 1, 0], 2), [[0, 0], [1, 1], [0, 0]])
