"""Slide "Régularité et marge": the margin of a linear machine is 2 / |w| wide."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("gaussian", 40, rng=4, nargout=2)
xsup, a, w0 = svmclass(Xapp, yi, np.inf, 0, "linear", nargout=3)
w = a @ xsup
width, along = 2 / np.linalg.norm(w), Xapp @ w / np.linalg.norm(w)
print(f"2 / |w|: {width:.6f}")
print(f"gap between the classes along w: {along[yi > 0].min() - along[yi < 0].max():.6f}")

ax = plot_decision(Xapp, yi, xsup, a, w0, "linear", ax=panels(width=5, height=5.5))
lower, upper = (w * (level - w0) / (w @ w) for level in (-1, 1))
ax.annotate("", lower, upper, arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0})
ax.set(title=rf"The arrow is $2 / \|w\|$ = {width:.2f} long", aspect="equal")
show()
