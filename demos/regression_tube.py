"""Slide "Extensions", regression: points inside the tube cost nothing, and weigh nothing."""

import numpy as np
from _show import panels, show

from svmtoolbox import svmreg, svmval
from svmtoolbox.plotting import plot_tube

rng = np.random.default_rng(0)
x = np.sort(rng.uniform(-4, 4, 100))
y = np.sinc(x) + 0.08 * rng.normal(size=len(x))
for epsilon, ax in zip([0.03, 0.15], panels(2, width=5)):
    xsup, ysup, w, b, pos = svmreg(x, y, 10, epsilon, "gaussian", 0.8, nargout=5)
    others = np.delete(np.abs(svmval(x, xsup, w, b, "gaussian", 0.8) - y), pos)
    print(f"support vectors at epsilon={epsilon}: {len(pos)}")
    print(f"largest error of the other points at epsilon={epsilon}: {others.max():.4f}")
    plot_tube(x, y, xsup, w, b, epsilon, "gaussian", 0.8, ax=ax)
    ax.set_title(rf"$\varepsilon$ = {epsilon}: {len(pos)} support vectors")
show()
