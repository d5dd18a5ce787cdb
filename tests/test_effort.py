"""Ordinary fits need no rescue, and stay within a budget of steps and of kernel values.

The counts come from each fit's trace, so they do not depend on the speed of the machine. A budget
is about twice what the fit takes.
"""

import warnings
from collections import Counter
from functools import partial

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import lapack
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

import svmtoolbox as svm
from svmtoolbox.core.binaries import Binaries
from svmtoolbox.kernels.components import BlockDiagonal


def assert_effort(fit, size, methods, values, steps):
    """`values` is for each pair of a point and a support vector; `steps` for each of the latter."""
    trace, support = fit.info.trace, fit.info.free + fit.info.at_bound
    assert [phase.method for phase in trace].count("certificate") == 1
    assert {phase.method for phase in trace} - {"certificate"} <= set(methods.split())
    spent = sum(phase.single_values + phase.double_values for phase in trace)
    assert spent <= values * size * support
    assert fit.info.iterations <= steps * support


@pytest.mark.parametrize(
    ("size", "dimension", "C", "sigma", "values", "steps"),
    [
        (1000, 10, 10, 2, 14, 25),
        (6000, 2, 100, 1, 20, 250),
        (5000, 6, 10, 0.7, 14, 18),
        (3000, 200, 1, 10, 10, 10),
    ],
    ids=["small", "mostly bounded", "mostly free", "wide"],
)
def test_gaussian_classifiers(blobs, size, dimension, C, sigma, values, steps):
    fit = svm.svmclass(*blobs(size, dimension=dimension), C, 1e-9, "gaussian", sigma)
    assert_effort(fit, size, "smo", values, steps)


def test_momentum_carries_smo_along_a_flat_valley(monkeypatch):
    """Without it, SMO takes some 200 steps for each support vector here."""
    monkeypatch.setattr("svmtoolbox.solvers.smo.minimise_face", pytest.fail)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 20)) / np.arange(1, 21)
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.1 * rng.normal(size=2500)
    fit = svm.svmreg(x, y, 100, 0.1, "gaussian", 1)
    assert_effort(fit, 5000, "smo", 30, 80)


def test_most_kernel_values_are_single(spam):
    trace = svm.svmclass(*spam, 10, 1e-9, "gaussian", 5).info.trace
    assert sum(p.double_values for p in trace) < sum(p.single_values for p in trace) / 4
    assert [p.size for p in trace if p.method == "smo"] == [pytest.approx(4601 / 4, abs=5), 4601]


def test_other_machines(blobs):
    x, y = blobs(3000, dimension=4)
    assert_effort(svm.svmreg(x, np.sin(x[:, 0]) + x[:, 1] / 9, 1, 0.05), 6000, "smo", 12, 30)
    assert_effort(svm.svmnuclass(x, y, 0.4), 3000, "smo", 7, 5)
    assert_effort(svm.svmoneclass(x, "gaussian", 1, 0.2), 3000, "smo", 7, 5)
    phi = np.column_stack([np.ones(3000), x])
    assert_effort(svm.svmclass(x, y, 1, phi=phi), 3000, "smo cvxopt", 10, 5)


def test_a_wide_regression_holds_its_matrix(monkeypatch):
    monkeypatch.setattr("svmtoolbox.kernels.gaussian.products", pytest.fail)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1600, 140))
    y, K = np.sin(x[:, 0]) + x[:, 1], rbf_kernel(x, gamma=1 / 162)
    fit = svm.svmreg(x, y, 10, 0.1, "gaussian", 9)
    peer = SVR(C=10, kernel="precomputed", tol=1e-8).fit(K, y)
    assert_allclose(K[:, fit.pos] @ fit.w + fit.w0, peer.predict(K), atol=1e-4)


def test_a_warm_start_saves_work(spam):
    first = svm.svmclass(*spam, 10, 1e-9, "gaussian", 5)
    cold, warm = (
        svm.svmclass(*spam, 10, 1e-9, "gaussian", 5.05, alphainit=a) for a in (None, first)
    )
    spent = [sum(p.single_values + p.double_values for p in fit.info.trace) for fit in (cold, warm)]
    assert spent[1] < spent[0] and warm.info.iterations < cold.info.iterations


def test_repeated_rows_do_not_slow_smo(blobs, monkeypatch):
    monkeypatch.setattr("svmtoolbox.kernels.copies.MOST_DISTINCT", 0)  # so that none is merged
    x, y = blobs(1200, dimension=20)
    x, y = np.tile(x, (3, 1)), np.tile(np.sin(x[:, 0]) + y, 3)
    assert_effort(svm.svmreg(x, y, 10, 0.1, "gaussian", 1.2), 7200, "smo", 14, 12)


def test_more_free_variables_than_a_block_holds_with_long_steps(monkeypatch):
    """Copies of a point with both labels take steps of C, whose float32 error must not spread."""
    monkeypatch.setattr("svmtoolbox.kernels.copies.MOST_DISTINCT", 0)
    for name in "MOST_SINGLE", "MOST_DOUBLE":
        monkeypatch.setattr(f"svmtoolbox.solvers.tuning.{name}", 2000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 20))[rng.integers(1200, size=3600)]
    y = np.sign(x[:, 0] + 0.3 * rng.normal(size=3600))
    assert_effort(svm.svmclass(x, y, 1000, 1e-9, "gaussian", 0.8), 3600, "smo", 40, 20)


@pytest.mark.parametrize("C", [0.5, 100])
@pytest.mark.parametrize("copies", [0, 30])
@pytest.mark.parametrize("functions", [1, 3])
def test_a_nearly_diagonal_kernel_takes_a_few_whole_steps(C, copies, functions, monkeypatch):
    monkeypatch.setattr("svmtoolbox.solvers.tuning.JACOBI_FROM", 300)
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1500, 40)), np.sign(rng.normal(size=1500) + 0.5)
    x[len(x) - copies :] = x[1 : copies + 1]
    phi = np.column_stack([np.ones(1500), x[:, :2]])[:, :functions]
    fit = svm.svmclass(x, y, C, 1e-9, "gaussian", 1.5, 0, phi)
    assert fit.info.trace[0].method == "jacobi"
    assert copies or fit.info.iterations < len(y)  # SMO would move each variable several times
    judge.assert_classifier(rbf_kernel(x, gamma=1 / 4.5), y, C, 1e-9, fit.pos, fit.w, fit.w0, phi)


def test_whole_steps_serve_other_machines(monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1500, 40)), np.sign(rng.normal(size=1500))
    for train in (
        partial(svm.svmreg, x, x[:, 0], 1, 0.1, "gaussian", 1.5),
        partial(svm.svmnuclass, x, y, 0.4, 0, "gaussian", 1.5),
        partial(svm.svmoneclass, x, "gaussian", 1.5, 0.2),
    ):
        by_blocks = train()
        with monkeypatch.context() as patch:
            patch.setattr("svmtoolbox.solvers.tuning.JACOBI_FROM", 300)
            fit = train()
        assert fit.info.trace[0].method == "jacobi" != by_blocks.info.trace[0].method
        assert fit.info.iterations < by_blocks.info.iterations / 3
        f, expected = fit.decision_function(x), by_blocks.decision_function(x)
        assert_allclose(f, expected, atol=1e-5 * max(np.abs(fit[1]).max(), np.abs(f).max()))


def test_a_one_hot_basis_with_groups_of_one_class(blobs):
    x, y = blobs(2000, dimension=5)
    phi = np.eye(300)[np.arange(2000) % 300]
    assert (np.abs(y @ phi) == phi.sum(axis=0)).any()
    fit = svm.svmclass(x, y, 10, 0, "gaussian", 2, 0, phi)
    assert_effort(fit, 2000, "smo", 16, 90)
    judge.assert_classifier(rbf_kernel(x, gamma=1 / 8), y, 10, 0, fit.pos, fit.w, fit.w0, phi)


@pytest.mark.parametrize(("C", "newton_steps"), [(0.1, 0), (100, 70)], ids=["easy", "hard"])
def test_linear_on_tall_data_goes_through_the_primal_weights(C, newton_steps):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50_000, 8))
    y = np.sign(x[:, 0] + 0.2 * rng.normal(size=50_000))
    fit, steps = svm.svmclass(x, y, C, 0, "linear"), Counter()
    for phase in fit.info.trace:
        steps[phase.method] += phase.steps
    assert steps["coordinates"] < 25 and steps["smo"] < 25_000
    assert newton_steps / 10 <= steps["primal"] <= newton_steps
    w = judge.expand(fit.w, fit.pos, len(y))
    assert judge.violation(y * (x @ (w @ x) + fit.w0) - 1, y * w, C) < 1e-6


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("columns", [[0], [1, 2], [0, 1, 2]], ids=["bias", "no bias", "both"])
def test_coordinates_keep_any_equalities_on_points_off_centre(columns, form):
    rng = np.random.default_rng(1)
    x = rng.random((900, 400)) * (rng.random((900, 400)) < 0.1) * (np.arange(400) % 7 > 0)
    y = np.sign((x - x.mean(axis=0)) @ rng.normal(size=400) + rng.normal(size=900))
    phi = np.column_stack([np.ones(900), rng.normal(size=(900, 2))])[:, columns]
    fit = svm.svmclass(form(x), y, 0.05, 0, "linear", 1, 0, phi, solver="smo")
    first, *others = fit.info.trace
    assert first.method == "coordinates" and first.steps < 180
    assert sum(phase.steps for phase in others) < 900
    judge.assert_classifier(x @ x.T, y, 0.05, 0, fit.pos, fit.w, fit.w0, phi)


def test_a_limit_that_suits_libsvm_suits_the_linear_route(blobs):
    x, y = blobs(3000, dimension=5)
    enough = SVC(kernel="linear").fit(x, y).n_iter_.item()
    assert svm.svmclass(x, y, 1, 0, "linear", max_iter=5 * enough).info.certified
    with pytest.raises(svm.ConvergenceError, match="max_iter") as stop:
        svm.svmclass(x, y, 1, 0, "linear", max_iter=3)
    assert stop.value.fit.info.iterations == 3


def test_linear_on_word_counts_goes_by_coordinates():
    rng = np.random.default_rng(0)
    rows, words = np.repeat(np.arange(3000), 40), rng.zipf(1.2, 120_000) % 10_000
    x = sparse.csr_array((np.ones(len(rows)), (rows, words)))
    score = x @ rng.normal(size=x.shape[1])
    y = np.sign(score - np.median(score) + rng.normal(size=3000))
    fit = svm.svmclass(x, y, 1, 0, "linear")
    assert fit.info.trace[0].method == "coordinates" and fit.info.trace[0].steps < 150
    assert all(phase.steps < 100 for phase in fit.info.trace[1:])
    judge.assert_classifier((x @ x.T).toarray(), y, 1, 0, fit.pos, fit.w, fit.w0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["age and salary", "lognormal"])
def test_linear_on_raw_columns_is_certified(kind, seed):
    rng = np.random.default_rng(seed)
    if kind == "lognormal":
        x, C = np.column_stack([rng.normal(size=(400, 4)), rng.lognormal(11, 0.7, 400)]), 1
    else:
        x, C = np.column_stack([rng.integers(18, 61, 400), rng.uniform(15e3, 150e3, 400)]), 10
    y = np.sign(
        ((x - x.mean(axis=0)) / x.std(axis=0))[:, [0, -1]].sum(axis=1) + rng.normal(size=400)
    )
    fit, K = svm.svmclass(x, y, C, 1e-9, "linear"), judge.kernel_matrix(x, x, "linear", 1)
    judge.assert_classifier(K, y, C, 1e-9, fit.pos, fit.w, fit.w0)
    f = K @ judge.expand(fit.w, fit.pos, 400) + fit.w0
    assert_allclose(svm.svmval(x, *fit[:3], "linear"), f, atol=1e-8)


def test_a_hard_linear_margin_on_spam_is_the_ridged_optimum(spam):
    with pytest.warns(svm.SVMWarning, match="overlap"):
        fit = svm.svmclass(*spam, kernel="linear")
    assert np.mean(fit.predict(spam[0]) == spam[1]) > 0.92 and fit.info.kkt_violation < 1e-3


def test_the_overlap_warning_comes_before_the_long_solve(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10_000, 3))
    y = np.sign(x[:, 0] + rng.normal(size=10_000) / 2)
    monkeypatch.setattr("svmtoolbox.solvers.large.pivoted_cholesky", pytest.fail)
    with warnings.catch_warnings(), pytest.raises(svm.SVMWarning, match="overlap"):
        warnings.simplefilter("error")
        svm.svmclass(x, y)


def classes_of(sizes, dimension, apart):
    rng = np.random.default_rng(1)
    y = rng.permutation(np.repeat(np.arange(1.0, len(sizes) + 1), sizes))
    centres = apart * rng.normal(size=(len(sizes) + 1, dimension))
    return rng.normal(size=(len(y), dimension)) + centres[y.astype(int)], y


def assert_each_pair(fit, x, y, C, kernel, width):
    ends = np.cumsum(fit.nbsv).astype(int)
    for m, (p, q) in enumerate(fit.classifier):
        own = slice(ends[m] - int(fit.nbsv[m]), ends[m])
        rows = np.flatnonzero((y == p) | (y == q))
        K, signs = judge.kernel_matrix(x[rows], x[rows], kernel, width), 2 * (y[rows] == p) - 1
        pos = np.searchsorted(rows, fit.pos[own])
        judge.assert_classifier(K, signs, C, 1e-8, pos, fit.w[own], fit.b[m])


@pytest.mark.parametrize(
    ("sizes", "dimension", "C", "kernel", "width"),
    [
        ([1, 3, 40, 64, 129, 300, 900], 14, 5, "gaussian", 4),
        ([1, 3, 40, 64, 129, 300, 400], 14, 5, "laplace", 4),
        ([5, 33, 64, 129, 300], 70, 5, "gaussian", 8),
        ([700, 800, 900], 6, 10, "gaussian", 1.5),
        ([150, 200, 250, 400], 2, 1000, "gaussian", 0.5),
    ],
    ids=["on demand", "held", "wide", "several rounds", "stiff"],
)
def test_machines_side_by_side_are_those_apart(sizes, dimension, C, kernel, width, monkeypatch):
    alone, lone = [], Binaries._alone
    monkeypatch.setattr(Binaries, "_alone", lambda own, *a: alone.append(own) or lone(own, *a))
    x, y = classes_of(sizes, dimension, 0.5)
    train = partial(svm.svmmulticlassoneagainstone, x, y, len(sizes), C, 1e-8, kernel)
    fit = train(width)
    assert_each_pair(fit, x, y, C, kernel, width)
    warm = train(1.01 * width, warmstart=fit)
    assert_each_pair(warm, x, y, C, kernel, 1.01 * width)
    assert train(width, warmstart=fit).info.iterations < fit.info.iterations / 10
    assert len(alone) <= 3 and all(len(own.sizes) == 1 for own in alone)  # no run was rescued


def test_machines_that_crawl_in_step_go_on_alone(monkeypatch):
    monkeypatch.setattr("svmtoolbox.solvers.tuning.IN_STEP_COST", 0.1)
    monkeypatch.setattr(Binaries, "_alone", pytest.fail)
    x, y = classes_of([300, 350, 400, 450], 3, 1)
    fit = svm.svmmulticlassoneagainstone(x, y, 4, 100, 1e-8, "gaussian", 1)
    assert_each_pair(fit, x, y, 100, "gaussian", 1)


def test_far_clusters_side_by_side_get_exact_differences_without_being_held(monkeypatch):
    twins, refine = [], BlockDiagonal.more_accurate
    monkeypatch.setattr(
        BlockDiagonal, "more_accurate", lambda *a: twins.append(refine(*a)) or twins[-1]
    )
    monkeypatch.setattr(Binaries, "_alone", pytest.fail)
    x, y = classes_of([200, 250, 300], 2, 1)
    x[::2] += 500
    fit = svm.svmmulticlassoneagainstone(x, y, 3, 1e4, 1e-8, "gaussian", 1)
    assert twins[0] is not None and not twins[0].held
    assert_each_pair(fit, x, y, 1e4, "gaussian", 1)


def test_small_machines_compute_only_the_rows_that_they_use():
    x, y = classes_of([140] * 8, 10, 2)
    fit = svm.svmmulticlassoneagainstone(x, y, 8, 10, 1e-8, "gaussian", 4)
    (smo,) = (phase for phase in fit.info.trace if phase.method == "smo")
    assert smo.single_values + smo.double_values < len(fit.nbsv) * 280**2 / 2


def test_a_singular_face_takes_few_factorisations(monkeypatch):
    """Hundreds of free variables leave it, and most must cost no factor of their own."""
    monkeypatch.setattr("svmtoolbox.solvers.tuning.CHOLESKY_COST", 0)  # so that SMO hands over
    sizes, factorise = [], lapack.dpotrf
    monkeypatch.setattr(
        lapack, "dpotrf", lambda matrix: sizes.append(len(matrix)) or factorise(matrix)
    )
    x = np.random.default_rng(0).normal(size=(3000, 2))
    y = np.where(x[:, 0] > 1.9, 1, -1)
    fit = svm.svmclass(x, y, 1, 1e-9, "gaussian", 0.25)
    assert max(sizes) > 400 and len(sizes) < 20
    judge.assert_classifier(
        judge.BandedMatrix(x, "gaussian", 0.25), y, 1, 1e-9, fit.pos, fit.w, fit.w0
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize(("dimension", "offset"), [(2, 0), (3, 1e7), (30, 0), (12, 1e7)])
def test_a_shortlist_keeps_exact_ties_in_row_order(dimension, offset, form):
    rng = np.random.default_rng(dimension)
    z, x = (offset + rng.integers(4, size=(count, dimension)) for count in (700, 300))
    z, x, labels = z.astype(float), x.astype(float), np.arange(700.0)
    z[5] += 1e6  # an outlier, whose rounding must not blur the others
    order = np.argsort(((x[:, None] - z) ** 2).sum(axis=2), axis=1, kind="stable")
    assert_array_equal(svm.knn(form(z), labels, labels, form(x), 7, nargout=2)[1], order[:, :7].T)


@pytest.mark.parametrize(
    ("kernel", "dimension", "C", "rescues", "certificates"),
    [("gaussian", 1, 1e5, 1, 2), ("gaussian", 2, 1, 0, 1), ("linear", 150, 1e4, 1, 1)],
)
def test_many_ties_on_the_margin_do_not_make_a_solver_crawl(
    kernel, dimension, C, rescues, certificates
):
    """Under noise, a rare class is hardly worth predicting, and many points tie on the margin."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, dimension))
    y = np.where(np.sin(2 * x[:, 0]) + x[:, -1] / 2 + rng.normal(size=3000) > 2, 1, -1)
    fit = svm.svmclass(x, y, C, 0, kernel, 0.3)
    methods = [phase.method for phase in fit.info.trace]
    assert (
        methods.count("central path") == rescues
        and 1 <= methods.count("certificate") <= certificates
    )
    assert fit.info.iterations < 200_000
    K = judge.BandedMatrix(x, kernel, 0.3)
    judge.assert_classifier(K, y, C, 0, fit.pos, fit.w, fit.w0)


def test_more_ties_than_the_kernel_has_rank_go_to_the_central_path():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    y = np.where(np.sin(2 * x[:, 0]) + x[:, 0] / 2 + rng.normal(size=3000) > 2, 1, -1)
    fit = svm.svmclass(x, y, 1000, 0, "gaussian", 0.3)
    *_, path, finish, certificate = fit.info.trace
    assert path.method == "central path" and certificate.method == "certificate"
    assert path.steps < 50 and finish.steps < 10_000
    K = judge.BandedMatrix(x, "gaussian", 0.3)
    judge.assert_classifier(K, y, 1000, 0, fit.pos, fit.w, fit.w0)


@pytest.mark.parametrize("order", ["C", "F"])
def test_smo_reads_only_the_rows_of_a_given_matrix_that_it_uses(order, blobs):
    x, y = blobs(1001, dimension=10)
    K = np.asarray(rbf_kernel(x, gamma=1 / 18), order=order)
    fit = svm.svmclass([], y, 1, 1e-9, "numerical", {"matrix": K})
    found = svm.monqp(K * np.outer(y, y), np.ones(1001), y, 0, 1, 1e-9)
    for info in fit.info, found.info:
        assert sum(phase.single_values for phase in info.trace) < 0.8 * K.size
    judge.assert_classifier(K, y, 1, 1e-9, fit.pos, fit.w, fit.w0)
    judge.assert_classifier(K, y, 1, 1e-9, found.pos, found.xnew * y[found.pos], found.lambda_)
