"""Units and origins do not matter: every public function, on rescaled and on moved data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import svmtoolbox as svm


@dataclass
class Data:
    """One sample, with its features in units of `u` and moved by `shift`; targets in `t`."""

    seed: int
    kernel: str
    u: float = 1.0
    t: float = 1.0
    shift: float = 0.0

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        raw = np.round(rng.normal(size=(70, 3)) * 2**12) / 2**12  # so that a shift is exact
        signal = raw[:60, 0] + np.sin(2 * raw[:60, 1]) + rng.normal(size=60) / 3
        self.x, self.new = np.split((raw + self.shift) * self.u, [60])
        self.y, self.target = np.sign(signal - np.median(signal)), signal * self.t
        self.classes = np.argsort(np.argsort(signal)) // 20 + 1
        self.scores = raw[:60, 0] * self.t
        self.unit = self.u**2 if self.kernel == "linear" else 1  # of the kernel's values
        self.k = self.kernel, 1.5 * self.u
        self.C, self.ridge = 3 / self.unit, 1e-3 * self.unit

    def two(self, trainer=svm.svmclass):
        return trainer(self.x, self.y, self.C, self.ridge, *self.k)

    def several(self, trainer):
        return trainer(self.x, self.classes, 3, self.C, self.ridge, *self.k)

    def tube(self, trainer, C=None, width=None):
        C, width = C or self.C * self.t, width or 0.1 * self.t
        return self.f(trainer(self.x, self.target, C, width, *self.k, self.ridge)) / self.t

    def f(self, fit):
        return fit.decision_function(self.new)

    def qp(self, solver, *bound):
        H = svm.svmkernel(self.x, "gaussian", self.u) * self.u
        found = solver(H, self.target, self.y, 0, *bound, 1e-3 * self.u)
        return np.bincount(found.pos, found.xnew, 60) * self.u / self.t

    def rates(self, curve, scores):
        return np.append(np.sign(scores + curve.b), curve.AUC)

    @cached_property
    def pca(self):
        return svm.kernelpca(self.x, *self.k, n_components=3)


def nu_margins(d):
    fit = svm.svmnuclass(d.x, d.y, 0.6, d.ridge, *d.k)
    return d.f(fit) / fit.rho


def network(d):
    c, b = svm.rncalc(d.x, d.target, *d.k, 100 * d.ridge)
    return svm.rnval(d.x, d.new, *d.k, c, b) / d.t


def roc_of_a_model(d):
    xsup, w, w0 = d.two()[:3]
    curve = svm.svmroccurve(d.x, d.y, xsup, w * d.t, w0 * d.t)
    return np.sign(svm.svmval(d.x, xsup, w * d.t, curve.b))


def span(d):
    fit = d.two()
    return svm.spanestimate(d.x, d.y, *d.k, fit.alpha, fit.pos, fit.w0, d.C)


# What must not change, under the Gaussian and the linear kernel alike.
EITHER = {
    "svmclass svmval": lambda d: svm.svmval(d.new, *d.two()[:3]),
    "svmclassL2": lambda d: d.f(d.two(svm.svmclassL2)),
    "svmclassLS": lambda d: d.f(d.two(svm.svmclassLS)),
    "svmclassL2LS": lambda d: d.f(d.two(svm.svmclassL2LS)),
    "svmclasslib svmvallib": lambda d: svm.svmvallib(d.new, *d.two(svm.svmclasslib)),
    "svmclassnpa": lambda d: d.f(svm.svmclassnpa(d.x, d.y, d.C, *d.k)),
    "svmnuclass": nu_margins,
    "svmreg": lambda d: d.tube(svm.svmreg),
    "svmregLS": lambda d: d.tube(svm.svmregLS),
    "svmregL2": lambda d: d.tube(svm.svmregL2, C=d.C),
    "svmnureg": lambda d: d.tube(svm.svmnureg, 60 * d.C * d.t, 0.41),
    "svmmulticlass": lambda d: d.f(d.several(svm.svmmulticlass)),
    "svmmulticlassoneagainstall svmmultival": lambda d: (
        svm.svmmultival(d.new, *d.several(svm.svmmulticlassoneagainstall)[:4], nargout=3).scores
    ),
    "svmmulticlassoneagainstone svmmultivaloneagainstone": lambda d: svm.svmmultivaloneagainstone(
        d.new, *d.several(svm.svmmulticlassoneagainstone)[:4]
    ),
    "rncalc rnval": network,
    "kernelpca": lambda d: np.append(d.pca.eigval / d.unit, d.f(d.pca) / d.unit**0.5),
    "kernelpcaproj": lambda d: svm.kernelpcaproj(d.x, d.new, d.pca.eigvect) / d.unit**0.5,
    "gda": lambda d: svm.gda(d.x, d.classes, d.new, 3, *d.k).Xt / d.unit**0.5,
    "kernelknn": lambda d: svm.kernelknn(d.x, d.y, [1, -1], *d.k, d.new, nargout=3)[2] / d.unit,
    "svmpath": lambda d: d.f(svm.svmpath(d.x, d.y, d.ridge, *d.k).at(d.C)),
    "spanestimate": span,
    "svmselect": lambda d: svm.svmselect(d.x, d.y, [d.C / 9, d.C], [d.ridge], *d.k).error,
    "svmroccurve": roc_of_a_model,
}
# These depend on the origin under the linear kernel, or have a ridge that the toolbox fixes.
GAUSSIAN = {
    "svmkernel": lambda d: svm.svmkernel(d.x, *d.k, d.new),
    "normalizekernel": lambda d: svm.normalizekernel(d.x, *d.k),
    "product_kernel": lambda d: svm.product_kernel("laplace", d.u)(d.x, d.new),
    "parzenclass": lambda d: d.f(svm.parzenclass(d.x, d.y, *d.k)),
    "LPsvmclass": lambda d: d.f(d.two(svm.LPsvmclass)),
    "LPsvmreg": lambda d: d.f(svm.LPsvmreg(d.x, d.target, 3, d.t / 9, 0, *d.k)) / d.t,
    "svmsparse": lambda d: d.f(svm.svmsparse(d.x, d.target, d.t, *d.k, 1e-3)) / d.t,
    "svmoneclass svmoneclassval": lambda d: svm.svmoneclassval(
        d.new, *svm.svmoneclass(d.x, *d.k, 0.31)[:3]
    ),
    "r2smallestsphere": lambda d: d.f(svm.r2smallestsphere(d.x, *d.k)),
    "monqp": lambda d: d.qp(svm.monqp, d.t / d.u),
    "monqpCinfty": lambda d: d.qp(svm.monqpCinfty) / 100,
    "regsolve": lambda d: (
        svm.regsolve(svm.svmkernel(d.x, *d.k) * d.u, d.target**0 * d.u, d.target, d.u).c * d.u / d.t
    ),
    "knn": lambda d: svm.knn(d.x, d.y, [1, -1], d.new),
    "rankroccurve": lambda d: d.rates(svm.rankroccurve(d.scores, d.y), d.scores),
    "normalizemeanstd": lambda d: svm.normalizemeanstd(d.x, d.new).xtest,
    "normalizeinterval": lambda d: svm.normalizeinterval(d.x, d.new).xtn,
    "VectorizeCofSVM": lambda d: svm.VectorizeCofSVM(d.y, d.u) / d.u,
    "DataGrid2D": lambda d: svm.DataGrid2D(d.scores[:3], d.scores[:2]).xtest / d.t,
    "nfcv": lambda d: svm.nfcv(d.x, d.y, 7, 2).indice.test,
    "nfcvreg": lambda d: svm.nfcvreg(d.x, d.target, 7, 2).ytest / d.t,
    "CreateDataAppTest": lambda d: svm.CreateDataAppTest(d.x, d.y, 9, rng=0).indice.app,
    "CreateDataAppTestReg": lambda d: svm.CreateDataAppTestReg(d.x, d.target, 9, rng=0).yapp / d.t,
}
WITHOUT_UNITS = "ConfusionMatrix datasets phispan svmsave svmload ConvergenceError SVMWarning"
CASES = [(name, "gaussian") for name in EITHER | GAUSSIAN] + [(name, "linear") for name in EITHER]
CHANGES = [{"u": 1e-9}, {"u": 1e9}, {"t": 1e-9}, {"t": 1e9}, {"shift": 1e5}, {"shift": 1e9}]


def test_every_public_function_is_listed():
    assert sorted(" ".join([*EITHER, *GAUSSIAN, WITHOUT_UNITS]).split()) == sorted(svm.__all__)


@pytest.mark.parametrize(("name", "kernel"), CASES)
@settings(max_examples=3)
@given(st.integers(0, 2**32))
def test_units_and_origin(name, kernel, seed):
    measure = (EITHER | GAUSSIAN)[name]
    expected = measure(Data(seed, kernel))
    for change in CHANGES:
        got = measure(Data(seed, kernel, **change))
        assert_allclose(got, expected, rtol=2e-5, atol=2e-5, err_msg=str(change))


def test_a_sphere_under_the_linear_kernel_may_lie_anywhere():
    near, far = (Data(0, "linear", shift=shift) for shift in (0, 1e9))
    here, there = (svm.r2smallestsphere(d.x, "linear") for d in (near, far))
    assert there.r2 == pytest.approx(here.r2)
    assert_allclose(far.f(there), near.f(here), atol=1e-5)
