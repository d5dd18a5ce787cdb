"""scikit-learn estimators over the free functions."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from .conventions.errors import needs_extra
from .conventions.inputs import Array, Points, as_rows, as_scalar, as_vector
from .kernels.table import is_numerical
from .machines.classification import svmclass
from .machines.multiclass import pair_rows, svmmulticlassoneagainstone
from .machines.prediction import svmval
from .machines.regression import svmreg
from .machines.voting import count_votes, svmmultival

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["SVMClassifier", "SVMRegressor"]


class _Machine(BaseEstimator):
    C: float
    kernel: Any
    phi: Callable[[Any], Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")  # the parameter lambda_ looks like a fitted attribute

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Points, Any, Array]:
        if is_numerical(self.kernel):
            raise ValueError(
                "kernel 'numerical' cannot follow the rows of X; give a function k(X, Z)"
            )
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        if sample_weight is None:
            return X, y, np.ones(len(y))
        weights = as_vector("sample_weight", sample_weight, len(y))
        if weights.min() < 0 or not weights.any():
            raise ValueError("sample_weight must not be negative, and not all weights may be zero")
        return X, y, weights

    def _costs(self, weights: Array) -> Array:
        return np.where(weights > 0, as_scalar("C", self.C, above=0, finite=False), 0) * weights

    def _new(self, X: Any) -> Points:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)

    def _basis(self, X: Points) -> Any:
        if self.phi is None:
            return None
        if not callable(self.phi):
            raise ValueError("phi must be a function that maps X to its basis, one row per point")
        return as_rows("phi(X)", self.phi(X), X.shape[0], "X")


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
        The result of `svmmulticlassoneagainstone`; or, with two classes or with `phi`, a list
        of `svmclass` results, one for each pair, in which the pair's first class is +1.

    Examples
    --------
    >>> SVMClassifier(C=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"]).predict([[3.5]])
    array(['yes'], dtype='<U3')
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "gaussian",
        kerneloption: Any = 1.0,
        *,
        lambda_: float = 0.0,
        phi: Callable[[Any], Any] | None = None,
        class_weight: Any = None,
        solver: str = "auto",
        tol: float = 1e-6,
        n_jobs: int | None = None,
    ) -> None:
        self.C, self.kernel, self.kerneloption, self.lambda_ = C, kernel, kerneloption, lambda_
        self.phi, self.class_weight = phi, class_weight
        self.solver, self.tol, self.n_jobs = solver, tol, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVMClassifier":
        """Train on X, of shape (n, d), and any labels. `sample_weight` multiplies C."""
        X, y, weights = self._training(X, y, sample_weight)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if self.class_weight == "balanced":
            totals = np.bincount(classes, weights)
            weights = weights * totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[classes]
        elif self.class_weight is not None:
            weights = (
                weights
                * compute_class_weight(self.class_weight, classes=self.classes_, y=y)[classes]
            )
        if not weights.all():  # a point without weight is as good as absent, and so is a class
            X, classes, weights = X[weights > 0], classes[weights > 0], weights[weights > 0]
        self._present, classes = np.unique(classes, return_inverse=True)
        count, cost, basis = len(self._present), self._costs(weights), self._basis(X)
        if count < 2:
            raise ValueError("y has only one class with any weight; two classes or more are needed")
        shared = self.lambda_, self.kernel, self.kerneloption, 0
        options: dict[str, Any] = {"solver": self.solver, "tol": self.tol}
        if count > 2 and basis is None:
            self.fit_ = svmmulticlassoneagainstone(
                X, classes + 1, count, cost, *shared, n_jobs=self.n_jobs, **options
            )
        elif count == 2:
            self.fit_ = [svmclass(X, 1.0 - 2 * classes, cost, *shared, basis, **options)]
        else:
            pairs = (pair_rows(classes, pair) for pair in combinations(range(count), 2))
            self.fit_ = [
                svmclass(X[rows], signs, cost[rows], *shared, basis[rows], **options)
                for rows, signs in pairs
            ]
        return self

    def decision_function(self, X: Any) -> Array:
        """With two classes, f(x), positive for the second. Else each class's votes, shape (n, q).

        A fraction that grows with the machines' outputs is added to the votes, for calibration.
        """
        X, kernel = self._new(X), (self.kernel, self.kerneloption)
        if isinstance(self.fit_, list):
            basis = self._basis(X)
            scores = np.column_stack(
                [svmval(X, f.xsup, f.w, f.w0, *kernel, basis) for f in self.fit_]
            )
        else:
            xsup, w, b, nbsv = self.fit_[:4]
            scores = svmmultival(X, xsup, w, b, nbsv, *kernel, nargout=3).scores
        if len(self.classes_) == 2:
            return -scores[:, 0]
        count = len(self._present)
        votes, (first, second) = count_votes(scores, count), np.triu_indices(count, 1)
        confidence = scores @ (np.eye(count)[first] - np.eye(count)[second])
        votes[np.arange(len(votes)), votes.argmax(axis=1)] += 0.5  # a tie goes to the lowest
        decision = np.full((len(votes), len(self.classes_)), -1.0)
        decision[:, self._present] = votes + confidence / (4 + 4 * np.abs(confidence))
        return decision

    def predict(self, X: Any) -> Any:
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
        kernel: Any = "gaussian",
        kerneloption: Any = 1.0,
        *,
        lambda_: float = 0.0,
        phi: Callable[[Any], Any] | None = None,
        solver: str = "auto",
        tol: float = 1e-6,
    ) -> None:
        self.C, self.epsilon, self.kernel, self.kerneloption = C, epsilon, kernel, kerneloption
        self.lambda_, self.phi, self.solver, self.tol = lambda_, phi, solver, tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVMRegressor":
        """Train on X, of shape (n, d), and real targets. `sample_weight` multiplies C."""
        X, y, weights = self._training(X, y, sample_weight)
        arguments = self.epsilon, self.kernel, self.kerneloption, self.lambda_, 0, self._basis(X)
        self.fit_ = svmreg(X, y, self._costs(weights), *arguments, solver=self.solver, tol=self.tol)
        return self

    def predict(self, X: Any) -> Array:
        """f(x) for each row of X."""
        X = self._new(X)
        fit = self.fit_
        return svmval(X, fit.xsup, fit.w, fit.b, self.kernel, self.kerneloption, self._basis(X))
