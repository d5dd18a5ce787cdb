"""What a caller asks of a solve."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..conventions.errors import check_size
from ..conventions.inputs import as_flag, as_scalar, as_text, default, look_up
from ..conventions.types import Scalar, Solver
from .limits import UNLIMITED, Limit
from .methods import METHODS

TOL = 1e-6


@dataclass
class Settings:
    solver: str = "auto"
    tol: float = TOL
    verbose: bool = False
    on_overlap: Callable[[], None] | None = None  # for a classifier to call as soon as it knows
    points: int | None = None  # the size that "auto" goes by, if not the number of variables
    limit: Limit = UNLIMITED
    keeps_failure: bool = False  # an answer that is not certified is returned, and marked

    @classmethod
    def of(
        cls,
        solver: Solver,
        tol: Scalar,
        verbose: Scalar = 0,
        max_seconds: Scalar = None,
        max_iter: Scalar = None,
    ) -> Settings:
        """A trainer's settings. It raises a failure itself, with the model: see `returns_all`."""
        look_up("solver", solver, METHODS)
        return cls(
            as_text("solver", solver),
            as_scalar("tol", default(tol, TOL), above=0),
            as_flag("verbose", verbose),
            limit=Limit.of(max_seconds, max_iter),
            keeps_failure=True,
        )

    def for_points(self, points: int) -> Settings:
        return replace(self, points=points)

    def admit(self, variables: int) -> None:
        """Refuse a problem that is too large for a solver that holds it whole."""
        limit = METHODS[self.solver].limit or variables
        check_size(
            f"solver {self.solver!r}", variables, limit, "variables", "use the solver 'auto'"
        )
