"""Every public function beyond the quadratic machines, on `problems`' data, with its own judge.

A trial asserts what must hold of the answer. It computes that with numpy, SciPy, scikit-learn and
`judge`, never with the function on trial.
"""

import re
import warnings
from dataclasses import replace

import numpy as np
import problems

import svmtoolbox as svm

# Importing a module registers its trials, in the order that decides which one a seed draws.
from . import machines, analysis, selection, research, storage  # noqa: F401  # isort: skip
from .common import TRIALS

# Both sides of each switch: Lanczos at 200, cvxopt at 250, one block at 300, small machines at
# 1000, the whole matrix at 1500, 4500, 7000 and 16000, and a growing sample at 2400.
SIZES = {
    **{3: 3, 5: 5, 13: 12, 30: 15, 60: 15, 120: 10, 200: 3, 201: 3, 250: 3, 251: 3, 300: 2, 301: 2},
    **{700: 2, 1000: 0.6, 1001: 0.6, 1500: 0.4, 1501: 0.4, 2400: 0.4, 2401: 0.4},
    **dict.fromkeys([4500, 4501, 7000, 7001, 16_000, 16_001, 20_000], 0.12),
}
WILD_UP_TO = 301  # points, beyond which scales are mild, so that time alone is no fault


def draw(seed, largest=np.inf):
    rng = np.random.default_rng([seed, 1])
    name = list(TRIALS)[seed % len(TRIALS)]
    sizes = [size for size in SIZES if size <= min(TRIALS[name].largest, largest)]
    odds = np.array([SIZES[size] for size in sizes])
    size = rng.choice(sizes, p=odds / odds.sum())
    case = problems.draw(seed, size=size, mild=TRIALS[name].mild or size > WILD_UP_TO)
    kernel = case.kernel if case.convex else "cauchy"
    return replace(
        case, machine=name, kernel=kernel, solver="auto", start=None, C=min(case.C, 1e12)
    )


def run_and_judge(case):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", svm.SVMWarning)
        TRIALS[case.machine].run(case, case.matrix())


def may_refuse(case, error):
    """Whether the error is one that this problem may rightly get."""
    if isinstance(error, svm.ConvergenceError) and not TRIALS[case.machine].mild:
        pull = float(np.abs(case.matrix()).max()) if len(case.y) <= WILD_UP_TO else 0
        if pull * case.C * len(case.y) > 1e10 * min(1, case.target.std() or 1):
            return True  # float64 could not hold the weights that this C allows
    pattern = TRIALS[case.machine].refusal
    return bool(pattern and re.search(pattern, str(error)))
