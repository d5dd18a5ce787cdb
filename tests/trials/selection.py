"""Trials of svmselect and the estimators."""

from dataclasses import replace

import judge
import numpy as np
import problems
from numpy.testing import assert_allclose

import svmtoolbox as svm
from svmtoolbox import estimators

from .analysis import centred_product
from .common import close, trial


@trial(1001, mild=True)
def selection(c, K):
    folds, real, costs = np.arange(len(c.y)) % 3, c.fraction > 0.7, [c.C / 10, c.C]
    y, options = (c.target, {"epsilon": 0.1}) if real else (c.y, {})
    best = svm.svmselect(c.x, y, costs, 1e-2, c.kernel, [c.option], folds, **options)
    error = np.mean((best.scores - y) ** 2 if real else np.where(best.scores >= 0, 1, -1) != y)
    assert_allclose([best.error.min(), best.error[0, costs.index(best.C), 0]], error, atol=1e-12)
    K, train = np.asarray(K), folds != 2
    if real:
        judge.assert_regressor(K, y, best.C, 0.1, 1e-2, best.fit.alpha, best.fit.b)
        part = svm.svmreg(c.x[train], y[train], best.C, 0.1, c.kernel, c.option, 1e-2)
    else:
        judge.assert_classifier(K, y, best.C, 1e-2, best.fit.pos, best.fit.w, best.fit.b)
        part = svm.svmclass(c.x[train], y[train], best.C, 1e-2, c.kernel, c.option)
    f = K[~train][:, train][:, part.pos] @ part.w + part.b
    close(best.scores[~train], f, np.abs(f).max() + 1, 1e-3)


def as_scikit_learns(c):
    """The case, under a kernel that scikit-learn has; and that kernel's parameters."""
    c = c if c.kernel in ("linear", "poly") else replace(c, kernel="gaussian")
    options = {
        "kernel": c.kernel,
        "gamma": 1,
        "coef0": 1,
        "degree": int(c.option) if c.kernel == "poly" else 3,
    }
    return c, options | (
        {"kernel": "rbf", "gamma": 0.5 / c.option**2} if c.kernel == "gaussian" else {}
    )


@trial(20_000)
def drop_in_estimators(c, K):
    c, options = as_scikit_learns(replace(c, C=min(c.C, 10) if len(c.y) > 1501 else c.C))
    K, size, weights = (
        c.matrix(),
        len(c.y),
        1.0 + (np.arange(len(c.y)) % 5 - 1) * (np.arange(len(c.y)) > 1),
    )
    for model in (
        estimators.SVC(C=c.C, **options),
        estimators.SVMClassifier(c.C, c.kernel, c.option),
    ):
        w = judge.expand(model.fit(c.x, c.y, weights).dual_coef_, model.support_, size)
        judge.assert_classifier(K, c.y, c.C * weights, 0, np.arange(size), w, model.intercept_)
        assert np.abs(
            model.decision_function(c.x) - K @ w - model.intercept_
        ).max() <= judge.allowance(K, w, 1, abs(model.intercept_))
    tube = problems.tube(c)
    for model in (
        estimators.SVR(C=c.C, epsilon=tube, **options),
        estimators.SVMRegressor(c.C, tube, c.kernel, c.option),
    ):
        w = judge.expand(model.fit(c.x, c.target, weights).dual_coef_, model.support_, size)
        alpha, upper = np.append(w, -w).clip(0), np.tile(c.C * weights, 2)
        judge.assert_regressor(K, c.target, upper, tube, 0, alpha, model.intercept_)


@trial(2401, "raise nu", mild=True)
def nu_estimators(c, K):
    c, options = as_scikit_learns(c)
    K, size, nu = c.matrix(), len(c.y), c.fraction
    model = estimators.OneClassSVM(nu=nu, **options).fit(c.x)
    w = judge.expand(model.dual_coef_, model.support_, size).clip(0, 1)
    w[w > 1 - 1e-12] = 1
    allowed = 3 * judge.allowance(
        K, w, abs(model.offset_[0]) + judge.diagonal(c.x, c.kernel, c.option).mean()
    )
    assert (
        judge.violation(K @ w + model.intercept_, w, 1) <= allowed
        and abs(w.sum() - nu * size) < 1e-8 * size
    )
    assert np.mean(model.predict(c.x) < 0) <= nu
    model = estimators.NuSVR(nu=nu, C=c.C, **options).fit(c.x, c.target)
    w = judge.expand(model.dual_coef_, model.support_, size)
    residual = np.abs(K @ w + model.intercept_ - c.target)
    tube = residual[np.abs(w) < c.C].max(initial=0)
    assert residual[w != 0].min(initial=tube) >= tube - 3 * judge.allowance(
        K, w, c.target.std() or 1
    )
    nu *= 2 * min(np.mean(c.y > 0), np.mean(c.y < 0))
    model = estimators.NuSVC(nu=nu, **options).fit(c.x, c.y)
    w = model.dual_coef_[0]
    upper = np.abs(w).sum() / (nu * size)
    upper = np.abs(w).max() if np.isclose(np.abs(w).max(), upper, 1e-12) else upper
    judge.assert_classifier(K, c.y, upper, 0, model.support_, w, model.intercept_)
    projection = estimators.KernelPCA(2, **options).fit(c.x)
    vectors, values = projection.eigenvectors_, projection.eigenvalues_
    close(centred_product(K, vectors), vectors * values, values[0] + 1e-3 * size, 1e-7)
