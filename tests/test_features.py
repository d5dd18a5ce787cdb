"""Feature selection against finite differences and brute force, where the release is wrong."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recordings import regression_criterion
from scipy import stats
from scipy.io import loadmat, savemat

import svmtoolbox as svm
from svmtoolbox import features
from svmtoolbox.features.criteria import Criterion, Machine
from svmtoolbox.features.space import Space

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 4))
TARGET = np.sin(X[:, 2]) + X[:, 0] / 2 + RNG.normal(size=40) / 10
Y = np.sign(TARGET)
KERNELS = [
    ("gaussian", 2),
    ("gaussian", [1, 2, 3, 2]),
    ("poly", 1),
    ("poly", [3, 0.5, 0.3, 0.4, 0.2]),
]


def differences(value):
    """The derivative in each column's scale."""
    return np.array([(value(X * (1 + h)) - value(X * (1 - h))) / 2e-4 for h in 1e-4 * np.eye(4)])


@pytest.mark.parametrize(("kernel", "option"), KERNELS)
@pytest.mark.parametrize(
    ("name", "letters"), [("margin", "W"), ("alpha", "A"), ("r2w2", "RA"), ("span", "T")]
)
def test_slopes_are_finite_differences(name, letters, kernel, option):
    criterion, space = Criterion(letters), Space.of(X, kernel, option)
    slopes = 2 * space.weights * criterion.slopes(criterion.train(Machine(TARGET, 10, 0.1), space))
    expected = differences(lambda x: regression_criterion(name, x, TARGET, 10, 0.1, kernel, option))
    assert_allclose(slopes, expected, atol=1e-4 * np.abs(expected).max())


def radius_margin(x, kernel, option):
    fit = svm.svmclassL2(x, Y, 10, 1e-7, kernel, option)
    return 2 * fit.obj * svm.r2smallestsphere(x, kernel, option, 10).r2


@pytest.mark.parametrize(("kernel", "option"), KERNELS)
def test_the_radius_margin_slope(kernel, option):
    slopes = differences(lambda x: radius_margin(x, kernel, option)) ** 2
    found = features.FeatSelr2w2diff(X, Y, 10, kernel, option)
    assert found.ranked[-1] == slopes.argmin()
    assert found.values[-1] == pytest.approx(slopes.min(), rel=1e-2)


@pytest.mark.parametrize("kernel", ["gaussian", "linear", "laplace", "fourier"])
@pytest.mark.parametrize("unit", [1, 1e7], ids=["even", "one dominant column"])
@pytest.mark.filterwarnings("ignore:the kernel is so narrow")
def test_refits_are_brute_force(kernel, unit):
    x, left = X * [1, unit if kernel == "gaussian" else 1, 1, 1], [0, 1, 2, 3]
    found = features.FeatSelr2w2(x, Y, 10, kernel, 2, 0, [], {"AlphaApprox": 0})
    for place in 3, 2, 1:
        scores = {k: radius_margin(x[:, [j for j in left if j != k]], kernel, 2) for k in left}
        removed = found.ranked[place]
        assert scores[removed] == pytest.approx(min(scores.values()), rel=1e-6)
        assert found.values[place] == pytest.approx(scores[removed], rel=1e-5)
        left.remove(removed)


def test_per_feature_options_leave_with_their_columns():
    widths = np.array([1, 2, 3, 0.5])
    given, scaled = (
        features.FeatSelmargin(*a)
        for a in [(X, Y, 10, "Gaussian", widths), (X / widths, Y, 10, "gaussian", 1)]
    )
    assert_array_equal(given.ranked, scaled.ranked)
    assert_allclose(given.values, scaled.values, rtol=1e-6)


def test_pairs_of_classes_add_their_signed_slopes():
    labels = np.digitize(TARGET, [-0.5, 0.5]) + 1

    def total(x):
        pairs = [(labels != other, 2 if other == 1 else 1) for other in (1, 2, 3)]
        fits = (
            svm.svmclassL2(x[r], np.where(labels[r] == p, 1, -1), 10, 1e-7, "gaussian", 2)
            for r, p in pairs
        )
        return sum(2 * fit.obj for fit in fits)

    slopes, found = differences(total), features.FeatSelmargdif1v1(X, labels, 3, 10, "gaussian", 2)
    assert found.values[-1] == pytest.approx(slopes[np.abs(slopes).argmin()], rel=1e-3)
    assert len(found.nbsv) == 12


def test_many_linear_points_need_no_matrix():
    x = RNG.normal(size=(8000, 6))
    y = np.sign(x[:, 4] + x[:, 1] / 2 + RNG.normal(size=8000) / 2)
    assert features.FeatSelmargin(x, y, 1, "poly", 1).ranked[:2].tolist() == [4, 1]
    with pytest.raises(ValueError, match="limited to 6,000 points"):
        features.FeatSelmargin(x, y, 1, "gaussian", 1)


NAMES = [n for n in features.__all__ if n.startswith("FeatSelreg") and "L1" not in n]


@pytest.mark.parametrize("name", NAMES)
def test_regression_finds_the_useful_columns_and_survives_edge_cases(name):
    function = getattr(features, name)
    seed = {"rng": 0} if "random" in name else {}
    found = function(X, TARGET, 10, 0.1, "gaussian", 2, **seed)
    if "GD" in name:
        points = X, X * found.values[np.argsort(found.ranked)]
        start, end = (regression_criterion(name, x, TARGET, 10, 0.1, "gaussian", 2) for x in points)
        assert end < start and found.ranked[0] == 2
    else:
        assert set(found.ranked[:2]) == {0, 2}
    assert_array_equal(
        pickle.loads(pickle.dumps(function))(X[:, :1], TARGET, 10, 0.1, "poly", 1).ranked, [0]
    )
    assert np.isfinite(
        function(X, TARGET, 10, 99, "gaussian", 2, **seed).values
    ).all()  # no support vector


def test_chunks_stop_at_what_is_kept():
    opt = {"RemoveChunks": 9, "StopChunks": 0, "Nbkeep": 3}
    found = features.FeatSelmargdif(X, Y, 10, "gaussian", 2, 0, [], opt)
    assert len(found.values) == 1 and (np.diff(found.ranked[:3]) > 0).all()


@pytest.mark.parametrize(
    ("opt", "kernel", "message"),
    [
        ({"FirstOrderMethod": "slope"}, "gaussian", "unknown opt.FirstOrderMethod"),
        ({"RemoveChunks": "third"}, "gaussian", "unknown opt.RemoveChunks"),
        ({"RemoveChunks": 0}, "gaussian", "at least 1"),
        (3, "gaussian", "must be a struct"),
        (None, "laplace", "has no slopes"),
    ],
)
def test_bad_options_are_named(opt, kernel, message):
    with pytest.raises(ValueError, match=message):
        features.FeatSelmargdif(X, Y, 10, kernel, 1, 0, [], opt)


def test_a_method_that_scores_nothing_is_replaced():
    with pytest.warns(svm.SVMWarning, match="'scal' is used"):
        found = features.FeatSelmargdif(
            X, Y, 10, "gaussian", 2, 0, [], {"FirstOrderMethod": "grad"}
        )
    assert_array_equal(found.values, features.FeatSelmargdif(X, Y, 10, "gaussian", 2).values)


@pytest.mark.parametrize("power", [0.5, 1, 2, 3])
def test_svmfit_ends_where_no_exchange_of_scale_gains(power):
    found, first = features.svmfit(X, Y, [0.5] * 4, 10, "lupdate", power), 4 * 0.5**power
    t = found.Sigma**power
    assert t.sum() == pytest.approx(first)
    assert found.Crit == pytest.approx(svm.svmclass(X * found.Sigma, Y, 10, 1e-10).obj)
    for giver, taker in np.ndindex(4, 4):
        moved = t + 0.01 * t[giver] * (np.eye(4)[taker] - np.eye(4)[giver])
        assert svm.svmclass(X * moved ** (1 / power), Y, 10, 1e-10).obj > found.Crit * (1 - 1e-5)


def test_svmfit_returns_a_flat_start():
    assert (features.svmfit(X, Y, [300] * 4, 10, "wfixed", 2).Sigma == 300).all()


def test_the_polynomial_derivative():
    def K(scale):
        return svm.svmkernel(X * [1, scale, 1, 1], "poly", 3)

    d1 = features.featselkernelderivative(K(1), X[:, 1], "poly", 3, "scal", X).d1
    assert_allclose(d1, (K(1 + 1e-6) - K(1 - 1e-6)) / 2e-6, rtol=1e-5, atol=1e-6)


def test_statistics_on_ties_and_odd_labels():
    a, b = np.round(X[:, 0]), np.round(X[:25, 1] + 0.5)
    U = stats.mannwhitneyu(a, b).statistic
    assert features.mwustat(a, b) == features.mwustat(b, a) and features.mwustat(a, b).u == min(
        U, 1000 - U
    )
    assert min(features.wstat(a[:25], b)[:2]) == stats.wilcoxon(a[:25], b).statistic
    assert np.isnan(features.wstat([1], [1]).p)
    within = sum(np.cov(X[c == Y].T, bias=True) * np.sum(c == Y) for c in (1, -1))
    expected = np.linalg.det(within) / np.linalg.det(40 * np.cov(X.T, bias=True))
    assert features.lambdawilks(1e-90 * X, Y) == pytest.approx(expected)
    assert np.isnan(features.lambdawilks(X[:, [0, 0]], Y))
    assert features.featselcorrcoeff(np.column_stack([np.full(40, 0.1), Y]), Y).val.round(
        9
    ).tolist() == [-1, 0]


def test_a_file_of_splits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    savemat("Toy.mat", {"x": X, "y": Y[:, None]})
    features.CreateCVtoy("Toy", 10, 3, rng=0)
    splits = loadmat("CV-Toy-nbapp10-nbdata40.mat")["indice"]
    assert splits.shape == (1, 3) and len(splits[0, 2]["app"]) == 10
    assert sorted(np.append(*splits[0, 2])) == list(range(1, 41))
