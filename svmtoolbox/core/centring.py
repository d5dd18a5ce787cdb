"""From a machine that was trained on centred points back to the caller's points."""

import numpy as np

from ..conventions.types import Array, Index, Mask
from ..kernels.sample import Sample
from ..solvers.feasible import balanced
from .fit import Fit, constant_in


def centred_for(sample: Sample, basis: Array | None) -> Sample:
    """Centre the sample, if that matters to its kernel and the basis can take up the change."""
    return sample.centred() if sample.kernel.linear and constant_in(basis) is not None else sample


def uncentred_terms(
    sample: Sample, support: Index, weights: Array, free: Mask
) -> tuple[Array, float]:
    """One machine's weights for the caller's points, and the constant that its f then lacks."""
    if sample.centre is None:
        return weights, 0.0
    weights = balanced(weights, free)  # the solver has seen to that, if they were its variables
    return weights, -sample.at_centre(support, weights)


def uncentred(fit: Fit, sample: Sample, basis: Array | None) -> tuple[Array, Array]:
    """The weights and the bias with which `fit` is the same function of the caller's points."""
    if sample.centre is None:
        return fit.weights, fit.bias
    terms = [
        uncentred_terms(sample, fit.support[b], fit.weights[b], fit.free[b]) for b in fit.blocks()
    ]
    weights, constants = zip(*terms)
    return np.concatenate(weights), fit.bias + np.outer(constants, np.asarray(constant_in(basis)))
