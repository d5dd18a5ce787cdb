"""Tables of father and mother wavelets, from the filters of PyWavelets."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conventions.errors import needs_extra
from ..conventions.inputs import as_count, look_up
from ..conventions.types import Array, Index, Scalar, Text

REFINEMENTS = 9  # of the filter, which leaves 2^10 values to a unit of length
NEGLIGIBLE = 1e-15  # values that are trimmed from the ends
MOST_NODES = 2**20
FAMILIES = {
    "haar": range(0),
    "daubechies": range(4, 21, 2),
    "symmlet": range(4, 11),
    "coiflet": range(1, 6),
}


def as_filter(family: Text, par: Scalar) -> Array:
    """The low-pass filter that WaveLab has under this name."""
    with needs_extra("wavelets"):
        from pywt import Wavelet

    allowed = look_up("wavelet family", family, FAMILIES)
    if not allowed:
        return np.array(Wavelet("haar").rec_lo)
    if (number := as_count("par", par)) not in allowed:
        raise ValueError(f"par is {number}; this family of wavelets takes {list(allowed)}")
    if allowed is FAMILIES["daubechies"]:
        return np.array(Wavelet(f"db{number // 2}").rec_lo)
    if allowed is FAMILIES["symmlet"]:
        return np.array(Wavelet(f"sym{number}").rec_lo)[:: 1 if number in (8, 9) else -1]
    if number > 1:
        return np.array(Wavelet(f"coif{number}").rec_lo)
    s = math.sqrt(15)  # WaveLab's first Coiflet is not PyWavelets'
    return np.array([s - 3, 1 - s, 6 - 2 * s, 6 + 2 * s, 13 + s, 9 - s]) * math.sqrt(2) / 32


@dataclass
class Table:
    father: Array
    mother: Array
    nodes: Array

    @cached_property
    def support(self) -> float:
        return float(self.nodes.max())

    @cached_property
    def _cells(self) -> tuple[Array, Index]:
        distinct, first = np.unique(self.nodes, return_index=True)
        return (distinct[1:] + distinct[:-1]) / 2, first

    def at(self, t: Array) -> tuple[Array, Array]:
        """Both wavelets, each as at the nearest node, and 0 outside its support."""
        borders, first = self._cells
        inside, father, mother = (
            (t >= 0) & (t <= self.support),
            np.zeros(t.shape),
            np.zeros(t.shape),
        )
        nearest = first[np.searchsorted(borders, t[inside])]
        father[inside], mother[inside] = self.father[nearest], self.mother[nearest]
        return father, mother


def tabulated(low_pass: Array, count: int) -> Table:
    """About `count` nodes of each wavelet, by the cascade algorithm."""
    high_pass = -((-1.0) ** np.arange(len(low_pass))) * low_pass[::-1]
    father, mother = _cascade(low_pass, low_pass), _cascade(high_pass, low_pass)
    size = min(len(father), len(mother))
    kept = np.floor(np.arange(math.floor(count - count / size)) * size / count + 0.5).astype(
        np.intp
    )
    nodes = kept / 2 ** (REFINEMENTS + 1)
    last = np.floor(nodes[-1] + 0.5)
    return Table(np.append(father[kept], 0), np.append(mother[kept], 0), np.append(nodes, last))


def _cascade(values: Array, low_pass: Array) -> Array:
    for _ in range(REFINEMENTS):
        spaced = np.zeros(2 * len(values) - 1)
        spaced[::2] = values
        values = np.convolve(spaced, low_pass)
    values = values * 2 ** ((REFINEMENTS + 1) / 2)
    large = np.flatnonzero(np.abs(values) > NEGLIGIBLE)
    return values[large[0] : large[-1] + 1]
