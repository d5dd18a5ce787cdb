"""Slide "Le problème SVM": a basis phi carries a known trend beyond the data; a bias cannot."""

import numpy as np
from _show import panels, show

from svmtoolbox import svmclass, svmval
from svmtoolbox.plotting import plot_decision


def draw(n, reach):
    x = rng.uniform([-reach, -2], [reach, 2], (n, 2))
    bump = np.exp(-4 * (x[:, 0] - 1) ** 2)
    return x, np.sign(x[:, 1] - np.sin(2 * x[:, 0]) + bump)


def waves(x):
    return np.column_stack([np.ones(len(x)), x[:, 1], np.sin(2 * x[:, 0]), np.cos(2 * x[:, 0])])


rng = np.random.default_rng(0)
(Xapp, yi), (Xtest, ytest) = draw(150, reach=3), draw(400, reach=6)
for (name, phi), ax in zip({"bias": None, "basis": waves}.items(), panels(2, width=5.5)):
    model = svmclass(Xapp, yi, 10, 1e-7, "gaussian", 0.6, 0, phi and phi(Xapp), nargout=3)
    error = np.mean(np.sign(svmval(Xtest, *model, "gaussian", 0.6, phi and phi(Xtest))) != ytest)
    print(f"test error with a {name}: {error:.4f}")
    plot_decision(Xtest, ytest, *model, "gaussian", 0.6, phi, margins=False, ax=ax)
    ax.set_title(f"A {name}, trained on $|x_1| < 3$: {error:.1%} test error")
show()
