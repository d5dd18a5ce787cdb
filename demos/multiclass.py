"""Slide "Extensions", multiclass: against all, against one, and jointly."""

import numpy as np
from _show import panels, show

import svmtoolbox as svm
from svmtoolbox.plotting import plot_multiclass

x, y, xtest, ytest = svm.datasets("multiclassgaussian", 40, 1000, 0.55, rng=0, nargout=4)
machines = {
    "one against all": (svm.svmmulticlassoneagainstall, svm.svmmultival),
    "one against one": (svm.svmmulticlassoneagainstone, svm.svmmultivaloneagainstone),
    "joint": (svm.svmmulticlass, svm.svmmultival),
}
for (name, (train, evaluate)), ax in zip(machines.items(), panels(3)):
    model = train(x, y, 3, 10, 1e-7, "gaussian", 1.5, nargout=4)

    def predict(points, evaluate=evaluate, model=model):
        return evaluate(points, *model, "gaussian", 1.5)

    error = np.mean(predict(xtest) != ytest)
    print(f"test error, {name}: {error:.4f}")
    plot_multiclass(x, y, predict, ax=ax).set_title(f"{name}: {error:.1%} test error")
show()
