"""What every support vector estimator shares: its fitted attributes, and its outputs."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ..conventions.errors import ConvergenceError
from ..conventions.inputs import dense, is_sparse
from ..conventions.marks import Origin
from ..conventions.types import Array, BasisLike, Index, KernelLike, OptionLike, Points
from ..core.centring import uncentred
from ..core.fit import Fit, weight_matrix
from ..kernels.table import make_kernel
from ..machines.training import Training
from ..models.expansion import Expansion, basis_matrix
from ..models.stack import Machines
from ..solvers.settings import Settings


@dataclass
class Setup:
    """An estimator's parameters and its X, as the toolbox's trainers take them."""

    points: Points  # None if the kernel is a matrix
    kernel: KernelLike
    option: OptionLike
    ridge: float = 0.0
    phi: BasisLike = None


@dataclass
class Terms:
    """Machines, one block after another: each term's training row and weight."""

    rows: Index
    weights: Array
    sizes: Index
    biases: Array  # a row for each machine


class Machine(BaseEstimator):
    """A subclass says what its parameters mean, in `_setup` and `_settings`, and has a `fit`."""

    support_vectors_: Points
    dual_coef_: Points

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")  # the parameter lambda_ looks like a fitted attribute

    def _settings(self) -> Settings:
        raise NotImplementedError

    def _setup(self, X: Any, weights: Array) -> Setup:
        raise NotImplementedError

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        return validate_data(self, X, y, reset=reset, accept_sparse="csr", dtype=float)

    def _keep(self, X: Any, data: Training, fit: Fit, settings: Settings) -> None:
        """Take over a trained `fit`, or raise its failure."""
        weights, biases = uncentred(fit, data.sample, data.basis)
        terms = Terms(fit.support, weights, fit.sizes, biases)
        self._lay_out(terms, data.sample.points, data.described()["origin"])
        if is_sparse(self.support_vectors_):  # as a matrix or as an array, whichever X is
            self.support_vectors_ = type(X)(self.support_vectors_)
            self.dual_coef_ = type(X)(self.dual_coef_)
        self.info_, self.fit_status_ = data.info(fit, settings), int(bool(fit.report.failure))
        self.n_iter_: Any = fit.report.steps[0]
        self.shape_fit_ = getattr(X, "shape", (data.size,))
        self._describe(data, fit, settings)
        if fit.report.failure and not self._excuses(fit):
            best = copy.copy(self)
            for name in [name for name in vars(self) if name not in self.get_params(deep=False)]:
                if name.endswith("_"):  # so that it is not taken for fitted
                    delattr(self, name)
            raise ConvergenceError(fit.report.failure, best)

    def _describe(self, data: Training, fit: Fit, settings: Settings) -> None:
        """Set any further attributes."""

    def _excuses(self, fit: Fit) -> bool:
        """Whether the parameters ask for this fit, though it is not certified."""
        return False

    def _lay_out(self, terms: Terms, points: Points, origin: Origin) -> None:
        own, line = self._places(terms)
        keys = own * (terms.rows.max(initial=0) + 1) + terms.rows
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        self.support_ = terms.rows[first].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if points is None else points[self.support_]
        self.dual_coef_ = np.zeros((self._lines(), len(first)))
        self.dual_coef_[line, place] = terms.weights
        self.n_support_ = self._counted(own[first]).astype(np.int32)
        self.intercept_ = terms.biases if origin.basis else terms.biases[:, 0]
        self._weights = weight_matrix(terms.weights, place, terms.sizes, len(first))
        self._origin = origin

    def _lines(self) -> int:
        return 1

    def _places(self, terms: Terms) -> tuple[Index, Index]:
        """Each term's class, and its line of `dual_coef_`."""
        return np.zeros_like(terms.rows), np.zeros_like(terms.rows)

    def _counted(self, classes: Index) -> Index:
        return np.array([len(classes)])

    @property
    def coef_(self) -> Points:
        """Each machine's weight on each feature, if the kernel is linear."""
        check_is_fitted(self)
        origin, centres = self._origin, self.support_vectors_
        if origin.kernel != "numerical":
            kernel = make_kernel(origin.kernel, origin.kerneloption, centres.shape[1])
            if kernel.linear:
                primal = np.atleast_2d(kernel.measure.primal(centres, self._weights).T)
                primal.flags.writeable = False  # it is derived, so a change would be lost
                return type(centres)(primal) if is_sparse(centres) else primal
        raise AttributeError("coef_ is only available when using a linear kernel")

    def _new(self, X: Any) -> Points:
        """New points; or if the kernel is a matrix, its rows for them."""
        return self._validated(X, reset=False)

    def _machines(self, X: Any) -> Machines:
        check_is_fitted(self)
        points, origin, option = self._new(X), self._origin, None
        if origin.kernel == "numerical":
            points, option = None, {"matrix": dense(points)[:, self.support_]}
        counted = np.empty(self._weights.shape[0])
        new = Expansion(
            "X support_vectors_ dual_coef_",
            points,
            self.support_vectors_,
            counted,
            origin,
            None,
            option,
        )
        biases, basis = self.intercept_.reshape(len(self.intercept_), -1), np.ones((new.size, 1))
        if origin.basis:
            basis = basis_matrix(
                "phi", new.basis("phi", None, origin), "intercept_", new.size, biases.shape[1]
            )
        return Machines(new, self._weights, biases, basis)
