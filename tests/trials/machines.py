"""Trials of the kernels, the machines and their evaluation."""

import tempfile
from dataclasses import replace
from pathlib import Path

import judge
import numpy as np
import problems
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import svmtoolbox as svm
from svmtoolbox import svmkm

from .common import classes_of, close, trial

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
