"""Slide "Introduction : le plan": a Gaussian solution rests on its frontier points alone."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass, svmval
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("mixture", 150, rng=1, nargout=2)
fit = svmclass(Xapp, yi, 10, 1e-7, "gaussian", 0.7)
again = svmclass(fit.xsup, yi[fit.pos], 10, 1e-7, "gaussian", 0.7)

f, g = (svmval(Xapp, *model[:3], "gaussian", 0.7) for model in (fit, again))
print(f"support vectors: {len(fit.pos)}")
print(f"change in f when all other points are dropped: {np.abs(f - g).max():.1e}")
ax = plot_decision(Xapp, yi, *fit[:3], "gaussian", 0.7, ax=panels(width=5.5, height=5))
ax.set_title("Frontier, margins and support vectors")
show()
