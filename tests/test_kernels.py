"""Kernels against their formulas, and Gram operators against the matrices they stand for."""

import pickle
from fractions import Fraction

import judge
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import TRAINERS, X
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import svmtoolbox as svm
from svmtoolbox import product_kernel, svmclass, svmkernel, svmval
from svmtoolbox.kernels import cache, loops
from svmtoolbox.kernels.computed import Computed
from svmtoolbox.kernels.distances import Differences
from svmtoolbox.kernels.exact import exact_product
from svmtoolbox.kernels.fused_gram import Fused
from svmtoolbox.kernels.gram import Augmented, Reindexed, Stored, from_both_sides
from svmtoolbox.kernels.table import KERNELS, make_kernel
from svmtoolbox.kernels.tiles import kernel_matrix
from svmtoolbox.kernels.widths import SCALED

B = 1.7
FORMULAS = {
    "gaussian": lambda rho, gaps, dot: np.exp(-rho / (2 * B**2)),
    "gaussian_b": lambda rho, gaps, dot: np.exp(-rho / B),
    "laplace": lambda rho, gaps, dot: np.exp(-gaps / B).prod(axis=2),
    "cauchy": lambda rho, gaps, dot: 1 / (1 + rho / B),
    "hermite": lambda rho, gaps, dot: (1 - rho / B) * np.exp(-rho / B),
    "uniform": lambda rho, gaps, dot: 1.0 * (rho <= B),
    "epanechnikov": lambda rho, gaps, dot: np.maximum(0, 1 - rho / B),
    "fourier": lambda rho, gaps, dot: (
        np.cosh(np.pi - gaps / B % (2 * np.pi)) / np.cosh(np.pi)
    ).prod(axis=2),
    "sigmoid": lambda rho, gaps, dot: np.tanh(B * dot),
    "scalar": lambda rho, gaps, dot: (dot + 1) ** B,
    "hardy": lambda rho, gaps, dot: (dot + 1) ** -B,
    "linear": lambda rho, gaps, dot: dot,
}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "columns"), [(1, 9), (30, 20), (500, 700)])
@pytest.mark.parametrize("name", FORMULAS)
def test_formulas(name, rows, columns, form):
    rng = np.random.default_rng(0)
    x, z = (rng.exponential(2, (n, 3)) * (rng.random((n, 3)) < 0.6) for n in (rows, columns))
    gaps = np.abs(x[:, None] - z)
    expected = FORMULAS[name]((gaps**2).sum(axis=2), gaps, x @ z.T)
    assert_allclose(svmkernel(form(x), name.upper(), B, form(z)), expected, rtol=1e-11, atol=1e-13)
    w = rng.random(columns)
    assert_allclose(svmval(form(x), z, w, 0, name, B), expected @ w, rtol=1e-10, atol=1e-11)


def test_callables_and_the_product_rule():
    x = np.random.default_rng(0).normal(size=(20, 3))
    assert_allclose(svmkernel(x, lambda u, v: u @ v.T), x @ x.T)
    assert_allclose(svmkernel(x, product_kernel("gaussian_b", B)), svmkernel(x, "gaussian_b", B))
    assert_allclose(svmkernel(x, "sigmoid", [2, -1]), np.tanh(2 * x @ x.T - 1))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dimension", [2, 300])
@pytest.mark.parametrize(
    ("offset", "apart", "sigma"), [(0, 0, 9), (1e9, 0, 1), (0, 3e7, 1), (0, 0, 1e-9)]
)
def test_radial_kernels_keep_their_digits(offset, apart, sigma, dimension, form):
    x = np.random.default_rng(0).normal(size=(300, dimension)) / np.sqrt(dimension) + offset
    x[::2, 0] += apart
    x[7] = x[9]
    K = svmkernel(form(x), "gaussian", sigma)
    assert_allclose(K, np.exp(-cdist(x, x, "sqeuclidean") / (2 * sigma**2)), atol=1e-12)
    assert_array_equal(K, K.T)
    assert_array_equal(K.diagonal(), 1)


def test_integers_neither_wrap_nor_round():
    assert svmkernel(np.uint8([200, 10]), "poly", 1).tolist() == [[40000, 2000], [2000, 100]]
    lattice = np.random.default_rng(0).integers(1000, 1006, (300, 3))
    assert_array_equal(
        svmkernel(lattice, "uniform", 5), cdist(lattice, lattice, "sqeuclidean") <= 5
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_product_that_cancels_keeps_its_digits(form):
    rng = np.random.default_rng(0)
    left, right = 1e9 + rng.normal(size=(3, 500)), rng.normal(size=(500, 2))
    right -= right.mean(axis=0)
    truth = np.vectorize(Fraction)(left) @ np.vectorize(Fraction)(right)
    assert_allclose(exact_product(form(left), right), truth.astype(float), rtol=1e-15)


@pytest.mark.parametrize("name", [name for name in KERNELS if name != "numerical"])
def test_every_kernel_pickles(name):
    x = np.random.default_rng(0).random((6, 2))
    kernel = make_kernel(
        name,
        {
            "htrbf": [0.5, 1],
            "polynomial": [2, 0.5, -1],
            "polymetric": {"metric": np.eye(2)},
            "tensorwavkernel": {},
        }.get(name, 2),
        2,
    )
    twin = pickle.loads(pickle.dumps(kernel))
    assert_array_equal(kernel_matrix(twin, x, x), svmkernel(x, *kernel.as_given()))


def test_the_compiled_exponential():
    s = -np.append([0, 800, np.inf], np.geomspace(1e-20, 690, 5000))
    assert_allclose(loops.exp(s.copy()), np.exp(s), rtol=2e-13, atol=0)
    assert_allclose(loops.exp(s.copy()), np.exp(s), rtol=0, atol=4e-16)


@pytest.mark.parametrize(("fused", "dimension"), [(False, 3), (True, 3), (True, 70)])
@pytest.mark.parametrize("name", ["stored", "plain", "cached", "by class", "coded", "augmented"])
def test_operators_equal_their_matrix(name, fused, dimension):
    rng = np.random.default_rng(0)
    x, tall = rng.normal(size=(900, dimension)) / np.sqrt(dimension), rng.normal(size=(900, 2))
    K, points = np.exp(-cdist(x, x, "sqeuclidean") / 2), rng.integers(900, size=900)
    plain = (Fused if fused else Computed).on(make_kernel("gaussian", 1, dimension).tuned(), x)
    gram, K = {
        "stored": (Stored(np.asfortranarray(K), True), K),
        "plain": (plain, K),
        "cached": (cache.Cached.over(plain, np.zeros(900, int), 70), K),  # most rows find no room
        "by class": (cache.Cached.over(plain, points % 3, 70), K),
        "coded": (Reindexed(plain, points, tall), K[np.ix_(points, points)] * (tall @ tall.T)),
        "augmented": (Augmented(plain, tall), K + tall @ tall.T),
    }[name]
    for count in (50, 40, 700, 30):
        index, rows = (rng.permutation(len(K))[:n] for n in (count, 45))
        w = rng.normal(size=count)
        assert_allclose(gram.product(index, w), K[:, index] @ w, atol=1e-11)
        assert_allclose(gram.product(index, w, rows, True), K[np.ix_(rows, index)] @ w, atol=1e-4)
        for single, atol in ((False, 1e-12), (True, 1e-5)):
            block = gram.working_block(index, single)
            assert_allclose(block[:, :count], K[np.ix_(index, index)], atol=atol)
            assert np.isfinite(block[:, : count + -count % 16]).all()
        assert_allclose(gram.block(rows, index), K[np.ix_(rows, index)], atol=1e-12)
        assert_allclose(gram.square(rows), K[np.ix_(rows, rows)], atol=1e-12)
        assert_allclose(gram.matrix(), K, atol=1e-12)
        assert_allclose(gram.diagonal, K.diagonal(), atol=1e-12)
        kept = rng.permutation(len(K))[:-60]
        gram, K = gram.subset(kept), K[np.ix_(kept, kept)]


@settings(max_examples=80)
@given(st.integers(0, 2**32))
def test_float32_sums_stay_within_their_proven_bound(seed):
    rng = np.random.default_rng(seed)
    dimension, sigma = rng.choice([1, 3, 40, 900]), 10 ** rng.uniform(-1.5, 1)
    x = rng.standard_t(rng.choice([2, 30]), (300, dimension)).clip(-20, 20) / np.sqrt(dimension)
    x[150:] = x[:150] + sigma * rng.normal(size=(150, dimension)) / np.sqrt(dimension)
    w = (
        10 ** rng.uniform(-30, 30)
        * rng.lognormal(0, 2, 150)
        * rng.choice([rng.choice([-1, 1]), 1], 150)
    )
    gram = Fused.on(make_kernel("gaussian", sigma, dimension), x)
    values, bound = gram.estimate(np.arange(150), w, np.arange(150, 300))
    truth = np.exp(-cdist(x[150:], x[:150], "sqeuclidean") / (2 * sigma**2)) @ w
    assert (np.abs(values - truth) <= bound).all() and (sigma < 1 or np.isfinite(bound).all())


def test_twin_variables_are_estimated_only_off_the_support():
    rng = np.random.default_rng(0)
    x, w, points = rng.normal(size=(300, 3)), rng.normal(size=100), np.arange(600) % 300
    gram = Reindexed(Fused.on(make_kernel("gaussian", 1, 3), x), points)
    values, bound = gram.estimate(np.arange(100), w, np.arange(100, 600))
    truth = np.exp(-cdist(x[points[100:]], x[:100], "sqeuclidean") / 2) @ w
    assert (np.abs(values - truth) <= bound).all()
    assert_array_equal(np.isinf(bound), points[100:] < 100)


@pytest.mark.parametrize("widths", [2.0, np.linspace(1, 4, 400)], ids=["one", "each"])
@pytest.mark.parametrize("filled", [0, 3, 400])
def test_the_fused_loops_take_sparse_points(widths, filled):
    """Rows of very uneven length, far columns that are filled, and features new at test time."""
    rng = np.random.default_rng(filled)
    x = rng.normal(size=(900, 400)) * (rng.random((900, 400)) < rng.random((900, 1)) ** 6)
    x[:, :filled] = 2000 + rng.normal(size=(900, filled)) / 4
    x[:500, 390:], x[7, filled:] = 0, 0
    z, w, y = x[:500], rng.normal(size=500), rng.choice([-1, 1], 500)
    K = judge.kernel_matrix(x / widths, z / widths, "gaussian", 1)
    for new in x, sparse.csr_array(x):
        f = svmval(new, sparse.csr_array(z), w, 0, "gaussian", widths)
        assert_allclose(f, K @ w, atol=1e-11)
    fit = svmclass(sparse.csr_array(z), y, 10, 0, "gaussian", widths)
    judge.assert_classifier(K[:500], y, 10, 0, fit.pos, fit.w, fit.w0)


@pytest.mark.parametrize("name", sorted(set(SCALED) - {"multiquadric"}))
@pytest.mark.filterwarnings("ignore:.*indefinite")
def test_scale_follows_the_units_and_suits_many_features(name):
    x = np.random.default_rng(0).normal(size=(400, 30))
    y = np.where(np.arange(400) % 2, 1, -1)
    x += 0.5 * y[:, None]
    fit, other = (svm.svmclass(unit * x[:100], y[:100], 1, 0, name, "scale") for unit in (1, 1024))
    f = svm.svmval(x[100:], *fit[:3], name, "scale")
    assert np.mean(np.sign(f) == y[100:]) > 0.9
    assert_allclose(other.decision_function(1024 * x[100:]), f, atol=1e-6)
    assert_allclose(svm.svmval(x[100:], *fit[:3], name, fit.kerneloption), f)
    with pytest.raises(ValueError, match="fit.kerneloption"):
        svm.svmval(x, np.array(fit.xsup), np.array(fit.w), fit.w0, name, "scale")


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize(("columns", "filled"), [(8, 0.7), (3000, 0.002), (5, 0)])
@pytest.mark.parametrize("power", [1, 2])
def test_differences_of_sparse_points(columns, filled, power, tuned):
    rng = np.random.default_rng(0)
    x, z = (rng.normal(size=(n, columns)) * (rng.random((n, columns)) < filled) for n in (70, 45))
    x[3], z[-1], z[0], weights = 0, 0, x[0], rng.random(columns)
    found = Differences(weights, power, tuned=tuned)(sparse.csr_array(x), sparse.csr_array(z))
    assert_allclose(found, -(np.abs(x[:, None] - z) ** power) @ weights, rtol=1e-13)


def test_scale_is_scikit_learns_on_sparse_points_too():
    x = np.maximum(np.random.default_rng(0).normal(size=(30, 4)), 0)
    for points in x, sparse.csr_array(x):
        width = svm.svmreg(points, x[:, 0], 1, 0.1, "gaussian", "scale").kerneloption
        assert 0.5 / width**2 == pytest.approx(1 / (4 * x.var()))


@pytest.mark.parametrize("size", [20, 600])
@pytest.mark.parametrize("train", [svm.svmclass, svm.svmreg, svm.LPsvmclass])
def test_a_kernel_that_is_the_identity_is_reported(train, size):
    x = 100 * np.random.default_rng(0).normal(size=(size, 9))
    x[1] = x[0]
    with pytest.warns(svm.SVMWarning, match="identity to rounding.*scale"):
        train(x, np.sign(x[:, 0]), 1)


@pytest.mark.parametrize(
    ("kernel", "option", "words"),
    [
        ("rbf", 1, "gaussian.*2 gamma"),
        ("precomputed", 1, "numerical"),
        ("poly", "scale", "has none"),
    ],
)
def test_other_libraries_words_are_answered(kernel, option, words):
    with pytest.raises(ValueError, match=words):
        svm.svmclass(np.eye(2), [1, -1], 1, 0, kernel, option)


@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_records_the_number_for_scale(name):
    fit = TRAINERS[name](X, ("gaussian", "scale"))
    assert fit.kerneloption == pytest.approx(np.sqrt(X.shape[1] * X.var() / 2))


@pytest.mark.parametrize("size", [251, 2101])
@pytest.mark.parametrize("view", [np.asarray, np.transpose, np.flip])
def test_products_from_both_sides(size, view):
    rng = np.random.default_rng(size)
    matrix, vector = view(rng.normal(size=(size, size))), rng.normal(size=size)
    assert_allclose(from_both_sides(matrix, vector), [matrix @ vector, vector @ matrix], atol=1e-11)
