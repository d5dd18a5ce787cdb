"""Every trained model can be used by itself, and its unpacked arrays remember it."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from models import CLASSES, NEW, NUMERICAL, TRAINERS, WITH_BASIS, K, T, X, Y, trend
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import svmtoolbox as svm
from svmtoolbox.conventions.types import declared
from svmtoolbox.estimators import SVMClassifier

FRAME = pd.DataFrame(X, columns=list("abc"))
SHUFFLED = pd.DataFrame(NEW, columns=list("abc"))[list("cab")]


def by_hand(name, fit):
    """The real outputs, from bare arrays and with the kernel spelt out."""
    bare = {k: np.array(v) for k, v in vars(fit).items() if isinstance(v, np.ndarray | float)}
    if name == "svmoneclass":
        return svm.normalizekernel(NEW, *K, bare["xsup"]) @ bare["alpha"] + fit.rho
    if name == "r2smallestsphere":
        G, cross = svm.svmkernel(X, *K), svm.svmkernel(NEW, *K, X)
        squared = svm.svmkernel(NEW, *K).diagonal() - 2 * cross @ bare["beta"]
        return fit.r2 - squared - bare["beta"] @ G @ bare["beta"]
    if name in ("kernelpca", "gda"):
        axes = bare["eigvect" if name == "kernelpca" else "Alpha"]
        cross = svm.svmkernel(NEW, *K, fit.xpca) - svm.svmkernel(fit.xpca, *K).mean(axis=0)
        return (cross - cross.mean(axis=1, keepdims=True)) @ axes
    terms = svm.svmkernel(NEW, *K, bare["xsup"]) * bare["w"]
    if "nbsv" not in bare:
        return terms.sum(axis=1) + fit.b
    blocks = np.split(terms, np.cumsum(fit.nbsv)[:-1], axis=1)
    return np.column_stack([block.sum(axis=1) for block in blocks]) + bare["b"]


@pytest.mark.parametrize("name", TRAINERS)
def test_a_fit_predicts_by_itself(name):
    fit = TRAINERS[name](X, K)
    assert (fit.kernel, fit.kerneloption) == K
    assert vars(fit).keys() == declared(type(fit)).keys()
    assert isinstance(fit, inspect.signature(getattr(svm, name)).return_annotation)
    outputs = fit.decision_function(NEW)
    assert type(outputs) is np.ndarray
    assert_allclose(outputs, by_hand(name, fit), atol=1e-6)
    for twin in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        assert_array_equal(svm.svmval(NEW, twin), outputs)
        assert_array_equal(twin.predict(NEW), fit.predict(NEW))
    if "class" in name and outputs.ndim == 1 or name == "r2smallestsphere":
        assert_array_equal(fit.predict(NEW), np.sign(outputs))
    elif "multiclass" in name:
        assert np.mean(fit.predict(X) == CLASSES) > 0.75
    else:
        assert_array_equal(fit.predict(NEW), outputs)


@pytest.mark.parametrize("name", TRAINERS)
def test_columns_are_matched_by_name(name):
    fit = TRAINERS[name](FRAME, K)
    expected = fit.decision_function(NEW)
    assert_allclose(fit.decision_function(SHUFFLED.assign(label="x")), expected, atol=1e-12)
    assert_allclose(fit.decision_function(SHUFFLED.iloc[2]), expected[2:3], atol=1e-12)
    with pytest.raises(ValueError, match="lacks the column 'c'"):
        fit.predict(SHUFFLED.rename(columns={"c": "d"}))


def test_columns_are_matched_between_two_tables():
    for call in [
        lambda new: svm.svmval(new, *svm.svmclass(FRAME, Y, 1)[:3]),
        lambda new: svm.svmval(new, FRAME, Y, 0),
        lambda new: svm.svmkernel(new, "gaussian", 1, FRAME),
        lambda new: svm.knn(FRAME, Y, [1, -1], new),
        lambda new: svm.gda(FRAME, CLASSES, new, 3).Xt,
        lambda new: svm.normalizemeanstd(FRAME, new).xtest,
        lambda new: svm.normalizemeanstd(new, [], *svm.normalizemeanstd(FRAME)[2:]).xapp,
        lambda new: svm.normalizeinterval(FRAME, new).xtn,
        lambda new: svm.svmclass(X, Y, 1, phi=FRAME).predict(NEW, new),
    ]:
        assert_allclose(call(SHUFFLED), call(NEW))


@pytest.mark.parametrize("name", NUMERICAL)
def test_a_numerical_fit_takes_a_kernel_matrix(name):
    normalised = svm.normalizekernel if name == "svmoneclass" else svm.svmkernel
    fit = TRAINERS[name]([], ("numerical", {"matrix": normalised(X, *K)}))
    expected = TRAINERS[name](X, K).decision_function(NEW)
    assert_allclose(fit.decision_function(normalised(NEW, *K, X)), expected, atol=1e-5)
    with pytest.raises(ValueError, match="give the kernel matrix between"):
        fit.predict(NEW)


@pytest.mark.parametrize("spelling", ["phi", "span"])
@pytest.mark.parametrize("name", WITH_BASIS)
def test_a_basis_may_be_a_function_under_either_name(name, spelling):
    by_values, by_function = (TRAINERS[name](X, K, **{spelling: b}) for b in (trend(X), trend))
    expected = by_values.decision_function(NEW, **{spelling: trend(NEW)})
    assert_allclose(by_function.decision_function(NEW), expected)
    assert_allclose(svm.svmval(NEW, by_values, **{spelling: trend}), expected)
    assert np.abs(expected - TRAINERS[name](X, K).decision_function(NEW)).max() > 1e-4
    with pytest.raises(ValueError, match="phi is missing"):
        by_values.predict(NEW)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_unpacked_arrays_remember_their_kernel(form):
    xsup, w, w0 = svm.svmclass(form(X), Y, 10, 1e-7, *K, nargout=3)
    expected = svm.svmval(NEW, xsup, w, w0, *K)
    assert_array_equal(svm.svmval(NEW, xsup, w, w0), expected)
    assert_array_equal(
        svm.svmval(NEW, *pickle.loads(pickle.dumps((xsup, w, w0))), "poly"), expected
    )
    assert_allclose(svm.svmval(NEW, xsup.copy(), -w[:, None], -w0), -expected[:, None])
    gaussian = svm.svmkernel(NEW, "gaussian", 1, xsup) @ w + w0
    assert type(gaussian) is type(w > 0) is np.ndarray
    assert_allclose(svm.svmval(NEW, xsup, w, w0, "gaussian"), gaussian)
    assert_allclose(
        svm.svmval(NEW, np.array(sparse.csr_array(xsup).toarray()), np.array(w), w0), gaussian
    )


def test_a_kernel_that_is_given_wins():
    model = svm.svmclass(X, Y, 10, 1e-7, "numerical", {"matrix": svm.svmkernel(X, *K)})[:3]
    assert_allclose(svm.svmval(NEW, *model, *K), svm.svmval(NEW, svm.svmclass(X, Y, 10, 1e-7, *K)))
    with pytest.raises(ValueError, match="trained with kernel 'numerical'"):
        svm.svmval(NEW, *model)


def test_other_evaluators_remember_too():
    region, pca = svm.svmoneclass(X, *K, 0.3), svm.kernelpca(X, "gaussian", 2)
    assert_array_equal(svm.svmoneclassval(NEW, *region[:3]), svm.svmoneclassval(NEW, region))
    assert_allclose(svm.kernelpcaproj(X, NEW, pca.eigvect), pca.predict(NEW), atol=1e-9)
    c, d = fit = svm.rncalc(X, T, *K, 1, trend)
    assert_allclose(svm.rnval(X, NEW, *K, c, d), fit.predict(NEW))


def test_a_swapped_multiclass_evaluator_is_right_or_refuses():
    pairs, rest = (TRAINERS[f"svmmulticlassoneagainst{n}"](X, K) for n in ("one", "all"))
    assert_array_equal(svm.svmmultival(X, *pairs[:4]), svm.svmmultivaloneagainstone(X, pairs))
    with pytest.raises(ValueError, match="use svmmultival"):
        svm.svmmultivaloneagainstone(X, *rest[:4])
    with pytest.raises(ValueError, match="use svmmultival"):
        svm.svmval(X, *rest[:3])


@pytest.mark.parametrize(
    "name",
    [
        "svmclass",
        "svmclassL2",
        "svmnuclass",
        "svmreg",
        "svmregL2",
        "svmnureg",
        "svmoneclass",
        "svmmulticlass",
        "svmmulticlassoneagainstall",
        "svmmulticlassoneagainstone",
    ],
)
def test_a_fit_is_a_warm_start(name):
    cold = TRAINERS[name](X, K, solver="smo")
    warm = TRAINERS[name](X, K, alphainit=cold)
    assert_allclose(warm.decision_function(NEW), cold.decision_function(NEW), atol=1e-5)
    assert warm.info.iterations <= cold.info.iterations / 3


def huber(slack, C, ridge):
    if not ridge:
        return C * slack.sum()
    alpha = np.minimum(slack / ridge, C)
    return alpha @ (slack - ridge * alpha / 2)


@pytest.mark.filterwarnings("ignore:the classes overlap")
@pytest.mark.parametrize("basis", [None, trend])
@pytest.mark.parametrize(("C", "ridge"), [(3, 0), (3, 1e-7), (3, 0.2), (np.inf, 0.2)])
def test_the_slides_quantities(C, ridge, basis):
    two = svm.svmclass(X, Y, C, ridge, *K, phi=basis)
    tube = svm.svmreg(X, T, C, 0.1, *K, ridge, phi=basis)
    for fit, misses in [(two, 1 - Y * svm.svmval(X, two)), (tube, abs(T - tube.predict(X)) - 0.1)]:
        squared = fit.w @ svm.svmkernel(fit.xsup, *K) @ fit.w
        assert_allclose(fit.slack, np.maximum(misses, 0), atol=1e-9)
        assert fit.margin == pytest.approx(squared**-0.5)
        assert fit.primal == pytest.approx(squared / 2 + huber(fit.slack, C, ridge))
        assert fit.primal == pytest.approx(fit.obj - ridge * fit.w @ fit.w / 2 + fit.gap)
        assert abs(fit.gap) < 1e-6 * fit.primal


@pytest.mark.parametrize("name", [n for n in TRAINERS if hasattr(TRAINERS[n](X, K), "gap")])
def test_the_gap_closes_for_every_machine(name):
    fit = TRAINERS[name](X, K)
    assert abs(fit.gap) < 1e-5 * abs(fit.primal) and fit.slack.shape == (len(X),)
    assert np.all(fit.margin > 0) and fit.slack.min() >= 0 < fit.slack.max()


def test_a_hard_margin_has_no_gap():
    fit = svm.svmclass([0, 1, 3, 4], [-1, -1, 1, 1], np.inf, 0, "linear")
    assert (fit.margin, fit.primal, fit.gap, fit.slack.max()) == pytest.approx((1, 0.5, 0, 0))


def test_functions_are_pickled_with_the_fit():
    fit = svm.svmclass(X, Y, 1, 0, lambda u, v: u @ v.T, phi=lambda x: x[:, 0])
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(NEW), fit.predict(NEW))
    model = SVMClassifier(kernel=svm.product_kernel("cauchy", 2)).fit(X, CLASSES)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW))


def test_a_fit_does_not_follow_its_arguments():
    x, widths = X.copy(), np.array([1.0, 2, 3])
    fits = svm.svmclass(x, Y, 1, 0, "gaussian", widths), svm.kernelpca(x, "gaussian", widths)
    before = [fit.decision_function(NEW) for fit in fits]
    x[:], widths[:] = 0, 9
    np.testing.assert_equal([fit.decision_function(NEW) for fit in fits], before)


def test_plots_take_a_fit(blobs):
    import matplotlib.pyplot as plt

    from svmtoolbox import plotting

    def drawn(plot, *arguments):
        ax = plot(*arguments, ax=plt.figure().gca())
        return [path.vertices for shape in ax.collections for path in shape.get_paths()]

    x, y = blobs(60)
    two, tube = svm.svmclass(x, y, 1, 0, *K), svm.svmreg(x[:, 0], y, 1, 0.3, *K)
    for plot, data, fit, spelt in [
        (plotting.plot_decision, (x, y), two, (*two[:3], *K)),
        (plotting.plot_tube, (x[:, 0], y), tube, (tube.xsup, tube.w, tube.b, 0.3, *K)),
    ]:
        np.testing.assert_equal(drawn(plot, *data, fit), drawn(plot, *data, *spelt))
    x, y = blobs(60, 3)
    fit = svm.svmmulticlassoneagainstone(x, y, 3, 1)
    ax = plotting.plot_multiclass(x, y, fit, ax=plt.figure().gca())
    assert set(ax.collections[0].get_array().flat) == {0, 1, 2}
