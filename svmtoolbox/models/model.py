"""What every trained model can do."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from ..conventions.inputs import as_array, is_omitted, transpose_hint
from ..conventions.marks import Origin, mark
from ..conventions.results import Result, rebuild
from ..conventions.training import one_basis
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    KernelFunction,
    KernelLike,
    OptionLike,
    PointsLike,
)
from ..kernels.gram import scatter
from ..runtime.threads import on_cores


class Model[First](Result[First]):
    """A trained model, which can be used by itself.

    Attributes
    ----------
    kernel, kerneloption
        As in training. The option is empty for a function, and for 'numerical'.
    """

    kernel: str | KernelFunction
    kerneloption: Any
    origin: Origin
    _roles: ClassVar[dict[str, str]] = {}  # the fields that carry the mark

    @classmethod
    def _build(cls, fields: dict[str, Any], count: int) -> Self:
        origin, roles = fields["origin"], cls._roles
        marked = {name: mark(fields[name], origin, roles[name]) for name in roles.keys() & fields}
        return super()._build(origin.as_fields() | fields | marked, count)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: value for name, value in vars(self).items() if not callable(value)}
        return rebuild, (type(self).__name__, fields, len(self))  # a function travels in `origin`

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        return ()

    def decision_function(
        self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None
    ) -> Array:
        """Compute the model's real outputs.

        Parameters
        ----------
        X : array_like or sparse, shape (m, d)
            New points. If the kernel is 'numerical', it is their kernel matrix instead, with a
            column for each training point, or else for each support vector.
        phi, span : array_like or callable, optional
            The basis at `X`, under either name, if the model was trained with a matrix.

        Returns
        -------
        ndarray, shape (m,) or (m, k)
            f(x), as a column if the labels were one. A multiclass model gives a column for each
            of its machines, and a projection one for each axis.
        """
        return self._evaluate(X, one_basis(phi, span), None, None)

    def predict(self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None) -> Array:
        """Predict labels or values, with the arguments of `decision_function`.

        Two classes give -1 or +1, several 1..K, and one class +1 inside and -1 outside.
        """
        return self._decide(self.decision_function(X, phi, span=span))

    @on_cores
    def _evaluate(
        self, X: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        x, option = self._arguments(X, kernel, option)
        return self._outputs_at(x, phi, kernel, option)

    def _arguments(
        self, X: PointsLike, kernel: KernelLike, option: OptionLike
    ) -> tuple[PointsLike, OptionLike]:
        """The new points and the kernel's option, as the evaluators take them."""
        if is_omitted(kernel) and not self.origin.kernel:
            raise ValueError(
                "this model was stored by version 0.1, which did not record its kernel option; "
                "use svmval (or its family's evaluator), and give the kernel and the option"
            )
        if self.origin.kernel != "numerical" or not (is_omitted(kernel) and is_omitted(option)):
            return X, option
        if isinstance(X, Mapping):
            return None, X
        matrix, rows = np.atleast_2d(as_array("X", X)), self._rows()
        if matrix.shape[1] == self.origin.points:
            matrix = matrix[:, rows]
        elif matrix.shape[1] != len(rows):
            raise ValueError(
                f"X has {matrix.shape[1]} columns, but the kernel is 'numerical'; give the kernel "
                f"matrix between the new points and the {self.origin.points} training points"
                + transpose_hint("X", len(matrix) == self.origin.points)
            )
        return None, {"matrix": matrix}

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        raise NotImplementedError

    def _decide(self, outputs: Array) -> Array:
        return outputs

    def _rows(self) -> Index:
        """The training rows on which the model's terms stand."""
        raise NotImplementedError

    def _term_weights(self) -> Array:
        raise NotImplementedError

    def _guess(self, size: int) -> Array:
        """The weight on each of the first `size` training points, for a warm start."""
        rows, weights = self._rows(), np.asarray(self._term_weights()).ravel()
        return scatter(rows[rows < size], weights[rows < size], size)


def signs_of(outputs: Array) -> Array:
    """The class of each output; 0 counts as positive, as in a vote."""
    return np.where(outputs >= 0, 1.0, -1.0)


def without_basis(phi: BasisLike) -> None:
    if not is_omitted(phi):
        raise ValueError("phi is given, but this kind of model has no basis; leave it out")
