"""The scikit-learn layer."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition
from sklearn import svm as libsvm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import dump_svmlight_file, load_digits, load_svmlight_file
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import svmtoolbox as svm
from svmtoolbox import estimators
from svmtoolbox.estimators import SVMClassifier, SVMRegressor

MACHINES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def expected_failures(estimator):
    """scikit-learn's own estimators fail these too."""
    failures = {}
    if getattr(estimator, "gamma", None) == "scale" and estimator.kernel == "rbf":
        for form in "dense", "sparse":
            failures[f"check_sample_weight_equivalence_on_{form}_data"] = '"scale" ignores weights'
    if isinstance(estimator, estimators.NuSVC):
        failures["check_class_weight_classifiers"] = "such weights make nu infeasible"
    return failures


@pytest.mark.filterwarnings("ignore:kernel 'numerical' is indefinite")
@parametrize_with_checks(
    [getattr(estimators, name)() for name in estimators.__all__]
    + [estimators.SVC(gamma=0.3), estimators.SVC(kernel="precomputed")],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [*MACHINES, "KernelPCA"])
def test_parameters_are_scikit_learns(name):
    theirs = getattr(decomposition if name == "KernelPCA" else libsvm, name)().get_params()
    ours = getattr(estimators, name)().get_params()
    assert ours | {"probability": 0} == theirs | {"probability": 0}


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def drawn(name, seed):
    """Options, training data and new points."""
    rng = np.random.default_rng(seed)
    size, count = rng.choice([40, 120, 400]), rng.choice([2, 3, 5])
    classes = np.arange(size) % count
    x = rng.normal(size=(size, 8)) + 1.5 * rng.normal(size=(count, 8))[classes] + 3
    y = np.array(list("edcba"))[classes] if name.endswith("SVC") else np.sin(x[:, 0]) + x[:, 1]
    options = {"kernel": ["rbf", "poly", "linear", "precomputed"][seed % 4], "tol": 1e-8}
    options |= {
        "gamma": ["scale", 0.02, "auto"][seed % 3],
        "degree": 2,
        "coef0": rng.choice([0, 2.5]),
    }
    options |= {"nu": rng.uniform(0.3, 0.5)} if name.startswith(("Nu", "One")) else {}
    options |= {"C": rng.choice([0.1, 1])} if name in ("SVC", "SVR", "NuSVR") else {}
    options |= {"class_weight": [None, "balanced", {"e": 3}][seed % 3]} if name == "SVC" else {}
    new = x[:30] + rng.normal(size=(30, 8))
    if options["kernel"] == "precomputed":
        x, new = np.sqrt(1 + x @ x.T / 50) ** 4, np.sqrt(1 + new @ x.T / 50) ** 4
    elif seed % 5 == 0:
        x, new = sparse.csr_matrix(x), sparse.csr_matrix(new)
    return options, (x, y, rng.uniform(0.5, 2, size) if seed % 2 else None), new


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", MACHINES)
def test_the_same_model_as_the_original(name, seed):
    options, data, new = drawn(name, seed)
    ours, theirs = (getattr(module, name)(**options).fit(*data) for module in (estimators, libsvm))

    def assert_same(query):
        expected = dense(query(theirs))
        assert dense(query(ours)).shape == expected.shape
        # LIBSVM holds its kernel values in float32.
        assert_allclose(dense(query(ours)), expected, atol=2e-3 * np.abs(expected).max())

    assert_same(lambda model: getattr(model, "decision_function", model.predict)(new))
    assert_same(lambda model: model.intercept_)
    if options["kernel"] == "linear":
        assert_same(lambda model: model.coef_)
    if options["kernel"] == "rbf":  # the weights are unique
        assert_array_equal(ours.support_, theirs.support_)
        counts = theirs.n_support_ if name.endswith("SVC") else [len(theirs.support_)]
        assert_array_equal(ours.n_support_, counts)
        assert_same(lambda model: model.dual_coef_)
        assert_same(lambda model: model.support_vectors_)
        assert type(ours.dual_coef_) is type(theirs.dual_coef_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    if name.endswith("SVC"):
        assert_array_equal(ours.predict(new), theirs.predict(new))
        assert_same(
            lambda model: model.set_params(decision_function_shape="ovo").decision_function(new)
        )


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "cosine", lambda u, v: (u @ v) ** 2])
@pytest.mark.parametrize("count", [None, 3, 8])
def test_kernel_pca_is_the_original(kernel, count):
    x, new = np.split(np.random.default_rng(0).normal(size=(70, 5)) + 1, [60])
    options = {"kernel": kernel, "fit_inverse_transform": True, "eigen_solver": "dense"}
    ours, theirs = (
        module.KernelPCA(count, **options).fit(x) for module in (estimators, decomposition)
    )
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, atol=1e-8)
    assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-6)
    assert_allclose(ours.fit_transform(x), ours.transform(x), atol=1e-8)
    coordinates = theirs.transform(new)
    assert_allclose(
        ours.inverse_transform(coordinates), theirs.inverse_transform(coordinates), atol=1e-5
    )


def test_ties_are_broken_as_in_the_original(blobs):
    x, y = blobs(90, 6)
    new = np.random.default_rng(0).normal(size=(4000, 2)) * 4
    found = [
        [
            module.SVC(kernel="linear", break_ties=ties, tol=1e-9).fit(x, y).predict(new)
            for ties in (False, True)
        ]
        for module in (estimators, libsvm)
    ]
    assert_array_equal(*found)
    assert (found[0][0] != found[0][1]).any()


def test_a_kernel_on_strings_and_a_precomputed_one_in_cross_validation():
    words = ["a" * (k % 7) + "b" * (k % 5) + "c" for k in range(35)]
    y = [word.count("a") > word.count("b") for word in words]

    def shared(left, right):
        return np.array([[sum(u.count(c) * v.count(c) for c in "ab") for v in right] for u in left])

    assert estimators.SVC(kernel=shared, C=10).fit(words, y).predict(["aaab", "abbb"]).tolist() == [
        True,
        False,
    ]
    ours, theirs = (
        cross_val_score(
            module.SVC(kernel="precomputed", tol=1e-8),
            shared(words, words) + np.eye(35),
            y,
            scoring="roc_auc",
        )
        for module in (estimators, libsvm)
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("model", [estimators.SVC(kernel="linear"), SVMClassifier(kernel="linear")])
def test_feature_elimination(model):
    x = np.random.default_rng(0).normal(size=(100, 6))
    assert np.flatnonzero(
        RFE(model, n_features_to_select=2).fit(x, x[:, 1] > x[:, 4]).support_
    ).tolist() == [1, 4]


def test_class_weights_count_for_nu(blobs):
    x, y = blobs(80)
    by_class = estimators.NuSVC(nu=0.3, class_weight={1: 3}).fit(x, y)
    by_point = libsvm.NuSVC(nu=0.3, tol=1e-8).fit(x, y, 2.0 + y)
    assert_allclose(by_class.decision_function(x), by_point.decision_function(x), atol=1e-2)


def test_max_iter_warns_and_max_seconds_raises(blobs):
    x, y = blobs(300)
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model = estimators.SVC(max_iter=5).fit(x, y)
    assert (model.fit_status_, model.n_iter_.tolist(), model.info_.certified) == (1, [5], False)
    model = SVMClassifier(max_seconds=1e-9)
    with pytest.raises(svm.ConvergenceError, match="max_seconds") as caught:
        model.fit(x, y)
    assert not caught.value.fit.info_.certified and caught.value.fit.predict(x).shape == y.shape
    with pytest.raises(NotFittedError):
        model.predict(x)


def test_the_default_width_suits_any_dimension():
    x, y = load_digits(return_X_y=True)
    x = scale(x)
    ours, theirs = (
        model.fit(x[:900], y[:900]).predict(x[900:]) for model in (SVMClassifier(), SVC())
    )
    assert np.mean(ours == theirs) > 0.995 and np.mean(ours == y[900:]) > 0.9


def test_attributes_agree_with_the_outputs_and_the_callers_rows(blobs):
    x, y = blobs(90)
    model = SVMClassifier(5).fit(x, np.where(y > 0, "yes", "no"), np.arange(90) % 3)
    f, fit = model.decision_function(x), model.fit_
    K = svm.svmkernel(x, "gaussian", fit.kerneloption, x[model.support_])
    assert_allclose(K @ model.dual_coef_[0] + model.intercept_, f, atol=1e-12)
    assert_allclose(fit.decision_function(x), f, atol=1e-12)
    assert_array_equal(x[fit.pos], fit.xsup)
    assert (model.support_ % 3).all()
    model.set_params(kernel="poly", kerneloption=3, phi=np.sin)
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(x), f)


def test_a_class_without_weight_is_never_predicted(blobs):
    x, y = blobs(90, 3)
    for kind in estimators.SVC, SVMClassifier:
        model = kind(kernel="linear").fit(x, y, y != 1)
        assert_array_equal(
            model.predict(x), kind(kernel="linear").fit(x[y != 1], y[y != 1]).predict(x)
        )
        assert model.n_support_[0] == 0 and model.decision_function(x).shape == (90, 3)


def test_weights_and_widths_match_libsvm(blobs):
    x, y = blobs(120)
    x, y = x[y + x[:, 0] < 2], y[y + x[:, 0] < 2]
    for class_weight, weights in (("balanced", None), ({1: 3, -1: 1}, np.linspace(0.1, 2, len(y)))):
        ours = SVMClassifier(5, kerneloption=2, class_weight=class_weight).fit(x, y, weights)
        peer = SVC(C=5, gamma=1 / 8, class_weight=class_weight, tol=1e-8).fit(x, y, weights)
        assert_allclose(ours.decision_function(x), peer.decision_function(x), atol=1e-4)
    expected = SVR(gamma=0.5, tol=1e-8).fit(x, y, weights).predict(x)
    assert_allclose(SVMRegressor(kerneloption=1).fit(x, y, weights).predict(x), expected, atol=1e-4)


@pytest.mark.parametrize("phi", [None, lambda x: np.ones((len(x), 1)) * 2])
def test_several_classes_vote_as_the_functions_do(blobs, phi):
    x, y = blobs(200, 5)
    names = np.array(list("abcde"))
    expected = svm.svmmultivaloneagainstone(x, *svm.svmmulticlassoneagainstone(x, y, 5, 10, 0)[:4])
    assert_array_equal(
        SVMClassifier(10, kerneloption=1, phi=phi).fit(x, names[y.astype(int) - 1]).predict(x),
        names[expected - 1],
    )


def test_phi_is_a_function_of_X():
    x = np.linspace(0, 1, 20)[:, None]
    model = SVMRegressor(epsilon=1e-3, phi=lambda x: np.column_stack([x**0, x])).fit(
        x, 3 * x[:, 0] + 1
    )
    assert model.predict([[10]]) == pytest.approx(31, abs=0.05)


def test_pipelines_searches_and_probabilities_on_an_svmlight_file(spam, tmp_path):
    dump_svmlight_file(np.maximum(spam[0][:900], 0), spam[1][:900], str(tmp_path / "spam"))
    x, y = load_svmlight_file(tmp_path / "spam")
    pipeline = make_pipeline(StandardScaler(with_mean=False), SVMClassifier(10))
    search = GridSearchCV(pipeline, {"svmclassifier__kerneloption": [0.3, 6]}, cv=3).fit(x, y)
    assert search.best_params_ == {"svmclassifier__kerneloption": 6} and search.best_score_ > 0.88
    probability = (
        CalibratedClassifierCV(search.best_estimator_, cv=3).fit(x, y).predict_proba(x)[:, 1]
    )
    assert probability[y > 0].mean() > 0.7 > 0.3 > probability[y < 0].mean()


def test_each_pair_counts_its_own_steps():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(4), 150)
    x = rng.normal(size=(600, 2)) + 4 * np.array([[0, 0], [0, 0], [3, 0], [0, 3]])[y]
    model = estimators.SVC(C=100).fit(x, y)
    assert model.n_iter_.sum() == model.info_.iterations
    assert 0 < 3 * model.n_iter_[1:].max() < model.n_iter_[0]  # only the first two overlap
