"""scikit-learn estimators.

`SVC`, `NuSVC`, `SVR`, `NuSVR`, `OneClassSVM` and `KernelPCA` stand in for scikit-learn's own.
`SVMClassifier` and `SVMRegressor` take the toolbox's kernels, ridge and basis instead.
"""

from ..conventions.errors import needs_extra

with needs_extra("sklearn"):
    from .components import KernelPCA
    from .drop_in import SVC, SVR, NuSVC, NuSVR, OneClassSVM
    from .toolbox import SVMClassifier, SVMRegressor

__all__ = [
    "KernelPCA",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "SVC",
    "SVMClassifier",
    "SVMRegressor",
    "SVR",
]
