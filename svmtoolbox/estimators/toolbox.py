"""The toolbox's two machines as estimators, with its kernels, its ridge and its basis."""

from typing import Any

import numpy as np

from ..conventions.training import as_ridge
from ..conventions.types import (
    Array,
    BasisFunction,
    ClassWeight,
    KernelLike,
    OptionLike,
    PointsLike,
    Solver,
)
from ..core.fit import Fit
from ..core.multiclass import graded_votes
from ..kernels.table import is_numerical
from ..kernels.widths import asks_for_scale, has_width, scaled_width
from ..machines.multiclass import Classes
from ..migration import with_known_kernels
from ..models.single import ClassFit, RegFit
from ..models.stack import one_above_another
from ..solvers.settings import Settings
from .base import Machine, Setup, Terms
from .tasks import Classifier, Regressor


class _Toolbox(Machine):
    kernel: KernelLike
    kerneloption: OptionLike
    lambda_: float
    phi: BasisFunction | None
    solver: Solver
    tol: float
    max_seconds: float | None
    fit_: Any

    def _settings(self) -> Settings:
        return Settings.of(self.solver, self.tol, 0, self.max_seconds)

    def _setup(self, X: Any, weights: Array) -> Setup:
        if is_numerical(self.kernel) or self.kernel == "precomputed":
            raise ValueError(
                f"kernel {self.kernel!r} cannot follow the rows of X; give a function k(X, Z), "
                "or use SVC or SVR with kernel='precomputed'"
            )
        if not (self.phi is None or callable(self.phi)):
            raise ValueError("phi must be a function that maps X to its basis, one row per point")
        option = self.kerneloption
        if asks_for_scale(option):
            repeats = None if (weights == 1).all() else weights
            option = scaled_width(self.kernel, X, repeats) if has_width(self.kernel) else 1.0
        return Setup(X, self.kernel, option, as_ridge(self.lambda_, 0), self.phi)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"max_seconds": None} | with_known_kernels(state))
        if hasattr(self, "fit_") and not self.__sklearn_is_fitted__():
            self._lay_out_stored()

    def _lay_out_stored(self) -> None:
        """Version 0.1 kept only `fit_`, which does not always tell the caller's rows."""
        fits = self.fit_ if isinstance(self.fit_, list) else [self.fit_]
        sign = -1 if len(getattr(self, "_present", ())) == 2 else 1  # its first class was +1
        points = one_above_another([fit.xsup for fit in fits])
        weights = np.concatenate([np.ravel(fit.w) for fit in fits])
        sizes = np.concatenate([getattr(fit, "nbsv", [len(fit.w)]) for fit in fits])
        biases = np.array([fit.b for fit in fits]).reshape(len(sizes), -1)
        paired = len(fits) > 1  # then each machine numbered its own rows
        rows = np.arange(len(weights)) if paired else fits[0].pos
        _, first, places = np.unique(rows, return_index=True, return_inverse=True)
        self._lay_out(
            Terms(places, sign * weights, sizes, sign * biases), points[first], fits[0].origin
        )
        del self.support_


class SVMClassifier(_Toolbox, Classifier):
    """`svmclass` as an estimator, with one against one for several classes.

    Parameters
    ----------
    C, kernel, lambda_, solver, tol, max_seconds
        As in `svmclass`. With the default ``lambda_=0``, a sample weight of 2 is exactly a
        repeated row.
    kerneloption
        As in `svmclass`; scikit-learn's gamma is 1 / (2 kerneloption^2). For a kernel that has no
        width, "scale" means 1.
    phi : callable, optional
        Maps X to its basis, of shape (n, m).
    class_weight : dict or 'balanced', optional
        Multiplies C, class by class.
    n_jobs : int, optional
        As in `svmmulticlassoneagainstone`.

    Attributes
    ----------
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, info_
        As in `SVC`.
    fit_ : tuple
        The result of `svmclass`, in which the second class is +1; or with more classes, that of
        `svmmulticlassoneagainstone`.

    Examples
    --------
    >>> SVMClassifier(C=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"]).predict([[3.5]])
    array(['yes'], dtype='<U3')
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelLike = "gaussian",
        kerneloption: OptionLike = "scale",
        *,
        lambda_: float = 0.0,
        phi: BasisFunction | None = None,
        class_weight: ClassWeight = None,
        solver: Solver = "auto",
        tol: float = 1e-6,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C, self.kernel, self.kerneloption, self.lambda_ = C, kernel, kerneloption, lambda_
        self.phi, self.class_weight = phi, class_weight
        self.solver, self.tol, self.max_seconds, self.n_jobs = solver, tol, max_seconds, n_jobs

    def _describe(self, data: Any, fit: Fit, settings: Settings) -> None:
        super()._describe(data, fit, settings)
        several = isinstance(data, Classes)
        self.fit_ = (
            data.against_one(fit, settings) if several else ClassFit(**data.fields(fit, settings))
        )

    def decision_function(self, X: PointsLike) -> Array:
        """With two classes, f(x), positive for the second. Else each class's votes, shape (n, q).

        A fraction that grows with the machines' outputs is added to the votes, for calibration.
        """
        return self._by_class(X, graded_votes)


class SVMRegressor(_Toolbox, Regressor):
    """`svmreg` as an estimator.

    Parameters
    ----------
    C, epsilon, kernel, lambda_, solver, tol, max_seconds
        As in `svmreg`.
    kerneloption, phi
        As in `SVMClassifier`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, info_
        As in `SVC`.
    fit_ : tuple
        The result of `svmreg`.

    Examples
    --------
    >>> SVMRegressor(100, 0, "linear").fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(4)
    array([7.])
    """

    def __init__(
        self,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: KernelLike = "gaussian",
        kerneloption: OptionLike = "scale",
        *,
        lambda_: float = 0.0,
        phi: BasisFunction | None = None,
        solver: Solver = "auto",
        tol: float = 1e-6,
        max_seconds: float | None = None,
    ) -> None:
        self.C, self.epsilon, self.kernel, self.kerneloption = C, epsilon, kernel, kerneloption
        self.lambda_, self.phi = lambda_, phi
        self.solver, self.tol, self.max_seconds = solver, tol, max_seconds

    def _describe(self, data: Any, fit: Fit, settings: Settings) -> None:
        self.fit_ = RegFit(**data.fields(fit, settings))
