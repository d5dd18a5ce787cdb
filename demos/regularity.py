"""Slide "Régularité": of two solutions without slack, the SVM is the one of least norm."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, rncalc, svmclass, svmkernel, svmval
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("gaussian", 30, 0, 0.3, rng=3, nargout=2)
sigma, rng = 0.4, np.random.default_rng(0)
# Any f that has y f(x) >= 1 at every point is without slack, however it wanders.
wandering = rncalc(Xapp, yi * rng.uniform(1, 3, len(yi)), "gaussian", sigma, 0)
models = {
    "another solution": (Xapp, *wandering),
    "the SVM": svmclass(Xapp, yi, np.inf, 0, "gaussian", sigma, nargout=3),
}
for (name, (xsup, w, w0)), ax in zip(models.items(), panels(2)):
    norm = np.sqrt(w @ svmkernel(xsup, "gaussian", sigma) @ w)
    print(
        f"least margin of {name}: {(yi * svmval(Xapp, xsup, w, w0, 'gaussian', sigma)).min():.4f}"
    )
    print(f"norm of {name}: {norm:.2f}")
    plot_decision(Xapp, yi, xsup, w, w0, "gaussian", sigma, margins=False, ax=ax)
    ax.set_title(rf"{name}: $\|f\|$ = {norm:.1f}")
show()
