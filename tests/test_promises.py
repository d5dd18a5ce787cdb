"""What the docstrings promise, as a user would check it; and results that could mislead."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

import svmtoolbox as svm

rng = np.random.default_rng(0)
NORMAL = rng.normal(size=(600, 10))


@pytest.mark.parametrize(
    ("guess", "truth", "positive"),
    [
        ([1, 0, 0, 0, 1], [1, 1, 1, 0, 0], 1),
        ([1, 2, 2, 1, 1], [2, 2, 1, 1, 2], 2),
        ([1, 0, -1, 0, 1], [1, 1, -1, -1, -1], 1),
        (rng.integers(1, 5, 50), rng.integers(1, 5, 50), 1),
    ],
)
def test_every_label_counts_in_a_confusion_matrix(guess, truth, positive):
    C, metric = result = svm.ConfusionMatrix(guess, truth)
    assert_array_equal(C, confusion_matrix(truth, guess, labels=result.classcode))
    assert C.sum() == len(truth) and metric.accuracy == accuracy_score(truth, guess)
    assert [metric.fmeasure] == pytest.approx(
        f1_score(truth, guess, labels=[positive], average=None)
    )


def test_a_prediction_that_is_not_listed_is_wrong():
    C, metric = svm.ConfusionMatrix([1, 0, -1, 0], [1, 1, -1, -1], [1, -1])
    assert C.tolist() == [[1, 0], [0, 1]] and metric.accuracy == metric.recall == 0.5


@pytest.mark.parametrize("solver", ["auto", "smo"])
@pytest.mark.parametrize(
    ("x", "kernel", "option", "nu"),
    [
        (NORMAL[:200], "gaussian", 1, 0.01),
        (np.array([[0], [0.3], [0.6], [0.9]]), "gaussian", 1, 1e-4),
        (NORMAL, "gaussian", 3, 0.1),
        (NORMAL[:300, :2] + 3, "poly", 2, 0.2),
        (NORMAL[:100, :2], "linear", 1, 0.2),
    ],
)
def test_at_most_nu_fall_outside_a_region(x, kernel, option, nu, solver):
    fit = svm.svmoneclass(x, kernel, option, nu, solver=solver)
    together = svm.svmoneclassval(x, *fit[:3], kernel, option)
    apart = np.concatenate([svm.svmoneclassval(row[None], *fit[:3], kernel, option) for row in x])
    assert max(np.mean(together < 0), np.mean(apart < 0)) <= nu <= len(fit.pos) / len(x)


@pytest.mark.parametrize("C", [np.inf, 5])
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_sphere_holds_its_points(kernel, C):
    fit = svm.r2smallestsphere(NORMAL[:300], kernel, 2, C)
    outside = np.flatnonzero(fit.predict(NORMAL[:300]) < 0)
    assert outside.tolist() == ([] if np.isinf(C) else fit.pos.tolist())
    assert fit.predict(NORMAL[:5] * 9).tolist() == [-1] * 5


@pytest.mark.parametrize("nu", [0.02, 0.05, 0.2, 0.35, 0.5, 0.9])
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_nu_machine_misclassifies_at_most_nu_or_refuses(kernel, nu):
    y = np.resize([1.0, -1.0], 300)
    x = NORMAL[:300, :2] + np.outer(y, [1, 0])
    try:
        fit = svm.svmnuclass(x, y, nu, kernel=kernel)
    except svm.ConvergenceError as error:
        assert nu <= 0.2 and "raise nu" in str(error)
    else:
        assert np.mean(np.sign(svm.svmval(x, *fit[:3])) != y) <= nu <= len(fit.pos) / 300


@pytest.mark.parametrize("C", [10, 1000, 1e5])
@pytest.mark.parametrize("size", [60, 500])
def test_at_most_nu_lie_outside_a_tube(size, C):
    x, y = NORMAL[:size, :2], np.sin(NORMAL[:size, 0]) + NORMAL[:size, 5] / 5
    fit = svm.svmnureg(x, y, C, 0.1)
    assert np.mean(np.abs(svm.svmval(x, fit.xsup, fit.w, fit.b) - y) > fit.epsilon) <= 0.1


def test_a_sparse_approximation_passes_near_every_point():
    x = np.linspace(-4, 4, 200)
    fit = svm.svmsparse(x, np.sinc(x), 0.1, "gaussian", 0.5)
    room = 0.05 + 1e-7 * np.abs(fit.w).max() + 1e-6 * np.sinc(x).std()
    assert np.abs(fit.predict(x) - np.sinc(x)).max() <= room


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("kernel", "option"),
    [("gaussian", 1), ("gaussian", 1e9), ("gaussian_b", 0.3), ("cauchy", 7), ("epanechnikov", 1),
     ("uniform", 2), ("htrbf", [1, 2]), ("linear", 1)],
)  # fmt: skip
def test_kernelknn_finds_the_neighbours_of_knn(kernel, option, whole):
    x = 50 + 20 * NORMAL[:, :3]
    x, labels = np.round(x / 9) if whole else x, np.arange(400)
    expected = svm.knn(x[:400], labels, labels, x[400:], 5, nargout=2).tabkppv
    found = svm.kernelknn(x[:400], labels, labels, kernel, option, x[400:], 5, nargout=2).tabkppv
    assert_array_equal(found, expected)


def test_kernelknn_with_a_function_that_is_small_or_zero():
    def kernel(u, v):
        return np.exp(-cdist(u, v, "sqeuclidean"))

    assert svm.kernelknn([0, 9, 20], [1, 2, 3], [1, 2, 3], kernel, [], [28], 1) == 3
    with pytest.raises(ValueError, match="widen the kernel"):
        svm.kernelknn([0, 9, 20], [1, 2, 3], [1, 2, 3], kernel, [], [99], 1)


@pytest.mark.parametrize("options", [{}, {"n_components": 3, "nargout": 2}])
def test_linear_kernelpca_is_pca(options):
    draws = np.random.default_rng(1).normal(size=(2000, 3))
    x = np.column_stack([np.exp(12.5 + 0.6 * draws[:, 0]), 3 + draws[:, 1], 2 + 0.7 * draws[:, 2]])
    fit, peer = svm.kernelpca(x, "linear", **options), PCA(svd_solver="full").fit(x)
    assert_allclose(fit.eigval, peer.explained_variance_ * 1999 / 2000, rtol=1e-9)
    projected = svm.kernelpcaproj(x, x[:9], fit.eigvect) / np.sqrt(2000)
    assert_allclose(np.abs(projected), np.abs(peer.transform(x[:9])), rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_projections_do_not_depend_on_the_order_of_the_rows(kernel):
    x, labels = np.outer(np.arange(1.0, 7), [1, 2]), np.repeat([1, 2], 3)
    forth, back = (svm.kernelpca(rows, kernel, 3).predict(x) for rows in (x, x[::-1]))
    assert_allclose(forth, back, atol=1e-8)
    forth, back = (svm.gda(x[::s], labels[::s], x, 2, kernel, 3).Xt for s in (1, -1))
    assert_allclose(forth, back, atol=1e-8)


def test_a_column_is_scaled_unless_it_is_constant_to_rounding():
    x = np.column_stack([1e-6 * NORMAL[:, 0], np.full(600, 0.1), np.resize([0.1 + 0.2, 0.3], 600)])
    result = svm.normalizemeanstd(x)
    assert_allclose(result.xapp.std(axis=0, ddof=1), [1, 0, 0], atol=1e-15)
    assert result.std[1:].tolist() == [1, 1] and not svm.normalizeinterval(x).xn[:, 1:].any()


def test_the_balancing_bias_of_a_model_with_a_basis(blobs):
    x, y = blobs(200)
    phi = np.column_stack([x[:, 0], np.full(200, 2)])
    fit = svm.svmclass(x, y, 1, phi=phi)
    shifted = svm.svmval(x, fit.xsup, fit.w, svm.svmroccurve(x, y, fit, phi=phi).b, phi=phi)
    scores = fit.decision_function(x, phi)
    assert_allclose(shifted, scores + svm.rankroccurve(scores, y).b, atol=1e-12)
    assert np.isnan(svm.svmroccurve(x, y, svm.svmclass(x, y, 1, phi=x), phi=x).b).all()


@pytest.mark.parametrize("sizes", [[25], [15], [18], [35, 15], [7, 6], [12, 9, 30]])
def test_folds_share_out_all_rows_and_none_is_empty(sizes):
    y = np.repeat([1, -1] if len(sizes) == 2 else np.arange(len(sizes)) + 1, sizes)
    split, rows = svm.nfcvreg if len(sizes) == 1 else svm.nfcv, np.arange(len(y))
    folds = [split(rows, y, 10, k) for k in range(1, 11)]
    assert sorted(np.concatenate([fold.xtest for fold in folds])) == rows.tolist()
    assert all(len(fold.xtest) and set(fold.yapp) == set(y) for fold in folds)


def test_a_random_split_keeps_every_class():
    split = svm.CreateDataAppTest(range(30), np.arange(30) % 3 - 1, 0.7 * 30, rng=0)
    assert split.yapp.tolist() == [-1] * 7 + [0] * 7 + [1] * 7 and len(split.ytest) == 9


def test_a_constant_basis_of_any_size():
    x, y = NORMAL[:30, :2], NORMAL[:30, 5] + 4
    plain, doubled = (svm.rncalc(x, y, "gaussian", 1, 0.1, T) for T in (1, 2))
    assert_allclose(
        svm.rnval(x, x[:4], "gaussian", 1, *doubled, 2), svm.rnval(x, x[:4], "gaussian", 1, *plain)
    )


X, Y = NORMAL[:40, :3], np.sign(NORMAL[:40, 0])
TABLE = pd.DataFrame(X, columns=["age", "height", "town"], index=range(100, 140))
DISTANCES = {"matrix": cdist(X, X)}


def with_entry(value, dtype):
    table = TABLE.round().astype({"town": dtype})
    table.loc[107, "town"] = value
    return table


REFUSED = [
    (lambda: svm.CreateDataAppTest(X, Y, 0.7), "not a fraction; .* give 28"),
    (lambda: svm.CreateDataAppTest(X, Y, [0.5, 0.5]), "not a fraction"),
    (lambda: svm.CreateDataAppTestReg(X, Y, 0.25), "not a fraction; .* give 10"),
    (lambda: svm.CreateDataAppTest(X, np.arange(40) % 3, 9, [1, 2]), "label 0, .* not list"),
    (lambda: svm.CreateDataAppTest(X, np.arange(40) % 3 - 1, [3, 3]), "labels -1 and \\+1"),
    (lambda: svm.nfcv(X, np.arange(40) % 3 - 1, 4, 1, [1, -1]), "13 rows would vanish"),
    (lambda: svm.nfcv(X, Y, 4, 1, [1, 1, -1]), "repeats a label"),
    (lambda: svm.nfcvreg(X, Y, 41, 1), "some folds would be empty"),
    (lambda: svm.nfcvreg(X, Y, 1, 1), "N is 1; it must be at least 2"),
    (lambda: svm.datasets("checkers", 10), "nbapp is 10, .* give at least 16"),
    (lambda: svm.datasets("checkers", 16, 3), "nbtest is 3, .* give at least 16"),
    (lambda: svm.datasets("gaussianmultires", 11), "give at least 12"),
    (lambda: svm.ConfusionMatrix([1, 1], [1, 0], [1, -1]), "ytrue holds the label 0"),
    (lambda: svm.ConfusionMatrix([0.3, 1], [1, -1]), "holds scores"),
    (lambda: svm.svmclass(X, Y, 1, kernel="multiquadric"), "grows with the distance"),
    (lambda: svm.svmreg([], Y, 1, 0.1, "numerical", DISTANCES), "grows with the distance"),
    (lambda: svm.svmoneclass(X, cdist, [], 0.5), "'cdist' grows with the distance"),
    (lambda: svm.svmselect(X, Y, [1], [0], "multiquadric", [1]), "grows with the distance"),
    (lambda: svm.parzenclass(X, Y, "multiquadric"), "grows with the distance"),
    (lambda: svm.kernelpca(X, "multiquadric"), "grows with the distance"),
    (lambda: svm.kernelknn(X, Y, [1, -1], "multiquadric", 1, X), "grows with the distance"),
    (lambda: svm.svmclass(svm.normalizemeanstd(X), Y), "Xapp is a whole result.*nargout=1"),
    (lambda: svm.svmselect(X, Y, [1], [0], "linear", 1, groups=Y), "groups is for a splitter"),
    (lambda: svm.svmselect(X, Y, np.ones(40), [0], "linear", 1), "one entry for each of the 40"),
    (lambda: svm.svmclass(X, Y, [1, 10, 100]), "use svmselect"),
    (lambda: svm.regsolve(np.eye(40), np.cos, Y, 1), "T must .* is a function; call it"),
    (lambda: svm.svmclass(with_entry("Rouen", object), Y), "'Rouen' in row 7 .*107.*'town'; enc"),
    (lambda: svm.svmclass(with_entry(np.nan, float), Y), "nan in row 7 .*107.*'town'; drop"),
    (lambda: svm.svmclass(with_entry(pd.NA, "Int64"), Y), "row 7 .*107.*'town'; drop"),
    (lambda: svm.svmclass(X.T, Y), r"transposed: try Xapp\.T"),
    (lambda: svm.svmclass(X, Y, phi=X.T), r"transposed: try phi\.T"),
    (lambda: svm.svmval(X.T, X, Y, 0), r"transposed: try Xtest\.T"),
    (lambda: svm.svmval(X, *svm.svmreg(X, Y, 1)[:3]), "ysup stands second"),
    (lambda: svm.svmval(X, *map(np.array, svm.svmreg(X, Y, 1)[:3])), "ysup stands second"),
]


@pytest.mark.parametrize(("call", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_the_real_cause_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_multiquadric_serves_where_its_sign_is_free(spam):
    x, y = spam[0][:500], spam[1][:500]
    assert np.mean(svm.LPsvmclass(x, y, 1, 0, "multiquadric").predict(x) != y) < 0.1
    assert np.mean(np.sign(svm.rncalc(x, y, "multiquadric", 1, 1e-3).predict(x)) != y) < 0.01


def test_a_projection_on_no_axis():
    x = np.ones((3, 1))
    assert svm.kernelpcaproj(x, x, svm.kernelpca(x, "gaussian").eigvect).shape == (3, 0)
