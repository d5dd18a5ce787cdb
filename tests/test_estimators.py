"""The scikit-learn layer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import svmtoolbox as svm
from svmtoolbox.estimators import SVMClassifier, SVMRegressor


@parametrize_with_checks([SVMClassifier(), SVMRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_weights_and_widths_match_libsvm(blobs):
    x, y = blobs(120)
    x, y = x[y + x[:, 0] < 2], y[y + x[:, 0] < 2]
    for class_weight, weights in (("balanced", None), ({1: 3, -1: 1}, np.linspace(0.1, 2, len(y)))):
        ours = SVMClassifier(5, kerneloption=2, class_weight=class_weight).fit(x, y, weights)
        peer = SVC(C=5, gamma=1 / 8, class_weight=class_weight, tol=1e-8).fit(x, y, weights)
        assert_allclose(ours.decision_function(x), peer.decision_function(x), atol=1e-4)
    expected = SVR(gamma=0.5, tol=1e-8).fit(x, y, weights).predict(x)
    assert_allclose(SVMRegressor().fit(x, y, weights).predict(x), expected, atol=1e-4)


@pytest.mark.parametrize("phi", [None, lambda x: np.ones((len(x), 1)) * 2])
def test_several_classes_vote_as_the_functions_do(blobs, phi):
    x, y = blobs(200, 5)
    names = np.array(list("abcde"))
    expected = svm.svmmultivaloneagainstone(x, *svm.svmmulticlassoneagainstone(x, y, 5, 10, 0)[:4])
    assert_array_equal(
        SVMClassifier(10, phi=phi).fit(x, names[y.astype(int) - 1]).predict(x), names[expected - 1]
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
    search = GridSearchCV(pipeline, {"svmclassifier__kerneloption": [0.01, 6]}, cv=3).fit(x, y)
    assert search.best_params_ == {"svmclassifier__kerneloption": 6} and search.best_score_ > 0.88
    probability = (
        CalibratedClassifierCV(search.best_estimator_, cv=3).fit(x, y).predict_proba(x)[:, 1]
    )
    assert probability[y > 0].mean() > 0.7 > 0.3 > probability[y < 0].mean()
