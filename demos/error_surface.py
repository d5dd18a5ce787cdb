"""Slide "Paramètres de régularisation": the error over b and C, and the effect of lambda."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmselect
from svmtoolbox.plotting import plot_error_surface

Xapp, yi = datasets("checkers", 600, rng=0, nargout=2)
yi[np.random.default_rng(0).random(len(yi)) < 0.1] *= -1  # so that a large C can overfit
widths, costs = 2.0 ** np.arange(-7, 5, 1.0), 10.0 ** np.arange(-2, 6)
best = svmselect(Xapp, yi, costs, [1e-7], "gaussian_b", widths)
ridges = 10.0 ** np.arange(-8, 4)
along = svmselect(Xapp, yi, [best.C], ridges, "gaussian_b", [best.kerneloption]).error.ravel()
print(f"least error: {best.error.min():.4f}\nlargest error: {best.error.max():.4f}")
print(f"least error inside the edges: {best.error[1:-1, 1:-1].min():.4f}")
print(f"error at the largest lambda: {along[-1]:.4f}")

left, right = panels(2, width=5.6)
plot_error_surface(best, ax=left).set_ylabel("b")
right.semilogx(ridges, along, "o-", label=f"b = {best.kerneloption:g}, C = {best.C:g}")
right.set(
    xlabel=r"$\lambda$", ylabel="cross-validated error", ylim=0, title="The ridge regularises too"
)
right.legend()
show()
