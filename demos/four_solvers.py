"""Slide "Solution pratique : problème d'optimisation": four ways to one optimum."""

import numpy as np
from _show import panels, show

from svmtoolbox import ConvergenceError, datasets, svmclass

Xapp, yi = datasets("checkers", 160, rng=0, nargout=2)
names = {"simplex": "Simplex", "activeset": "Active set", "cvxopt": "Interior point", "smo": "SMO"}
FLOOR = 1e-7  # of the picture: any smaller violation is certified with room to spare


def after(solver, steps):
    """Where a solver stands after so many steps, or at its end."""
    try:
        return svmclass(Xapp, yi, 100, 1e-7, "gaussian", 0.7, solver=solver, max_iter=steps)
    except ConvergenceError as error:
        return error.fit


left, right = panels(2, width=5.2)
objectives = []
for (solver, name), colour in zip(names.items(), ["#0072B2", "#D55E00", "#009E73", "#CC79A7"]):
    last = after(solver, None)
    objectives.append(last.obj)
    print(f"steps of {solver}: {last.info.iterations}")
    steps = np.unique(np.geomspace(1, last.info.iterations, 40).round())
    fits = [after(solver, count) for count in steps[:-1]] + [last]
    violations = [max(fit.info.kkt_violation, FLOOR) for fit in fits]
    left.loglog(steps, violations, ".-", color=colour, label=f"{name}: {steps[-1]:.0f} steps")
    right.semilogx(steps, [len(fit.w) for fit in fits], ".-", color=colour)
print(f"relative spread of the objectives: {np.ptp(objectives) / np.mean(objectives):.1e}")
left.axhline(1e-6, color="k", ls="--", lw=1, label="certified below this")
left.set(xlabel="steps", ylabel="KKT violation", title="How far from the optimum")
right.legend(*left.get_legend_handles_labels(), fontsize="small", loc="lower right")
right.set(xlabel="steps", ylabel="non-zero multipliers", title="Finding the support vectors")
show()
