"""Slide "L'astuce du noyau": w'w in feature space equals a'Ka over the examples."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass, svmkernel, svmval
from svmtoolbox.plotting import plot_decision


def features(x):
    """The six features whose dot product is (u'v + 1)^2."""
    u, v, root = x[:, 0], x[:, 1], np.sqrt(2)
    return np.column_stack([np.ones(len(x)), root * u, root * v, u**2, root * u * v, v**2])


Xapp, yi = datasets("clowns", 100, 0, 0.7, rng=0, nargout=2)
xsup, a, w0 = svmclass(Xapp, yi, 10, 0, "poly", 2, nargout=3)
explicit = svmclass(features(Xapp), yi, 10, 0, "linear")
w = explicit.w @ explicit.xsup
print(f"w'w: {w @ w:.6f}\na'Ka: {a @ svmkernel(xsup, 'poly', 2) @ a:.6f}")

left, right = panels(2)
plot_decision(Xapp, yi, xsup, a, w0, "poly", 2, ax=left).set_title(r"Kernel $(u^\top v + 1)^2$")
right.plot(
    features(Xapp) @ w + explicit.w0, svmval(Xapp, xsup, a, w0, "poly", 2), "o", label="points"
)
right.axline((0, 0), slope=1, color="k", lw=0.8, label="equality")
right.set(
    xlabel="f from six explicit features", ylabel="f from the kernel", title="The same function"
)
right.legend()
show()
