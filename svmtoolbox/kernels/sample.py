"""A trainer's points and kernel, checked once, and the choice of their Gram operator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import (
    Array,
    Index,
    Points,
    as_array,
    as_field,
    as_points,
    as_rows,
    check_finite,
    is_omitted,
    is_sparse,
)
from ..runtime.threads import on_cores, share
from . import cache
from .gram import Computed, Gram, Stored
from .measures import Distance, Dot
from .table import Kernel, is_numerical, make_kernel
from .tiles import SMALL, kernel_matrix

WHOLE = 1500  # up to this many points, the whole matrix costs less than choosing among its rows
SHARED = 7000  # the same, where many machines will read it
WIDE = 80  # from this many features on, reading a value back is faster than computing it


def given_matrix(option: Any) -> Array:
    """The matrix of kernel 'numerical', not copied and not yet checked."""
    return as_array("kerneloption.matrix", as_field("kerneloption", option, "matrix"), finite=False)


def asymmetry(name: str, matrix: Array) -> float:
    """Measure asymmetry, and refuse NaN and inf, with two products and no copy."""
    probe = np.cos(np.arange(len(matrix)) ** 2.0)
    right, left = products = np.empty((2, len(matrix)))
    share(
        lambda i: np.matmul(matrix.T if i else matrix, probe, out=products[i]),
        (0, 1),
        matrix.size / 2,
    )
    gap = np.abs(right - left).max(initial=0)
    if not gap < np.inf:
        check_finite(name, matrix)
    return gap / np.abs(right).max() if gap else 0.0


def symmetric(name: str, matrix: Array) -> Array:
    gap = asymmetry(name, matrix)
    if not gap < 1e-4:
        raise ValueError(
            f"{name} is not symmetric, so it is no kernel between the training points; "
            "if its symmetric part is meant, pass (K + K.T) / 2"
        )
    return (matrix + matrix.T) / 2 if gap > 1e-13 else matrix


@dataclass
class Sample:
    """Training points with a kernel, or else a precomputed `matrix` and perhaps no points."""

    points: Points  # or None
    kernel: Kernel | None
    matrix: Array | None = None
    flat: bool = False  # the points came as a 1-D array

    def __len__(self) -> int:
        return self.points.shape[0] if self.matrix is None else len(self.matrix)

    @property
    def name(self) -> str:
        return self.kernel.name if self.kernel else "numerical"

    def rows(self, index: Index) -> Points:
        """The points at `index`, as the caller would index them; MATLAB's [] if there are none."""
        if self.points is None:
            return np.empty((0, 0))
        return self.points[index, 0] if self.flat else self.points[index]

    @on_cores
    def whole(self) -> Array:
        """The kernel matrix, not to be modified."""
        if self.matrix is not None:
            return self.matrix
        assert self.kernel
        return Computed.on(
            self.kernel.tuned() if len(self) > SMALL else self.kernel, self.points
        ).matrix()

    @on_cores
    def gram(self, solver: str = "auto", *, shared: bool = False, classes: Any = None) -> Gram:
        """Choose the operator. `shared` is for many machines, `classes` for one against one."""
        if self.matrix is not None:
            return Stored(self.matrix, None)
        assert self.kernel
        size, points = len(self), self.points
        kernel = self.kernel.tuned() if size > SMALL or solver == "smo" else self.kernel
        computed = Computed.on(kernel, points)
        whole = SHARED if shared else 2 * WHOLE if points.shape[1] >= WIDE else WHOLE
        if size <= (WHOLE if kernel.linear else whole):
            return Stored(computed.matrix(), kernel.definite, computed)
        cheap = isinstance(kernel.measure, Distance | Dot) and not is_sparse(points)
        cheap = cheap and points.shape[1] < WIDE and not shared
        # A cache that holds few of the rows loses each one before its next use.
        if kernel.linear or cheap or size**2 > cache.BUDGET:
            return computed
        return cache.Cached.over(computed, np.zeros(size, np.intp) if classes is None else classes)


@on_cores
def as_sample(
    name: str, x: Any, kernel: Any, option: Any, labels: tuple[str, int] | None = None
) -> Sample:
    """Check the argument `x`, called `name`, against the name and number of its `labels`."""
    numerical = is_numerical(kernel)
    if is_omitted(x):
        if not numerical:
            raise ValueError(f"{name} is empty; give one point per row, or kernel 'numerical'")
        points = None
    else:
        points = as_rows(name, x, labels[1], labels[0]) if labels else as_points(name, x)
    flat = points is not None and points.shape[1] == 1 and np.ndim(x) == 1
    if numerical:
        matrix = np.atleast_2d(given_matrix(option))
        size = labels[1] if labels else (matrix if points is None else points).shape[0]
        if matrix.shape != (size, size) or not size:
            raise ValueError(
                f"kerneloption.matrix has shape {matrix.shape}; for training it must be "
                f"{(size, size)}, the kernel between the training points"
            )
        return Sample(points, None, symmetric("kerneloption.matrix", matrix), flat)
    assert points is not None
    sample = Sample(points, make_kernel(kernel, option, points.shape[1]), None, flat)
    if sample.kernel and sample.kernel.definite is None:
        some = points[:: len(sample) // 16 + 1]
        symmetric(f"kernel {sample.name!r}", kernel_matrix(sample.kernel, some, some))
    return sample
