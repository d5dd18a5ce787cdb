"""scikit-learn's support vector machines: its parameters and scalings, over our core."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import OutlierMixin

from ..conventions.errors import warn
from ..conventions.inputs import as_scalar, look_up
from ..conventions.training import as_fraction, as_weights
from ..conventions.types import Array, ClassWeight, Index, Numbers, PointsLike
from ..core.classification import classify_nu
from ..core.fit import Fit
from ..core.multiclass import Machine, count_votes, total_scores
from ..core.oneclass import one_class
from ..core.regression import regress_nu
from ..kernels.gram import Gram
from ..machines.oneclass import Unlabelled
from ..machines.training import Targets
from ..runtime.threads import on_cores
from ..solvers.settings import Settings
from .parameters import DropIn, KernelParameter, size_of
from .tasks import Classifier, Regressor

NO_MARGIN = 1e-4  # of one point's pull on itself: a smaller offset is as good as none


def _votes_and_confidence(scores: Array, count: int) -> Array:
    """The fraction stays under 1/3, so it can only break a tie."""
    totals = total_scores(scores, count)
    return count_votes(scores, count) + totals / (3 + 3 * np.abs(totals))


class _Classifier(DropIn, Classifier):
    probability: bool | str
    decision_function_shape: str
    break_ties: bool

    def _settings(self) -> Settings:
        if self.probability not in (False, "deprecated"):
            raise ValueError(
                "probability=True is not offered; as scikit-learn advises, use "
                f"CalibratedClassifierCV({type(self).__name__}(), ensemble=False)"
            )
        self._by_pairs()
        return super()._settings()

    def _by_pairs(self) -> bool:
        shapes = {"ovr": False, "ovo": True}
        return look_up("decision_function_shape", self.decision_function_shape, shapes)

    def _totals(self, classes: Index, weights: Array) -> Array:
        return np.bincount(classes).astype(float)

    def decision_function(self, X: PointsLike) -> Array:
        """With two classes, f(x), positive for the second. Else a column a class, or a pair."""
        if self._by_pairs() and len(getattr(self, "classes_", ())) > 2:
            return self._machines(X).scores()
        return self._by_class(X, _votes_and_confidence)

    def predict(self, X: PointsLike) -> np.ndarray:
        """The label of each row of X."""
        if self.break_ties and self._by_pairs():
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        return self._winners(self.decision_function(X)) if self.break_ties else super().predict(X)


class SVC(_Classifier):
    """scikit-learn's ``SVC``: `svmclass` with no ridge, and one against one for several classes.

    Parameters
    ----------
    C : float
    kernel : {'rbf', 'linear', 'poly', 'sigmoid', 'precomputed'} or callable
        ``exp(-gamma |u - v|^2)``; u'v; (gamma u'v + coef0)^degree; tanh(gamma u'v + coef0);
        X itself; or a function of two sets of any objects, which returns their matrix.
    degree, coef0 : float
    gamma : float, 'scale' or 'auto'
        'scale' is 1 / (d X.var()), and 'auto' is 1 / d.
    tol : float
        The optimum is certified to 1e-6, or to `tol` if that is smaller.
    class_weight : dict or 'balanced', optional
        Multiplies C, class by class.
    max_iter : int
        A limit on each machine's steps, or -1. They are our solver's, not LIBSVM's. Reaching it
        short of `tol` gives a ``ConvergenceWarning``, and ``fit_status_`` 1.
    decision_function_shape : {'ovr', 'ovo'}
        A column for each class, or for each pair of classes.
    break_ties : bool
        Let the scores settle a tie in the votes.
    verbose : bool
    shrinking, cache_size, random_state, probability
        Without effect. For probabilities, use ``CalibratedClassifierCV``.

    Attributes
    ----------
    classes_, class_weight_, fit_status_, shape_fit_
        As in scikit-learn.
    support_ : ndarray, shape (n_sv,)
        The rows of X that are support vectors, class by class.
    support_vectors_ : ndarray or sparse, shape (n_sv, d)
    n_support_ : ndarray, shape (n_classes,)
    dual_coef_ : ndarray or sparse, shape (n_classes - 1, n_sv)
        Their weights in `decision_function`: each row is against one of the other classes.
    intercept_ : ndarray, shape (n_pairs,)
    coef_ : ndarray or sparse, shape (n_pairs, d)
        For the linear kernel only.
    n_iter_ : ndarray, shape (n_pairs,)
        Small machines that were solved side by side share one count.
    info_ : FitInfo
        The certificate's KKT violation, and how the solve went.

    Examples
    --------
    >>> model = SVC(kernel="linear", C=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"])
    >>> model.support_, model.coef_, model.intercept_
    (array([1, 2], dtype=int32), array([[1.]]), array([-2.]))
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = "deprecated",
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: object = None,
    ) -> None:
        self._store(locals())


def _with_unit_margin(nu: float, *arguments: Any) -> Fit:
    fit = classify_nu(nu, *arguments)
    return fit.times(1 / fit.level) if fit.level > 0 else fit


class NuSVC(_Classifier):
    """scikit-learn's ``NuSVC``: `svmnuclass`, divided by rho so that its margins lie at 1.

    Parameters
    ----------
    nu : float
        At least this share of a machine's weight is on support vectors, and at most this share
        is misclassified. Class weights and sample weights both count.
    kernel, degree, gamma, coef0, tol, class_weight, max_iter, decision_function_shape, break_ties
        As in `SVC`, whose other parameters and attributes it also has.

    Examples
    --------
    >>> NuSVC(nu=0.4).fit([[0], [1], [3], [4], [7], [8]], [0, 0, 1, 1, 2, 2]).predict([[6.5]])
    array([2])
    """

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = "deprecated",
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: object = None,
    ) -> None:
        self._store(locals())

    def _binary(self) -> tuple[Machine, float]:
        return partial(_with_unit_margin, as_fraction(self.nu)), 1.0


class SVR(DropIn, Regressor):
    """scikit-learn's ``SVR``: `svmreg` with no ridge.

    Parameters
    ----------
    C, epsilon : float
        The cost of leaving the tube, and its half-width.
    kernel, degree, gamma, coef0, tol, shrinking, cache_size, verbose, max_iter
        As in `SVC`, whose attributes it also has, but for those of the classes.

    Examples
    --------
    >>> SVR(kernel="linear", C=100).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(4)
    array([[1.9]])
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
    ) -> None:
        self._store(locals())


class NuSVR(DropIn, Regressor):
    """scikit-learn's ``NuSVR``: `svmnureg`, where each point costs C, not C / n.

    Parameters
    ----------
    nu : float
        At most this share of the weight lies outside the tube.
    C, kernel, degree, gamma, coef0, tol, shrinking, cache_size, verbose, max_iter
        As in `SVR`, whose attributes it also has.

    Examples
    --------
    >>> NuSVR(kernel="linear", C=100).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(4)
    array([7.])
    """

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
    ) -> None:
        self._store(locals())

    def _regress(
        self, gram: Gram, data: Targets, costs: Array, ridge: float, settings: Settings
    ) -> Fit:
        as_scalar("C", self.C)  # it must be finite here
        return regress_nu(gram, data.y, costs, as_fraction(self.nu), ridge, settings)


class OneClassSVM(OutlierMixin, DropIn):
    """scikit-learn's ``OneClassSVM``: `svmoneclass` times nu n, with the kernel not normalised.

    Parameters
    ----------
    nu : float
        At most this share of the weight is found outside. Points on the frontier count as inside.
    kernel, degree, gamma, coef0, tol, shrinking, cache_size, verbose, max_iter
        As in `SVR`, whose attributes it also has.

    Attributes
    ----------
    offset_ : ndarray, shape (1,)
        `score_samples` less `decision_function`.

    Examples
    --------
    >>> OneClassSVM(nu=0.2).fit([[0], [1], [2], [3], [4]]).predict([[2], [9]])
    array([ 1, -1])
    """

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
    ) -> None:
        self._store(locals())

    @on_cores
    def fit(self, X: PointsLike, y: object = None, sample_weight: Numbers = None) -> Self:
        """Train on X, of shape (n, d). `sample_weight` bounds each point's multiplier."""
        settings, nu, X = self._settings(), as_fraction(self.nu), self._validated(X)
        weights = as_weights(sample_weight, size_of(X))
        setup, total = self._setup(X, weights), nu * weights.sum()
        data = Unlabelled(setup.points, setup.kernel, setup.option, centre=False)
        gram, upper = data.gram(settings), weights / total
        pull = float(np.abs(gram.diagonal).mean() * min(upper.max(), 1)) or 1.0
        fit = one_class(gram, upper, 0, settings, least_margin=NO_MARGIN**0.5 * pull)
        if abs(fit.bias.item()) < NO_MARGIN * pull:
            warn(
                "the origin lies among the points in feature space, so no margin parts them from "
                "it, and the outputs are 0 but for rounding; use kernel='rbf'"
            )
        self._keep(X, data, fit.times(total), settings)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: PointsLike) -> Array:
        """Positive inside the region."""
        return self._machines(X).scores()[:, 0]

    def score_samples(self, X: PointsLike) -> Array:
        """`decision_function` without its constant."""
        return self.decision_function(X) - self.intercept_

    def predict(self, X: PointsLike) -> Index:
        """+1 inside the region, and -1 outside."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
