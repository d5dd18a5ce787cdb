"""A kernel: one picklable object, which answers for what others need to know of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conventions.types import Array, KernelFunction, Points
from .measures import Measure

GLANCE = 32  # points, which are looked at before all are


def unchanged(s: Array) -> Array:
    return s


def exp(s: Array) -> Array:
    """exp(s), where a positive s can only be rounding."""
    return np.exp(np.minimum(s, 0, out=s), out=s)


@dataclass
class Kernel:
    """k(u, v) = shape(measure(u, v)). A shape may overwrite its argument."""

    measure: Measure
    shape: Callable[[Array], Array] = unchanged
    definite: bool | None = True  # positive semidefinite on any points; None if unknown
    decreasing: bool = False  # the measure is minus a distance, and k never grows with that
    increasing: bool = False  # k grows with the distance, so it is no similarity
    name: str = ""
    cost: float = 2.0  # nanoseconds for one value, roughly; 0 keeps a user's function on one thread
    function: KernelFunction | None = None  # if the user gave one in place of a name
    derivative: Callable[[Array], Array] | None = None  # of the shape, where slopes are offered
    option: Any = None  # the user's kerneloption, converted

    @property
    def linear(self) -> bool:
        return self.shape is unchanged and self.measure.bilinear

    def as_given(self) -> tuple[str | KernelFunction, Any]:
        """The arguments `kernel` and `kerneloption` that make it; the option may be MATLAB's []."""
        return self.function or self.name, np.empty((0, 0)) if self.option is None else self.option

    @property
    def gaussian_weights(self) -> Array | float | None:
        """The w of exp(-sum_l w_l (u_l - v_l)^2), if the kernel is that."""
        return self.measure.squared_weights() if self.shape is exp else None

    def tuned(self) -> Kernel:
        """The same kernel with compiled loops, for jobs that repay loading numba."""
        return replace(self, measure=replace(self.measure, tuned=True))

    def centre(self, points: Points) -> Array | None:
        """Where a machine with a bias should put the origin, if it matters.

        Moving the origin adds to a linear kernel only what the bias takes up. But far from the
        origin, those terms would swamp the digits that tell the points apart.
        """
        if not (self.linear and isinstance(points, np.ndarray) and len(points)):
            return None
        for some in points[:GLANCE], points:  # a few usually show that no column is far
            least, most = some.min(axis=0), some.max(axis=0)
            # Only then is a column far, and the subtraction exact (Sterbenz's lemma).
            far = most - least <= np.minimum(np.abs(least), np.abs(most))
            if not far.any():
                return None
        return np.where(far, (least + most) / 2, 0)

    def more_accurate(self, side: Any, weights: Any, tolerance: float) -> tuple[Kernel, Any] | None:
        """A slower twin and its side, if its errors times `weights` could pass `tolerance`."""
        twin = self.measure.more_accurate(side, weights, tolerance)
        return (replace(self, measure=twin[0]), twin[1]) if twin else None

    def check_similarity(self) -> None:
        """Refuse a kernel that grows with the distance, where a method needs a similarity."""
        if self.increasing:
            raise ValueError(
                f"kernel {self.name!r} grows with the distance between points, but this method "
                "needs a similarity, and would learn the opposite of the data; use 'gaussian' or "
                "'cauchy', or minus this kernel. As it is, it suits rncalc and the LP machines"
            )

    def tile(self, side: Any, partner: Any, *, check: bool = True) -> Array:
        shape = self.shape
        if shape is exp and self.measure.tuned:
            from .loops import exp as shape
        values = shape(self.measure(side, partner))
        return self.checked(values) if check and not self.decreasing else values

    def checked(self, values: Array) -> Array:
        if not np.isfinite(values).all():
            raise ValueError(
                f"kernel {self.name!r} is not finite on some pairs of these points; "
                "scale the data (see normalizemeanstd) or change kerneloption"
            )
        return values
