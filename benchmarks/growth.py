"""Plot training time against n, beside the peers: python benchmarks/growth.py FILE.png."""

import sys

import matplotlib.pyplot as plt
from compare import enough
from peers import classify, fits
from tasks import mixture
from timing import timed

SIZES = [1000, 3000, 10_000, 30_000, 100_000]

classify(mixture(3000, 10))()  # loads what is lazy
seconds = {}
for size in SIZES:
    task = mixture(SIZES[-1], 10, C=1, spread=5).first(size)
    for name, call in {"svmtoolbox": classify(task), **fits("SVC", task, C=task.C)}.items():
        seconds.setdefault(name, []).append(timed(call, enough)[0])
    print(size, {name: round(times[-1], 4) for name, times in seconds.items()}, flush=True)

ax = plt.subplots(figsize=(6, 4), layout="constrained")[1]
for (name, times), style, colour in zip(
    seconds.items(), ["o-", "s--", "^:"], ["#0072B2", "#D55E00", "#009E73"]
):
    tolerance = "1e-6" if name == "svmtoolbox" else "1e-3"
    ax.loglog(SIZES, times, style, color=colour, label=f"{name}, to {tolerance}")
ax.set(xlabel="training points", ylabel="seconds", title="Gaussian kernel, 10 features")
ax.grid(alpha=0.3)
ax.legend()
plt.savefig(sys.argv[1], dpi=90)
