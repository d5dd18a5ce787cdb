"""The routes through the solvers, the hand-over between them, and the certificate."""

import copy
import tracemalloc

import cvxopt
import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from svmtoolbox import ConvergenceError, svmclass, svmclassL2, svmkernel, svmval
from svmtoolbox.core.classification import margin_problem
from svmtoolbox.kernels import memory
from svmtoolbox.kernels.fused_gram import Fused
from svmtoolbox.kernels.gram import Stored
from svmtoolbox.kernels.table import make_kernel
from svmtoolbox.solvers import choice
from svmtoolbox.solvers.certificate import certify, measure
from svmtoolbox.solvers.history import History
from svmtoolbox.solvers.survey import survey


@pytest.fixture
def qp_calls(monkeypatch):
    """The shapes of P and A in each call of cvxopt."""
    calls, qp = [], cvxopt.solvers.qp

    def spy(P, q, G, h, A, b, **options):
        calls.append((P.size, A.size))
        return qp(P, q, G, h, A, b, **options)

    monkeypatch.setattr(cvxopt.solvers, "qp", spy)
    return calls


def test_cvxopt_gets_the_whole_small_dual(blobs, qp_calls):
    x, y = blobs(250)
    assert svmclass(x, y, 10, phi=np.column_stack([np.ones(250), x])).info.solver == "cvxopt"
    assert qp_calls == [((250, 250), (3, 250))]
    assert not cvxopt.solvers.options


def test_cvxopt_gets_the_undecided_of_a_large_basis_problem(spam, qp_calls):
    x, y = spam
    phi = np.column_stack([np.ones(len(x)), x[:, :9]])
    fit = svmclass(x, y, 10, 1e-8, "gaussian", 5, 0, phi)
    assert fit.info.solver == "smo+cvxopt" and len(qp_calls) == 1
    assert qp_calls[0][1][0] == 10 and fit.info.free <= qp_calls[0][1][1] <= 1000
    judge.assert_classifier(rbf_kernel(x, gamma=0.02), y, 10, 1e-8, fit.pos, fit.w, fit.w0, phi)


def test_smo_takes_large_and_warm_problems(blobs, qp_calls):
    assert svmclass(*blobs(251), 10).info.solver == "smo"
    assert svmclass(*blobs(50), 10, alphainit=np.ones(50)).info.solver == "smo"
    x, y = blobs(600)
    assert svmclass(x, y, 10, phi=x, solver="smo").info.solver == "smo"
    assert not qp_calls


@pytest.mark.parametrize("with_basis", [False, True])
def test_four_solvers_reach_one_optimum_unaided(blobs, with_basis):
    x, y = blobs(200)
    phi = np.column_stack([np.ones(200), x]) if with_basis else None
    fits = {
        s: svmclass(x, y, 10, 1e-7, phi=phi, solver=s)
        for s in ("cvxopt", "activeset", "smo", "simplex")
    }
    for name, fit in fits.items():
        assert fit.info.solver == name
        assert_array_equal(fit.pos, fits["cvxopt"].pos)
        assert_allclose(fit.w, fits["cvxopt"].w, atol=1e-6)


def test_lemke_alone_finds_the_optimum(blobs, monkeypatch):
    monkeypatch.setattr(
        "svmtoolbox.solvers.activeset.active_set", lambda *arguments, **options: None
    )
    assert svmclass(*blobs(60), 10, solver="simplex").info.solver == "simplex"


@pytest.mark.parametrize(
    ("size", "dimension", "C", "sigma", "basis"),
    [
        (3000, 2, 100, 1, 0),
        (3000, 6, 10, 0.5, 0),
        (1200, 130, 1, 9, 0),
        (3200, 330, 1, 14, 0),
        (2500, 6, 10, 0.7, 3),
        (3100, 250, 5, 20, 2),
    ],
    ids=[
        "mostly bounded",
        "mostly free",
        "held whole",
        "a third of the rows cached",
        "too many for cvxopt",
        "wide, with no constant",
    ],
)
def test_large_problems(blobs, size, dimension, C, sigma, basis, monkeypatch):
    monkeypatch.setattr(memory, "BUDGET", 8 * 3200 * 500)
    x, y = blobs(size, dimension=dimension)
    phi = x[:, :basis] if basis else None
    fit, again = (svmclass(x, y, C, 1e-8, "gaussian", sigma, 0, phi) for _ in range(2))
    judge.assert_classifier(
        rbf_kernel(x, gamma=0.5 / sigma**2), y, C, 1e-8, fit.pos, fit.w, fit.w0, phi
    )
    assert_array_equal(fit.w, again.w)


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_squared_slacks_of_low_rank_need_no_large_block(blobs, kernel):
    x, y = blobs(6000)
    fit = svmclassL2(x, y, 100, 0, kernel)
    assert fit.info.free > 3000
    assert all(phase.size < 2000 for phase in fit.info.trace if phase.method == "smo")
    K = x @ x.T if kernel == "linear" else rbf_kernel(x, gamma=0.5)
    judge.assert_classifier(K, y, np.inf, 0.01, fit.pos, fit.w, fit.b)


@pytest.mark.parametrize("kernel", ["gaussian", "linear", "poly"])
def test_sparse_points_stay_sparse(kernel):
    rng = np.random.default_rng(0)
    rows, columns = np.repeat(np.arange(3500), 20), rng.zipf(1.3, 70_000) % 2_000_000
    x = sparse.csr_array((rng.random(70_000) / 4, (rows, columns)), shape=(3500, 2_000_000))
    y = np.sign(x @ rng.normal(size=x.shape[1]) + 1e-9)
    fit = svmclass(x, y, 1, 0, kernel, 2)  # dense, x would take 56 GB
    dot = (x @ x.T).toarray()
    K = {"gaussian": rbf_kernel(x, gamma=1 / 8), "linear": dot, "poly": (dot + 1) ** 2}[kernel]
    judge.assert_classifier(K, y, 1, 0, fit.pos, fit.w, fit.w0)
    assert_allclose(
        svmval(x[:300], *fit[:3], kernel, 2), K[:300, fit.pos] @ fit.w + fit.w0, atol=1e-9
    )


@pytest.mark.parametrize("most", [1300, 1480, 1500])
def test_about_as_many_free_variables_as_a_block_may_hold(blobs, monkeypatch, most):
    for name in ("MOST_SINGLE", "MOST_DOUBLE"):
        monkeypatch.setattr(f"svmtoolbox.solvers.tuning.{name}", most)
    x, y = blobs(1600, dimension=20)
    fit = svmclass(x, y, 10, 0, "gaussian", 1.6)
    assert 1400 < fit.info.free < 1480
    judge.assert_classifier(rbf_kernel(x, gamma=0.5 / 1.6**2), y, 10, 0, fit.pos, fit.w, fit.w0)


def peak(call):
    call()
    tracemalloc.start()
    call()
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return used


def test_memory_is_far_from_n_by_n(blobs):
    x, y = blobs(20_000)
    assert peak(lambda: svmclass(x, y, 1)) < 60e6
    assert peak(lambda: svmval(x, x, y, 0)) < 30e6
    option = {"matrix": np.asfortranarray(svmkernel(x[:3000]))}
    assert (
        peak(lambda: svmclass([], y[:3000], 1, 0, "numerical", option))
        < option["matrix"].nbytes / 5
    )


def test_the_certificate_rejects_each_kind_of_error(blobs):
    x, y = blobs(40)
    problem = margin_problem(Stored(svmkernel(x), True), y, np.full(40, 10.0), 0, None)
    best = choice.solve(problem, choice.Settings())

    def passes(a, bias):
        return certify(problem, a, bias, measure(problem, a), 1e-6).certified

    assert passes(best.a, best.multipliers)
    assert not passes(best.a, best.multipliers + 1e-5)
    assert not passes(best.a * (1 - 1e-4), best.multipliers)
    assert not passes(best.a * (1 + 1e-12), best.multipliers)
    assert not passes(best.a * np.nan, best.multipliers)
    problem.rhs = np.ones(1)
    assert not passes(best.a, best.multipliers)


def test_a_solver_that_misses_hands_over(blobs, monkeypatch):
    expected = svmclass(*blobs(300), 10).obj
    monkeypatch.setattr("svmtoolbox.solvers.large.decompose", lambda *arguments, **options: None)
    fit = svmclass(*blobs(300), 10)
    assert fit.info.solver == "smo+cvxopt" and fit.obj == pytest.approx(expected)
    monkeypatch.setattr(
        "svmtoolbox.solvers.activeset.active_set", lambda *arguments, **options: None
    )
    with pytest.raises(ConvergenceError, match="no solver reached tol"):
        svmclass(*blobs(300), 10)


def test_a_survey_changes_nothing(blobs):
    x, y = blobs(400)
    problem = margin_problem(Stored(svmkernel(x), True), y, np.full(400, 10.0), 0, None)
    state = choice.Attempt(
        problem, 1e-6, History(lambda *_: None, np.zeros(1, int))
    ).state_at_zero()
    before = copy.deepcopy({k: v for k, v in vars(state).items() if isinstance(v, np.ndarray)})
    now = survey(state, np.arange(400))
    now.split((np.inf, -np.inf), (10, 10))
    assert now.gap == 2 and now.violators == 400  # at 0, each point is a whole margin short
    np.testing.assert_equal({name: getattr(state, name) for name in before}, before)


@pytest.mark.parametrize("dimension", [1, 7, 300])
@pytest.mark.parametrize("width", [0.1, 0.3, 1, 30])
def test_the_bound_on_single_precision_holds(dimension, width):
    rng = np.random.default_rng(dimension)
    x = 1000 + rng.normal(size=(600, dimension)) * rng.lognormal(size=(600, 1))
    x[300:] = x[:300] + width * rng.normal(size=(300, dimension)) / 3
    sigma, weights = (
        width * np.sqrt(dimension),
        rng.normal(size=300) * 10 ** rng.uniform(-3, 3, 300),
    )
    gram = Fused.on(make_kernel("gaussian", sigma, dimension), x)
    values, bound = gram.estimate(np.arange(300), weights, np.arange(300, 600))
    truth = judge.kernel_matrix(x[300:], x[:300], "gaussian", sigma) @ weights
    assert (np.abs(values - truth) <= bound).all()
    assert width < 1 or np.median(bound) < 1e-4 * np.abs(weights).sum()
