"""Trials of the paths, ranking, feature selection and wavelets."""

import judge
import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import pinv
from scipy.spatial.distance import cdist

import svmtoolbox as svm
from svmtoolbox import features, paths, ranking, svmkm, wavelets

from .common import EPS, classes_of, close, trial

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
