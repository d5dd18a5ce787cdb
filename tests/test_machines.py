"""The machines against peers and definitions, beyond the sizes and cases that are recorded."""

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn import decomposition, metrics, neighbors
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

import svmtoolbox as svm
from svmtoolbox.projections import pca

SIGMA, GAMMA = 5, 0.02
TIGHT = {"gamma": GAMMA, "tol": 1e-7}


@pytest.fixture
def real(spam):
    return spam[0][:1800], spam[1][:1800], spam[0][1800:2100]


def test_classifiers_agree_with_libsvm(real):
    x, y, new = real
    model = svm.svmclasslib(x, y, 10, 123, "gaussian", SIGMA)
    expected = SVC(C=10, **TIGHT).fit(x, y).decision_function(new)
    assert_allclose(svm.svmvallib(new, *model, "gaussian", SIGMA), expected, atol=1e-4)
    fit = svm.svmnuclass(x, y, 0.3, 0, "gaussian", SIGMA)
    expected = NuSVC(nu=0.3, **TIGHT).fit(x, y).decision_function(new)
    assert_allclose(svm.svmval(new, *fit[:3], "gaussian", SIGMA) / fit.rho, expected, atol=1e-4)


def test_regressions_agree_with_libsvm(real):
    x, target, new = real[0][:, :-1], np.log(real[0][:, -1] + 1), real[2][:, :-1]
    for fit, peer in [
        (svm.svmreg(x, target, 3, 0.1, "gaussian", SIGMA, 0), SVR(C=3, **TIGHT)),
        (
            svm.svmnureg(x, target, 3 * len(x), 0.4, "gaussian", SIGMA, 0),
            NuSVR(C=3, nu=0.4, **TIGHT),
        ),
    ]:
        f = svm.svmval(new, fit.xsup, fit.w, fit.b, "gaussian", SIGMA)
        assert_allclose(f, peer.fit(x, target).predict(new), atol=1e-4)


def test_one_class_agrees_with_libsvm(real):
    x, _, new = real
    model = svm.svmoneclass(x, "gaussian", SIGMA, 0.2, nargout=3)
    expected = OneClassSVM(nu=0.2, **TIGHT).fit(x).decision_function(new) / (0.2 * len(x))
    assert_allclose(svm.svmoneclassval(new, *model, "gaussian", SIGMA), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("size", "classes", "dimension"), [(60, 2, 2), (1800, 12, 2), (3300, 3, 90)]
)
def test_one_against_one_agrees_with_libsvm(blobs, size, classes, dimension):
    x, y = blobs(size, classes, dimension)
    cost = np.where(np.arange(size) % 2, 1.0, 4.0)
    model = svm.svmmulticlassoneagainstone(x, y, classes, cost, 0, "gaussian", SIGMA, nargout=4)
    peer = SVC(decision_function_shape="ovo", **TIGHT).fit(x, y, cost)
    scores = svm.svmmultival(x, *model, "gaussian", SIGMA, nargout=3).scores
    expected = peer.decision_function(x).reshape(size, -1) * (-1 if classes == 2 else 1)
    assert_allclose(scores, expected, atol=2e-4)
    assert (
        np.mean(svm.svmmultivaloneagainstone(x, *model, "gaussian", SIGMA) != peer.predict(x))
        < 2e-3
    )


def test_machines_share_kernel_values(blobs):
    x, y = blobs(4200, 4)
    computed = []

    def kernel(u, v):
        computed.append(len(u) * len(v))
        return metrics.pairwise.rbf_kernel(u, v, gamma=0.5)

    fit = svm.svmmulticlassoneagainstall(x, y, 4, 1, 1e-8, kernel)
    shared, computed[:] = sum(computed), []
    singles = [svm.svmclass(x, np.where(y == s, 1, -1), 1, 1e-8, kernel) for s in (1, 2, 3, 4)]
    assert shared < 0.75 * sum(computed)
    assert fit.obj == pytest.approx(sum(single.obj for single in singles))
    computed.clear()
    svm.svmmultival(x[:50], *fit[:4], kernel)
    assert sum(computed) == 50 * len(set(fit.pos)) < 50 * len(fit.pos)


def test_a_multiclass_warm_start_saves_work(blobs):
    x, y = blobs(400, 3)
    cold = svm.svmmulticlassoneagainstall(x, y, 3, 10)
    warm = svm.svmmulticlassoneagainstall(
        x, y, 3, 10, warmstart={"nbsv": cold.nbsv, "pos": cold.pos, "alpsup": cold.w}
    )
    assert warm.obj == pytest.approx(cold.obj) and warm.info.iterations < cold.info.iterations / 10


def test_the_joint_machine_on_two_classes_is_svmclass(blobs):
    x, y = blobs(80, 2)
    cost = np.linspace(1, 5, 80)
    scores = svm.svmmultival(x, *svm.svmmulticlass(x, y, 2, cost, 0, nargout=4), nargout=3).scores
    assert_allclose(
        scores[:, 0], svm.svmval(x, *svm.svmclass(x, 3 - 2 * y, cost, 0)[:3]), atol=1e-5
    )


def test_svmsparse_is_optimal():
    x = np.linspace(-4, 4, 300)
    fit = svm.svmsparse(x, np.sinc(x), 0.1, "gaussian", 0.5)
    slope = 2 * (
        svm.svmval(x, *fit, "gaussian", 0.5) + 1e-7 * judge.expand(fit.w, fit.pos, 300) - np.sinc(x)
    )
    assert np.abs(slope).max() < 0.1 + 1e-6 and len(fit.w) < 30 and fit.w0 == 0
    assert_allclose(slope[fit.pos], -0.1 * np.sign(fit.w), atol=1e-6)


@pytest.mark.parametrize("unit", [1, 1e-4, 1e4])
def test_the_linear_program_reaches_its_dual_bound(blobs, unit):
    x, y = blobs(300)
    K = metrics.pairwise.rbf_kernel(x)
    fit = svm.LPsvmclass([], y, 5 / unit, 0, "numerical", {"matrix": unit * K})
    v = unit * judge.expand(fit.w, fit.pos, 300)
    dual = linprog(-np.ones(300), np.vstack([K * y, -K * y]), np.ones(600), [y], [0], (0, 5))
    assert np.abs(v).sum() + 5 * np.maximum(0, 1 - y * (K @ v + fit.b)).sum() == pytest.approx(
        -dual.fun
    )


def test_regsolve_solves_the_stated_system_however_ill_conditioned(blobs):
    x, y = blobs(150)
    c, d = svm.rncalc(x, y, "gaussian", 1, 1e-6)
    assert_allclose(svm.rnval(x, x, "gaussian", 1, c, d) + 1e-6 * c, y, atol=1e-7)
    assert abs(c.sum()) < 1e-12 * np.abs(c).sum()
    with pytest.raises(svm.ConvergenceError, match="raise lambda_"):
        svm.rncalc([1, 1], [0, 1], "gaussian", 1, 0)


@pytest.mark.parametrize("held", [True, False])
def test_partial_kernelpca_agrees_with_scikit_learn(real, held, monkeypatch):
    monkeypatch.setattr(pca, "ITERATED", 10**6 if held else 0)
    x, new = real[0][:600], real[2]
    eigvect, eigval = svm.kernelpca(x, "gaussian", SIGMA, n_components=4, nargout=2)
    peer = decomposition.KernelPCA(4, kernel="rbf", gamma=GAMMA, eigen_solver="dense").fit(x)
    assert_allclose(eigval, peer.eigenvalues_ / 600)
    assert_allclose(eigvect, svm.kernelpca(x, "gaussian", SIGMA).eigvect[:, :4], atol=1e-7)
    feature = svm.kernelpcaproj(x, new, eigvect, "gaussian", SIGMA)
    assert_allclose(np.abs(feature), np.sqrt(600) * np.abs(peer.transform(new)), atol=1e-6)


def test_partial_kernelpca_finds_repeated_eigenvalues():
    cube = np.array(list(np.ndindex(9 * (2,))))
    q = np.exp(-1 / 8)  # K is a Kronecker power of [[1, q], [q, 1]]
    eigval = svm.kernelpca(cube, "gaussian", 2, n_components=9).eigval
    assert_allclose(eigval, np.full(9, (1 + q) ** 8 * (1 - q) / 512))


def test_gda_takes_unequal_classes_and_a_lone_point(blobs):
    x, y = blobs(50, 3)
    result = svm.gda(x, y, x[7:8], 3, "gaussian", 2)
    assert_allclose(result.Xt, result.Xapp[7:8])
    assert_allclose(result.Alpha.T @ result.kM @ result.Alpha * np.eye(2), np.eye(2), atol=1e-9)
    kM, Alpha = result.kM, result.Alpha
    assert_allclose(kM @ result.wM @ kM @ Alpha, kM @ kM @ Alpha @ result.valBeta, atol=1e-9)


def test_neighbours(blobs):
    x, y = blobs(300)
    expected = neighbors.KNeighborsClassifier(5).fit(x[:200], y[:200]).predict(x[200:])
    assert_array_equal(svm.knn(x[:200], y[:200], [1, -1], x[200:], 5), expected)
    result = svm.kernelknn(x[:200], y[:200], [1, -1], "linear", 1, x[200:], 5, nargout=3)
    assert_array_equal(result.ypred, expected)
    assert_allclose(result.distance, metrics.pairwise_distances(x[:200], x[200:]) ** 2, atol=1e-12)
    tied = svm.knn([1, -1, 1, -1], [3, 2, 1, 1], [2, 1, 3], [0], nargout=2)
    assert tied.tabkppv.ravel().tolist() == [3, 2, 1] and tied.ypred == 2


def test_roc_with_ties_and_with_a_pair_of_matrices(blobs):
    x, y = blobs(200)
    scores = np.round(x[:, 1])
    assert pytest.approx(metrics.roc_auc_score(y, scores)) == svm.rankroccurve(scores, y).AUC
    assert svm.rankroccurve(np.zeros(200), y).AUC == 0.5
    curve = svm.svmroccurve(x, y, (x[:3], x[3:6]), np.ones(3), 0.5, "linear")
    assert pytest.approx(metrics.roc_auc_score(y, x @ (x[:3] - x[3:6]).sum(axis=0))) == curve.AUC


def test_confusion_metrics_follow_classcode():
    guess, truth = [7, 7, 3, 3, 3, 7], [7, 3, 3, 7, 7, 7]
    metric = svm.ConfusionMatrix(guess, truth, [3, 7]).metric
    assert metric.fmeasure == pytest.approx(metrics.f1_score(truth, guess, pos_label=3))
    assert metric.wracc == pytest.approx(4 * 2 / 9 * (1 - 2))


def test_svmval_takes_a_column_of_weights_for_each_output(blobs):
    rng, (x, _) = np.random.default_rng(0), blobs(30)
    K, W, phi = svm.svmkernel(x, xsup=x[:7]), rng.normal(size=(7, 3)), np.hstack([x, x**2])
    B = rng.normal(size=(4, 3))
    for w0 in 2.0, B[0], B[:1], B[:1].T, B[0].tolist():
        assert_allclose(svm.svmval(x, x[:7], W, w0), K @ W + np.ravel(w0))
    for w0 in B, B[:, 0], B[:, :1]:
        assert_allclose(svm.svmval(x, x[:7], W, w0, phi=phi), K @ W + phi @ w0.reshape(4, -1))
    assert_allclose(svm.svmval([], [], W, 0, "numerical", {"matrix": K}), K @ W)
    assert_allclose(svm.svmval(x, x[:1], W[:1], 0), K[:, :1] @ W[:1])
    with pytest.raises(ValueError, match="w has 3 columns"):
        svm.svmval(x, x[:7], W, [1, 2])


@pytest.mark.parametrize("size", [60, 400])
@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
@pytest.mark.parametrize("phi", [None, lambda x: np.column_stack([np.ones(len(x)), x[:, 0] ** 2])])
def test_a_class_that_is_absent_is_never_predicted(blobs, size, kernel, phi, tmp_path):
    x, y = blobs(size, 3)
    labels, x = np.array([0, 2, 3, 5]), x + 50
    full = svm.svmmulticlassoneagainstall(x, y, 3, 10, 1e-7, kernel, phi=phi)
    fit = svm.svmmulticlassoneagainstall(x, labels[y.astype(int)], 6, 10, 1e-7, kernel, phi=phi)
    new = np.vstack([x, 3 * x - 100])
    assert_array_equal(svm.svmmultival(new, *fit[:4]), labels[full.predict(new)])
    assert fit.nbsv[[0, 3, 5]].tolist() == [0, 0, 0]
    if phi is None:
        svm.svmsave(tmp_path / "fit.mat", fit)
        assert_array_equal(svm.svmload(tmp_path / "fit.mat").predict(new), fit.predict(new))
        assert (svm.svmval(new, fit.xsup[:0], fit.w[:0], fit.b[0]) == -np.inf).all()


@pytest.mark.parametrize("size", [60, 400])
def test_an_infinite_width_drops_its_feature(blobs, size):
    x, y = blobs(size, dimension=3)
    fit = svm.svmclass(x, y, 10, 1e-7, "gaussian", [1, np.inf, 2])
    without = svm.svmclass(x[:, ::2], y, 10, 1e-7, "gaussian", [1, 2])
    assert_allclose(fit.decision_function(x), without.decision_function(x[:, ::2]), atol=1e-5)
    assert (svm.svmkernel(x, "gaussian", np.inf) == 1).all()


@pytest.mark.parametrize("guess", [0, 1.0, [[5]]])
def test_a_lone_number_is_no_warm_start(blobs, guess):
    x, y = blobs(40)
    assert svm.svmclass(x, y, 10, alphainit=guess).obj == svm.svmclass(x, y, 10).obj
    assert svm.svmreg(x, y, 10, alphainit=guess).obj == svm.svmreg(x, y, 10).obj
    assert svm.svmoneclass(x, "gaussian", 1, 0.5, 0, guess).info.solver == "cvxopt"
