"""Pictures of models. Each function draws on ``ax=``, or on the current axes, and returns them."""

from ..conventions.errors import needs_extra

with needs_extra("plot"):
    from .curves import plot_error_surface, plot_kernel, plot_path
    from .lab import explore
    from .models import plot_decision, plot_multiclass, plot_tube

__all__ = [
    "explore",
    "plot_decision",
    "plot_error_surface",
    "plot_kernel",
    "plot_multiclass",
    "plot_path",
    "plot_tube",
]
