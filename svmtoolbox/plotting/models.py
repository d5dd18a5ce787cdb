"""A model over its data: frontiers, regions and tubes."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from ..conventions.frames import column_names, in_order
from ..conventions.inputs import as_dense, as_scalar, as_vector
from ..conventions.marks import Origin, origin_of
from ..conventions.training import as_signs, one_basis
from ..conventions.types import (
    Array,
    BasisFunction,
    BasisLike,
    KernelLike,
    Mask,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..machines.evaluation import svmval
from ..models.model import Model
from ..models.single import FunctionFit
from .style import COLOURS, draw_classes, draw_support, with_legend

CLEAR = 1e-3  # of the margin or the tube: a point this far beyond it has slack


def _grid(points: Array) -> tuple[Array, Array, Array]:
    extent = np.ptp(points, axis=0)
    room = 0.08 * np.where(extent > 0, extent, extent.max() or np.abs(points).max() or 1)
    u, v = np.meshgrid(*np.linspace(points.min(axis=0) - room, points.max(axis=0) + room, 150).T)
    return u, v, np.column_stack([u.ravel(), v.ravel()])


def plot_decision(
    Xapp: PointsLike,
    yi: Numbers,
    xsup: PointsLike | FunctionFit[Any],
    w: Numbers = None,
    w0: Numbers = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    phi: BasisFunction | None = None,
    *,
    span: BasisFunction | None = None,
    margins: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a classifier of the plane: its frontier f = 0, its margins, its support vectors.

    Parameters
    ----------
    Xapp, yi : array_like, shapes (n, 2) and (n,)
    xsup, w, w0, kernel, kerneloption
        As in `svmval`: a whole fit may stand alone for them.
    phi, span : callable, optional
        Maps points to their basis, if the model has one that it does not remember.
    margins : bool
        Whether to draw f = -1 and f = +1 (for a nu machine, -rho and rho), and mark the free and
        the bounded support vectors.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_decision([[0, 0], [1, 1]], [-1, 1], [[0, 0], [1, 1]], [-1, 1], -1, "linear")
    """
    points = _plane("Xapp", Xapp, xsup)
    labels = as_signs("yi", as_vector("yi", yi, len(points)))
    u, v, nodes = _grid(points)
    origin = _origin(xsup)
    model = xsup, w, w0, kernel, kerneloption, _function(phi, span)
    level = abs(getattr(xsup, "rho", origin.level))
    f = svmval(nodes, *model).reshape(u.shape) / level
    ax, reach = ax or plt.gca(), np.abs(f).max() + 1
    ax.contourf(u, v, f, [-reach, 0, reach], colors=COLOURS[1::-1], alpha=0.12)
    draw_classes(ax, points, labels, (1, -1), "+d")
    for levels, style, label in [([0], "-", "frontier"), ([-1, 1], "--", "margins")][: 1 + margins]:
        ax.contour(u, v, f, levels, colors="k", linestyles=style, linewidths=1.6 / len(levels))
        ax.plot([], [], "k", ls=style, lw=1.6 / len(levels), label=label)
    if margins:
        support = _plane("xsup", getattr(xsup, "xsup", xsup), xsup)
        signs = np.sign(as_vector("w", getattr(xsup, "w", w)))
        has_slack = signs * svmval(support, *model).ravel() < (1 - CLEAR) * level
        draw_support(ax, support[:, 0], support[:, 1], _bounded(xsup, has_slack))
    return with_legend(ax)


def _origin(model: object) -> Origin:
    return model.origin if isinstance(model, Model) else origin_of(model)


def _bounded(model: object, has_slack: Mask) -> Mask:
    """Which support vectors have reached C. Loose arrays tell that only by their slack."""
    if isinstance(model, Model) and hasattr(model, "bounded"):
        return np.isin(model._rows(), model.bounded)
    return has_slack


def _plane(name: str, x: PointsLike, model: object) -> Array:
    """Points of the plane, with their columns in the order that the `model` knows."""
    return as_dense(name, in_order(name, x, column_names(model) or _origin(model).columns), 2)


def _function(phi: BasisLike, span: BasisLike) -> BasisLike:
    basis = one_basis(phi, span)
    if basis is not None and not callable(basis):
        raise ValueError(
            "phi must be a function of the points here, such as lambda x: phispan(x, 'sin')"
        )
    return basis


def plot_multiclass(
    x: PointsLike,
    y: Numbers,
    predict: Model[Any] | Callable[[Array], Numbers],
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the region of each class in the plane.

    Parameters
    ----------
    x, y : array_like, shapes (n, 2) and (n,)
    predict : fit or callable
        A whole fit, or a function that maps points to labels.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_multiclass([[0, 0], [1, 1]], [1, 2], lambda x: 1 + (x[:, 0] > 0.5))
    """
    points = _plane("x", x, predict)
    labels = as_vector("y", y, len(points))
    u, v, nodes = _grid(points)
    rule = predict.predict if isinstance(predict, Model) else predict
    predicted = as_vector("the result of predict", rule(nodes), len(nodes))
    ax, codes = ax or plt.gca(), np.union1d(labels, predicted)
    colours = np.searchsorted(codes, predicted).reshape(u.shape) % len(COLOURS)
    ax.pcolormesh(
        u, v, colours, cmap=ListedColormap(COLOURS), vmin=-0.5, vmax=len(COLOURS) - 0.5, alpha=0.2
    )
    draw_classes(ax, points, labels, codes, "g")
    return with_legend(ax)


def plot_tube(
    x: Numbers,
    y: Numbers,
    xsup: PointsLike | FunctionFit[Any],
    w: Numbers = None,
    b: Numbers = None,
    epsilon: Scalar = None,
    kernel: KernelLike = None,
    kerneloption: OptionLike = None,
    phi: BasisFunction | None = None,
    *,
    span: BasisFunction | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regression on one feature, with its tube and its support vectors.

    Parameters
    ----------
    x, y : array_like, shape (n,)
    xsup, w, b, kernel, kerneloption
        As in `svmval`: a whole fit may stand alone for them.
    epsilon : float
        The half-width of the tube. A whole fit knows it.
    phi, span, ax
        As in `plot_decision`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_tube([0, 1, 2], [0, 1, 2], [0, 2], [-0.45, 0.45], 0.1, 0.1, "linear")
    """
    u = as_vector("x", x)
    v, line = as_vector("y", y, len(u)), np.linspace(u.min(), u.max(), 400)
    model = xsup, w, b, kernel, kerneloption, _function(phi, span)
    f = svmval(line, *model).ravel()
    half = as_scalar("epsilon", getattr(xsup, "epsilon", None) if epsilon is None else epsilon)
    ax, support = ax or plt.gca(), as_vector("xsup", getattr(xsup, "xsup", xsup))
    signs, fitted = np.sign(as_vector("w", getattr(xsup, "w", w))), svmval(support, *model).ravel()
    # Among points with the same x, loose arrays leave only the side of the tube to go by.
    guessed = [
        sign * np.max(sign * v[u == at], initial=-np.inf) for at, sign in zip(support, signs)
    ]
    targets = np.ravel(getattr(xsup, "ysup", guessed))
    ax.fill_between(line, f - half, f + half, color=COLOURS[1], alpha=0.2, lw=0, label="tube")
    ax.plot(line, f, color=COLOURS[1], label="f(x)")
    ax.scatter(u, v, 10, COLOURS[0], label="data")
    has_slack = np.abs(targets - fitted) > half + CLEAR * (half or v.std())
    draw_support(ax, support, targets, _bounded(xsup, has_slack))
    ax.set(xlabel="x", ylabel="y")
    return with_legend(ax)
