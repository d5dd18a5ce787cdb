"""Kinds of input on which SVM software is known to fail, with answers known in closed form."""

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose

import svmtoolbox as svm
from svmtoolbox import ConvergenceError, SVMWarning, svmclass, svmval

X, Y = np.array([0.0, 1, 3, 4]), np.array([-1.0, -1, 1, 1])


@pytest.fixture(params=["auto", "cvxopt", "activeset", "smo", "simplex"])
def solver(request):
    return request.param


def line(x, y, C, ridge, solver):
    fit = svmclass(x, y, C, ridge, "poly", 1, solver=solver)
    return fit.w @ fit.xsup, fit.w0


def judged(x, y, C, ridge, kernel, option, phi=None, **options):
    fit = svmclass(x, y, C, ridge, kernel, option, 0, phi, **options)
    points = np.reshape(x, (len(y), -1))
    K = judge.kernel_matrix(points, points, kernel, option)
    judge.assert_classifier(K, np.asarray(y), C, ridge, fit.pos, fit.w, fit.w0, phi)
    return fit


@pytest.mark.parametrize(
    ("x", "y", "C", "ridge", "expected"),
    [
        (X, Y, 10, 0, (1, -2)),
        (X[::-1], Y[::-1], 10, 1e-8, (1, -2)),
        (X, Y, 1, 1, (2 / 3, -4 / 3)),
        ([0, 0, 0, 2, 2, 2], [-1, -1, -1, 1, 1, 1], 10, 0, (1, -1)),
        ([0, 1, 2, 3], Y, 0.01, 1e-8, (0.04, -0.06)),
        ([9, 0, 1, 3, 4], [-1, -1, -1, 1, 1], [0, 10, 10, 10, 10], 1e-8, (1, -2)),
    ],
    ids=["rank one", "reversed", "real ridge", "duplicates", "no free vector", "zero C"],
)
def test_linear_closed_forms(x, y, C, ridge, expected, solver):
    assert_allclose(line(x, y, C, ridge, solver), expected, atol=1e-6)


def test_pos_counts_the_callers_rows(solver):
    fit = svmclass(
        [9, 0, 1, 3, 4], [-1, -1, -1, 1, 1], [0, 10, 10, 10, 10], 1e-8, "linear", solver=solver
    )
    assert fit.pos.tolist() == [2, 3]


def test_the_same_point_with_both_labels(solver):
    assert (
        judged([1.0, 1.0, 0, 3], [1, -1, -1, 1], 10, 0, "gaussian", 1, solver=solver).alpha.max()
        == 10
    )


def test_large_features(solver):
    x = 1e4 * np.arange(4)
    fit = svmclass(x, [-1, 1, -1, 1], 1, 1e-8, "poly", 1, solver=solver)
    assert_allclose(svmval(x, *fit[:3], "poly", 1), [-1, -1 / 3, 1 / 3, 1], atol=1e-5)


@pytest.mark.parametrize("solver", ["auto", "cvxopt", "activeset"])
def test_raw_spam(raw_spam, solver):
    fit = judged(raw_spam[0][:1000], raw_spam[1][:1000], 1, 1e-8, "linear", 1, solver=solver)
    assert fit.obj == pytest.approx(195.697, abs=1e-3)


@pytest.mark.parametrize("size", [100, 600])
def test_raw_pixels_give_tiny_weights(size):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 256, (size, 64), dtype=np.uint8)
    fit = judged(x, np.sign(x[:, 0] - 127.5), 8e8, 1e-20, "poly", 4)
    assert 0 < fit.alpha.max() < 1e-20


def test_a_hopeless_scale_asks_for_scaling(solver):
    y = [-1, -1, 1, -1, 1, 1, -1, 1, -1, 1, 1, -1]
    with pytest.raises(ConvergenceError, match="scale the data"):
        svmclass(np.arange(10, 121, 10), y, 100, 1e-8, "poly", 5, solver=solver)


def test_xor_is_not_separable(solver):
    with pytest.raises(ValueError, match="not separable with this kernel.*finite C"):
        svmclass([[0, 0], [1, 1], [0, 1], [1, 0]], Y, np.inf, 0, "linear", solver=solver)


@pytest.mark.parametrize("size", [200, 600])
def test_a_hard_margin_on_overlapping_classes_warns(blobs, size):
    with pytest.warns(SVMWarning, match="overlap") as caught:
        judged(*blobs(size), np.inf, 1e-6, "gaussian", 1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("sigma", [1e-9, 1e6])
@pytest.mark.filterwarnings("ignore:the kernel is so narrow")
def test_extreme_widths(blobs, sigma, solver):
    assert len(judged(*blobs(80), 10, 1e-8, "gaussian", sigma, solver=solver).pos) == 80


@pytest.mark.parametrize("size", [60, 500])
def test_an_untidy_basis_gives_the_clean_f(blobs, size):
    x, y = blobs(size)
    clean = np.column_stack([np.ones(size), x])
    untidy = np.column_stack([clean * [1e8, 1e-8, 1], x[:, 1], np.zeros(size), x.sum(axis=1)])
    fits = [svmclass(x, y, 10, 1e-8, "gaussian", 1, 0, phi) for phi in (clean, untidy)]
    assert fits[1].w0.shape == (6,)
    assert_allclose(
        svmval(x, *fits[1][:3], phi=untidy), svmval(x, *fits[0][:3], phi=clean), atol=1e-5
    )


@pytest.mark.parametrize("start", [0, 10, 1e6, -1, "another C"])
@pytest.mark.parametrize("with_basis", [False, True])
def test_any_start_gives_the_cold_answer(blobs, start, with_basis, solver):
    x, y = blobs(90)
    phi = np.column_stack([np.ones(90), x]) if with_basis else None
    cold = svmclass(x, y, 10, 1e-8, "gaussian", 1, 0, phi)
    if start == "another C":
        other = svmclass(x, y, 300, 1e-8)
        start = judge.expand(other.alpha, other.pos, 90)
    warm = svmclass(x, y, 10, 1e-8, "gaussian", 1, 0, phi, np.ones(90) * start, solver=solver)
    assert warm.pos.tolist() == cold.pos.tolist()
    assert_allclose(warm.w, cold.w, atol=1e-5)


@pytest.mark.parametrize("size", [40, 450])
@pytest.mark.parametrize("with_basis", [False, True])
@pytest.mark.parametrize("kernel", ["sigmoid", "uniform", "epanechnikov", "hardy", "numerical"])
def test_indefinite_kernels_give_a_stationary_point(blobs, kernel, with_basis, size):
    x, y = blobs(size)
    x, phi = np.abs(x), np.column_stack([np.ones(size), x[:, 0]]) if with_basis else None
    option = (
        {"matrix": np.kron(np.eye(size // 2), [[1, 2], [2, 1]])} if kernel == "numerical" else 1
    )
    with pytest.warns(SVMWarning, match="local"):
        fit = svmclass(x, y, 10, 1e-8, kernel, option, 0, phi)
    judge.assert_classifier(
        svm.svmkernel(x, kernel, option), y, 10, 1e-8, fit.pos, fit.w, fit.w0, phi
    )


@pytest.mark.parametrize("unit", [1, 1e-7])
def test_regression_on_a_line(unit, solver):
    x = np.arange(6)
    fit = svm.svmreg(x, unit * (2 * x + 1), 100 * unit, 0.1 * unit, "linear", 1, 0, solver=solver)
    assert_allclose(svmval(x, fit.xsup, fit.w, fit.b, "linear"), unit * (1.96 * x + 1.1), rtol=1e-6)


def test_regression_without_a_support_vector(solver):
    fit = svm.svmreg(np.arange(4), [1, 1.1, 1.2, 1.3], 100, 1, solver=solver)
    assert len(fit.w) == 0
    assert_allclose(svmval([-5, 0, 7], fit.xsup, fit.w, fit.b), [1.15] * 3)


def test_the_linear_program_on_large_features():
    x = 1000 * np.random.default_rng(0).uniform(-1, 1, (80, 2))
    y = np.sign(np.hypot(*x.T) - 750)
    model = svm.LPsvmclass(x, y, 100, 0, "poly", 2, nargout=3)
    assert (y * svmval(x, *model, "poly", 2)).min() > 1 - 1e-6


def test_kernelpca_keeps_no_noise():
    x = np.outer(np.arange(1, 6), [1, 2])
    eigvect, eigval, _ = svm.kernelpca(x, "linear")
    assert_allclose(eigval, [10])
    assert_allclose(eigvect[:, 0], [0.2, 0.1, 0, -0.1, -0.2], atol=1e-12)


def test_monqp_with_a_repeated_constraint(solver):
    fit = svm.monqp(
        np.outer(X * Y, X * Y), np.ones(4), np.column_stack([Y, Y]), [0, 0], 10, solver=solver
    )
    assert fit.pos.tolist() == [1, 2]
    assert_allclose([*fit.xnew, fit.lambda_.sum()], [0.5, 0.5, -2], atol=1e-7)


@pytest.mark.parametrize("features", [30, 300])
def test_monqp_solves_a_lasso(features):
    from sklearn.linear_model import Lasso

    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(20, features)), rng.normal(size=20)
    split = np.hstack([design, -design])
    z, _, pos = svm.monqpCinfty(split.T @ split, split.T @ y - 2, np.zeros(2 * features), 0)
    positive, negative = judge.expand(z, pos, 2 * features).reshape(2, -1)
    peer = Lasso(2 / 20, fit_intercept=False, tol=1e-13, max_iter=10**6).fit(design, y)
    assert_allclose(positive - negative, peer.coef_, atol=1e-5)


@pytest.mark.parametrize(
    ("A", "b"), [(np.ones(4), 5), (np.ones((4, 2)), [1, 2]), (X, -1), (np.zeros(4), 1)]
)
def test_monqp_refuses_infeasible_constraints(A, b, solver):
    with pytest.raises(ValueError, match="infeasible"):
        svm.monqp(np.eye(4), np.ones(4), A, b, 1, solver=solver)


def test_an_unreachable_nu_gives_the_largest():
    with pytest.raises(ValueError, match="largest nu is 0.4$"):
        svm.svmnuclass(np.arange(5), [1, -1, -1, -1, -1], 0.5)


def test_svmsparse_without_a_minimum():
    with pytest.raises(ValueError, match="no minimum exists"):
        svm.svmsparse([1, 1], [0, 1], 0.1, "gaussian", 1, 0)
