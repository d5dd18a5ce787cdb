"""Pictures of models. Each function draws on ``ax=``, or on the current axes, and returns them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .conventions.errors import needs_extra
from .conventions.inputs import Array, as_array, as_dense, as_scalar, as_vector
from .conventions.training import as_signs
from .kernels.functions import svmkernel
from .machines.prediction import svmval

with needs_extra("plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.colors import ListedColormap

__all__ = ["plot_decision", "plot_error_surface", "plot_kernel", "plot_multiclass", "plot_tube"]

# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers differ too.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000"]
MARKERS = "o^sDvPX"


def _grid(points: Array) -> tuple[Array, Array, Array]:
    room = 0.08 * np.ptp(points, axis=0) + (np.ptp(points, axis=0) == 0)
    u, v = np.meshgrid(*np.linspace(points.min(axis=0) - room, points.max(axis=0) + room, 150).T)
    return u, v, np.column_stack([u.ravel(), v.ravel()])


def _classes(ax: Axes, points: Array, labels: Array, codes: Any, style: str) -> None:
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
    Xapp: Any,
    yi: Any,
    xsup: Any,
    w: Any,
    w0: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    phi: Callable[[Array], Any] | None = None,
    *,
    margins: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a classifier of the plane: its frontier f = 0, its margins, its support vectors.

    Parameters
    ----------
    Xapp, yi : array_like, shapes (n, 2) and (n,)
    xsup, w, w0, kernel, kerneloption
        As in `svmval`.
    phi : callable, optional
        Maps points to their basis, if the model has one.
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
    points = as_dense("Xapp", Xapp, 2)
    labels = as_signs("yi", as_vector("yi", yi, len(points)))
    u, v, nodes = _grid(points)
    f = svmval(nodes, xsup, w, w0, kernel, kerneloption, _basis_at(phi, nodes)).reshape(u.shape)
    ax, reach = ax or plt.gca(), np.abs(f).max() + 1
    ax.contourf(u, v, f, [-reach, 0, reach], colors=COLOURS[1::-1], alpha=0.12)
    _classes(ax, points, labels, (1, -1), "+d")
    for levels, style, label in [([0], "-", "frontier"), ([-1, 1], "--", "margins")][: 1 + margins]:
        ax.contour(u, v, f, levels, colors="k", linestyles=style, linewidths=1.6 / len(levels))
        ax.plot([], [], "k", ls=style, lw=1.6 / len(levels), label=label)
    if margins:
        _ring(ax, *as_dense("xsup", xsup, 2).T)
    return _legend(ax)


def _basis_at(phi: Any, points: Array) -> Any:
    if phi is not None and not callable(phi):
        raise ValueError(
            "phi must be a function of the points here, such as lambda x: phispan(x, 'sin')"
        )
    return None if phi is None else phi(points)


def plot_multiclass(
    x: Any, y: Any, predict: Callable[[Array], Any], *, ax: Axes | None = None
) -> Axes:
    """Draw the region of each class in the plane.

    Parameters
    ----------
    x, y : array_like, shapes (n, 2) and (n,)
    predict : callable
        Maps points to labels, such as ``lambda x: svmmultival(x, xsup, w, b, nbsv)``.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_multiclass([[0, 0], [1, 1]], [1, 2], lambda x: 1 + (x[:, 0] > 0.5))
    """
    points = as_dense("x", x, 2)
    labels = as_vector("y", y, len(points))
    u, v, nodes = _grid(points)
    predicted = as_vector("the result of predict", predict(nodes), len(nodes))
    ax, codes = ax or plt.gca(), np.union1d(labels, predicted)
    colours = np.searchsorted(codes, predicted).reshape(u.shape) % len(COLOURS)
    ax.pcolormesh(
        u, v, colours, cmap=ListedColormap(COLOURS), vmin=-0.5, vmax=len(COLOURS) - 0.5, alpha=0.2
    )
    _classes(ax, points, labels, codes, "g")
    return _legend(ax)


def plot_tube(
    x: Any,
    y: Any,
    xsup: Any,
    w: Any,
    b: Any,
    epsilon: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    phi: Callable[[Array], Any] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regression on one feature, with its tube and its support vectors.

    Parameters
    ----------
    x, y : array_like, shape (n,)
    xsup, w, b, kernel, kerneloption
        As in `svmval`.
    epsilon : float
        The half-width of the tube.
    phi, ax
        As in `plot_decision`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_tube([0, 1, 2], [0, 1, 2], [0, 2], [-0.45, 0.45], 0.1, 0.1, "linear")
    """
    x, epsilon = as_vector("x", x), as_scalar("epsilon", epsilon, least=0)
    y, line = as_vector("y", y, len(x)), np.linspace(x.min(), x.max(), 400)
    f = svmval(line, xsup, w, b, kernel, kerneloption, _basis_at(phi, line[:, None])).ravel()
    ax, support = ax or plt.gca(), np.isin(x, as_vector("xsup", xsup))
    ax.fill_between(line, f - epsilon, f + epsilon, color=COLOURS[1], alpha=0.2, lw=0, label="tube")
    ax.plot(line, f, color=COLOURS[1], label="f(x)")
    ax.scatter(x, y, 10, COLOURS[0], label="data")
    _ring(ax, x[support], y[support])
    ax.set(xlabel="x", ylabel="y")
    return _legend(ax)


def plot_error_surface(error: Any, kerneloption: Any, C: Any, *, ax: Axes | None = None) -> Axes:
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


def plot_kernel(
    kernel: Any,
    kerneloption: Any = 1,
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
