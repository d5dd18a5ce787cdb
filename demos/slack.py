"""Slide "Fidélité et droit à l'erreur": the three cases of the slack xi, as C varies."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("cosexp", 100, rng=0, nargout=2)
for C, (top, bottom) in zip([1, 30, 1000], panels(3, 2, height=3.6).T):
    fit = svmclass(Xapp, yi, C, 1e-9, "gaussian", 0.8)
    margin, xi = yi * fit.decision_function(Xapp), fit.slack
    cases = {
        r"$\xi = 0$": xi < 1e-4,
        r"$0 < \xi < 1$: inside the margin": (xi >= 1e-4) & (xi < 1),
        r"$\xi \geq 1$: misclassified": xi >= 1,
    }
    plot_decision(Xapp, yi, fit, ax=top).set_title(f"C = {C}: total slack {xi.sum():.1f}")
    for (label, case), marker in zip(cases.items(), ".sx"):
        bottom.plot(margin[case], xi[case], marker, label=f"{label} ({case.sum()})")
    bottom.set(xlabel="y f(x)", ylabel=r"slack $\xi$")
    bottom.legend(fontsize="small")
    print(f"total slack at C={C}: {xi.sum():.3f}\nerrors at C={C}: {np.sum(xi >= 1)}")
show()
