"""The results that hold one machine for each class, or for each pair of classes."""

from typing import Annotated

from ..conventions.inputs import is_column
from ..conventions.results import oriented
from ..conventions.training import one_basis
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    Indices,
    KernelLike,
    OptionLike,
    Points,
    PointsLike,
    Trait,
)
from ..runtime.threads import on_cores
from .info import FitInfo
from .model import Model
from .stack import Stack


class StackedFit(Model[Points]):
    """Machines whose blocks of `nbsv` terms stand one after another. `alpsup` is `w`.

    Attributes
    ----------
    slack, primal, gap
        As for two classes, summed over the machines.
    margin : ndarray
        One for each machine; the joint machine has a single one.
    """

    xsup: Points
    w: Array
    alpsup: Array
    b: Array
    nbsv: Annotated[Index, Trait.ROW]
    pos: Indices
    obj: float
    slack: Array
    margin: Array
    primal: float
    gap: float
    info: FitInfo
    _roles = {"xsup": "xsup", "w": "w", "b": "w0"}

    def _stack(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Stack:
        return Stack(x, self.xsup, self.w, self.b, self.nbsv, kernel, option, phi)

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        return self._stack(x, phi, kernel, option).scores()

    def _decide(self, outputs: Array) -> Array:
        return oriented(outputs.argmax(axis=1) + 1, is_column(self.w))

    def _rows(self) -> Index:
        return self.pos

    def _term_weights(self) -> Array:
        return self.w


class OneAgainstAllFit(StackedFit, outputs="xsup w b nbsv pos obj"):
    pass


class OneAgainstOneFit(StackedFit, outputs="xsup w b nbsv classifier pos obj"):
    classifier: Index

    @on_cores
    def predict(self, X: PointsLike, phi: BasisLike = None, *, span: BasisLike = None) -> Array:
        """Predict the labels 1..K by votes, with the arguments of `decision_function`."""
        x, option = self._arguments(X, None, None)
        stack = self._stack(x, one_basis(phi, span), None, option)
        return stack.winners(stack.votes())


class JointFit(StackedFit, outputs="xsup w b nbsv pos alpha"):
    """Here `pos` indexes `alpha`, and `rows` the training points."""

    alpha: Array
    rows: Indices

    def _rows(self) -> Index:
        return self.rows
