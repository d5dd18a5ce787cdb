"""The results that hold one function f: two classes, regression, and one class."""

from typing import Annotated, Any

import numpy as np

from ..conventions.inputs import is_column
from ..conventions.results import oriented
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
from ..kernels.tiles import kernel_diagonal
from .expansion import expand, parts_of_f
from .info import FitInfo
from .model import Model, signs_of, without_basis

type Bias = float | Array  # a float for the plain bias; else a coefficient for each basis function


class FunctionFit[First](Model[First]):
    """f(x) = sum_i w_i k(x, xsup_i) + sum_j w0_j phi_j(x). `b` is another name for `w0`."""

    xsup: Points
    w: Array
    w0: Bias
    b: Bias
    pos: Indices
    _roles = {"xsup": "xsup", "w": "w", "w0": "w0", "b": "w0", "c": "w", "d": "w0"}

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        new = expand("X xsup w", x, self.xsup, self.w, kernel, option)
        trend, kernel_part = parts_of_f("phi w0", new, self.w, self.w0, phi)
        return trend + kernel_part

    def _rows(self) -> Index:
        return self.pos

    def _term_weights(self) -> Array:
        return self.w


class MarginFit(FunctionFit[Points]):
    """A model with the slides' quantities.

    Attributes
    ----------
    slack : ndarray, shape (n,)
        By how much each training point misses its margin, or leaves its tube.
    margin : float
        1 / norm(f): the distance in feature space from the frontier to either margin.
    primal, gap : float
        The primal objective, and its excess over the dual's. Both count the ridge.
    bounded : ndarray
        The 0-based rows of the support vectors whose multiplier has reached C. The others are free.
    """

    slack: Array
    margin: float
    primal: float
    gap: float
    bounded: Indices
    info: FitInfo


class ParzenFit(FunctionFit[Points], outputs="xsup w w0"):
    _decide = staticmethod(signs_of)


class LPClassFit(MarginFit, outputs="xsup w b pos"):
    _decide = staticmethod(signs_of)


class TwoClassFit(MarginFit):
    """`tps` and `timeps` are both the seconds taken."""

    alpha: Array
    tps: float
    timeps: Any  # a float; but empty from the LS functions, as in the release
    obj: float
    _decide = staticmethod(signs_of)


class ClassFit(TwoClassFit, outputs="xsup w w0 tps alpha"):
    """The slides' order."""


class ReleaseClassFit(TwoClassFit, outputs="xsup w b pos timeps alpha obj"):
    """The release's order."""


class NuClassFit(TwoClassFit, outputs="xsup w b rho pos timeps alpha obj"):
    rho: float


class LSClassFit(TwoClassFit, outputs="xsup w b pos timeps alpha status cost"):
    status: int
    cost: float


class L2LSClassFit(TwoClassFit, outputs="xsup w b pos timeps alpha"):
    pass


class NPAClassFit(TwoClassFit, outputs="xsup w b pos"):
    pos: Annotated[Indices, Trait.ROW]


class LibClassFit(TwoClassFit, outputs="xsup w b"):
    pass


class LPRegFit(MarginFit, outputs="xsup ysup w b pos"):
    ysup: Array
    epsilon: float


class TubeFit(MarginFit):
    """`epsilon` is the half-width of the tube."""

    ysup: Array
    alpha: Array
    epsilon: float
    obj: float


class RegFit(TubeFit, outputs="xsup ysup w b pos alpha obj"):
    pass


class L2RegFit(TubeFit, outputs="xsup ysup w b alpha pos"):
    """Here `pos` indexes the 2n entries of `alpha`."""

    def _rows(self) -> Index:
        return np.sort(self.pos % (len(self.alpha) // 2))


class NuRegFit(TubeFit, outputs="xsup ysup w b alpha epsilon"):
    pass


class LSRegFit(TubeFit, outputs="xsup ysup w b pos"):
    pass


class SparseFit(TubeFit, outputs="xsup w w0"):
    pass


class NetworkFit(FunctionFit[Array], outputs="c d"):
    """`c` and `d` are the release's names for `w` and `w0`."""

    c: Array
    d: Bias
    info: FitInfo


class RegionFit[First](Model[First]):
    """A function that is positive inside a region. `rho` is its constant term."""

    xsup: Points
    rho: float
    pos: Indices
    info: FitInfo
    _roles = {"xsup": "xsup", "alpha": "w"}
    _decide = staticmethod(signs_of)

    def _rows(self) -> Index:
        return self.pos


class OneClassFit(RegionFit[Points], outputs="xsup alpha rho pos Ksup"):
    alpha: Array
    Ksup: Array

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        return ("Ksup",)

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        without_basis(phi)
        new = expand("X xsup alpha", x, self.xsup, self.alpha, kernel, option)
        return oriented(new.normalised() + self.rho, is_column(self.alpha))

    def _term_weights(self) -> Array:
        return self.alpha


class SphereFit(RegionFit[Array], outputs="beta r2 pos"):
    """The output is the squared radius less the squared distance from the centre."""

    beta: Array
    r2: float
    middle: Array  # the origin from which a linear kernel was measured; empty for other kernels
    _roles = {"xsup": "xsup", "beta": "w"}

    def _outputs_at(
        self, x: PointsLike, phi: BasisLike, kernel: KernelLike, option: OptionLike
    ) -> Array:
        without_basis(phi)
        new = expand("X xsup beta", x, self.xsup, self._term_weights(), kernel, option)
        if new.numerical:
            raise ValueError(
                "a distance from the centre needs k(x, x), which a 'numerical' matrix does not "
                "give; train with the kernel's name or function"
            )
        new.move_origin(self.middle if self.middle.size else None)
        return 2 * new.times(new.weights) - kernel_diagonal(new.kernel, new.points) + self.rho

    def _term_weights(self) -> Array:
        return self.beta[self.pos]
