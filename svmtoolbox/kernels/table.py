"""The table of kernels. Each is a measure between two points, and a shape applied to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..conventions.inputs import Array, as_array, as_field, as_text, as_vector, default, look_up
from .measures import Differences, Distance, Dot, Function, Measure


def unchanged(s: Array) -> Array:
    return s


def exp(s: Array) -> Array:
    """exp(s), where a positive s can only be rounding."""
    return np.exp(np.minimum(s, 0, out=s), out=s)


@dataclass
class Kernel:
    """k(u, v) = shape(measure(u, v)). A shape may overwrite its argument."""

    measure: Measure
    shape: Callable[[Array], Array] = unchanged
    definite: bool | None = True  # positive semidefinite on any points; None if unknown
    name: str = ""
    cost: float = 2.0  # nanoseconds for one value, roughly

    @property
    def linear(self) -> bool:
        return self.shape is unchanged and isinstance(self.measure, Dot)

    def tuned(self) -> "Kernel":
        """The same kernel with compiled loops, for jobs that repay loading numba."""
        from . import loops

        shape = loops.exp if self.shape is exp else self.shape
        return replace(self, measure=replace(self.measure, tuned=True), shape=shape)

    def tile(self, side: Any, partner: Any, *, check: bool = True) -> Array:
        values = self.shape(self.measure(side, partner))
        bounded = self.definite and isinstance(self.measure, Distance | Differences)
        return self.checked(values) if check and not bounded else values

    def checked(self, values: Array) -> Array:
        if not np.isfinite(values).all():
            raise ValueError(
                f"kernel {self.name!r} is not finite on some pairs of these points; "
                "scale the data (see normalizemeanstd) or change kerneloption"
            )
        return values


def numbers(option: Any, *lengths: int) -> Array:
    values = as_vector("kerneloption", option)
    if lengths and len(values) not in lengths:
        allowed = " or ".join(map(str, sorted(set(lengths))))
        raise ValueError(f"kerneloption has {len(values)} entries; this kernel takes {allowed}")
    return values


def width(option: Any, dimension: int = 1) -> Any:
    """One positive width, or one for each feature."""
    values = numbers(option, 1, dimension)
    if not (values.min() > 1e-150 and values.max() < 1e150):  # their squares must be floats
        raise ValueError(f"kerneloption is {values}; give a positive width, from 1e-150 to 1e150")
    return values if len(values) > 1 else values.item()


def power(degree: float, metric: Any, offset: float) -> Kernel:
    """(u'Mv + offset)^degree."""
    whole = degree >= 0 and degree % 1 == 0

    def shape(s: Array) -> Array:
        if offset:
            s += offset
        if not whole or degree == 0:
            return np.power(s, degree, out=s)
        result = s
        for bit in bin(int(degree))[3:]:  # np.power is ten times slower than repeated squaring
            result = result * result
            if bit == "1":
                result *= s
        return result

    return Kernel(Dot(metric), unchanged if (degree, offset) == (1, 0) else shape, bool(whole))


def poly(option: Any, dimension: int) -> Kernel:
    values = numbers(option, 1, 2, dimension + 1, dimension + 2)
    scales = values[1 : dimension + 1] if len(values) > 1 else 1.0
    return power(values[0], scales**2, 1) if values[0] > 1 else power(1, scales**2, 0)


def polyhomog(option: Any, dimension: int) -> Kernel:
    values = numbers(option)
    scales = values[1:] if len(values) == dimension + 1 else np.append(values, 1)[1]
    return power(values[0], scales**2, 0)


def polymetric(option: Any, dimension: int) -> Kernel:
    metric = as_array("kerneloption.metric", as_field("kerneloption", option, "metric"))
    if np.atleast_2d(metric).shape != (dimension, dimension):
        raise ValueError(
            f"kerneloption.metric has shape {metric.shape}; it must be {(dimension, dimension)}"
        )
    return Kernel(Dot(np.atleast_2d(metric)), definite=None)


def gaussian(option: Any, dimension: int) -> Kernel:
    return Kernel(Distance(0.5 / width(option, dimension) ** 2), exp)


def htrbf(option: Any, dimension: int) -> Kernel:
    a, b = numbers(option, 2)
    width(b)
    if a == 1 and b in (1, 2):
        return Kernel(Differences(1.0, 1) if b == 1 else Distance(1.0), exp)

    def total(x: Array, z: Array) -> Array:
        x, z = np.emath.power(x, a), np.emath.power(z, a)  # complex where a base is negative
        return -np.asarray(sum(np.abs(u[:, None] - v) ** b for u, v in zip(x.T, z.T)))

    return Kernel(Function(total), exp, bool(b <= 2))


def multiquadric(option: Any, dimension: int) -> Kernel:
    return Kernel(Distance(1 / width(option, dimension)), lambda s: np.sqrt(0.1 - s), False)


def radial(shape: Callable[[Array], Array], definite_up_to: float = np.inf) -> "Builder":
    """The slides' kernels of s = -rho/b."""
    return lambda b, dimension: Kernel(Distance(1 / width(b)), shape, dimension <= definite_up_to)


def uniform(option: Any, dimension: int) -> Kernel:
    b = width(option)  # rho is compared with b as it is, so that rho = b counts exactly
    return Kernel(Differences(1.0, 2), lambda s: (s >= -b).astype(float), False)


def fourier(option: Any, dimension: int) -> Kernel:
    b = width(option)

    def factor(u: Array, v: Array) -> Array:
        return np.cosh(np.pi - np.abs(u - v.T) / b % (2 * np.pi)) / np.cosh(np.pi)

    return Kernel(Function(product_rule(factor)))


def sigmoid(option: Any, dimension: int) -> Kernel:
    b, b0, *_ = *numbers(option, 1, 2), 0
    return Kernel(Dot(b), lambda s: np.tanh(s + b0), False)


def hardy(option: Any, dimension: int) -> Kernel:
    b = numbers(option, 1)[0]
    return Kernel(Dot(), lambda s: np.where(s > -1, (s + 1) ** -b, np.nan), False)


def product_rule(factor: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """Extend a kernel of one feature to many, as the product over the features."""

    def product(x: Array, z: Array) -> Array:
        values = np.ones((len(x), len(z)))
        for u, v in zip(x.T, z.T):
            values *= factor(u[:, None], v[:, None])
        return values

    return product


def numerical(option: Any, dimension: int) -> Kernel:
    raise ValueError(
        "kernel 'numerical' is a fixed matrix, but this function must evaluate the kernel on "
        "points; give a kernel's name or a function k(X, Z)"
    )


COSTS = {Differences: 0.2, Function: 10.0}  # for each feature, where no matrix product serves
Builder = Callable[[Any, int], Kernel]

KERNELS: dict[str, Builder] = {
    # The toolbox's
    "gaussian": gaussian,
    "gaussianslow": gaussian,
    "poly": poly,
    "polyhomog": polyhomog,
    "polymetric": polymetric,
    "htrbf": htrbf,
    "multiquadric": multiquadric,
    "jcb": lambda option, dimension: Kernel(Dot()),
    "linear": lambda option, dimension: Kernel(Dot()),
    "numerical": numerical,
    # The slides'
    "gaussian_b": radial(exp),
    "laplace": lambda b, dimension: Kernel(Differences(1 / width(b), 1), exp),
    "cauchy": radial(lambda s: 1 / (1 - s)),
    "hermite": radial(lambda s: (1 + s) * np.exp(s), definite_up_to=2),
    "uniform": uniform,
    "epanechnikov": radial(lambda s: np.maximum(1 + s, 0), definite_up_to=0),
    "fourier": fourier,
    "sigmoid": sigmoid,
    "scalar": lambda b, dimension: power(numbers(b, 1)[0], 1.0, 1),
    "hardy": hardy,
}


def is_numerical(kernel: Any) -> bool:
    return not callable(kernel) and as_text("kernel", default(kernel, "gaussian")) == "numerical"


def make_kernel(kernel: Any, option: Any, dimension: int) -> Kernel:
    """Look up a name, or wrap a function k(X, Z), for points with `dimension` features."""
    if callable(kernel):
        name = getattr(kernel, "__name__", type(kernel).__name__)
        definite = getattr(kernel, "definite", None)  # product_kernel knows
        return Kernel(Function(kernel, takes_sparse=True), unchanged, definite, name, cost=0)
    name = as_text("kernel", default(kernel, "gaussian"))
    if "wav" in name or "frame" in name:
        raise ValueError(
            f"kernel {name!r}: the wavelet and frame kernels are not ported; "
            "pass a function k(X, Z), or a matrix with 'numerical'"
        )
    built = look_up("kernel", name, KERNELS)(default(option, 1), dimension)
    built.name, built.cost = name, 1.7 + dimension * COSTS.get(type(built.measure), 0.04)
    return built
