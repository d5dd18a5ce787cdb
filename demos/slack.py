"""Slide "Fidélité et droit à l'erreur": the three cases of the slack xi, as C varies."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass, svmval
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("gaussian", 80, 0, 0.45, rng=2, nargout=2)
for C, (top, bottom) in zip([0.2, 5, 500], panels(3, 2, height=3.6).T):
    model = svmclass(Xapp, yi, C, 1e-7, "gaussian", 1, nargout=3)
    margin = yi * svmval(Xapp, *model)
    xi = np.maximum(1 - margin, 0)
    cases = {
        r"$\xi = 0$": xi < 1e-4,
        r"$0 < \xi < 1$: inside the margin": (xi >= 1e-4) & (xi < 1),
        r"$\xi \geq 1$: misclassified": xi >= 1,
    }
    plot_decision(Xapp, yi, *model, ax=top).set_title(f"C = {C}")
    for (label, case), marker in zip(cases.items(), ".sx"):
        bottom.plot(margin[case], xi[case], marker, label=f"{label} ({case.sum()})")
    bottom.set(xlabel="y f(x)", ylabel=r"slack $\xi$")
    bottom.legend(fontsize="small")
    print(f"total slack at C={C}: {xi.sum():.3f}")
show()
