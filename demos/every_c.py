"""How do the multipliers and the test error change with C? One path gives every value."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, svmpath

Xapp, yi, Xtest, ytest = datasets("gaussian", 40, 2000, 0.5, rng=1, nargout=4)
path, (left, right) = svmpath(Xapp, yi, 1e-7, "gaussian", 1), panels(2, width=5)
path.plot(left).set_title(f"{len(path.C)} breakpoints")
costs = np.geomspace(path.C[0], path.C[-1], 60)
errors = [np.mean(path.at(C).predict(Xtest) != ytest) for C in costs]
right.semilogx(costs, errors)
right.set(xlabel="C", ylabel="test error", title="A large C fits the noise")
print(f"least test error: {min(errors):.3f}")
print(f"test error of the hard margin: {errors[-1]:.3f}")
show()
