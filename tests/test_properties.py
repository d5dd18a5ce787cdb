"""Properties of every trainer, solver and kernel, on problems drawn from seeds."""

import copy
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import judge
import numpy as np
import problems
import pytest
import trials
from hypothesis import given, settings
from hypothesis import strategies as st

from svmtoolbox import ConvergenceError

pytestmark = pytest.mark.filterwarnings("ignore::svmtoolbox.SVMWarning")
seeds = st.integers(0, 2**32)


def convex_case(seed, **changes):
    case = problems.draw(seed, largest=401, mild=True)
    return replace(case, **{"kernel": case.kernel if case.convex else "cauchy", **changes})


def assert_same_optimum(case, other, rows=slice(None), sign=1):
    """Both reach one objective and one kernel part of f. Row i of `other` is row rows[i] here."""
    K, size = case.matrix(), len(case.y)
    fit, twin = problems.classify(case), problems.classify(other)
    w = judge.expand(fit.w, fit.pos, size)
    v = sign * np.bincount(np.arange(size)[rows][twin.pos], twin.w, size)
    # A violation e leaves at most e |w - v|_1 of objective, which bounds |f - g|^2 in turn.
    room = 2 * judge.allowance(K, w) * np.abs(w - v).sum() + 1e-12 * np.abs(w).sum()
    # What rounding leaves of the equalities is priced by their multipliers.
    phi = np.ones((size, 1)) if case.phi is None else case.phi
    room += 2 * abs((w - v) @ phi @ np.ravel(fit.w0))
    assert abs(np.diff([judge.dual_objective(K, case.y, case.ridge, u) for u in (w, v)])) <= room
    assert (w - v) @ K @ (w - v) <= room


@settings(max_examples=400)
@given(seeds)
def test_any_problem_is_solved_or_clearly_refused(seed):
    case = problems.draw(seed, largest=401)
    before = copy.deepcopy(case)
    try:
        problems.solve_and_judge(case)
    except ConvergenceError as error:
        assert "rounding alone" in str(error) or (
            case.machine == "nu" and "no margin but" in str(error)
        )
    except ValueError as error:
        assert problems.has_no_solution(case, error)
    np.testing.assert_equal(vars(case), vars(before))


@settings(max_examples=100)
@given(seeds, st.sampled_from(["class", "reg", "nureg", "qp", "joint"]))
def test_mild_problems_are_always_solved(seed, machine):
    problems.solve_and_judge(replace(problems.draw(seed, largest=401, mild=True), machine=machine))


# Kinds that are too rare for a short run to meet, as `benchmarks/stress.py --keep` stored them.
CASES = Path(__file__).parent / "cases"
REFUSED = {
    "a_ridge_lost_in_rounding": (ConvergenceError, "rounding alone"),
    "a_small_block_that_never_settles": (ConvergenceError, "rounding alone"),
    "weights_that_overflow": (ValueError, "has no solution"),
}


@pytest.mark.parametrize("path", sorted(CASES.glob("*.npz")), ids=lambda path: path.stem)
def test_kinds_found_by_the_stress_run(path):
    error, text = REFUSED.get(path.stem, (None, None))
    case = problems.Case.load(path)
    with pytest.raises(error, match=text) if error else nullcontext():
        (trials.run_and_judge if case.machine in trials.TRIALS else problems.solve_and_judge)(case)


def test_a_hopeless_small_problem_is_given_up_soon():
    """With the patience that working sets need, it would take 20 million steps."""
    with pytest.raises(ConvergenceError) as refusal:
        problems.solve_and_judge(problems.Case.load(CASES / "a_small_block_that_never_settles.npz"))
    assert refusal.value.fit.info.iterations < 3_000_000


@pytest.mark.parametrize("size", [250, 251, 300, 301, 1500, 1501, 2400, 2401])
@pytest.mark.parametrize("machine", ["class", "reg", "L2", "oneclass"])
def test_both_sides_of_each_switch(blobs, size, machine):
    x, y = blobs(size)
    phi = np.column_stack([np.ones(size), x]) if machine == "class" else None
    problems.solve_and_judge(
        problems.Case(
            machine, "auto", x, y, np.sin(x[:, 0]), 10, 1e-8, "gaussian", 1, phi, 0.5, None
        )
    )


@given(seeds)
def test_row_order_is_irrelevant(seed):
    case = convex_case(seed, start=None)
    rows = np.random.default_rng(seed).permutation(len(case.y))
    phi = None if case.phi is None else case.phi[rows]
    assert_same_optimum(case, replace(case, x=case.x[rows], y=case.y[rows], phi=phi), rows)


@given(seeds)
def test_flipping_the_labels_flips_f(seed):
    case = convex_case(seed)
    assert_same_optimum(case, replace(case, y=-case.y), sign=-1)


@given(seeds, st.sampled_from(["gaussian", "laplace", "cauchy"]), st.sampled_from([1, 1e3, 1e6]))
def test_radial_kernels_ignore_a_shift(seed, kernel, shift):
    case = convex_case(seed, kernel=kernel)
    case.x = (case.x + shift) - shift  # so that the shift is exact
    assert_same_optimum(case, replace(case, x=case.x + shift))


@given(seeds)
def test_only_the_span_of_phi_matters(seed):
    case = convex_case(seed)
    case.phi = np.column_stack([np.ones(len(case.y)), np.sin(case.x[:, :2])])
    mixing = np.random.default_rng(seed).normal(size=(case.phi.shape[1], 5))
    assert_same_optimum(case, replace(case, phi=case.phi @ mixing))


@given(seeds)
def test_a_doubled_row_is_a_doubled_C(seed):
    case = convex_case(seed, ridge=0, start=None)
    rows = np.append(np.arange(len(case.y)), np.arange(0, len(case.y), 3))
    doubled = replace(
        case, x=case.x[rows], y=case.y[rows], phi=None if case.phi is None else case.phi[rows]
    )
    assert_same_optimum(replace(case, C=case.C * np.bincount(rows)), doubled, rows)


@given(seeds)
def test_warm_and_cold_starts_agree(seed):
    case = convex_case(seed, start=None)
    start = case.C * np.random.default_rng(seed).uniform(-1, 2, len(case.y))
    assert_same_optimum(case, replace(case, start=start, solver="auto"))


@pytest.mark.parametrize("name", trials.TRIALS)
def test_every_other_function(name):
    first = list(trials.TRIALS).index(name)
    for seed in range(first, 8 * len(trials.TRIALS), len(trials.TRIALS)):
        case = trials.draw(seed, largest=251)
        try:
            trials.run_and_judge(case)
        except (ValueError, ConvergenceError) as error:
            assert trials.may_refuse(case, error), str(case)
