"""scikit-learn's kernel PCA, over `kernelpca`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..conventions.inputs import as_count, as_scalar, dense, look_up
from ..conventions.types import Array, Points, PointsLike
from ..kernels.functions import svmkernel
from ..projections.pca import kernelpca
from .base import Setup
from .parameters import KernelParameter, as_setup


@dataclass(frozen=True)
class _Kernel:
    """The kernel's parameters as they were in training."""

    kernel: KernelParameter
    numbers: tuple[float, float, float]  # the degree, gamma and coef0
    keywords: dict[str, Any]

    def inputs(self, X: Points, training: Points) -> Points:
        """What the toolbox's kernel takes for X: the points, or their matrix with `training`."""
        if callable(self.kernel):
            return pairwise_kernels(X, training, self.kernel, **self.keywords)
        return normalize(X) if self.kernel == "cosine" else X

    def setup(self, X: Points) -> Setup:
        name = "precomputed" if callable(self.kernel) else self.kernel
        return as_setup(self.inputs(X, X), "linear" if name == "cosine" else name, *self.numbers)

    def matrix(self, X: Points, Z: Points) -> Array:
        if callable(self.kernel):
            return self.inputs(X, Z)
        setup = self.setup(Z)
        return svmkernel(self.inputs(X, Z), setup.kernel, setup.option, setup.points)


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """scikit-learn's ``KernelPCA``: `kernelpca`, with the textbook's scaling.

    Parameters
    ----------
    n_components : int, optional
        By default, all whose eigenvalue is above rounding.
    kernel : {'linear', 'poly', 'rbf', 'sigmoid', 'cosine', 'precomputed'} or callable
        As in `SVC`, but a function takes two single rows, and `kernel_params`.
    gamma, degree, coef0 : float
        By default, gamma is 1 / d.
    fit_inverse_transform : bool
        Also learn the way back, by kernel ridge regression with the ridge `alpha`.
    remove_zero_eig : bool
        Drop the components whose eigenvalue is not positive. Otherwise they are zeros.
    copy_X : bool
    eigen_solver, tol, max_iter, iterated_power, random_state, n_jobs
        Without effect: the method is chosen by size, and is always accurate and repeatable.

    Attributes
    ----------
    eigenvalues_, eigenvectors_ : ndarray, shapes (k,) and (n, k)
        Those of the centred kernel matrix, descending.
    X_fit_, gamma_, dual_coef_, X_transformed_fit_
        As in scikit-learn.

    Examples
    --------
    >>> KernelPCA(1).fit([[0, 0], [1, 0], [5, 0]]).transform([[3, 7]]).round(4)
    array([[1.]])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: KernelParameter = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: object = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components, self.kernel, self.kernel_params = n_components, kernel, kernel_params
        self.gamma, self.degree, self.coef0 = gamma, degree, coef0
        self.alpha, self.fit_inverse_transform = alpha, fit_inverse_transform
        self.eigen_solver, self.tol, self.max_iter = eigen_solver, tol, max_iter
        self.iterated_power, self.remove_zero_eig = iterated_power, remove_zero_eig
        self.random_state, self.copy_X, self.n_jobs = random_state, copy_X, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.kernel == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _validated(self, X: PointsLike, **options: bool) -> Points:
        return validate_data(
            self, X, accept_sparse="csr", dtype=[np.float64, np.float32], **options
        )

    def fit(self, X: PointsLike, y: object = None) -> Self:
        """Find the components of X, of shape (n, d)."""
        look_up(
            "eigen_solver",
            self.eigen_solver,
            dict.fromkeys(["auto", "dense", "arpack", "randomized"]),
        )
        if self.fit_inverse_transform and self.kernel == "precomputed":
            raise ValueError("fit_inverse_transform needs the points; it cannot be 'precomputed'")
        points = self._validated(X, copy=self.copy_X)
        size, gamma = points.shape[0], 1 / points.shape[1] if self.gamma is None else self.gamma
        kernel = _Kernel(
            self.kernel, (self.degree, gamma, self.coef0), dict(self.kernel_params or {})
        )
        setup = kernel.setup(points)
        found = kernelpca(
            setup.points, setup.kernel, setup.option, n_components=self.n_components, nargout=2
        )
        keeps_zeros = self.n_components is not None and not self.remove_zero_eig
        zeros = (
            min(as_count("n_components", self.n_components), size) - len(found.eigval)
            if keeps_zeros
            else 0
        )
        self._kernel, self._components, self.X_fit_, self.gamma_ = kernel, found, points, gamma
        self.eigenvalues_ = np.pad(size * found.eigval, (0, zeros)).astype(points.dtype)
        self.eigenvectors_ = self._padded(found.eigvect * np.sqrt(found.eigval), points.dtype)
        if self.fit_inverse_transform:
            self.X_transformed_fit_ = coordinates = self._coordinates()
            matrix = kernel.matrix(coordinates, coordinates)
            matrix.flat[:: size + 1] += as_scalar("alpha", self.alpha, least=0)
            self.dual_coef_ = np.linalg.solve(matrix, dense(points))
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _padded(self, columns: Array, dtype: Any) -> Array:
        padded = np.zeros((len(columns), self._n_features_out), dtype)
        padded[:, : columns.shape[1]] = columns
        return padded

    def _coordinates(self) -> Array:
        return self.eigenvectors_ * np.sqrt(self.eigenvalues_)

    def fit_transform(self, X: PointsLike, y: object = None) -> Array:
        """`fit`, and return the coordinates of X."""
        return self.fit(X)._coordinates()

    def transform(self, X: PointsLike) -> Array:
        """The coordinates of the rows of X."""
        check_is_fitted(self)
        points = self._validated(X, reset=False)
        projected = self._components.predict(self._kernel.inputs(points, self.X_fit_))
        return self._padded(projected / np.sqrt(self.X_fit_.shape[0]), points.dtype)

    def inverse_transform(self, X: PointsLike) -> Array:
        """Points whose coordinates are about the rows of X."""
        if not (self.fit_inverse_transform and hasattr(self, "dual_coef_")):
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        return self._kernel.matrix(check_array(X), self.X_transformed_fit_) @ self.dual_coef_
