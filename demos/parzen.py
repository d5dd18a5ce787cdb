"""Slide "Comment choisir la fonction de discrimination ?": fixed against fitted influence."""

import numpy as np
from _show import panels, show

from svmtoolbox import datasets, parzenclass, svmclass, svmval
from svmtoolbox.plotting import plot_decision

Xapp, yi, Xtest, ytest = datasets("cosexp", 240, 2500, rng=0, nargout=4)
models = {
    "Parzen": parzenclass(Xapp, yi, "gaussian", 0.5),
    "SVM": svmclass(Xapp, yi, 1000, 1e-7, "gaussian", 0.5, nargout=3),
}
for (name, model), ax in zip(models.items(), panels(2, width=5)):
    error = np.mean(np.sign(svmval(Xtest, *model, "gaussian", 0.5)) != ytest)
    print(f"{name} terms: {len(model.w)}\n{name} test error: {error:.4f}")
    plot_decision(Xapp, yi, *model, "gaussian", 0.5, margins=name == "SVM", ax=ax)
    ax.set_title(f"{name}: {len(model.w)} terms, {error:.1%} error")
show()
