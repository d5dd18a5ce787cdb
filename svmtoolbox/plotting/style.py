"""What the pictures share: colours, markers and the legend."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from ..conventions.types import Array, Mask

# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers differ too.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000"]
MARKERS = "o^sDvPX"
HEADROOM = 0.1  # of the axes' height, for each row of the legend
LEGEND_COLUMNS = 3


def draw_classes(
    ax: Axes, points: Array, labels: Array, codes: Iterable[float], style: str
) -> None:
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


def draw_support(ax: Axes, u: Array, v: Array, bounded: Mask) -> None:
    """Ring the free support vectors, which lie on the margin; box those whose multiplier is C."""
    size = 70 if len(u) < 200 else 20
    for chosen, marker, colour, width, label in [
        (~bounded, "o", "k", 1.1, "free SV"),
        (bounded, "s", "0.45", 0.6, "bounded SV"),
    ]:
        if chosen.any():
            style = {"marker": marker, "facecolors": "none", "edgecolors": colour, "lw": width}
            ax.scatter(u[chosen], v[chosen], size, label=label, **style)  # type: ignore[arg-type]


def with_legend(ax: Axes) -> Axes:
    """Put the legend across the top of the axes, in room that is added for it."""
    entries = len(ax.get_legend_handles_labels()[1])
    columns = max(LEGEND_COLUMNS, round(entries**0.5))
    scale, rows = ax.yaxis.get_transform(), -(-entries // columns)
    low, high = scale.transform(ax.get_ylim())
    ax.set_ylim(*scale.inverted().transform([low, high + (high - low) * HEADROOM * rows]))
    ax.legend(
        loc="upper center",
        mode="expand",
        ncols=columns,
        fontsize="x-small",
        frameon=False,
        handlelength=1.5,
        handletextpad=0.4,
    )
    return ax
