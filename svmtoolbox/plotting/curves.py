"""Quantities against parameters: errors, multipliers and kernels."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm

from ..conventions.inputs import as_array, as_dense, as_rows, as_vector
from ..conventions.training import as_signs
from ..conventions.types import (
    KernelLike,
    Numbers,
    OptionLike,
)
from ..kernels.functions import svmkernel
from ..selection.select import Selection
from .style import COLOURS, with_legend

SHADES = 12  # of the error surface


def plot_error_surface(
    error: Numbers | Selection,
    kerneloption: Numbers = None,
    C: Numbers = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the cross-validated error over the kernel's option and C, and star its least.

    Each colour covers about as many cells, so that the valley shows beside the plateau.

    Parameters
    ----------
    error : array_like, shape (p, q, ...)
        From `svmselect`; or its whole result, alone. With several lambda or epsilon, each cell
        shows the best.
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
    best = error if isinstance(error, Selection) else None
    if best:
        error, kerneloption, C = best.error, best.candidates["kerneloption"], best.candidates["C"]
    values = np.atleast_3d(as_array("error", error, finite=False))
    surface = np.fmin.reduce(values.reshape(*values.shape[:2], -1), axis=2)
    options = as_vector("kerneloption", kerneloption, len(surface))
    costs = as_vector("C", C, surface.shape[1], finite=False)
    ax = ax or plt.gca()
    steps = np.unique(np.nanquantile(surface, np.linspace(0, 1, SHADES + 1)))
    norm = BoundaryNorm(steps, 256) if len(steps) > 2 else None
    image = ax.imshow(surface, origin="lower", aspect="auto", cmap="viridis", norm=norm)
    ax.figure.colorbar(image, ax=ax, label="cross-validated error", format="%.3g")
    row, column = divmod(int(np.nanargmin(surface)), len(costs))
    if best:  # which breaks ties in its own way
        row, column = np.abs(options - best.kerneloption).argmin(), costs.tolist().index(best.C)
    ax.plot(column, row, "w*", ms=14, mec="k", label=f"least error: {surface[row, column]:.3g}")
    ax.set_xticks(range(len(costs)), [f"{value:.3g}" for value in costs])
    ax.set_yticks(range(len(options)), [f"{value:.3g}" for value in options])
    ax.set(xlabel="C", ylabel="kerneloption")
    return with_legend(ax)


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
    return with_legend(ax)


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
