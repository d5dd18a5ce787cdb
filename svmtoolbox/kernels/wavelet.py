"""The tensor wavelet kernel: a product over the features of sums over atoms (level j, shift k)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conventions.errors import check_size, warn
from ..conventions.inputs import (
    as_array,
    as_count,
    as_dense,
    as_scalar,
    dense,
    is_number,
    is_omitted,
    look_up,
)
from ..conventions.structs import field_or
from ..conventions.types import Array, OptionLike, Points
from .measures import Measure
from .wavelet_tables import MOST_NODES, Table, as_filter, tabulated

DEFAULTS = {
    "wname": "Symmlet",
    "par": 4,
    "pow": 10,
    "jmin": 0,
    "jmax": 4,
    "coeffj": 0.5**0.5,
    "father": "on",
    "crossterm": "off",
    "vect": None,
    "C": None,
    "D": None,
}
SWITCH = {"on": True, "off": False}
MOST_LEVEL = 40  # beyond which 2^j u has too few digits left to look up
MOST_ATOMS = 10**5  # that are listed one by one
MOST_DESCRIBED = 10**9  # values in the output info


@dataclass
class TensorWavelet(Measure):
    table: Table
    first: int
    last: int
    decay: float
    father: bool
    crossterm: bool
    atoms: Array | None  # rows (j, k); None for all that matter
    mixing: tuple[Array, Array] | None  # C and D, as pages along the last axis
    option: dict[str, Any]  # the fields that were given, for a model to remember
    cost_per_feature = 20.0

    @classmethod
    def of(cls, option: OptionLike) -> TensorWavelet:
        struct = None if is_number(option) and np.ravel(option)[0] == 1 else option  # type: ignore[arg-type]
        given = {
            name: field_or("kerneloption", struct, name, usual) for name, usual in DEFAULTS.items()
        }
        first, last = (
            as_count(f"kerneloption.{f}", given[f], -MOST_LEVEL) for f in ("jmin", "jmax")
        )
        if not first <= last <= MOST_LEVEL:
            raise ValueError(
                f"kerneloption.jmax is {last}; give a level from jmin={first} to {MOST_LEVEL}"
            )
        nodes = 2 ** min(as_count("kerneloption.pow", given["pow"], least=1), 64)
        check_size("2^kerneloption.pow", nodes, MOST_NODES, "nodes", "lower it")
        wavelet = cls(
            tabulated(as_filter(given["wname"], given["par"]), nodes),
            first,
            last,
            as_scalar("kerneloption.coeffj", given["coeffj"]),
            look_up("kerneloption.father", given["father"], SWITCH),
            look_up("kerneloption.crossterm", given["crossterm"], SWITCH),
            _as_atoms(given["vect"], first, last),
            _as_mixing(given["C"], given["D"]),
            {
                k: v if isinstance(v, str) else np.array(dense(v))
                for k, v in given.items()
                if v is not None
            },
        )
        if wavelet.mixing and wavelet.atoms is None:
            warn(
                "kerneloption has C and D but no vect, so the atoms that they weigh depend on the "
                "range of the points, and training and prediction use different kernels; give vect"
            )
        return wavelet

    def between(self, first: int, last: int) -> TensorWavelet:
        atoms = self.atoms
        atoms = atoms if atoms is None else atoms[(first <= atoms[:, 0]) & (atoms[:, 0] <= last)]
        return replace(self, first=first, last=last, atoms=atoms)

    def spanning(self, *sets: Points) -> TensorWavelet:
        return replace(self, atoms=self._listed(*sets)) if self.mixing else self

    def _listed(self, *sets: Points) -> Array:
        """The atoms in the toolbox's order: every shift over the range of the points."""
        if self.atoms is not None:
            return self.atoms
        least, most = (f([f(s) for s in sets if s.shape[0]] or [0]) for f in (np.min, np.max))
        shifts = {
            j: range(
                math.floor(2.0**j * least - self.table.support) - 1, math.floor(2.0**j * most) + 2
            )
            for j in range(self.first, self.last + 1)
        }
        count = sum(own.stop - own.start for own in shifts.values())
        check_size(
            "a list of wavelets", count, MOST_ATOMS, "atoms", "scale the data, or lower jmax"
        )
        return np.array([(j, k) for j, own in shifts.items() for k in own], float)

    def _shared(self, u: Array, v: Array) -> Array:
        """The atoms whose support holds a value of both `u` and `v`, however far those range."""
        if self.atoms is not None:
            return self.atoms
        back, atoms = np.arange(math.ceil(self.table.support) + 1), []
        for j in range(self.first, self.last + 1):
            near = (np.unique(np.unique(np.floor(2.0**j * t))[:, None] - back) for t in (u, v))
            shifts = np.intersect1d(*near, assume_unique=True)  # type: ignore[call-overload]
            atoms.append(np.column_stack([np.full(len(shifts), j), shifts]))
        return np.vstack(atoms)

    def _values(self, t: Array, atoms: Array) -> tuple[Array, Array]:
        """Phi on the atoms of the first level, and Psi on all, with a column for each of `t`."""
        father, mother = self.table.at(2.0 ** atoms[:, :1] * t - atoms[:, 1:])
        return self.father * father[atoms[:, 0] == self.first], mother

    def _weights(self, atoms: Array, feature: int, dimension: int) -> tuple[Array, Array]:
        """C and D."""
        coarse = atoms[:, 0] == self.first
        if self.mixing is None:
            return (diagonal := np.diag(self.decay ** atoms[:, 0]))[:, coarse], diagonal
        pages = (m[:, :, feature if m.shape[2] == dimension else 0] for m in self.mixing)
        left, right = (
            np.pad(page[:, :count], [(0, 0), (0, max(count - page.shape[1], 0))])
            for page, count in zip(pages, (int(coarse.sum()), len(atoms)))
        )
        return left, right

    def _features(self, t: Array, atoms: Array, feature: int, dimension: int) -> Array:
        father, mother = self._values(t, atoms)
        if self.mixing:
            a, b = (
                m @ v for m, v in zip(self._weights(atoms, feature, dimension), (father, mother))
            )
            return a + b if self.crossterm else np.vstack([a, b])
        father *= self.decay**self.first
        mother *= self.decay ** atoms[:, :1]
        if not self.crossterm:
            return np.vstack([father, mother])
        mother[atoms[:, 0] == self.first] += father
        return mother

    def _factor(self, x: Array, z: Array, feature: int) -> Array:
        u, v = x[:, feature], z[:, feature]
        atoms = self._shared(u, v)
        left, right = (self._features(t, atoms, feature, x.shape[1]) for t in (u, v))
        return left.T @ right

    def __call__(self, side: Points, partner: Points) -> Array:
        if self.mixing and self.atoms is None:
            raise ValueError(
                "kerneloption has C and D but no vect, which this function needs; give it"
            )
        x, z, tile = dense(side), dense(partner), np.ones((side.shape[0], partner.shape[0]))
        for feature in range(x.shape[1]):
            tile *= self._factor(x, z, feature)
        return tile

    def parts(self, x: Points, z: Points) -> dict[str, Array]:
        atoms, dimension = self._listed(x, z), x.shape[1]
        size = dimension * (
            len(atoms) * 2 * (x.shape[0] + z.shape[0] + len(atoms)) + x.shape[0] * z.shape[0]
        )
        check_size("the output info", size, MOST_DESCRIBED, "values", "ask for K alone")
        x, z, pages = dense(x), dense(z), []
        for d in range(dimension):
            values = *self._values(x[:, d], atoms), *self._values(z[:, d], atoms)
            pages.append((*values, *self._weights(atoms, d, dimension), self._factor(x, z, d)))
        names = "Fatherx", "Motherx", "Fatherxsup", "Motherxsup", "C", "D", "Kdim"
        return {"vect": atoms.copy()} | dict(zip(names, map(np.dstack, zip(*pages))))


def _as_atoms(vect: Any, first: int, last: int) -> Array | None:
    if vect is None:
        return None
    atoms = as_dense("kerneloption.vect", vect, 2).copy()
    if (atoms[:, 0].min(), atoms[:, 0].max()) != (first, last):
        raise ValueError(
            f"kerneloption.vect has the levels {atoms[:, 0].min():g} to {atoms[:, 0].max():g}; "
            f"they must run from jmin={first} to jmax={last}, so set those fields to match"
        )
    return atoms


def _as_mixing(C: Any, D: Any) -> tuple[Array, Array] | None:
    if is_omitted(C) and is_omitted(D):
        return None
    if is_omitted(C) or is_omitted(D):
        raise ValueError("kerneloption has only one of C and D; give both, or neither")
    left, right = (
        np.atleast_3d(as_array(f"kerneloption.{n}", m)).copy() for n, m in (("C", C), ("D", D))
    )
    if len(left) != len(right) or max(left.ndim, right.ndim) > 3:
        raise ValueError(
            f"kerneloption.C and D have {len(left)} and {len(right)} rows; give matrices, or pages "
            "of them, with as many rows each"
        )
    return left, right
