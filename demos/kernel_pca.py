"""Slide "Extensions", kernel PCA: one component unrolls what no straight axis can."""

import numpy as np
from _show import panels, show

from svmtoolbox import kernelpca, kernelpcaproj, rankroccurve

rng = np.random.default_rng(0)
angle, y = rng.uniform(0, 2 * np.pi, 300), np.repeat([1, -1], 150)
radius = np.where(y > 0, 0.3, 1) + 0.06 * rng.normal(size=300)
x = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])

for kernel, ax in zip(["linear", "gaussian"], panels(2)):
    eigvect = kernelpca(x, kernel, 0.25, n_components=3, nargout=1)
    feature = kernelpcaproj(x, x, eigvect, kernel, 0.25)
    areas = np.array([rankroccurve(column, y).AUC for column in feature.T])
    best = np.abs(areas - 0.5).argmax()
    print(f"AUC of the best {kernel} component: {max(areas[best], 1 - areas[best]):.3f}")
    other = int(best == 0)
    for label, colour, marker in [(1, "#0072B2", "o"), (-1, "#D55E00", "^")]:
        points = feature[y == label][:, [best, other]]
        ax.scatter(
            *points.T, 14, colour, marker=marker, label="inner ring" if label > 0 else "outer ring"
        )
    ax.set(
        xlabel=f"component {best + 1}", ylabel=f"component {other + 1}", title=f"{kernel} kernel"
    )
    ax.margins(y=0.25)
    ax.legend(loc="upper right")
show()
