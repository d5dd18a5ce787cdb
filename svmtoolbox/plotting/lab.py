"""Sliders over a classifier of the plane, for notebooks."""

import html
import io
import math
import warnings
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from ..conventions.errors import ConvergenceError, SVMWarning, needs_extra
from ..conventions.inputs import as_dense, as_vector
from ..conventions.training import as_signs, check_both_classes
from ..conventions.types import Array, Numbers, PointsLike
from ..kernels.widths import has_width, scaled_width
from ..machines.classification import svmclass
from ..models.single import ClassFit
from .models import plot_decision

if TYPE_CHECKING:  # so its name stays quoted, or inspect.signature would fail
    from ipywidgets import Widget

KERNELS = "gaussian", "laplace", "cauchy", "poly", "linear"
DECADES = 2  # by which the width's slider goes either way from "scale"
PATIENCE = 3  # seconds for one fit, after which a slider would seem stuck


class Lab:
    def __init__(self, x: Array, y: Array) -> None:
        with needs_extra("lab"):
            import ipywidgets as widgets

        self.x, self.y = x, y
        sliding = {"continuous_update": False, "step": 0.1, "readout_format": ".3g"}
        self.kernel = widgets.Dropdown(options=KERNELS, description="kernel")
        self.C = widgets.FloatLogSlider(10, min=-2, max=4, description="C", **sliding)
        self.width = widgets.FloatLogSlider(description="width", **sliding)
        self.degree = widgets.IntSlider(2, 1, 6, description="degree", continuous_update=False)
        self.ridge = widgets.FloatLogSlider(1e-7, min=-9, max=1, description="λ", **sliding)
        self.picture, self.table = widgets.Image(layout={"max_width": "560px"}), widgets.HTML()
        controls = [self.kernel, self.C, self.width, self.degree, self.ridge]
        panel = widgets.VBox([*controls, self.table], layout={"width": "340px"})
        self.widget = widgets.HBox(
            [panel, self.picture], layout={"flex_flow": "row wrap", "align_items": "flex-start"}
        )
        self.adapting = False
        self.adapt_to_kernel()
        for control in controls:
            control.observe(
                self.adapt_to_kernel if control is self.kernel else self.redraw, "value"
            )

    def adapt_to_kernel(self, change: object = None) -> None:
        """Show the kernel's own slider. Each kernel measures its width in its own units."""
        radial = has_width(self.kernel.value)
        self.width.layout.display = None if radial else "none"
        self.degree.layout.display = None if self.kernel.value == "poly" else "none"
        if radial:
            scale, self.adapting = scaled_width(self.kernel.value, self.x), True
            with self.width.hold_trait_notifications():
                self.width.min, self.width.max = (
                    math.log10(scale) + d for d in (-DECADES, DECADES)
                )
                self.width.value = scale
            self.adapting = False
        self.redraw()

    def redraw(self, change: object = None) -> None:
        if self.adapting:
            return
        fit, remarks = self.trained()
        figure, picture = Figure((5.6, 5.2), layout="constrained"), io.BytesIO()
        plot_decision(self.x, self.y, fit, ax=figure.subplots())
        figure.savefig(picture, format="png", dpi=100)
        rows = "".join(
            f"<tr><td>{name}&emsp;</td><td>{text}</td></tr>"
            for name, text in quantities(fit).items()
        )
        notes = "".join(f"<p><em>{html.escape(remark)}</em></p>" for remark in remarks)
        self.picture.value, self.table.value = picture.getvalue(), f"<table>{rows}</table>{notes}"

    def trained(self) -> tuple[ClassFit, list[str]]:
        """The fit, with what would otherwise be warned of or raised."""
        kernel = self.kernel.value
        option = self.width.value if has_width(kernel) else self.degree.value
        arguments = self.x, self.y, self.C.value, self.ridge.value, kernel, option
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SVMWarning)
            try:
                fit = svmclass(*arguments, max_seconds=PATIENCE)
            except ConvergenceError as error:
                return error.fit, [f"Not the optimum: {error}"]
        return fit, [str(warning.message) for warning in caught]


def quantities(fit: ClassFit) -> dict[str, str]:
    """The slides' quantities, as text."""
    return {
        "free support vectors": f"{fit.info.free}",
        "bounded support vectors": f"{fit.info.at_bound}",
        "training errors": f"{np.sum(fit.slack > 1)} of {len(fit.slack)}",
        "margin 1 / ‖f‖": f"{fit.margin:.3g}",
        "total slack Σξ": f"{fit.slack.sum():.3g}",
        "primal": f"{fit.primal:.5g}",
        "dual": f"{fit.primal - fit.gap:.5g}",
    }


def explore(X: PointsLike, y: Numbers) -> "Widget":  # noqa: UP037
    """Make sliders for C, the width, lambda and the kernel, over a classifier of the plane.

    Each move redraws the frontier, the margins, the support vectors and the slides' quantities.
    It needs the ``lab`` extra.

    Parameters
    ----------
    X : array_like, shape (n, 2)
    y : array_like, shape (n,)
        Labels -1 and +1.

    Returns
    -------
    ipywidgets.Widget
        A notebook shows it if it ends a cell.

    Examples
    --------
    >>> sliders = explore([[0, 0], [1, 0], [2, 1], [3, 1]], [-1, -1, 1, 1])
    """
    points = as_dense("X", X, 2).copy()
    labels = as_signs("y", as_vector("y", y, len(points))).copy()
    check_both_classes("y", labels > 0)
    return Lab(points, labels).widget
