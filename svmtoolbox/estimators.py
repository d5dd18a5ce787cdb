"""scikit-learn estimators over the free functions."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .conventions.errors import needs_extra
from .conventions.inputs import as_scalar, as_vector
from .conventions.types import (
    Array,
    BasisFunction,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
    Solver,
)
from .core.multiclass import count_votes
from .kernels.table import is_numerical
from .machines.classification import svmclass
from .machines.multiclass import svmmulticlassoneagainstone
from .machines.regression import svmreg
from .migration import with_known_kernels
from .models.model import Model

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["SVMClassifier", "SVMRegressor"]


class _Machine(BaseEstimator):
    C: float
    kernel: KernelLike
    phi: BasisFunction | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")  # the parameter lambda_ looks like a fitted attribute

    def _training(
        self, X: PointsLike, y: ArrayLike, sample_weight: Numbers
    ) -> tuple[Points, Any, Array]:
        if is_numerical(self.kernel):
            raise ValueError(
                "kernel 'numerical' cannot follow the rows of X; give a function k(X, Z)"
            )
        if not (self.phi is None or callable(self.phi)):
            raise ValueError("phi must be a function that maps X to its basis, one row per point")
        points, targets = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        if sample_weight is None:
            return points, targets, np.ones(len(targets))
        weights = as_vector("sample_weight", sample_weight, len(targets))
        if weights.min() < 0 or not weights.any():
            raise ValueError("sample_weight must not be negative, and not all weights may be zero")
        return points, targets, weights

    def _costs(self, weights: Array) -> Array:
        return np.where(weights > 0, as_scalar("C", self.C, above=0, finite=False), 0) * weights

    def _new(self, X: PointsLike) -> Points:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(with_known_kernels(state))


class SVMClassifier(ClassifierMixin, _Machine):
    """`svmclass` as an estimator, with one against one for several classes.

    Parameters
    ----------
    C, kernel, kerneloption, lambda_, solver, tol
        As in `svmclass`. scikit-learn's gamma is 1 / (2 kerneloption^2). With the default
        ``lambda_=0``, a sample weight of 2 is exactly a repeated row.
    phi : callable, optional
        Maps X to its basis, of shape (n, m).
    class_weight : dict or 'balanced', optional
        Multiplies C, class by class.
    n_jobs : int, optional
        As in `svmmulticlassoneagainstone`.

    Attributes
    ----------
    classes_ : ndarray, shape (n_classes,)
    fit_ : tuple or list
        The result of `svmmulticlassoneagainstone`; or, with two classes, a list of one `svmclass`
        result, in which the first class is +1.

    Examples
    --------
    >>> SVMClassifier(C=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"]).predict([[3.5]])
    array(['yes'], dtype='<U3')
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelLike = "gaussian",
        kerneloption: OptionLike = 1.0,
        *,
        lambda_: float = 0.0,
        phi: BasisFunction | None = None,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        solver: Solver = "auto",
        tol: float = 1e-6,
        n_jobs: int | None = None,
    ) -> None:
        self.C, self.kernel, self.kerneloption, self.lambda_ = C, kernel, kerneloption, lambda_
        self.phi, self.class_weight = phi, class_weight
        self.solver, self.tol, self.n_jobs = solver, tol, n_jobs

    def fit(self, X: PointsLike, y: ArrayLike, sample_weight: Numbers = None) -> "SVMClassifier":
        """Train on X, of shape (n, d), and any labels. `sample_weight` multiplies C."""
        points, labels, weights = self._training(X, y, sample_weight)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if self.class_weight == "balanced":
            totals = np.bincount(classes, weights)
            weights = weights * totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[classes]
        elif self.class_weight is not None:
            weights = (
                weights
                * compute_class_weight(self.class_weight, classes=self.classes_, y=labels)[classes]
            )
        if not weights.all():  # a point without weight is as good as absent, and so is a class
            kept = weights > 0
            points, classes, weights = points[kept], classes[kept], weights[kept]
        self._present, classes = np.unique(classes, return_inverse=True)
        count, cost = len(self._present), self._costs(weights)
        if count < 2:
            raise ValueError("y has only one class with any weight; two classes or more are needed")
        shared = cost, self.lambda_, self.kernel, self.kerneloption
        options: dict[str, Any] = {"phi": self.phi, "solver": self.solver, "tol": self.tol}
        self.fit_: Model[Any] | list[Model[Any]] = (
            [svmclass(points, 1.0 - 2 * classes, *shared, **options)]
            if count == 2
            else svmmulticlassoneagainstone(
                points, classes + 1, count, *shared, n_jobs=self.n_jobs, **options
            )
        )
        return self

    def decision_function(self, X: PointsLike) -> Array:
        """With two classes, f(x), positive for the second. Else each class's votes, shape (n, q).

        A fraction that grows with the machines' outputs is added to the votes, for calibration.
        """
        points = self._new(X)
        fits = self.fit_ if isinstance(self.fit_, list) else [self.fit_]
        scores = np.column_stack([fit.decision_function(points) for fit in fits])
        if len(self.classes_) == 2:
            return -scores[:, 0]
        count = len(self._present)
        votes, (first, second) = count_votes(scores, count), np.triu_indices(count, 1)
        confidence = scores @ (np.eye(count)[first] - np.eye(count)[second])
        votes[np.arange(len(votes)), votes.argmax(axis=1)] += 0.5  # a tie goes to the lowest
        decision = np.full((len(votes), len(self.classes_)), -1.0)
        decision[:, self._present] = votes + confidence / (4 + 4 * np.abs(confidence))
        return decision

    def predict(self, X: PointsLike) -> np.ndarray:
        """The label of each row of X."""
        decision = self.decision_function(X)
        return self.classes_[
            (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)
        ]


class SVMRegressor(RegressorMixin, _Machine):
    """`svmreg` as an estimator.

    Parameters
    ----------
    C, epsilon, kernel, kerneloption, lambda_, solver, tol
        As in `svmreg`. scikit-learn's gamma is 1 / (2 kerneloption^2).
    phi : callable, optional
        Maps X to its basis, of shape (n, m).

    Attributes
    ----------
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
        kerneloption: OptionLike = 1.0,
        *,
        lambda_: float = 0.0,
        phi: BasisFunction | None = None,
        solver: Solver = "auto",
        tol: float = 1e-6,
    ) -> None:
        self.C, self.epsilon, self.kernel, self.kerneloption = C, epsilon, kernel, kerneloption
        self.lambda_, self.phi, self.solver, self.tol = lambda_, phi, solver, tol

    def fit(self, X: PointsLike, y: ArrayLike, sample_weight: Numbers = None) -> "SVMRegressor":
        """Train on X, of shape (n, d), and real targets. `sample_weight` multiplies C."""
        points, targets, weights = self._training(X, y, sample_weight)
        shared = self._costs(weights), self.epsilon, self.kernel, self.kerneloption, self.lambda_
        self.fit_ = svmreg(points, targets, *shared, phi=self.phi, solver=self.solver, tol=self.tol)
        return self

    def predict(self, X: PointsLike) -> Array:
        """f(x) for each row of X."""
        points = self._new(X)
        return self.fit_.predict(points)
