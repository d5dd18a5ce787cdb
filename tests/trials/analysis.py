"""Trials of the projections, neighbours, scores, splits and scalings."""

import judge
import numpy as np
from numpy.testing import assert_array_equal
from scipy.linalg import pinv
from scipy.spatial.distance import cdist
from sklearn import metrics

import svmtoolbox as svm

from .common import EPS, classes_of, close, trial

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
