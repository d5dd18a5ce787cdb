"""Kernel expansions at new points, from a model's loose arrays."""

from typing import Any

import numpy as np

from ..conventions.errors import worded
from ..conventions.files import from_file
from ..conventions.frames import column_names, in_order
from ..conventions.inputs import (
    as_array,
    as_dense,
    as_points,
    as_rows,
    as_text,
    as_vector,
    default,
    dense,
    is_column,
    is_omitted,
    shape_of,
    transpose_hint,
)
from ..conventions.marks import Origin, origin_of
from ..conventions.results import oriented
from ..conventions.training import as_biases, basis_at
from ..conventions.types import (
    Array,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    Points,
    PointsLike,
)
from ..kernels.functions import unit_scales
from ..kernels.table import given_matrix, is_numerical, make_kernel, precomputed
from ..kernels.tiles import kernel_product
from ..kernels.widths import asks_for_scale


def chosen_kernel(
    kernel: KernelLike, option: OptionLike, origin: Origin, usual: str = "gaussian"
) -> tuple[KernelLike, OptionLike]:
    """What the caller gives wins. What is left out is as in training, or else as in MATLAB.

    The width "scale" is the number that training found.
    """
    kernel = default(kernel, origin.kernel or usual)
    trained = is_omitted(option) or asks_for_scale(option)
    if trained and not callable(kernel) and as_text("kernel", kernel) == origin.kernel:
        if origin.kernel == "numerical":
            raise ValueError(
                "the model was trained with kernel 'numerical'; give kerneloption as "
                "{'matrix': K_test[:, pos]}, or the kernel and the option that made its matrix"
            )
        option = origin.kerneloption
    return kernel, option


class Expansion:
    """The kernel between new points `x` and a model's centres `xsup`, which have the weights `w`.

    `names` holds the caller's names of those three. `w` may have a column for each output.
    """

    def __init__(
        self,
        names: str,
        x: PointsLike,
        xsup: PointsLike,
        w: Array,
        origin: Origin,
        kernel: KernelLike,
        option: OptionLike,
    ) -> None:
        self.x_name, xsup_name, w_name = names.split()
        self.weights, count = w, len(w)
        x, xsup = from_file(self.x_name, x), from_file(xsup_name, xsup)
        kernel, option = chosen_kernel(kernel, option, origin)
        self.given = x = in_order(self.x_name, x, column_names(xsup) or origin.columns)
        self.numerical = is_numerical(kernel)
        self.points: Points
        self.centres: Points
        if self.numerical:
            matrix = _test_matrix(x, option, count)
            self.kernel = precomputed(matrix)
            self.points, self.centres = np.arange(len(matrix)), np.arange(count)
        else:
            if count or not is_omitted(xsup):
                self.centres = as_rows(xsup_name, default(xsup, []), count, w_name)
            else:  # no support vector; MATLAB's [] does not even give the dimension
                wide = len(shape_of(xsup)) == 2 and shape_of(xsup)[1]
                self.centres = np.empty((0, wide or as_points(self.x_name, x).shape[1]))
            self.points = as_points(self.x_name, x, self.centres.shape[1])
            self.kernel = make_kernel(
                kernel, option, self.centres.shape[1], self.points, self.centres
            )
        self.size = self.points.shape[0]

    def times(self, weights: Any, rows: slice = slice(None)) -> Array:
        """K(x[rows], xsup) @ weights, which may be sparse."""
        points = self.points if rows == slice(None) else self.points[rows]
        return kernel_product(self.kernel, points, self.centres, weights)

    def move_origin(self, centre: Array | None) -> None:
        """Measure from `centre`, for a result that does not depend on it. See `Kernel.centre`."""
        if centre is not None:
            self.points, self.centres = dense(self.points) - centre, self.centres - centre

    def normalised(self) -> Array:
        """The expansion under k(u, v) / sqrt(k(u, u) k(v, v)). A matrix is used as given."""
        if self.numerical:
            return self.times(self.weights)
        scores = self.times(self.weights * unit_scales("xsup", self.kernel, self.centres))
        return scores * unit_scales(self.x_name, self.kernel, self.points)

    def basis(self, name: str, basis: BasisLike, origin: Origin) -> PointsLike:
        """The basis at the new points. A model that was trained with a function remembers it."""
        if callable(origin.basis) and is_omitted(basis):
            basis = origin.basis
        if callable(basis):
            points = self.points
            if self.numerical:
                points = None if is_omitted(self.given) else as_points(self.x_name, self.given)
            basis = basis_at(name, basis, points)
        return in_order(name, basis, origin.basis_columns)

    def trend(self, names: str, basis: BasisLike, coefficients: Numbers) -> Array | float:
        """basis @ coefficients; or the bias itself, for a model that has no basis."""
        name, w0_name = names.split()
        w0, origin, size = as_biases(w0_name, coefficients), origin_of(coefficients), self.size
        values = self.basis(name, basis, origin)
        constant = is_omitted(values) or (
            np.prod(shape_of(values)) == 1 and as_array(name, values).item() == 1
        )
        swapped = getattr(coefficients, "role", "") == "w" and len(w0) == len(self.weights)
        if constant and len(w0) == 1 and not (origin.basis or swapped):
            return float(w0[0])
        if swapped or (constant and size and (is_omitted(values) or (size, len(w0)) != (1, 1))):
            raise ValueError(self._no_basis(name, w0_name, len(w0), origin, swapped))
        return basis_matrix(name, values, w0_name, size, len(w0)) @ w0

    def _no_basis(self, name: str, w0_name: str, count: int, origin: Origin, swapped: bool) -> str:
        order = "in a regression's outputs ysup stands second: take xsup, ysup, w, b"
        if swapped:
            return f"{w0_name} holds the model's weights, not its bias; {order}"
        if origin.machine in ("one against one", "one against all", "joint") and not origin.basis:
            return f"{w0_name} holds the biases of {count} machines; use svmmultival"
        return (
            f"{name} is missing, but {w0_name} holds the coefficients of {count} basis "
            f"function(s); pass {name} at the new points, with shape {(self.size, count)}"
            + (f". Or else, {order}" if count == len(self.weights) and not origin.basis else "")
        )


def basis_matrix(name: str, basis: PointsLike, w0_name: str, size: int, count: int) -> Array:
    """Convert the values of `count` basis functions at `size` points."""
    if not size:
        return np.zeros((0, count))
    values = as_dense(name, default(basis, []), count if len(shape_of(basis)) < 2 else None)
    if count == 1 and values.shape[1] > 1 and (values.shape == (1, size) or (values == 1).all()):
        values = values.T if values.shape == (1, size) else values[:, :1]
    if values.shape != (size, count):
        raise ValueError(
            f"{name} has shape {values.shape}; it must be {(size, count)}, with a row for each "
            f"new point and a column for each entry of {w0_name}"
            + transpose_hint(name, values.shape == (count, size))
        )
    return values


def _test_matrix(x: PointsLike, option: OptionLike, count: int) -> Array:
    matrix = given_matrix(option)
    if matrix.ndim < 2 and count:
        matrix = matrix.reshape((-1, 1) if count == 1 else (1, -1))
    rows = None if is_omitted(x) or len(shape_of(x)) < 2 else shape_of(x)[0]
    if matrix.ndim != 2 or matrix.shape[1] != count or rows not in (None, len(matrix)):
        raise ValueError(
            f"kerneloption.matrix has shape {matrix.shape}; the expected shape is "
            f"({rows or 'n_test'}, {count}): the kernel between the new points and the support "
            f"vectors, {worded('K_test[:, pos]', 'K_test(:, pos)')}"
            + transpose_hint("matrix", matrix.shape[:1] == (count,))
        )
    return matrix


def expand(
    names: str, x: PointsLike, xsup: PointsLike, w: Numbers, kernel: KernelLike, option: OptionLike
) -> Expansion:
    """The `Expansion` of a weight vector, with what the marks on `xsup` and `w` remember."""
    weights = as_vector(names.split()[2], default(w, []))
    return Expansion(names, x, xsup, weights, origin_of(w, xsup), kernel, option)


def parts_of_f(
    names: str, new: Expansion, w: Numbers, w0: Numbers, basis: BasisLike
) -> tuple[Array | float, Array]:
    """The basis part and the kernel part of f, oriented as `w`. `names` name basis and w0."""
    trend, column = new.trend(names, basis, w0), is_column(w)
    kernel_part = oriented(new.times(new.weights), column)
    return trend if isinstance(trend, float) else oriented(trend, column), kernel_part


def is_matrix_of_weights(w: Numbers, xsup: PointsLike) -> bool:
    """Tell several columns of weights from one vector, which may be a row."""
    shape, points = shape_of(w), shape_of(xsup)
    if len(shape) != 2 or shape[1] < 2:
        return False
    return shape[0] > 1 or (
        shape[0] == 1 and len(points) == 2 and points[0] == 1 and points != shape
    )


def parts_of_several(new: Expansion, w0: Numbers, basis: BasisLike) -> tuple[Array, Array]:
    """`parts_of_f` with a column for each column of weights. One w0 may serve them all."""
    count, origin = new.weights.shape[1], origin_of(w0)
    values, coefficients = new.basis("phi", basis, origin), as_dense("w0", w0)
    plain = np.prod(shape_of(values)) < 2 and not origin.basis
    if len(shape_of(w0)) < 2 and (plain or shape_of(values)[1:] in [(), (1,)]):
        coefficients = coefficients.T
    coefficients = coefficients.T if plain and coefficients.shape == (count, 1) else coefficients
    if coefficients.shape[1] not in (1, count):
        raise ValueError(
            f"w0 has shape {shape_of(w0)}, but w has {count} columns; give one bias, or one for "
            "each (with a basis, a column of coefficients)"
        )
    trends = [new.trend("phi w0", values, column) for column in coefficients.T]
    return np.column_stack(trends), new.times(new.weights)
