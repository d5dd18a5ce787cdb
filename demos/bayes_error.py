"""Slides "Règle de décision universelle" and "Introduction": more points, nearer to Bayes."""

import numpy as np
from _show import panels, show
from scipy.stats import norm

from svmtoolbox import datasets, svmclass, svmval
from svmtoolbox.plotting import plot_decision

sigma, sizes = 0.6, [10, 30, 100, 300, 1000]
bayes = norm.cdf(-np.hypot(0.3, 0.5) / sigma)  # two normal classes, at +-(0.3, 0.5)
Xtest, ytest = datasets("gaussian", 20000, 0, sigma, rng=0, nargout=2)
few, many, curve = panels(3)

errors = np.zeros((len(sizes), 8))
for i, n in enumerate(sizes):
    for draw in range(errors.shape[1]):
        Xapp, yi = datasets("gaussian", n, 0, sigma, rng=[n, draw], nargout=2)
        model = svmclass(Xapp, yi, 2, 1e-7, "gaussian", 0.8, nargout=3)
        errors[i, draw] = np.mean(np.sign(svmval(Xtest, *model, "gaussian", 0.8)) != ytest)
    if n in (sizes[0], sizes[-1]):
        ax = few if n == sizes[0] else many
        plot_decision(Xapp, yi, *model, "gaussian", 0.8, margins=False, ax=ax).set_title(
            f"{n} points"
        )

curve.semilogx(sizes, errors.mean(axis=1), "o-", label="SVM, mean of 8 samples")
curve.axhline(bayes, color="k", ls="--", label="Bayes error")
curve.set(xlabel="training points", ylabel="test error")
curve.legend()
print(f"excess over Bayes with few points: {errors[0].mean() - bayes:.4f}")
print(f"excess over Bayes with many points: {errors[-1].mean() - bayes:.4f}")
show()
