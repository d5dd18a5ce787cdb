"""What every trainer does around its problem: check the solver's settings, solve, report."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.errors import warn
from ..conventions.inputs import Array, as_scalar, default
from ..kernels.gram import Gram
from ..kernels.sample import Sample
from ..solvers.choice import Settings
from ..solvers.problem import Solution


@dataclass(frozen=True)
class FitInfo:
    """How a fit went. For several machines, counts are sums and the violation is the worst."""

    solver: str
    iterations: int
    kkt_violation: float
    kernel: str
    free: int
    at_bound: int
    objective: float
    seconds: float

    def summary(self) -> dict[str, str]:
        return {
            "kernel": self.kernel,
            "support vectors": f"{self.free + self.at_bound} "
            f"({self.free} free, {self.at_bound} at the bound)",
            "objective": f"{self.objective:.8g}",
            "KKT violation": f"{self.kkt_violation:.1e}",
            "solver": f"{self.solver}, {self.iterations} iterations",
            "seconds": f"{self.seconds:.3g}",
        }


class Run:
    """One call of a trainer, from its entry to its report."""

    def __init__(self, solver: Any, tol: Any, verbose: Any) -> None:
        self.started = time.perf_counter()
        self.settings = Settings.of(solver, tol, verbose)

    def gram(self, sample: Sample, variables: int | None = None, **sharing: Any) -> Gram:
        """The operator for problems of this many `variables`; by default, one for each point."""
        self.settings.admit(variables or len(sample))
        return sample.gram(self.settings.solver, **sharing)

    def report(self, kernel: str, solutions: Sequence[Solution], objective: Any = None) -> FitInfo:
        """Warn and print as needed. The objective is by default that of the maximised duals."""
        if any(solution.indefinite for solution in solutions):
            warn(
                f"kernel {kernel!r} is indefinite, so the problem is not convex: the result is "
                "a certified stationary point, but it may be only a local optimum"
            )
        if any(solution.overlap for solution in solutions):
            warn(
                "the classes overlap, so with C=inf only the ridge lambda_ bounds the "
                "multipliers; give a finite C"
            )
        free = sum(solution.free for solution in solutions)
        info = FitInfo(
            "+".join(dict.fromkeys(name for s in solutions for name in s.solvers)),
            sum(solution.iterations for solution in solutions),
            max(solution.violation for solution in solutions),
            kernel,
            free,
            sum(int(np.count_nonzero(solution.a)) for solution in solutions) - free,
            -sum(s.objective for s in solutions) if objective is None else float(objective),
            time.perf_counter() - self.started,
        )
        if self.settings.verbose:
            print("\n".join(f"{name:16}{text}" for name, text in info.summary().items()))
        return info


def as_ridge(value: Any, fallback: float, name: str = "lambda_") -> float:
    return as_scalar(name, default(value, fallback), least=0)


def as_fraction(nu: Any) -> float:
    nu = as_scalar("nu", nu, above=0)
    if nu > 1:
        raise ValueError(f"nu is {nu:g}; it is a fraction of the points, and the largest nu is 1")
    return nu


def basis_or_ones(basis: Array | None, size: int) -> Array:
    return np.ones((size, 1)) if basis is None else basis


def signed_box(signs: Array, cost: Array) -> tuple[Array, Array]:
    """The bounds of signs * alpha, where 0 <= alpha <= cost."""
    positive = signs > 0
    return np.where(positive, 0, -cost), np.where(positive, cost, 0)
