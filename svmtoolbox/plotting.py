"""Pictures of models. Each function draws on ``ax=``, or on the current axes, and returns them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .conventions.errors import needs_extra
from .conventions.frames import column_names, in_order
from .conventions.inputs import as_array, as_dense, as_rows, as_scalar, as_vector
from .conventions.marks import origin_of
from .conventions.training import as_signs, one_basis
from .conventions.types import (
    Array,
    BasisFunction,
    BasisLike,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from .kernels.functions import svmkernel
from .machines.evaluation import svmval
from .models.model import Model
from .models.single import FunctionFit

with needs_extra("plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.colors import ListedColormap

__all__ = [
    "plot_decision",
    "plot_error_surface",
    "plot_kernel",
    "plot_multiclass",
    "plot_path",
    "plot_tube",
]

# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers differ too.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000"]
MARKERS = "o^sDvPX"


def _grid(points: Array) -> tuple[Array, Array, Array]:
    extent = np.ptp(points, axis=0)
    room = 0.08 * np.where(extent > 0, extent, extent.max() or np.abs(points).max() or 1)
    u, v = np.meshgrid(*np.linspace(points.min(axis=0) - room, points.max(axis=0) + room, 150).T)
    return u, v, np.column_stack([u.ravel(), v.ravel()])


def _classes(ax: Axes, points: Array, labels: Array, codes: Iterable[float], style: str) -> None:
    (u, v), size = points.T, 16 if len(points) < 500 else 4
    for k, code in enumerate(codes):
        colour, marker = COLOURS[k % len(COLOURS)], MARKERS[k % len(MARKERS)]
        ax.scatter(
            u[labels == code],
            v[labels == code],
            size,
            colour,
            marker=marker,
            label=f"class {code:{style}}",
        )
    ax.set(xlabel="$x_1$", ylabel="$x_2$")


def _ring(ax: Axes, u: Array, v: Array) -> None:
    size = 70 if len(u) < 200 else 20
    ax.scatter(u, v, size, facecolors="none", edgecolors="0.2", lw=0.6, label="support vectors")


def _legend(ax: Axes) -> Axes:
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.15),
        ncols=3,
        fontsize="small",
        frameon=False,
        columnspacing=0.8,
    )
    return ax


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
        Whether to draw f = -1 and f = +1, and ring the support vectors.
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
    f = svmval(nodes, xsup, w, w0, kernel, kerneloption, _function(phi, span)).reshape(u.shape)
    f = f / abs(getattr(xsup, "rho", 1))  # a nu machine's margins lie at rho
    ax, reach = ax or plt.gca(), np.abs(f).max() + 1
    ax.contourf(u, v, f, [-reach, 0, reach], colors=COLOURS[1::-1], alpha=0.12)
    _classes(ax, points, labels, (1, -1), "+d")
    for levels, style, label in [([0], "-", "frontier"), ([-1, 1], "--", "margins")][: 1 + margins]:
        ax.contour(u, v, f, levels, colors="k", linestyles=style, linewidths=1.6 / len(levels))
        ax.plot([], [], "k", ls=style, lw=1.6 / len(levels), label=label)
    if margins:
        _ring(ax, *as_dense("xsup", getattr(xsup, "xsup", xsup), 2).T)
    return _legend(ax)


def _plane(name: str, x: PointsLike, model: object) -> Array:
    """Points of the plane, with their columns in the order that the `model` knows."""
    origin = model.origin if isinstance(model, Model) else origin_of(model)
    return as_dense(name, in_order(name, x, column_names(model) or origin.columns), 2)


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
    _classes(ax, points, labels, codes, "g")
    return _legend(ax)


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
    f = svmval(line, xsup, w, b, kernel, kerneloption, _function(phi, span)).ravel()
    half = as_scalar("epsilon", getattr(xsup, "epsilon", None) if epsilon is None else epsilon)
    ax, support = ax or plt.gca(), np.isin(u, as_vector("xsup", getattr(xsup, "xsup", xsup)))
    ax.fill_between(line, f - half, f + half, color=COLOURS[1], alpha=0.2, lw=0, label="tube")
    ax.plot(line, f, color=COLOURS[1], label="f(x)")
    ax.scatter(u, v, 10, COLOURS[0], label="data")
    _ring(ax, u[support], v[support])
    ax.set(xlabel="x", ylabel="y")
    return _legend(ax)


def plot_error_surface(
    error: Numbers, kerneloption: Numbers, C: Numbers, *, ax: Axes | None = None
) -> Axes:
    """Draw the cross-validated error over the kernel's option and C, and star its least.

    Parameters
    ----------
    error : array_like, shape (p, q) or (p, q, r)
        From `svmselect`. With several lambda, each cell shows the best.
    kerneloption, C : array_like, shapes (p,) and (q,)
        The candidates.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_error_surface([[0.3, 0.1], [0.2, 0.4]], [1, 2], [1, 10])
    """
    surface = np.fmin.reduce(np.atleast_3d(as_array("error", error, finite=False)), axis=2)
    options = as_vector("kerneloption", kerneloption, len(surface))
    costs = as_vector("C", C, surface.shape[1], finite=False)
    ax = ax or plt.gca()
    image = ax.imshow(surface, origin="lower", aspect="auto", cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label="cross-validated error")
    row, column = divmod(int(np.nanargmin(surface)), len(costs))
    ax.plot(column, row, "w*", ms=14, mec="k", label="least error")
    ax.set_xticks(range(len(costs)), [f"{value:g}" for value in costs])
    ax.set_yticks(range(len(options)), [f"{value:.3g}" for value in options])
    ax.set(xlabel="C", ylabel="kerneloption")
    return _legend(ax)


def plot_path(C: Numbers, alpha: Numbers, yi: Numbers, *, ax: Axes | None = None) -> Axes:
    """Draw each point's multiplier against C, on logarithmic axes. ``path.plot()`` calls this.

    Parameters
    ----------
    C, alpha : array_like, shapes (L,) and (n, L)
        From `svmpath`.
    yi : array_like, shape (n,)
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_path([1, 2], [[1, 2], [1, 0], [0, 2]], [1, -1, -1])
    """
    costs, labels, ax = as_vector("C", C), as_signs("yi", yi), ax or plt.gca()
    if not len(costs):
        raise ValueError("C is empty: this path has no breakpoint, and alpha is proportional to C")
    values = as_rows("alpha", as_dense("alpha", alpha, len(costs)), len(labels), "yi")
    grid = np.geomspace(costs[0] / 2, costs[-1], 600)  # a straight piece is curved on these axes
    least = grid[0] / 3
    for code, colour in zip((1, -1), COLOURS):
        curves = [np.interp(grid, [0, *costs], [0, *row]) for row in values[labels == code]]
        lines = [np.column_stack([grid, np.maximum(curve, least / 2)]) for curve in curves]
        ax.add_collection(
            LineCollection(
                lines, colors=colour, linewidths=0.7, alpha=0.6, label=f"class {code:+d}"
            )
        )
    ax.plot(grid, grid, "k--", lw=1, label="the bound C")
    ax.set(xscale="log", yscale="log", xlabel="C", ylabel=r"multiplier $\alpha$")
    ax.set(xlim=(grid[0], grid[-1]), ylim=(least, 2 * grid[-1]))
    return _legend(ax)


def plot_kernel(
    kernel: KernelLike,
    kerneloption: OptionLike = 1,
    *,
    centre: float = 0,
    reach: float = 3,
    ax: Axes | None = None,
) -> Axes:
    """Draw the profile of a kernel on one feature: k(u, centre) against u.

    Parameters
    ----------
    kernel, kerneloption
        As in `svmkernel`.
    centre, reach : float
        u runs from ``centre - reach`` to ``centre + reach``.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_kernel("cauchy", 1)
    """
    u, ax = np.linspace(centre - reach, centre + reach, 401), ax or plt.gca()
    name = kernel if isinstance(kernel, str) else getattr(kernel, "__name__", "kernel")
    colour = COLOURS[len(ax.lines) % len(COLOURS)]
    ax.plot(u, svmkernel(u, kernel, kerneloption, [centre]).ravel(), color=colour, label=name)
    ax.set(xlabel="u", ylabel=f"k(u, {centre:g})")
    ax.legend(fontsize="small")
    return ax
