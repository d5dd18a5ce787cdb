"""Can one fit separate a slow trend from a short burst? Each band of wavelets gets a ridge."""

import numpy as np
from _show import panels, show

from svmtoolbox.wavelets import CreateMultiLevelKernel, backfitting, backfittingval

rng, t = np.random.default_rng(0), np.linspace(0, 1, 500)


def trend(x):
    return 2 * np.sin(5 * x)


def burst(x):
    return np.sin(110 * x) * np.exp(-(((x - 0.6) / 0.07) ** 2))


x = rng.random(400)
y = trend(x) + burst(x) + 0.1 * rng.normal(size=400)
K, Kt = CreateMultiLevelKernel(x, t, {"par": 8, "jmax": 5}, [[0, 2], [3, 5]])
f, parts = backfittingval(Kt, backfitting(y, K, [0.001, 0.02]), nargout=2)
whole, *apart = panels(3, height=3)
whole.plot(x, y, ".", color="0.6", ms=3, label="data")
whole.plot(t, f, label="fit")
whole.set(xlabel="x", title="the sum")
whole.legend()
for ax, part, truth, levels in zip(apart, parts.T, (trend, burst), ("0 to 2", "3 to 5")):
    ax.plot(t, part, label="fit")
    ax.plot(t, truth(t), "k--", lw=1, label=f"true {truth.__name__}")
    ax.set(xlabel="x", title=f"levels {levels}")
    ax.legend()
    print(f"error on the {truth.__name__}: {np.std(part - truth(t)):.3f}")
show()
