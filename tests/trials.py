"""Every public function beyond the quadratic machines, on `problems`' data, with its own judge.

A trial asserts what must hold of the answer. It computes that with numpy, SciPy, scikit-learn and
`judge`, never with the function on trial.
"""

import os
import re
import tempfile
import warnings
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import judge
import numpy as np
import problems
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.io import loadmat, savemat
from scipy.linalg import pinv
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn import metrics

import svmtoolbox as svm
from svmtoolbox import estimators, features, paths, ranking, svmkm, wavelets

EPS = judge.EPS
# Both sides of each switch: Lanczos at 200, cvxopt at 250, one block at 300, small machines at
# 1000, the whole matrix at 1500, 4500, 7000 and 16000, and a growing sample at 2400.
SIZES = {
    **{3: 3, 5: 5, 13: 12, 30: 15, 60: 15, 120: 10, 200: 3, 201: 3, 250: 3, 251: 3, 300: 2, 301: 2},
    **{700: 2, 1000: 0.6, 1001: 0.6, 1500: 0.4, 1501: 0.4, 2400: 0.4, 2401: 0.4},
    **dict.fromkeys([4500, 4501, 7000, 7001, 16_000, 16_001, 20_000], 0.12),
}
WILD_UP_TO = 301  # points, beyond which scales are mild, so that time alone is no fault


@dataclass
class Trial:
    run: object
    largest: int
    refusal: str  # a pattern for the errors that it may rightly raise
    mild: bool


TRIALS = {}


def trial(largest, refusal="", mild=False):
    def register(run):
        TRIALS[run.__name__] = Trial(run, largest, refusal, mild)
        return run

    return register


def draw(seed, largest=np.inf):
    rng = np.random.default_rng([seed, 1])
    name = list(TRIALS)[seed % len(TRIALS)]
    sizes = [size for size in SIZES if size <= min(TRIALS[name].largest, largest)]
    odds = np.array([SIZES[size] for size in sizes])
    size = rng.choice(sizes, p=odds / odds.sum())
    case = problems.draw(seed, size=size, mild=TRIALS[name].mild or size > WILD_UP_TO)
    kernel = case.kernel if case.convex else "cauchy"
    return replace(
        case, machine=name, kernel=kernel, solver="auto", start=None, C=min(case.C, 1e12)
    )


def run_and_judge(case):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", svm.SVMWarning)
        TRIALS[case.machine].run(case, case.matrix())


def may_refuse(case, error):
    """Whether the error is one that this problem may rightly get."""
    if isinstance(error, svm.ConvergenceError) and not TRIALS[case.machine].mild:
        pull = float(np.abs(case.matrix()).max()) if len(case.y) <= WILD_UP_TO else 0
        if pull * case.C * len(case.y) > 1e10 * min(1, case.target.std() or 1):
            return True  # float64 could not hold the weights that this C allows
    pattern = TRIALS[case.machine].refusal
    return bool(pattern and re.search(pattern, str(error)))


@contextmanager
def chdir(folder):
    home = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(home)


def classes_of(c):
    """Labels from 1, none of them absent, and how many there are."""
    count = min(len(c.y), 3 + int(6 * c.fraction))
    return np.argsort(np.argsort(c.target, kind="stable")) * count // len(c.y) + 1, count


def close(found, expected, size, digits=1e-9):
    assert np.shape(found) == np.shape(expected)
    assert (np.abs(found - expected) <= digits * size + 1e-300).all()


# Kernels and evaluation


@trial(1501, "cannot be normalised")
def kernel_values(c, K):
    K, roots = np.asarray(K), np.sqrt(np.asarray(K).diagonal())
    sizes = np.outer(roots, roots)
    for x in c.x, sparse.csr_array(c.x):
        close(svm.svmkernel(x, c.kernel, c.option), K, sizes)
    close(svm.normalizekernel(c.x, c.kernel, c.option), K / np.where(sizes, sizes, 1), 1)
    close(svmkm.calcdistance(c.x), cdist(c.x, c.x, "cityblock"), np.abs(c.x).max())
    gaps = (np.square(column[:, None] - column) / c.option for column in c.x.T)
    close(
        svm.product_kernel("cauchy", c.option)(c.x, c.x), np.prod([1 / (1 + g) for g in gaps], 0), 1
    )


@trial(7001)
def evaluation(c, K):
    fit, size = svm.parzenclass(c.x, c.y, c.kernel, c.option), (np.abs(K) @ c.y**2).max()
    with tempfile.TemporaryDirectory() as folder:
        svm.svmsave(Path(folder, "fit.mat"), fit)
        loaded = svm.svmload(Path(folder, "fit.mat"))
    for f in svm.svmval(c.x, *fit), svm.svmvallib(c.x, *fit), loaded.decision_function(c.x):
        close(f, K @ c.y, size)


# The quadratic machines at large sizes, and those that `problems` leaves out


@trial(20_000, "no margin|largest nu|rounding alone.*raise nu", mild=True)
def large_quadratic(c, K):
    name = ["class", "reg", "L2", "nu", "nureg"][int(1000 * c.fraction) % 5]
    problems.JUDGES[name](replace(c, C=min(c.C, 10) if name != "nureg" else c.C), K)


@trial(301)
def other_names(c, K):
    pair = c.kernel, c.option
    for fit, upper, ridge in [
        (svmkm.svmclass(c.x, c.y, c.C, c.ridge, *pair), c.C, c.ridge),
        (svm.svmclassLS(c.x, c.y, c.C, c.ridge, *pair), c.C, c.ridge),
        (svm.svmclasslib(c.x, c.y, c.C, c.ridge, *pair), c.C, 0),
        (svm.svmclassL2LS(c.x, c.y, c.C, c.ridge, *pair), np.inf, c.ridge + 1 / c.C),
        (svm.svmclassnpa(c.x, c.y, c.C, *pair), np.inf, 1 / c.C),
    ]:
        judge.assert_classifier(K, c.y, upper, ridge, fit.pos, fit.w, fit.b)
    arguments = c.x, c.target, c.C, problems.tube(c), *pair, c.ridge
    for fit, upper, ridge in [
        (svm.svmregLS(*arguments), c.C, c.ridge),
        (svm.svmregL2(*arguments), np.inf, c.ridge + 1 / c.C),
    ]:
        judge.assert_regressor(K, c.target, upper, problems.tube(c), ridge, fit.alpha, fit.b)


@trial(701, mild=True)
def unbounded_programs(c, K):
    H = np.asarray(K, float) + np.eye(len(K))
    z = judge.expand(*svm.monqpCinfty(H, c.target, [], [])[::2], len(H))
    assert judge.violation(H @ z - c.target, z, np.inf) <= judge.allowance(
        H, z, np.abs(c.target).max() or 1
    )
    fit = svm.svmsparse(c.x, c.target, 2 * problems.tube(c), c.kernel, c.option, 1e-2)
    none = np.empty((len(H), 0))
    judge.assert_regressor(K, c.target, np.inf, problems.tube(c), 1e-2, fit.alpha, [], none)


@trial(1501)
def sphere(c, K):
    fit, K = svm.r2smallestsphere(c.x, c.kernel, c.option), np.asarray(K)
    distances = K.diagonal() - 2 * K @ fit.beta + fit.beta @ K @ fit.beta
    allowed = 1e-5 * fit.r2 + 3e-7 + 1e-10 * K.diagonal().max()
    assert abs(distances.max() - fit.r2) <= allowed and abs(fit.beta.sum() - 1) < 1e-9
    assert (fit.predict(c.x) == 1).all()


@trial(4501)
def several_classes(c, K):
    (labels, count), rows = classes_of(c), np.arange(len(c.y))
    arguments = c.x, labels, count, c.C, c.ridge, c.kernel, c.option
    for train in svm.svmmulticlassoneagainstone, svm.svmmulticlassoneagainstall:
        fit = train(*arguments, phi=c.phi)
        pairs = getattr(fit, "classifier", [(own, None) for own in range(1, count + 1)])
        blocks = np.split(np.arange(len(fit.w)), np.cumsum(fit.nbsv)[:-1])
        scores = fit.decision_function(c.x, c.phi)
        for block, b, (own, rival), found in zip(blocks, fit.b, pairs, scores.T):
            upper = np.where(np.isin(labels, (own, rival)) | (rival is None), c.C, 0)
            y, w = (
                np.where(labels == own, 1, -1),
                judge.expand(fit.w[block], fit.pos[block], len(rows)),
            )
            judge.assert_classifier(K, y, upper, c.ridge, rows, w, b, c.phi)
            phi = np.ones((len(rows), 1)) if c.phi is None else c.phi
            trend, sizes = phi @ np.ravel(b), np.abs(phi) @ np.abs(np.ravel(b))
            assert np.abs(found - K @ w - trend).max() <= judge.allowance(K, w, 1, sizes)
        votes = np.zeros((len(rows), count + 1))
        for (own, rival), found in zip(pairs, scores.T):
            votes[rows, np.where(found >= 0, own, rival or 0)] += 1
        paired = pairs[0][1] is not None
        evaluate = svm.svmmultivaloneagainstone if paired else svm.svmmultival
        winners = (votes[:, 1:] if paired else scores).argmax(axis=1) + 1
        assert_array_equal(evaluate(c.x, *fit[:4], phi=c.phi), winners)


# Linear programs and least squares


def assert_least_program(K, signs, least, C, v, b):
    """No worse than HiGHS on the primal: min |v| + C sum(xi), signs (Kv + b) + xi >= least."""
    K, size = np.asarray(K, float), K.shape[1]
    rows = signs[:, None] * np.hstack([K, -K, np.ones((len(K), 1)), -np.ones((len(K), 1))])
    costs = np.concatenate([np.ones(2 * size), [0, 0], np.full(len(K), C)])
    peer = linprog(costs, -np.hstack([rows, np.eye(len(K))]), -least, options={"time_limit": 5}).x

    def objective(v, b, allowed=0):
        return np.abs(v).sum() + C * np.maximum(least - signs * (K @ v + b) - allowed, 0).sum()

    if peer is not None:
        allowed = judge.allowance(K, v, np.abs(least).max() or 1, abs(b))
        theirs = objective(peer[:size] - peer[size : 2 * size], peer[2 * size] - peer[2 * size + 1])
        assert objective(v, b, allowed) <= theirs * (1 + 1e-5) + 1e-300


@trial(301)
def linear_programs(c, K):
    size, signs, epsilon = len(c.y), np.repeat([1, -1], len(c.y)), problems.tube(c)
    fit = svm.LPsvmclass(c.x, c.y, c.C, 0, c.kernel, c.option)
    assert_least_program(K, c.y, np.ones(size), c.C, judge.expand(fit.w, fit.pos, size), fit.b)
    fit = svm.LPsvmreg(c.x, c.target, c.C, epsilon, 0, c.kernel, c.option)
    least, v = signs * np.tile(c.target, 2) - epsilon, judge.expand(fit.w, fit.pos, size)
    assert_least_program(np.vstack([K, K]), signs, least, c.C, v, fit.b)


@trial(1501)
def network(c, K):
    T, ridge, K = np.ones((len(K), 1)) if c.phi is None else c.phi, 1 / c.C, np.asarray(K)
    fit = svm.rncalc(c.x, c.target, c.kernel, c.option, ridge, T)
    f, scale = svm.rnval(c.x, c.x, c.kernel, c.option, *fit, T), np.abs(c.target).max() or 1
    allowed = judge.allowance(K, fit.c, scale, np.abs(T) @ np.abs(np.ravel(fit.d)))
    assert np.abs(f - K @ fit.c - T @ np.ravel(fit.d)).max() <= allowed
    assert np.abs(f + ridge * fit.c - c.target).max() <= 2 * allowed
    weights = svm.regsolve(K.astype(float), [], c.target, ridge).c
    assert np.abs(K @ weights + ridge * weights - c.target).max() <= judge.allowance(
        K, weights, scale
    )


# Projections


def centred_product(K, vectors):
    K = np.asarray(K) if isinstance(K, np.ndarray) else K  # exact sums would take long
    products = np.column_stack(
        [K @ v for v in (vectors - vectors.mean(axis=0)).T] or [np.empty((len(K), 0))]
    )
    return (products - products.mean(axis=0)).astype(float)


@trial(16_001)
def components(c, K):
    size = len(c.y)
    count = None if size <= 700 and c.fraction < 0.5 else 2
    fit = svm.kernelpca(c.x, c.kernel, c.option, n_components=count, nargout=2)
    axes, values = np.asarray(fit.eigvect), size * fit.eigval
    noise = 200 * size * EPS * float(judge.diagonal(c.x, c.kernel, c.option).max())
    allowed, unit = noise + 1e-8 * values.max(initial=0), axes * np.sqrt(fit.eigval)
    close(centred_product(K, unit), unit * values, allowed, 1)
    close(unit.T @ unit, np.eye(len(values)), 1, 1e-6)
    close(
        svm.kernelpcaproj(c.x, c.x[:40], fit.eigvect) * np.sqrt(fit.eigval),
        (unit * values)[:40],
        allowed,
        1,
    )
    if size <= 1501:
        spectrum = np.linalg.eigvalsh(
            centred_product(K, np.eye(size)) if size <= 301 else double_centred(K)
        )[::-1]
        close(np.pad(values, (0, (count or size) - len(values))), spectrum[:count], allowed, 1)


def double_centred(K):
    K = np.asarray(K)
    return (K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()).astype(float)


@trial(701, "coincide under this kernel", mild=True)
def discriminants(c, K):
    labels, count = classes_of(c)
    fit, order = (
        svm.gda(c.x, labels, c.x[:3], count, c.kernel, c.option),
        np.argsort(labels, kind="stable"),
    )
    Kc, axes = double_centred(K)[:, order], np.asarray(fit.Alpha)
    close(fit.Xapp, Kc @ axes, np.abs(fit.Xapp).max(), 1e-6)
    close(np.einsum("ik,ik->k", axes, Kc[order] @ axes), np.ones(axes.shape[1]), 1, 1e-6)
    between = sum(
        np.sum(labels == k) * fit.Xapp[labels == k].mean(axis=0) ** 2 for k in set(labels)
    )
    beta = fit.valBeta.diagonal()[: axes.shape[1]]
    close((between / np.square(fit.Xapp).sum(axis=0))[: len(beta)], beta, 1, 1e-6)


# Neighbours, scores and data


@trial(20_000)
def neighbours(c, K):
    rows, k = np.arange(len(c.y)), 1 + 2 * min(int(5 * c.fraction), (len(c.y) - 1) // 2)
    new = np.vstack([c.x[:150], (c.x[:-1][:150] + c.x[1:][:150]) / 2])
    squared = sum(np.square(u[:, None] - v) for u, v in zip(new.T, c.x.T))
    nearest = np.argsort(squared, axis=1, kind="stable")[:, :k]
    assert_array_equal(svm.knn(c.x, rows, rows, new, k, nargout=2)[1], nearest.T)
    assert_array_equal(svm.knn(c.x, c.y, [1, -1], new, k), np.sign(c.y[nearest].sum(axis=1)))
    if c.kernel == "poly":
        own = judge.diagonal(c.x, c.kernel, c.option)
        squared = own - 2 * judge.kernel_matrix(new, c.x, c.kernel, c.option)
    distances = cdist(new, c.x, "cityblock") if c.kernel == "laplace" else squared
    found = svm.kernelknn(c.x, rows, rows, c.kernel, c.option, new, k, nargout=2)[1].T.astype(int)
    least = np.sort(distances, axis=1)[:, :k]
    close(
        np.take_along_axis(distances, found, 1),
        least,
        own.max() if c.kernel == "poly" else least,
        1e-12,
    )


@trial(20_000)
def scores(c, K):
    f = c.x[:, 0]
    for curve in svm.rankroccurve(f, c.y), svm.svmroccurve(c.x[:, :1], c.y, [1], [1], 0, "linear"):
        assert abs(curve.AUC - metrics.roc_auc_score(c.y, f)) < 1e-12
        # The toolbox lifts the score at the best threshold just above 0.
        at = f[f + curve.b > 0].min()
        gaps = [
            abs(np.mean(f[c.y > 0] <= t) - np.mean(f[c.y < 0] > t)) for t in (at, -np.inf, *f[:9])
        ]
        assert min(gaps[:2]) <= min(gaps) + 1e-12
    truth = classes_of(c)[0]
    guess = np.where(c.y > 0, truth, np.roll(truth, 1))
    found = svm.ConfusionMatrix(guess, truth, np.unique(truth))
    assert_array_equal(found.C, metrics.confusion_matrix(truth, guess))
    assert found.metric.accuracy == np.mean(truth == guess)


@trial(60, mild=True)
def spans(c, K):
    fit, K = svm.svmclass(c.x, c.y, c.C, 1e-9, c.kernel, c.option), np.asarray(K, float)
    found = svm.spanestimate(c.x, c.y, c.kernel, c.option, fit.alpha, fit.pos, fit.w0, c.C)
    values, vectors = np.linalg.eigh(K)
    images, margins = vectors * np.sqrt(values.clip(0)), c.y * (K[:, fit.pos] @ fit.w + fit.w0)
    counted = fit.alpha > 1e-5 * fit.alpha.max()
    free, doubt = fit.pos[counted & (fit.alpha < (1 - 1e-5) * c.C)], 1e-3 + 1e-6 * c.C * K.max()
    for point, alpha in zip(fit.pos[counted], fit.alpha[counted]) if len(free) else ():
        hull = images[free[free != point]]
        if len(hull):
            directions, offset = (hull - hull[0]).T, images[point] - hull[0]
            offset = offset - directions @ pinv(directions, atol=1e-6 * K.max() ** 0.5) @ offset
        margins[point] -= alpha * offset @ offset if len(hull) else np.inf
    assert np.mean(margins < -doubt) <= found <= np.mean(margins < doubt)


@trial(20_000)
def splits(c, K):
    (labels, count), size = classes_of(c), len(c.y)
    folds, rows = min(size, 2 + int(8 * c.fraction)), np.arange(size)
    for split, y in (svm.nfcv, labels), (svm.nfcvreg, c.target):
        parts = [split(rows, y, folds, k + 1) for k in range(folds)]
        assert_array_equal(np.sort(np.concatenate([part.xtest for part in parts])), rows)
        assert all(len(part.xtest) for part in parts)
    wanted = max(count, int(c.fraction * size))
    parts += [
        svm.CreateDataAppTest(rows, labels, wanted, rng=0),
        svm.CreateDataAppTestReg(rows, c.target, wanted, rng=0),
    ]
    assert abs(len(parts[-2].xapp) - wanted) <= count / 2 and len(parts[-1].xapp) == wanted
    for part in parts:
        assert_array_equal(np.sort(np.append(part.xapp, part.xtest)), rows)
        assert_array_equal(
            part.yapp, (labels if part is parts[-2] else c.target)[part.xapp.astype(int)]
        )


@trial(20_000)
def scalings(c, K):
    varies, x = np.ptp(c.x, axis=0) > 0, c.x.astype(np.longdouble)
    standard = (x - x.mean(axis=0))[:, varies] / x.std(axis=0, ddof=1)[varies]
    close(svm.normalizemeanstd(c.x).xapp[:, varies], standard, 1)
    close(
        svm.normalizeinterval(c.x).xn[:, varies],
        (x - x.min(axis=0))[:, varies] / np.ptp(x, axis=0)[varies],
        1,
    )
    assert abs(svm.VectorizeCofSVM(c.y, 1) @ c.y) < 1e-9 * len(c.y)
    close(svm.phispan(c.x[:, 0], "sin")[:, 1], np.sin(c.x[:, 0]), 1)
    assert set(map(tuple, svm.DataGrid2D(c.x[:3, 0], c.y[:2]).xtest)) == {
        (u, v) for u in c.x[:3, 0] for v in c.y[:2]
    }
    toy = svm.datasets("checkers", 16 + len(c.y), rng=0)
    assert len(toy.xapp) == len(toy.yapp) and set(toy.yapp.ravel()) == {1, -1}


# Selection and the estimators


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


# Paths and ranking


@trial(701)
def classifier_path(c, K):
    path, K = svm.svmpath(c.x, c.y, c.ridge, c.kernel, c.option), np.asarray(K)
    assert (np.diff(path.C) > 0).all()
    for k in np.unique(np.linspace(1, len(path.C) - 1, 12).astype(int)) if len(path.C) > 1 else ():
        C, alpha = path.C[k - 1 : k + 1].mean(), path.alpha[:, k - 1 : k + 1].mean(axis=1)
        w = alpha * c.y
        allowed = 1e-5 + 1e3 * EPS * C * np.abs(K).sum(axis=1).max()
        assert judge.least_violation(K @ w + c.ridge * w - c.y, c.y, alpha, C) <= allowed
    fit = path.at(c.C)
    judge.assert_classifier(c.matrix(), c.y, c.C, c.ridge, fit.pos, fit.w, fit.w0)


@trial(701, "cannot be normalised")
def one_class_path(c, K):
    alphas, offsets, sums = paths.regpathsvmoneclass(c.x, c.kernel, c.option, nargout=3)
    K, size = np.asarray(K, float), len(K)
    G = K / np.sqrt(np.outer(K.diagonal(), K.diagonal())) + 1e-8 * np.eye(size)
    between = paths.TransformPathFromNu(
        alphas, offsets, sums, [(sums[0] + sums[-1]) / 2 / size], size
    )
    step = len(sums) // 20 + 1
    for alpha, offset in [*zip(alphas.T[::step], offsets[::step]), (between[0][:, 0], between[1])]:
        assert judge.violation(G @ alpha - offset, alpha.round(10), 1) <= 1e-6 * max(abs(offset), 1)
    fit = svm.svmoneclass(c.x, c.kernel, c.option, c.fraction)
    close(
        svm.svmoneclassval(c.x, *fit[:3]),
        (G - 1e-8 * np.eye(size))[:, fit.pos] @ fit.alpha + fit.rho,
        1,
    )


@trial(301, mild=True)
def pursuit(c, K):
    size, hinge = len(c.y), c.fraction < 0.5
    words = paths.normalizekernelLAR(paths.multiplekernel(c.x, c.kernel, [c.option])).K
    X, y = np.column_stack([words, np.full(size, size**-0.5)]), c.y if hinge else c.target
    rule, ridge = {"type": "nbSV", "borne": range(1, min(size, 20))}, max(c.ridge, 1e-8)
    for solution in (paths.HingeLAR if hinge else paths.LAR)(words, y, rule, [], ridge, nargout=1):
        beta = np.append(
            judge.expand(solution.Beta, solution.indxsup, size), solution.b * size**0.5
        )
        residual = y * np.maximum(1 - y * (X @ beta), 0) if hinge else y - X @ beta
        pulls = X.T @ residual - ridge * beta
        close(
            pulls[beta != 0],
            np.abs(pulls).max() * np.sign(beta[beta != 0]),
            np.abs(X.T @ y).max(),
            1e-6,
        )
        close(paths.LARval(words, solution), X @ beta, np.abs(beta).sum())


@trial(1501)
def pairs(c, K):
    kppv = np.inf if len(c.y) <= 60 else 3
    for train, ridge in (ranking.svmroc, c.ridge), (ranking.svmrocCS, 1e-7):
        fit = train(c.x, c.y, c.C, kppv, 1, ridge, c.kernel, c.option)
        P, N = (np.flatnonzero(c.y == sign)[side] for sign, side in zip((1, -1), fit.matriceind.T))
        alpha = judge.expand(fit.w, fit.pos, len(P))
        ends, w = np.append(P[fit.pos], N[fit.pos]), np.append(fit.w, -fit.w)
        columns = judge.kernel_matrix(c.x, c.x[ends], c.kernel, c.option)
        f, rounding = columns @ w, EPS * float((np.abs(columns) @ np.abs(w)).max())
        allowed = 1e-6 + min(32 * rounding, 2e-3)
        assert judge.violation(f[P] - f[N] + ridge * alpha - 1, alpha, c.C) <= allowed
        close(ranking.svmrocval(c.x, *fit[:3]), f, allowed, 1)


@trial(1501)
def boosting(c, K):
    stumps = ranking.rankboostAUC(c.x, c.y, 3)
    for t in range(3):
        f = (c.x[:, stumps.rankfeat[:t]] > stumps.threshold[:t]) @ stumps.alpha[:t]
        close(ranking.rankboostAUCval(c.x, *stumps, t), f, 1)
        v = np.exp(-c.y * f)
        v = c.y * v / np.where(c.y > 0, v[c.y > 0].sum(), v[c.y < 0].sum())
        best = max(np.abs((column > column[:, None]) @ v).max() for column in c.x.T)
        assert abs(abs(np.tanh(stumps.alpha[t])) - min(best, 0.99999)) < 1e-9


# Features and wavelets

ELIMINATIONS = [name for name in features.__all__ if name.startswith("FeatSel")]


@trial(120, "has no slopes", mild=True)
def feature_rankings(c, K):
    name, x = ELIMINATIONS[int(1e4 * c.fraction) % len(ELIMINATIONS)], c.x[:, :6]
    data = (
        (c.target, c.C, 0.1)
        if "reg" in name
        else (*classes_of(c), c.C)
        if "1v1" in name
        else (c.y, c.C)
    )
    found = getattr(features, name)(
        x, *data, c.kernel, c.option, **({"rng": 0} if "GD" in name else {})
    )
    assert sorted(found.ranked) == list(range(x.shape[1]))
    assert x.shape[1] == 1 or not np.isnan(found.values).any()  # a lone column is never scored
    # Under the linear kernel, the first to go has the least weight in the squared-slack machine.
    fit = svm.svmclassL2(x, c.y, c.C, 1e-7, "linear")
    judge.assert_classifier(
        judge.kernel_matrix(x, x, "linear", 1), c.y, np.inf, 1e-7 + 1 / c.C, fit.pos, fit.w, fit.b
    )
    weights = np.abs(fit.w @ fit.xsup)
    assert (
        weights[features.FeatSelmargin(x, c.y, c.C, "poly", 1).ranked[-1]]
        <= weights.min() + 1e-3 * weights.max() + 1e-6
    )


@trial(120, mild=True)
def feature_scales(c, K):
    x = c.x[:, :4]
    found = (features.svmfit if c.fraction < 0.5 else features.svmfitconj)(
        x, c.y, np.ones(x.shape[1]), c.C
    )
    scaled = judge.kernel_matrix(x * found.Sigma, x * found.Sigma, "gaussian", 1)
    judge.assert_classifier(scaled, c.y, c.C, 1e-10, found.pos, found.Alpsup, found.w0)


@trial(2401)
def statistics(c, K):
    a, b = c.x[c.y > 0, 0], c.x[c.y < 0, 0]
    U = (a[:, None] > b).sum() + (a[:, None] == b).sum() / 2
    assert features.mwustat(a, b).u == min(U, len(a) * len(b) - U)
    gaps = (c.x[:, 0] - c.target)[c.x[:, 0] != c.target]
    assert features.wstat(c.x[:, 0], c.target).Tp == stats.rankdata(np.abs(gaps))[gaps > 0].sum()
    column = c.x[:, :1].astype(np.longdouble)
    if np.ptp(column):
        within = sum(np.var(column[c.y == k]) * np.sum(c.y == k) for k in (1, -1))
        close(features.lambdawilks(c.x[:, :1], c.y), within / np.var(column) / len(column), 1)
    assert sorted(features.featselcorrcoeff(c.x, c.y).ranked) == list(range(c.x.shape[1]))


@trial(301, mild=True)
def wavelet_bands(c, K):
    x, ridges = c.x[:, :2], [1 / c.C, 1]
    haar = wavelets.tensorwavkernel(x, [], {"wname": "Haar", "jmax": 2})
    assert np.linalg.eigvalsh(haar).min() >= -1e-9 * haar.max()
    pages = wavelets.CreateMultiLevelKernel(x, [], {}, [[0, 1], [2, 4]]).K
    weights = wavelets.backfitting(c.target, pages, ridges)
    residual = c.target - np.einsum("ijk,jk->i", pages, weights)
    close(weights * ridges, np.column_stack([residual] * 2), np.abs(c.target).max(), 1e-6)
    close(
        wavelets.backfittingval(pages, weights),
        c.target - residual,
        np.abs(weights).sum() * pages.max(),
    )
    machine = {"kernel": "gaussian", "kerneloption": 1, "nu": 0.5}
    between = wavelets.kernelset(
        np.array_split(x, 3), {"method": "des", "kerneloption": 1}, machine
    )
    assert_allclose(between, between.T)
    assert ((between >= 0) & (between <= 1 + 1e-12)).all()


@trial(120, mild=True)
def formulas(c, K):
    K, column, size = np.asarray(K, float), c.x[:, 0], len(K)
    fit = svm.svmregL2(c.x, c.target, c.C, 0.1, c.kernel, c.option)
    sizes, G = fit.alpha.reshape(2, -1).sum(axis=0), K + np.eye(size) / c.C
    support, total = np.flatnonzero(sizes), 0.1 * size
    images = np.linalg.cholesky(G)[support]
    smoothed = np.hstack([images, np.diag(np.sqrt(1e-5 / sizes[support]))])
    for place, point in enumerate(support) if len(support) > 1 else ():
        hull = np.delete(smoothed, place, axis=0)
        directions, offset = (hull - hull[0]).T, np.append(images[place], 0 * support) - hull[0]
        total += sizes[point] * np.sum((offset - directions @ (pinv(directions) @ offset)) ** 2)
    close(features.spanestimateregL2(fit.alpha, K, size, c.C, 0.1), total, total, 1e-6)
    # By Jung's theorem, the squared radius is from a quarter to a half of the squared diameter.
    widest = sizes.sum() * (G.diagonal() + G.diagonal()[:, None] - 2 * G).max()
    bound = features.r2alpharegL2(c.x, c.kernel, c.option, c.C, fit.alpha, 0.1) - 0.1 * size
    assert 0.999 * widest - 1e-9 <= bound <= 2.001 * widest + 1e-9

    gaussian = np.exp(-cdist(c.x, c.x, "sqeuclidean") / 2)
    slope = features.featselkernelderivative(gaussian, column, "gaussian", 1, "scal").d1
    close(slope, -gaussian * (column[:, None] - column) ** 2, 1)
    close(svmkm.functioneval(column, "expon"), 1 / (1 + np.exp(-column)), 1)
    hat = 2 * (column**2 - 1) * np.exp(-(column**2) / 2) / np.sqrt(3) / np.pi**0.25
    close(wavelets.waveletspan(column, [0], 1, 2, 0, 1)[:, 0], hat, 1)
    distances = cdist(c.x, c.x, "cityblock")
    if distances.any():
        close(
            paths.CalcTrapScale(c.x), distances[distances > 0].min() / np.sqrt(2 * np.log(1000)), 1
        )
    assert paths.BuildTrapScale(size, rng=0).shape == (size, 10)
    father, mother, _ = wavelets.waveletfunction("Daubechies", 4 + 2 * (size % 9), 2**12)
    assert abs(father @ mother) < 0.05 * father @ father


@trial(301)
def files(c, K):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        np.savetxt("points", c.x)
        rows = np.flatnonzero(c.y > 0)[::-1]
        assert_array_equal(svmkm.fileaccess("points", rows, c.x.shape[1]), c.x[rows])
        savemat("Toy.mat", {"x": c.x, "y": c.y[:, None]})
        features.CreateCVtoy("Toy", 2, 1, rng=0)
        split = loadmat(next(Path().glob("CV-*.mat")))["indice"][0, 0]
        assert sorted(np.append(*split)) == list(range(1, len(c.y) + 1))
