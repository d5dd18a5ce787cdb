"""Classification and regression, from the caller's y to the core's machines."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from ..conventions.inputs import as_scalar
from ..conventions.training import as_weights, class_weights, weighted
from ..conventions.types import Array, ClassWeight, Index, Numbers, PointsLike
from ..core import multiclass
from ..core.classification import classify
from ..core.fit import Fit
from ..core.regression import regress
from ..kernels.gram import Gram, scatter
from ..machines.multiclass import Classes
from ..machines.training import Targets, Training, TwoClasses
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .base import Machine, Terms


def as_cost(C: float) -> float:
    return as_scalar("C", C, above=0, finite=False)


class Classifier(ClassifierMixin, Machine):
    """Two classes have one machine, positive for the second. More have one for each pair."""

    C: float
    class_weight: ClassWeight
    n_jobs: int | None = None

    def _binary(self) -> tuple[multiclass.Machine, float]:
        """The machine for a pair of classes, and the cost of a point that weighs 1."""
        return classify, as_cost(self.C)

    def _totals(self, classes: Index, weights: Array) -> Array:
        """The size of each class, for class_weight='balanced'."""
        return scatter(classes, weights, 0)

    @on_cores
    def fit(self, X: PointsLike, y: ArrayLike, sample_weight: Numbers = None) -> Self:
        """Train on X, of shape (n, d), and any labels. `sample_weight` multiplies C."""
        settings, (machine, cost) = self._settings(), self._binary()
        X, labels = self._validated(X, y)
        check_classification_targets(labels)
        names, classes = np.unique(labels, return_inverse=True)
        given = as_weights(sample_weight, len(classes))
        factors = class_weights(self.class_weight, names.tolist(), self._totals(classes, given))
        weights, setup = given * factors[classes], self._setup(X, given)
        # A class without weight is as good as absent. Its points join the first, at no cost.
        present = np.flatnonzero(scatter(classes, weights, len(names)))
        if len(present) < 2:
            raise ValueError("y has only one class with any weight; two classes or more are needed")
        classes = np.where(weights > 0, np.searchsorted(present, classes), 0)
        costs, kernel = weighted(cost, weights), (setup.kernel, setup.option, setup.phi)
        data: Training
        if len(present) == 2:
            data = TwoClasses("X y phi", setup.points, 2.0 * classes - 1, *kernel)
            fit = machine(
                data.gram(settings), data.y, costs, setup.ridge, data.basis, settings, None
            )
        else:
            data = Classes(
                "one against one", setup.points, classes + 1, len(present), costs, *kernel
            )
            pairs = multiclass.against_one(len(present))
            fit = data.binaries(pairs, setup.ridge, settings, None, self.n_jobs, machine)
        self.classes_, self.class_weight_, self._present = names, factors, present
        self._keep(X, data, fit, settings)
        return self

    def _describe(self, data: Training, fit: Fit, settings: Settings) -> None:
        self.n_iter_ = np.array(fit.report.steps, np.int32)

    def _lines(self) -> int:
        return len(self._present) - 1

    def _places(self, terms: Terms) -> tuple[Index, Index]:
        pairs = np.triu_indices(len(self._present), 1) if self._lines() > 1 else ([1], [0])
        plus, minus = (np.repeat(side, terms.sizes) for side in pairs)
        own, rival = np.where(terms.weights > 0, [plus, minus], [minus, plus])
        return own, rival - (rival > own)

    def _counted(self, classes: Index) -> Index:
        return np.bincount(self._present[classes], minlength=len(self.classes_))

    def _by_class(self, X: PointsLike, tally: Any) -> Array:
        """With two classes, f(x). Else the `tally` of the machines' scores, for each class."""
        machines = self._machines(X)
        if len(self.classes_) == 2:
            return machines.scores()[:, 0]
        merits = np.full((machines.new.size, len(self.classes_)), -1.0)
        lone = self._lines() == 1  # its machine is positive for its second class
        merits[:, self._present] = tally(-machines.scores(), 2) if lone else machines.votes(tally)
        return merits

    def _winners(self, merits: Array) -> np.ndarray:
        return self.classes_[
            (merits > 0).astype(int) if merits.ndim == 1 else merits.argmax(axis=1)
        ]

    def predict(self, X: PointsLike) -> np.ndarray:
        """The label of each row of X. A tie in the votes goes to the first class."""
        return self._winners(self._by_class(X, multiclass.count_votes))


class Regressor(RegressorMixin, Machine):
    C: float
    epsilon: float

    def _regress(
        self, gram: Gram, data: Targets, costs: Array, ridge: float, settings: Settings
    ) -> Fit:
        epsilon = as_scalar("epsilon", self.epsilon, least=0)
        return regress(gram, data.y, np.tile(costs, 2), epsilon, ridge, data.basis, settings)

    @on_cores
    def fit(self, X: PointsLike, y: ArrayLike, sample_weight: Numbers = None) -> Self:
        """Train on X, of shape (n, d), and real targets. `sample_weight` multiplies C."""
        settings, cost = self._settings(), as_cost(self.C)
        X, targets = self._validated(X, y)
        weights = as_weights(sample_weight, len(targets))
        setup = self._setup(X, weights)
        data = Targets("X y phi", setup.points, targets, setup.kernel, setup.option, setup.phi)
        gram = data.tube_gram(settings)
        fit = self._regress(gram, data, weighted(cost, weights), setup.ridge, settings)
        self._keep(X, data, fit, settings)
        return self

    def predict(self, X: PointsLike) -> Array:
        """f(x) for each row of X."""
        return self._machines(X).scores()[:, 0]
