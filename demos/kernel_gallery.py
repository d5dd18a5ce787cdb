"""Slide "Quelques exemples de noyaux": the ten kernels, and which are positive definite."""

import numpy as np
from _show import panels, show

from svmtoolbox import svmkernel
from svmtoolbox.plotting import plot_kernel

radial = ["gaussian_b", "laplace", "cauchy", "hermite", "uniform", "epanechnikov", "fourier"]
projective = {"sigmoid": 2, "scalar": 2, "hardy": 1}
points = np.random.default_rng(0).uniform(0, 2, (150, 2))

for name, ax in zip([*radial, *projective], panels(5, 2, width=2.7, height=2.6).flat):
    b = projective.get(name, 1)
    eigenvalues = np.linalg.eigvalsh(svmkernel(points, name, b))
    least = eigenvalues[0] / eigenvalues[-1]
    print(f"least relative eigenvalue of {name}: {least:.1e}")
    plot_kernel(name, b, centre=0.5 * (name in projective), reach=3 if name in radial else 2, ax=ax)
    ax.set_ylim(top=1.35 * ax.get_ylim()[1])
    verdict = "positive definite" if least > -1e-12 else "indefinite"
    ax.set_title(verdict + " in 2-D" * (name == "hermite"), fontsize="medium")
show()
