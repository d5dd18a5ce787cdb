"""Points as the fused loops take them, in both precisions, with the bound on float32's error."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..conventions.inputs import dense, is_sparse
from ..conventions.types import Array, Index, Points
from ..runtime.lanes import BYTES
from ..runtime.threads import pieces, share
from . import fused
from .blocks import read_only
from .distances import CENTRED_ON
from .measures import EPS32, FILLED, squared_norms

EXP_COST, BYTE_COST = 18, 1 / 200  # an exponential, in features; nanoseconds for a feature's byte
RARE_COST = 3  # of one entry of a rare feature, in dense features


class Rows:
    """Points in one precision: the rows of `fused.sweep`, and their rare features if any."""

    def __init__(self, values: Array, rare: Points = None) -> None:
        self.dense, self.dtype, self.itemsize = values, values.dtype, values.itemsize
        self.lanes, self.features = BYTES // values.itemsize, values.shape[1]
        self.no_block = np.empty(0, self.dtype)  # for a sweep that stores nothing
        self.terms = values.shape[1]  # the most in one exponent
        self.arrays: tuple[Array, Any] = values, None
        if rare is not None:
            places = rare.indptr.astype(np.intp), rare.indices.astype(np.intp)
            self.arrays = values, (*places, rare.data.astype(self.dtype), rare.shape[1])
            self.features += RARE_COST * rare.nnz // max(len(values), 1)
            self.terms += np.diff(rare.indptr).max(initial=0)
        self.cost = (EXP_COST + self.features) * self.itemsize * BYTE_COST  # nanoseconds a value


@dataclass
class Frame:
    """How points are centred and scaled, for k = exp(-sum_l weights_l (u_l - v_l)^2).

    Only the `common` features of sparse points are made dense and centred. Of the others, only the
    `rare` ones, which some of the first points have, can add to a product.
    """

    centre: Array
    scales: Any  # one, or one for each feature
    common: Index | None = None
    rare: Index | None = None

    @classmethod
    def of(cls, points: Points, weights: Array | float) -> Frame:
        frame, count = cls(np.empty(0), np.sqrt(2 * weights / math.log(2))), points.shape[0]
        sample = points[:: count // CENTRED_ON + 1]
        if is_sparse(points):
            used, entries = np.unique(points.indices, return_counts=True)
            filled = entries > FILLED * count
            frame.common, frame.rare = used[filled], used[~filled]
            sample = dense(_columns(sample, frame.common)[0])
        return replace(frame, centre=np.add.reduce(sample) / len(sample))

    def embed(self, points: Points, *, single: bool = False) -> Embedding:
        scales, rare, rest = self.scales, None, None
        if self.common is not None and self.rare is not None:
            points, rest = _columns(points, self.common)
            rest.data *= scales[rest.indices] if np.ndim(scales) else scales
            rare, scales = (
                _columns(rest, self.rare)[0],
                scales[self.common] if np.ndim(scales) else scales,
            )
        count, size = points.shape[0], points.shape[1] + 1
        double, short = np.empty((count, size)), np.empty((count, size * single), np.float32)
        scales, others = (
            np.full(size - 1, scales),
            np.zeros(count) if rest is None else squared_norms(rest),
        )

        def fill(band: slice) -> None:
            rows = read_only(np.ascontiguousarray(dense(points[band])))
            fused.embed(rows, self.centre, scales, others[band], double[band], short[band])

        share(fill, pieces(count, 2 * double.size), 2 * double.size)
        return Embedding(Rows(double, rare), Rows(short, rare if single else None), self)


def _columns(points: Points, wanted: Index) -> tuple[Points, Points]:
    """The `wanted` columns, which ascend; and a copy of `points` without their entries."""
    from scipy.sparse import csr_array

    points = csr_array(points)
    places = np.searchsorted(wanted, points.indices)
    taken = np.append(wanted, -1)[places] == points.indices
    starts = np.append(0, taken.cumsum())[points.indptr]
    shape, left = (points.shape[0], len(wanted)), ~taken
    return (
        csr_array((points.data[taken], places[taken], starts), shape),
        csr_array((points.data[left], points.indices[left], points.indptr - starts), points.shape),
    )


@dataclass
class Embedding:
    double: Rows
    single: Rows  # with no columns, if it was not asked for
    frame: Frame

    @cached_property
    def norms(self) -> Array:
        """|u|^2, to which the rounding of an exponent is proportional."""
        return -2 * self.double.dense[:, -1]

    @cached_property
    def error_factors(self) -> tuple[Array, Array]:
        """Factors such that a float32 sum over j errs by at most r_i sum_j k_ij c_j |w_j|.

        With the unit roundoff u, the exponent's d + 2 terms and their inputs leave it within
        (d + 4) u (|x|^2 + |z|^2), and ln 2 times that is the value's relative error. The polynomial
        adds under 8u, and a weight and the sum of `fused.FLUSH` terms under 24u. That is linear in
        the exponent's error only while this is small, so a far row gets an infinite factor. A
        column beyond 4 |x|^2 + 1000 is so far from a row that its value is taken as 0, rightly.
        """
        norms, roundoff = self.norms, EPS32 / 2
        slope = (self.double.terms + 3) * roundoff
        linear = slope * (norms + min(norms.max(), 250)) <= 0.02
        own = norms + 32 * roundoff / (slope * math.log(2))
        typical = own.mean()  # own_i + |z|^2 is at most max(1, own_i / typical) (typical + |z|^2)
        factors = 1.15 * math.log(2) * slope * np.maximum(own / typical, 1)
        return np.where(linear, factors, np.inf), typical + norms
