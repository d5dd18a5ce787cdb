"""Slide "Paramètres de régularisation": the toolbox's two calls, on a toy and on real data."""

import numpy as np
from _show import panels, show, spam

from svmtoolbox import datasets, normalizemeanstd, svmclass, svmval
from svmtoolbox.plotting import plot_decision

Xapp, yi, Xtest, ytest = datasets("clowns", 200, 2000, 1.0, rng=0, nargout=4)
C, lambda_, kernel, kerneloption, phi = 10, 1e-7, "gaussian", 1, None

xsup, w, w0, tps, alpha = svmclass(Xapp, yi, C, lambda_, kernel, kerneloption, 1, phi)
ypred = svmval(Xtest, xsup, w, w0, kernel, kerneloption)

print(f"toy test error: {np.mean(np.sign(ypred) != ytest):.4f}\n")
ax = plot_decision(Xapp, yi, xsup, w, w0, kernel, kerneloption, ax=panels(width=5.5, height=5))
ax.set_title(f"{len(w)} support vectors out of {len(yi)} points")

# Real data, as loadmat gives it. The first large fit ever also compiles the solver.
x, y = spam()
Xapp, Xtest = normalizemeanstd(x[:3600], x[3600:], nargout=2)
xsup, w, w0, tps, alpha = fit = svmclass(Xapp, y[:3600], 10, 1e-7, "gaussian", 5.3)
ypred = svmval(Xtest, xsup, w, w0, "gaussian", 5.3)

print(f"spam test error: {np.mean(np.sign(ypred) != y[3600:]):.4f}")
print(f"spam support vectors: {len(w)}")
print(f"spam seconds, loading the compiled solver included: {tps:.3f}")
print(f"spam seconds, once loaded: {svmclass(Xapp, y[:3600], 10, 1e-7, 'gaussian', 5.3).tps:.3f}")
print(f"spam KKT violation: {fit.info.kkt_violation:.1e}")
show()
