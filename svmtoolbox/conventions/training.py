"""Conversion of the arguments that trainers share: labels, costs and bases."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .errors import row_name, worded
from .inputs import (
    as_count,
    as_dense,
    as_rows,
    as_scalar,
    as_text,
    as_vector,
    check_finite,
    default,
    is_omitted,
    is_text,
)
from .types import (
    Array,
    BasisFunction,
    BasisLike,
    ClassWeight,
    Index,
    Mask,
    Numbers,
    Points,
    PointsLike,
    Scalar,
)


def _listed(values: Array) -> str:
    found = np.unique(values)
    return ", ".join(f"{v:g}" for v in found[:8]) + (", ..." if len(found) > 8 else "")


def _signs_where(name: str, label: str) -> str:
    return worded(f"np.where({name} == {label}, 1, -1)", f"2 * ({name} == {label}) - 1")


def as_signs(name: str, value: Any) -> Array:
    """Convert to labels -1 and +1."""
    y = as_vector(name, value)
    if not (np.abs(y) == 1).all():
        found = np.unique(y)
        if len(found) > 2:
            remedy = f"recode with {_signs_where(name, 'positive_label')}, or go multiclass"
        elif set(found) <= {0, 1}:
            remedy = f"recode with {worded('2.0 * ' + name, f'2 * double({name})')} - 1"
        elif set(found) <= {1, 255, 65535, 2**32 - 1, 2.0**64}:
            remedy = f"-1 wrapped round in an unsigned type: use {_signs_where(name, '1')}"
        else:
            remedy = "recode with " + _signs_where(name, f"{found[-1]:g}")
        raise ValueError(f"{name} must hold the labels -1 and +1, but holds {_listed(y)}; {remedy}")
    return y


def as_classes(name: str, value: Any, nbclass: Any) -> tuple[Index, int]:
    """Convert labels 1..nbclass to 0..nbclass-1, and return them with `nbclass`."""
    y, count = as_vector(name, value), as_count("nbclass", nbclass, least=2)
    if not ((y >= 1) & (y <= count) & (y % 1 == 0)).all():
        raise ValueError(
            f"{name} must hold the labels 1 to nbclass={count}, but holds {_listed(y)}; "
            "recode with "
            + worded(
                f"np.unique({name}, return_inverse=True)[1] + 1", f"[~, ~, {name}] = unique({name})"
            )
        )
    return y.astype(np.intp) - 1, count


def as_classcode(value: Numbers, name: str, labels: Array) -> Array:
    """Convert a list of classes, which must cover the `labels` called `name`."""
    codes = as_vector("classcode", value)
    if len(np.unique(codes)) < len(codes):
        raise ValueError(f"classcode is {codes}, which repeats a label; list each one once")
    unlisted = labels[~np.isin(labels, codes)]
    if len(unlisted):
        raise ValueError(
            f"{name} holds the label {unlisted[0]:g}, which classcode does not list, so "
            f"{len(unlisted)} rows would vanish; list all of {_listed(labels)}, or drop those rows"
        )
    return codes


def check_present(name: str, label: str, members: Mask, cost: Array | None = None) -> None:
    """Refuse a class that has no point, or none that may become a support vector."""
    if not members.any():
        raise ValueError(f"{name} has no point of class {label}; every class needs at least one")
    if cost is not None and not cost[members].any():
        raise ValueError(f"C is 0 on the whole of class {label}; give some of its points C > 0")


def check_both_classes(name: str, positive: Mask, cost: Array | None = None) -> None:
    check_present(name, "+1", positive, cost)
    check_present(name, "-1", ~positive, cost)


def as_costs(value: Any, *lengths: int) -> Array:
    """Convert C, a scalar or a vector of one of these `lengths`, to the last of them."""
    cost = as_vector("C", value, finite=False)
    if len(cost) not in (1, *lengths):
        raise ValueError(
            f"C has {len(cost)} entries; give one number, or {' or '.join(map(str, lengths))}. "
            "To choose among several values of C, use svmselect"
        )
    if not cost.min() >= 0:
        row = np.argmin(cost >= 0)
        where = f" in {row_name(row)}" if len(cost) > 1 else ""
        raise ValueError(f"C is {cost[row]:g}{where}; it must be 0 or more, or inf")
    return np.full(lengths[-1], cost[0]) if len(cost) == 1 else np.resize(cost, lengths[-1])


def as_weights(value: Numbers, size: int) -> Array:
    """Convert sample_weight. Left out, every point weighs 1."""
    if value is None:
        return np.ones(size)
    weights = as_vector(
        "sample_weight", np.full(size, value) if np.isscalar(value) else value, size
    )
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all weights may be zero")
    return weights


def class_weights(value: ClassWeight, labels: list[Any], totals: Array) -> Array:
    """Convert class_weight to a factor for each of the `labels`, whose classes weigh `totals`."""
    if value is None:
        return np.ones(len(labels))
    if is_text(value) and as_text("class_weight", value) == "balanced":
        return totals[totals > 0].mean() / np.where(totals > 0, totals, 1)
    if not isinstance(value, Mapping):
        raise ValueError(f"class_weight is {value!r}; give 'balanced', or a dict of label: weight")
    unknown = [label for label in value if label not in labels]
    if unknown and any(label not in value for label in labels):
        raise ValueError(f"class_weight names the class {unknown[0]!r}; the classes are {labels}")
    return np.array([as_scalar("class_weight", value.get(label, 1), least=0) for label in labels])


def weighted(cost: float, weights: Array) -> Array:
    """C for each point. A weight of 0 cancels even C=inf."""
    return np.where(weights > 0, cost, 0) * weights


def as_ridge(value: Scalar, fallback: float, name: str = "lambda_") -> float:
    return as_scalar(name, default(value, fallback), least=0)


def as_fraction(nu: Scalar) -> float:
    fraction = as_scalar("nu", nu, above=0)
    if fraction > 1:
        raise ValueError(
            f"nu is {fraction:g}; it is a fraction of the points, and the largest nu is 1"
        )
    return fraction


def one_basis(phi: BasisLike, span: BasisLike) -> BasisLike:
    """The basis, under the slides' name or under the release's."""
    if not (is_omitted(phi) or is_omitted(span)):
        raise ValueError("phi and span are two names for the basis; give only one of them")
    return default(phi, span)


def basis_at(name: str, function: BasisFunction, points: Points) -> PointsLike:
    """Call a user's basis function, on a copy that it is free to change."""
    if points is None:
        raise ValueError(f"{name} is a function, but there are no points; give its values instead")
    values = function(points.copy())
    if values is None:
        raise ValueError(f"{name}(X) returned None; it must return a row for each point")
    return values


def as_basis(name: str, value: PointsLike, count: int, other: str) -> Array | None:
    """Convert the basis functions at `count` points; None stands for the plain bias."""
    if is_omitted(value):
        return None
    basis = as_dense(name, value)
    if basis.shape == (1, 1) and basis.item() == 1:
        return None
    basis = as_rows(name, basis, count, other)
    return None if (basis == 1).all() else basis


def as_start(name: str, value: Any, length: int) -> Array | None:
    """A guess at `length` variables. Scripts pass a lone number, such as 0, for none."""
    if is_omitted(value) or (length > 1 and len(as_vector(name, value)) == 1):
        return None
    return as_vector(name, value, length)


def as_sizes(name: str, value: Any, total: int, blocks: int) -> Index:
    """Convert the sizes of the `blocks` stacked machines that hold `total` support vectors."""
    sizes = as_vector(name, value)
    if len(sizes) == blocks + 1 and sizes[-1] == 0:  # the release's stray 0, for two classes
        sizes = sizes[:-1]
    if len(sizes) != blocks or sizes.sum() != total or (sizes < 0).any() or (sizes % 1).any():
        raise ValueError(
            f"{name} must give the sizes of {blocks} machines, adding up to {total} support "
            f"vectors, but has {len(sizes)} entries that add up to {sizes.sum():g}; "
            "pass the outputs of one training call"
        )
    return sizes.astype(np.intp)


def as_biases(name: str, value: Numbers) -> Array:
    """Convert biases, of which -inf is that of a class that had no training point."""
    biases = as_vector(name, value, finite=False)
    if not biases.max(initial=0) < np.inf:
        check_finite(name, np.where(biases == -np.inf, 0, biases))
    return biases
