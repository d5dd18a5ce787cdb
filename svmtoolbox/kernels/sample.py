"""A trainer's points and kernel, checked once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..conventions.errors import warn, worded
from ..conventions.frames import column_names
from ..conventions.inputs import as_points, as_rows, check_finite, is_omitted, is_sparse, shape_of
from ..conventions.types import Array, Index, KernelLike, OptionLike, Points, PointsLike
from ..runtime.threads import on_cores, pieces, share
from .computed import Computed
from .copies import first_copies
from .gram import Gram, from_both_sides
from .kernel import Kernel
from .measures import EPS, probe
from .memory import gram_of
from .table import given_matrix, is_numerical, make_kernel, precomputed
from .tiles import SMALL, kernel_matrix, kernel_product
from .widths import SCALED, resolved, scaled_width

PROBED = 16  # points on which a kernel of unknown properties is examined
SYMMETRIC, ASYMMETRIC = 1e-13, 1e-4  # relative: what float64 leaves; more than float32 could
REPEATED = 1 - 1e-6  # a value of a radial kernel above this is that of a point and its copy


def asymmetry(name: str, matrix: Array) -> float:
    """Measure asymmetry, and refuse NaN and inf, with two products and no copy."""
    right, left = from_both_sides(matrix, probe(len(matrix)))
    gap = np.abs(right - left).max(initial=0)
    if not gap < np.inf:
        check_finite(name, matrix)
    return gap / np.abs(right).max() if gap else 0.0


def symmetric(name: str, matrix: Array) -> Array:
    gap = asymmetry(name, matrix)
    if not gap < ASYMMETRIC:
        raise ValueError(
            f"{name} is not symmetric, so it is no kernel between the training points; "
            "if its symmetric part is meant, pass " + worded("(K + K.T) / 2", "(K + K') / 2")
        )
    return (matrix + matrix.T) / 2 if gap > SYMMETRIC else matrix


@dataclass
class Sample:
    """Training points with their kernel."""

    kernel: Kernel
    inputs: Points  # what the kernel takes: the points, or for a precomputed one their numbers
    points: Points  # as the caller gave them; None for MATLAB's []
    flat: bool = False  # they came as a 1-D array
    columns: tuple[str, ...] = ()
    centre: Array | None = None  # what `centred` took from the inputs

    def __len__(self) -> int:
        return self.inputs.shape[0]

    def rows(self, index: Index) -> Points:
        """The points at `index`, as the caller would index them; MATLAB's [] if there are none."""
        if self.points is None:
            return np.empty((0, 0))
        if self.flat or is_sparse(self.points):
            return self.points[index, 0] if self.flat else self.points[index]
        # The pairs of many classes repeat each point, up to gigabytes. Only "clip" copies directly.
        points = np.ascontiguousarray(self.points)
        rows = np.empty((len(index), points.shape[1]), points.dtype)
        bands = pieces(len(rows), rows.size)
        share(lambda band: points.take(index[band], 0, rows[band], "clip"), bands, rows.size)
        return rows

    def centred(self) -> Sample:
        """The sample as a machine with a bias should see it. See `Kernel.centre`."""
        centre = self.kernel.centre(self.inputs)
        return self if centre is None else replace(self, inputs=self.inputs - centre, centre=centre)

    def at_centre(self, support: Index, weights: Array) -> float:
        """What an expansion on the caller's points exceeds that on the centred ones by."""
        assert self.centre is not None
        return kernel_product(self.kernel, self.centre[None], self.points[support], weights).item()

    def warn_if_identity(self, row: Callable[[int], Array]) -> None:
        """Look along some rows of K. The first usually shows that all is well."""
        if self.kernel.name not in SCALED or len(self) < 2:
            return
        for point in range(0, len(self), len(self) // PROBED + 1):
            values = row(point)
            seen = values[np.abs(values) > EPS]
            if 2 * len(seen) > len(self) or seen.min() < REPEATED or self.kernel.increasing:
                return
        warn(
            "the kernel is so narrow that K is the identity to rounding: no point sees another, "
            "and every new point will get the same output; scale the data, or widen the kernel "
            f"('scale' gives kerneloption={scaled_width(self.kernel.name, self.points):.3g})"
        )

    @on_cores
    def whole(self) -> Array:
        """The kernel matrix, as a new array."""
        if (given := self.kernel.measure.stored()) is not None:
            return given.copy()
        kernel = self.kernel.tuned() if len(self) > SMALL else self.kernel
        matrix = Computed.on(kernel, self.inputs).matrix()
        self.warn_if_identity(matrix.__getitem__)
        return matrix

    @on_cores
    def gram(
        self,
        *,
        compiled: bool = False,
        shared: bool = False,
        classes: Index | None = None,
        regression: bool = False,
    ) -> Gram:
        """The operator of the kernel matrix. `compiled` says that numba will be loaded anyway."""
        compiled = compiled or len(self) > SMALL
        gram = gram_of(
            self.kernel,
            self.inputs,
            compiled,
            shared=shared,
            classes=classes,
            regression=regression,
        )
        # A linear kernel's weights must add up exactly, which equal shares would not.
        if not (self.kernel.linear or self.kernel.measure.stored() is not None):
            gram.copies = first_copies(self.inputs)
        return gram


def examined(kernel: Kernel, inputs: Points) -> Kernel:
    """Look at a user's own kernel on a few points: is it symmetric, and is it a distance?"""
    if kernel.definite is not None:
        return kernel
    some = inputs[:: inputs.shape[0] // PROBED + 1]
    if kernel.measure.stored() is not None:  # all of it is known to be symmetric
        values = kernel.measure(some, some)
    else:
        values = symmetric(f"kernel {kernel.name!r}", kernel_matrix(kernel, some, some))
    diagonal = values.diagonal()
    apart = diagonal[:, None] + diagonal - 2 * values  # squared distances, if it is a kernel
    rounding = 1e-9 * np.abs(values).max()
    # Half of the pairs can be negative in an indefinite kernel that is still worth solving.
    increasing = apart.max() <= rounding and np.mean(apart < -rounding) > 0.6
    return replace(kernel, increasing=bool(increasing))


@on_cores
def as_sample(
    name: str,
    x: PointsLike,
    kernel: KernelLike,
    option: OptionLike,
    labels: tuple[str, int] | None = None,
) -> Sample:
    """Check the argument `x`, called `name`, against the name and number of its `labels`."""
    numerical = is_numerical(kernel)
    points: Points = None
    if not is_omitted(x):
        points = as_rows(name, x, labels[1], labels[0]) if labels else as_points(name, x)
    elif not numerical:
        raise ValueError(
            f"{name} is empty; give one point per row, or kernel 'numerical' with the matrix as "
            "kerneloption.matrix"
        )
    if numerical:
        matrix = np.atleast_2d(given_matrix(option))
        size = labels[1] if labels else (matrix if points is None else points).shape[0]
        if matrix.shape != (size, size) or not size:
            raise ValueError(
                f"kerneloption.matrix has shape {matrix.shape}; for training it must be "
                f"{(size, size)}, the kernel between the training points"
            )
        built, inputs = precomputed(symmetric("kerneloption.matrix", matrix)), np.arange(size)
    else:
        option = resolved(kernel, option, points)
        built, inputs = make_kernel(kernel, option, points.shape[1], points), points
    flat = points is not None and points.shape[1] == 1 and len(shape_of(x)) == 1
    return Sample(examined(built, inputs), inputs, points, flat, column_names(x))
