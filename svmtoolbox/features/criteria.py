"""The one table of criteria. Each is a product of bounds on the error, so lower is better."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conventions.types import Array, Index
from ..core.classification import classify, classify_squared
from ..core.fit import Fit
from ..core.oneclass import smallest_sphere
from ..core.regression import regress_squared
from ..kernels.gram import Gram
from ..solvers.settings import Settings
from .space import Sensitivity, Space

RIDGE, SCALING_RIDGE = 1e-7, 1e-10  # the toolbox's
SETTINGS = Settings("smo", 1e-7)  # close scores are told apart by their last digits


@dataclass
class Machine:
    """`svmclassL2`; or `svmregL2` if there is an `epsilon`; or `svmclass` if not `squared`."""

    y: Array
    cost: float
    epsilon: float | None = None
    eta: float = 1e-3  # smooths the span
    squared: bool = True

    @property
    def softness(self) -> float:
        return self.squared / self.cost

    def train(self, gram: Gram, start: Array | None) -> Fit:
        if self.epsilon is not None:
            return regress_squared(
                gram, self.y, self.cost, self.epsilon, RIDGE, None, SETTINGS, start
            )
        train, ridge = (classify_squared, RIDGE) if self.squared else (classify, SCALING_RIDGE)
        return train(gram, self.y, np.full(len(self.y), self.cost), ridge, None, SETTINGS, start)


@dataclass
class Trained:
    """A machine in a space: its weights `v` and the sphere's `beta`, on the `rows` with any."""

    machine: Machine
    space: Space
    fit: Fit
    sphere: Fit | None
    rows: Index
    v: Array
    beta: Array

    @cached_property
    def block(self) -> Array:
        return self.space.block(self.rows)

    def support_block(self, block: Array) -> tuple[Index, Array]:
        """The support vectors among the `rows`, and K + I / C between them."""
        own = self.v.nonzero()[0]
        return own, block[np.ix_(own, own)] + self.machine.softness * np.eye(len(own))


def bordered_inverse(matrix: Array) -> Array:
    """The leading block of the inverse of [M 1; 1' 0]."""
    border = np.full((len(matrix), 1), np.abs(matrix).max(initial=0) or 1.0)
    return (
        np.linalg.inv(np.block([[matrix, border], [border.T, 0]]))[:-1, :-1]
        if len(matrix)
        else matrix
    )


def spans(matrix: Array, sizes: Array, eta: float) -> tuple[Array, Array]:
    """The smoothed squared span of each support vector, and the inverse that it comes from."""
    inverse = bordered_inverse(matrix + np.diag(eta / sizes))
    return 1 / inverse.diagonal() - eta / sizes, inverse


# A bound's value is that of its formula with K replaced by `block`; with None, that of the optimum.
def _dual(t: Trained, block: Array | None) -> float:
    if block is None:
        return t.fit.objective
    squared_norm = t.v @ block @ t.v + t.machine.softness * t.v @ t.v
    return (
        t.machine.y[t.rows] @ t.v - (t.machine.epsilon or 0) * np.abs(t.v).sum() - squared_norm / 2
    )


def _radius(t: Trained, block: Array | None) -> float:
    if block is None:
        return t.sphere.objective if t.sphere else np.nan
    return float(t.beta @ (block.diagonal() - block @ t.beta + t.machine.softness * (1 - t.beta)))


def _span(t: Trained, block: Array | None) -> float:
    own, matrix = t.support_block(t.block if block is None else block)
    sizes = np.abs(t.v[own])
    return float(sizes @ spans(matrix, sizes, t.machine.eta)[0])


def _outer(t: Trained, left: Array, right: Array, diagonal: Array | None = None) -> Sensitivity:
    return Sensitivity(
        t.rows, 0 * t.v if diagonal is None else diagonal, left[:, None], right[:, None]
    )


def _through_weights(t: Trained, worth: Array | float) -> Sensitivity:
    """The sensitivity of sum(worth abs(v)), as the weights follow K."""
    (own, matrix), response = t.support_block(t.block), np.zeros(len(t.v))
    response[own] = bordered_inverse(matrix + RIDGE * np.eye(len(own))) @ (
        worth * np.sign(t.v[own])
    )
    return _outer(t, -response, t.v)


def _span_sensitivity(t: Trained) -> Sensitivity:
    (own, matrix), eta = t.support_block(t.block), t.machine.eta
    sizes = np.abs(t.v[own])
    squared, inverse = spans(matrix, sizes, eta)
    factor = np.zeros((len(t.v), len(own)))
    factor[own] = inverse * (np.sqrt(sizes) / inverse.diagonal())
    moved = _through_weights(t, squared + eta * (sizes - (factor[own] ** 2).sum(axis=1)) / sizes**2)
    return Sensitivity(
        t.rows, 0 * t.v, np.hstack([factor, moved.left]), np.hstack([factor, moved.right])
    )


@dataclass(frozen=True)
class Bound:
    value: Callable[[Trained, Array | None], float]
    sensitivity: Callable[[Trained], Sensitivity]
    affine: bool = False  # in K, while the weights are held


BOUNDS = {
    "J": Bound(_dual, lambda t: _outer(t, -t.v / 2, t.v), affine=True),  # the dual objective
    "W": Bound(lambda t, block: 2 * _dual(t, block), lambda t: _outer(t, -t.v, t.v), affine=True),
    "R": Bound(_radius, lambda t: _outer(t, -t.beta, t.beta, t.beta), affine=True),  # squared
    "A": Bound(lambda t, _: float(np.abs(t.v).sum()), lambda t: _through_weights(t, 1.0)),
    "T": Bound(_span, _span_sensitivity),
}


@dataclass(frozen=True)
class Criterion:
    """The product of the bounds whose letters make its `name`."""

    name: str

    @property
    def bounds(self) -> list[Bound]:
        return [BOUNDS[letter] for letter in self.name]

    def train(self, machine: Machine, space: Space, near: Trained | None = None) -> Trained:
        """Solve what the criterion needs, starting from a solution that is `near`."""
        gram, size, sphere = space.gram(), len(machine.y), None
        fit = machine.train(gram, near.fit.variables if near else None)
        v = fit.dense_weights(size)
        beta = 0 * v
        if "R" in self.name:
            start = near.sphere.variables if near and near.sphere else None
            sphere = smallest_sphere(gram, machine.softness, SETTINGS, start)
            beta = sphere.variables
        rows = np.flatnonzero((v != 0) | (beta != 0))
        return Trained(machine, space, fit, sphere, rows, v[rows], beta[rows])

    def value(self, trained: Trained, block: Array | None = None) -> float:
        return math.prod(bound.value(trained, block) for bound in self.bounds)

    def sensitivity(self, trained: Trained) -> Sensitivity:
        """By the product rule."""
        parts = [bound.sensitivity(trained) for bound in self.bounds]
        if len(parts) == 1:
            return parts[0]
        (p, q), (u, v) = parts, (bound.value(trained, None) for bound in self.bounds)
        left, right = np.hstack([v * p.left, u * q.left]), np.hstack([p.right, q.right])
        return Sensitivity(trained.rows, v * p.diagonal + u * q.diagonal, left, right)

    def slopes(self, trained: Trained) -> Array:
        """The derivative in the weight of each column's term, as the machine is trained anew."""
        return trained.space.differentiable().slopes(self.sensitivity(trained))
