"""How a fit went."""

from dataclasses import dataclass

from ..solvers.problem import Phase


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
    trace: tuple[Phase, ...] = ()  # each method that ran, in order
    failure: str = ""  # why the fit is not certified, if it is not

    @property
    def certified(self) -> bool:
        """False only for the ``fit`` of a `ConvergenceError`."""
        return not self.failure

    def summary(self) -> dict[str, str]:
        return {
            "kernel": self.kernel,
            "support vectors": f"{self.free + self.at_bound} "
            f"({self.free} free, {self.at_bound} at the bound)",
            "objective": f"{self.objective:.8g}",
            "KKT violation": f"{self.kkt_violation:.1e}"
            + ("" if self.certified else ", NOT CERTIFIED"),
            "solver": f"{self.solver}, {self.iterations} iterations",
            "seconds": f"{self.seconds:.3g}",
        }
