"""Slides "Minimisation sous contraintes" and "Problème dual": multipliers measure influence."""

import numpy as np
from _show import panels, show

from svmtoolbox import monqpCinfty

# The primal: minimise w'w / 2, with y_i w'x_i >= margin_i. Row i of G is y_i x_i.
G = np.array([[1.0, 0.25], [0.3, 1.0], [1.5, 1.5]])


def solve(margins):
    """The dual: maximise margins'alpha - alpha'GG'alpha / 2, with alpha >= 0."""
    values, _, pos = monqpCinfty(G @ G.T, margins, [], [])
    alpha = np.bincount(pos, values, len(G))
    return alpha, alpha @ G


alpha, w = solve(np.ones(3))
# Influence: how fast the minimum rises as one example asks for a little more margin.
influence = [(np.sum(solve(1 + 1e-6 * e)[1] ** 2) - w @ w) / 2e-6 for e in np.eye(3)]
print(f"primal minimum: {w @ w / 2:.6f}\ndual maximum: {alpha.sum() - w @ w / 2:.6f}")
print(f"largest gap between multiplier and influence: {np.abs(alpha - influence).max():.1e}")

primal, dual, bars = panels(3)
u, v = np.meshgrid(*2 * [np.linspace(0, 1.5, 300)])
allowed = (np.stack([u, v], axis=-1) @ G.T).min(axis=-1)
primal.contourf(u, v, allowed, [1, 9], colors="0.88")
primal.contour(
    u, v, (u**2 + v**2) / 2, w @ w / 2 * np.array([0.1, 0.4, 1, 2]), colors="0.5", linewidths=0.7
)
for i, (row, style) in enumerate(zip(G, ["-", "--", ":"])):
    primal.axline(
        (1 / row[0], 0), (0, 1 / row[1]), color=f"C{i}", ls=style, label=f"example {i + 1}"
    )
primal.plot(*w, "k*", ms=12, label="minimum")
primal.set(
    xlim=(0, 1.5), ylim=(0, 1.5), xlabel="$w_1$", ylabel="$w_2$", title="Primal: grey is allowed"
)

objective = u + v - ((np.stack([u, v], axis=-1) @ G[:2]) ** 2).sum(axis=-1) / 2
dual.clabel(dual.contour(u, v, objective, [0, 0.3, 0.5, 0.58], colors="0.5", linewidths=0.7))
dual.plot(*alpha[:2], "k*", ms=12, label="maximum")
dual.set(xlabel=r"$\alpha_1$", ylabel=r"$\alpha_2$", title=r"Dual, at $\alpha_3 = 0$")

bars.bar([1, 2, 3], alpha, color="#56B4E9", label="multiplier")
bars.plot([1, 2, 3], influence, "kx", ms=10, label="measured influence")
bars.set(
    ylim=(-0.03, 0.85),
    xticks=[1, 2, 3],
    xlabel="example",
    ylabel="rise of the minimum per unit of margin",
)
for ax in (primal, dual, bars):
    ax.legend(loc="upper right")
show()
