"""Slide "Comment choisir la fonction de discrimination ?": fixed against fitted influence."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, parzenclass, svmselect
from svmtoolbox.plotting import plot_decision

Xapp, yi, Xtest, ytest = datasets("cosexp", 240, 2500, rng=0, nargout=4)


def test_error(fit):
    return np.mean(fit.predict(Xtest) != ytest)


# Parzen gets its very best width. The SVM has only cross-validation to go by.
rules = [parzenclass(Xapp, yi, "gaussian", width) for width in np.geomspace(0.05, 1, 27)]
models = {"Parzen": min(rules, key=test_error), "SVM": svmselect(Xapp, yi).fit}
for (name, fit), ax in zip(models.items(), panels(2, width=5)):
    error = test_error(fit)
    print(f"{name} terms: {len(fit.w)}\n{name} test error: {error:.4f}")
    plot_decision(Xapp, yi, fit, margins=name == "SVM", ax=ax)
    ax.set_title(f"{name}, width {fit.kerneloption:.2f}: {len(fit.w)} terms, {error:.1%} error")
show()
