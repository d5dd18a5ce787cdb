"""One small call of every trainer, as a function of the points and of (kernel, kerneloption)."""

import numpy as np

import svmtoolbox as svm

_rng = np.random.default_rng(3)
X, NEW = _rng.normal(size=(60, 3)), _rng.normal(size=(7, 3))
T = X[:, 0] * X[:, 1] + X[:, 2] + _rng.normal(size=60) / 3
Y, CLASSES = np.sign(T), np.digitize(T, [-0.6, 0.6]) + 1
K = "poly", 2


def trend(x):
    return np.column_stack([np.ones(len(x)), np.sin(3 * x[:, 0])])


def _two(trainer, C=1):
    return lambda x, k, **options: trainer(x, Y, C, 1e-7, *k, **options)


def _tube(trainer, C=1, width=0.1):
    return lambda x, k, **options: trainer(x, T, C, width, *k, **options)


def _several(trainer):
    return lambda x, k, **options: trainer(x, CLASSES, 3, 1, 1e-7, *k, **options)


TRAINERS = {
    "svmclass": _two(svm.svmclass),
    "svmclassL2": _two(svm.svmclassL2),
    "svmnuclass": _two(svm.svmnuclass, 0.4),
    "svmclassLS": _two(svm.svmclassLS),
    "svmclassL2LS": _two(svm.svmclassL2LS),
    "svmclasslib": _two(svm.svmclasslib),
    "LPsvmclass": _two(svm.LPsvmclass),
    "svmclassnpa": lambda x, k: svm.svmclassnpa(x, Y, 1, *k),
    "parzenclass": lambda x, k: svm.parzenclass(x, Y, *k),
    "svmreg": _tube(svm.svmreg),
    "svmregL2": _tube(svm.svmregL2),
    "svmregLS": _tube(svm.svmregLS),
    "svmnureg": _tube(svm.svmnureg, 60, 0.4),
    "LPsvmreg": lambda x, k: svm.LPsvmreg(x, T, 1, 0.1, 0, *k),
    "svmsparse": lambda x, k: svm.svmsparse(x, T, 1, *k, 0.1),
    "rncalc": lambda x, k, **options: svm.rncalc(x, T, *k, 1, **options),
    "svmmulticlassoneagainstall": _several(svm.svmmulticlassoneagainstall),
    "svmmulticlassoneagainstone": _several(svm.svmmulticlassoneagainstone),
    "svmmulticlass": _several(svm.svmmulticlass),
    "svmoneclass": lambda x, k, **options: svm.svmoneclass(x, *k, 0.3, **options),
    "r2smallestsphere": lambda x, k: svm.r2smallestsphere(x, *k),
    "kernelpca": lambda x, k: svm.kernelpca(x, *k),
    "gda": lambda x, k: svm.gda(x, CLASSES, [], 3, *k),
}
NUMERICAL = [name for name in TRAINERS if name not in ("r2smallestsphere", "gda")]
WITH_BASIS = [*list(TRAINERS)[:6], "svmreg", "svmregL2", "rncalc", *list(TRAINERS)[16:18]]
