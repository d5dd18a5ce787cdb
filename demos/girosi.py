"""Slide "Problème dual", Girosi's reformulation: the price mu buys sparsity."""

import numpy as np
from _show import panels, show

from svmtoolbox import svmsparse, svmval
from svmtoolbox.plotting import plot_tube

x = np.linspace(-5, 5, 120)
y = np.sinc(x)
left, right = panels(2, width=5)
plot_tube(x, y, *svmsparse(x, y, 0.1, "gaussian", 0.5), 0.05, "gaussian", 0.5, ax=left)
left.set_title(r"$\mu = 0.1$: within $\mu / 2$ of every point")

prices = np.geomspace(0.001, 1.5, 12)
models = [svmsparse(x, y, mu, "gaussian", 0.5) for mu in prices]
terms = [len(model.w) for model in models]
errors = np.array([np.abs(svmval(x, *model, "gaussian", 0.5) - y).max() for model in models])
right.semilogx(prices, terms, "o-", label=f"out of {len(x)} points")
right.set(xlabel=r"$\mu$", ylabel="non-zero weights", ylim=0)
right.legend()
print(f"terms at the least mu: {terms[0]}\nterms at the largest mu: {terms[-1]}")
print(f"largest error, in units of mu / 2: {(errors / (prices / 2)).max():.3f}")
show()
