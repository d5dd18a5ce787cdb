"""Kernels and bases made of wavelets, sums of kernels by scale, and kernels between sets."""

from ..data.bases import waveletspan
from .bands import CreateMultiLevelKernel, backfitting, backfittingval
from .functions import functioneval, tensorwavkernel, waveletfunction
from .sets import kernelset

__all__ = [
    "backfitting",
    "backfittingval",
    "CreateMultiLevelKernel",
    "functioneval",
    "kernelset",
    "tensorwavkernel",
    "waveletfunction",
    "waveletspan",
]
