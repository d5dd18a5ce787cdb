"""Paths against the optimality conditions, on ties and repeated rows too; and against a peer."""

import judge
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path

import svmtoolbox as svm
from svmtoolbox import SVMWarning, paths
from svmtoolbox.paths import steps

KINDS = ["plain", "repeated", "lattice", "unbalanced"]


def sample(kind, seed, size=90):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(size, 2))
    x = {"repeated": x[rng.integers(size // 3, size=size)], "lattice": np.round(x)}.get(kind, x)
    return x, np.where(x[:, 0] + rng.normal(size=size) / 2 > (kind == "unbalanced"), 1.0, -1.0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("ridge", [0, 1e-9, 1e-2])
@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
@pytest.mark.parametrize("kind", KINDS)
def test_svmpath_is_optimal_at_and_between_its_breakpoints(kind, kernel, ridge, seed):
    x, y = sample(kind, seed)
    path, K = svm.svmpath(x, y, ridge, kernel), judge.kernel_matrix(x, x, kernel, 1)
    assert (np.diff(path.C) > 0).all() and path.end > 1e3
    costs, alphas = np.append(0, path.C), np.vstack([0 * y, path.alpha.T])
    middles = zip((costs[1:] + costs[:-1]) / 2, (alphas[1:] + alphas[:-1]) / 2)
    for C, alpha in [*zip(path.C, path.alpha.T), *middles]:
        w = alpha * y
        assert judge.least_violation(np.asarray(K) @ w + ridge * w - y, y, alpha, C) < 1e-6
        assert abs(w.sum()) < 1e-7 * C * len(y)
    for C in 1e-5, 0.37, 40, 1e4:
        fit = path.at(C)
        judge.assert_classifier(K, y, C, ridge, fit.pos, fit.w, fit.w0)


def test_a_separable_path_ends_at_the_hard_margin():
    x = sample("plain", 0)[0]
    y = np.sign(x[:, 0] - x[:, 1] ** 2 + 0.5)
    path, hard = svm.svmpath(x, y, 0), svm.svmclass(x, y, np.inf, 0)
    assert path.end == np.inf and path.C[-1] == pytest.approx(hard.alpha.max())
    x[:] = 0  # the path has its own copy
    assert_array_equal(path.at(np.inf).pos, hard.pos)
    assert len(path.plot().collections) == 2


def test_a_lost_path_is_taken_up_again(monkeypatch):
    advance, calls = steps.advance, []

    def spoil(hessian, lines, terms, state, factor, log):
        calls.append(1)
        state[1][:] += 0.01 * (len(calls) == 2)
        return advance(hessian, lines, terms, state, factor, log)

    x, y = sample("plain", 0)
    expected = svm.svmpath(x, y, 1e-3)
    monkeypatch.setattr(steps, "advance", spoil)
    assert_allclose(svm.svmpath(x, y, 1e-3).alpha[:, -1], expected.alpha[:, -1], atol=1e-5)


def test_paths_refuse_what_they_cannot_follow():
    x, y = sample("plain", 0)
    with pytest.raises(ValueError, match="indefinite"):
        svm.svmpath(x, y, 0, "sigmoid")
    with pytest.raises(ValueError, match="limited to 5,000 points"):
        paths.regpathsvmoneclass(np.arange(5001), "gaussian", 1)


@pytest.mark.parametrize("size", [7, 90, 400])
@pytest.mark.parametrize("width", [0.2, 1, 5])
@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_one_class_path_is_optimal_at_every_column(kind, width, size):
    x = sample(kind, 1, size)[0]
    G = svm.svmkernel(x, "gaussian", width) + 1e-8 * np.eye(size)
    alphas, offsets, sums, events = paths.regpathsvmoneclass(x, "gaussian", width)
    assert sums[0] == 0.999 * size and sums[-1] <= max(1, size / 100) < sums[-2]
    assert (np.diff(sums) <= 0).all() and set(events) <= {1, 2, 3, 4}
    assert_allclose(alphas.sum(axis=0), sums, atol=1e-7)
    for alpha, offset in zip(alphas.T, offsets):
        assert judge.violation(G @ alpha - offset, alpha, 1) < 1e-6
    at = paths.TransformPathFromNu(alphas, offsets, sums, [0.31], size)
    assert judge.violation(G @ at[0][:, 0] - at[1], at[0][:, 0].round(12), 1) < 1e-6


def test_nu_outside_a_path():
    path = [[1, 0.5], [1, 0.5]], [3, 2], [1.9, 1]
    with pytest.raises(ValueError, match="from 0 to 0.95"):
        paths.TransformPathFromNu(*path, 1, 2)
    with pytest.warns(SVMWarning, match="ends at nu=0.5"):
        assert paths.TransformPathFromNu(*path, 0.1, 2).alpha0vec == 2


def whole(solution, size, width):
    return np.append(judge.expand(solution.Beta, solution.indxsup, width), solution.b * size**0.5)


def test_lar_has_the_knots_of_lars_path():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 30)), rng.normal(size=80)
    theirs = lars_path(np.column_stack([x, np.full(80, 80**-0.5)]), y, method="lasso")[2]
    for solution in paths.LAR(x, y, {"type": "nbSV", "borne": range(1, 32)}, [], 0, nargout=1):
        assert np.abs(theirs.T - whole(solution, 80, 30)).max(axis=1).min() < 1e-9


@pytest.mark.filterwarnings("ignore:the path ended")
@pytest.mark.parametrize("ridge", [1e-10, 1e-6, 5])
@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("hinge", [False, True])
def test_pursuit_is_optimal_on_collinear_dictionaries(hinge, kind, ridge):
    x, y = sample(kind, 2, 50)
    words = paths.multiplekernel(x, "gaussian", [0.5, 0.5, 3])
    X, pursue = (
        np.column_stack([words, np.full(50, 50**-0.5)]),
        paths.HingeLAR if hinge else paths.LAR,
    )

    def pulls(beta):
        residual = y * np.maximum(1 - y * (X @ beta), 0) if hinge else y - X @ beta
        return X.T @ residual - ridge * beta

    found = pursue(words, y, [{"type": "nbSV", "borne": range(1, 60)}], [], ridge)
    assert len(found.solution) > 10
    for solution, refitted in zip(*found):
        beta, allowed = whole(solution, 50, 150), 1e-6 * np.abs(X.T @ y).max()
        c, active = pulls(beta), beta != 0
        assert_allclose(c[active], np.abs(c).max() * np.sign(beta[active]), atol=allowed)
        assert np.abs(pulls(whole(refitted, 50, 150))[solution.indxsup]).max(initial=0) < allowed
        assert_allclose(paths.LARval(words, solution), X @ beta, atol=1e-7)


@pytest.mark.parametrize("pursue", [paths.LAR, paths.HingeLAR])
def test_each_rule_holds_first_where_it_is_reported(pursue):
    x, y = sample("plain", 3, 60)
    words = paths.normalizekernelLAR(paths.multiplekernel(x, "gaussian", [1, 0.01])).K
    with pytest.warns(SVMWarning, match="ended before nbSV"):
        knots = pursue(words, y, {"type": "nbSV", "borne": np.zeros(999)}, nargout=1)

    def loss(s):
        f = paths.LARval(words, s)
        return np.mean((np.maximum(1 - y * f, 0) if pursue is paths.HingeLAR else y - f) ** 2)

    tests = {
        ("sumBeta", 1): lambda s: np.abs(whole(s, 60, 120)).sum() > 1,
        ("pcSV", 0.1): lambda s: len(s.Beta) + (s.b != 0) > 12.1,
        ("pcNRJ", 0.2): lambda s: loss(s) < 0.2,
        ("trapscale", 2): lambda s: s.indxsup[-1] >= 60 and (s.indxsup >= 60).sum() > 2,
    }
    for (kind, bound), holds in tests.items():
        (got,) = pursue(words, y, {"type": kind, "borne": bound, "indTS": 2}, nargout=1)
        assert_array_equal(got.Beta, next(filter(holds, knots)).Beta)
    early, late = pursue(words, y, {"type": "RVtrap", "borne": [0, 9]}, rng=0, nargout=1)
    assert 0 < len(early.Beta) < len(late.Beta)
    with pytest.raises(ValueError, match="unknown AllBorne's type"):
        pursue(words, y, {"type": "nbsvs", "borne": 1})
