"""Whole families of solutions at once: for every C, for every nu, and for every sparsity."""

from .classifier import ClassPath, svmpath
from .dictionary import (
    BuildTrapScale,
    CalcTrapScale,
    LARval,
    calcdistance,
    multiplekernel,
    normalizekernelLAR,
)
from .lasso import LAR, HingeLAR
from .oneclass import TransformPathFromNu, regpathsvmoneclass

__all__ = [
    "BuildTrapScale",
    "calcdistance",
    "CalcTrapScale",
    "ClassPath",
    "HingeLAR",
    "LAR",
    "LARval",
    "multiplekernel",
    "normalizekernelLAR",
    "regpathsvmoneclass",
    "svmpath",
    "TransformPathFromNu",
]
