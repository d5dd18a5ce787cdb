"""scikit-learn's parameters, in the toolbox's terms."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ..conventions.inputs import as_array, as_count, as_scalar, as_text, dense, look_up
from ..conventions.types import Array, OptionLike, Points
from ..core.fit import Fit
from ..kernels.widths import variance
from ..solvers.settings import Settings
from .base import Machine, Setup

type KernelParameter = str | Callable[[Any, Any], ArrayLike]
CERTIFIED = 1e-6  # the tolerance that is aimed at, unless `tol` is smaller

# From the degree, gamma and coef0, to a kernel of the table and its option.
KERNELS: dict[str, Callable[[float, float, float], tuple[str, OptionLike]]] = {
    "linear": lambda degree, gamma, coef0: ("linear", 1),
    "poly": lambda degree, gamma, coef0: ("polynomial", [degree, gamma, coef0]),
    "rbf": lambda degree, gamma, coef0: ("gaussian", math.sqrt(0.5 / gamma) if gamma else math.inf),
    "sigmoid": lambda degree, gamma, coef0: ("sigmoid", [gamma, coef0]),
    "precomputed": lambda degree, gamma, coef0: ("numerical", None),
}


def as_setup(X: Points, kernel: str, degree: float, gamma: float, coef0: float) -> Setup:
    numbers = as_scalar("degree", degree, least=0), as_scalar("gamma", gamma, least=0)
    name, option = look_up("kernel", kernel, KERNELS)(*numbers, as_scalar("coef0", coef0))
    if name != "numerical":
        return Setup(X, name, option)
    if X.shape[0] != X.shape[1]:
        raise ValueError(
            f"X has shape {X.shape}, but a precomputed kernel must be a square matrix, with a row "
            "and a column for each training point"
        )
    return Setup(None, name, {"matrix": X})


class DropIn(Machine):
    """`shrinking`, `cache_size` and `random_state` are accepted, and have no effect."""

    kernel: KernelParameter
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    max_iter: int
    verbose: bool | int

    def _store(self, parameters: dict[str, Any]) -> None:
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _settings(self) -> Settings:
        steps = as_count("max_iter", self.max_iter, least=-1)
        tol = min(as_scalar("tol", self.tol, above=0), CERTIFIED)
        return Settings.of("smo", tol, self.verbose, None, None if steps < 0 else steps)

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        """A function's arguments may be any objects, such as strings."""
        if not (reset and callable(self.kernel)):
            return super()._validated(X, y, reset)
        if isinstance(y, str):
            return X
        check_consistent_length(X, y)
        return X, column_or_1d(y, warn=True)

    def _setup(self, X: Any, weights: Array) -> Setup:
        kernel, degree = self.kernel, as_count("degree", self.degree)
        self._function = (kernel, X) if callable(kernel) else None
        if callable(kernel):
            X, kernel = _called(kernel, X, X), "precomputed"
        return as_setup(X, kernel, degree, self._gamma_on(X, kernel), self.coef0)

    def _gamma_on(self, X: Points, kernel: str) -> float:
        if not isinstance(self.gamma, str):
            return self.gamma
        scaled = look_up("gamma", self.gamma, {"scale": True, "auto": False})
        if scaled and as_text("kernel", kernel) not in ("linear", "precomputed"):
            return 1 / (X.shape[1] * variance(X) or 1)
        return 1 / X.shape[1]

    def _new(self, X: Any) -> Points:
        if self._function is None:
            return super()._new(X)
        return _called(self._function[0], X, self._function[1])

    def _excuses(self, fit: Fit) -> bool:
        """As in scikit-learn, `tol` is enough, and `max_iter` only warns."""
        if fit.report.stopped and fit.report.violation <= self.tol:
            self.fit_status_ = 0
        elif fit.report.stopped:
            warnings.warn(
                f"Solver terminated early (max_iter={self.max_iter}), at a KKT violation of "
                f"{fit.report.violation:.1e}; raise max_iter, or scale the data",
                ConvergenceWarning,
                stacklevel=5,
            )
        return fit.report.stopped


def _called(kernel: Callable[[Any, Any], ArrayLike], X: Any, training: Any) -> Array:
    matrix = as_array("the kernel's result", dense(kernel(X, training)))
    expected = size_of(X), size_of(training)
    if matrix.shape != expected:
        raise ValueError(
            f"kernel(X, Z) returned shape {matrix.shape}; it must return one value for each pair "
            f"of rows, here {expected}"
        )
    return np.asarray(matrix)


def size_of(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)
