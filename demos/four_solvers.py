"""Slide "Solution pratique : problème d'optimisation": four methods, one optimum."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmclass
from svmtoolbox.plotting import plot_decision

Xapp, yi = datasets("checkers", 160, rng=0, nargout=2)
names = {"simplex": "Simplex", "activeset": "Active set", "cvxopt": "Interior point", "smo": "SMO"}
objectives = []
for (solver, title), ax in zip(names.items(), panels(4, width=3.7)):
    fit = svmclass(Xapp, yi, 100, 1e-7, "gaussian", 0.7, solver=solver)
    objectives.append(fit.obj)
    print(f"objective by {fit.info.solver}: {fit.obj:.8f}")
    plot_decision(Xapp, yi, *fit[:3], "gaussian", 0.7, ax=ax)
    ax.set_title(f"{title}: {fit.info.iterations} iterations")
print(f"relative spread of the objectives: {np.ptp(objectives) / np.mean(objectives):.1e}")
show()
