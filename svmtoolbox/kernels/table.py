"""The table of kernels. Each is a measure between two points, and a shape applied to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..conventions.errors import worded
from ..conventions.inputs import as_array, as_text, as_vector, default, look_up
from ..conventions.structs import as_field
from ..conventions.types import Array, KernelLike, OptionLike, Points
from .distances import Differences, Distance
from .kernel import Kernel, exp, unchanged
from .measures import Dot, Function, Precomputed
from .wavelet import TensorWavelet
from .widths import SCALED, asks_for_scale

type Builder = Callable[[Any, int], Kernel]  # from the option and the number of features


def numbers(option: OptionLike, *lengths: int, finite: bool = True) -> Array:
    values = as_vector("kerneloption", option, finite=finite)
    if lengths and len(values) not in lengths:
        allowed = " or ".join(map(str, sorted(set(lengths))))
        raise ValueError(f"kerneloption has {len(values)} entries; this kernel takes {allowed}")
    return values


def width(option: OptionLike, dimension: int = 1) -> Array | float:
    """One positive width, or one for each feature. A width of inf drops its feature."""
    values = numbers(option, 1, dimension, finite=False)
    if not all(
        1e-150 < v < 1e150 or v == np.inf for v in values.tolist()
    ):  # squares must be floats
        raise ValueError(
            f"kerneloption is {values}; give a positive width, from 1e-150 to 1e150, or inf"
        )
    return values if len(values) > 1 else values.item()


def _power(degree: float, offset: float, s: Array) -> Array:
    if offset:
        s += offset
    if degree <= 0 or degree % 1:
        return np.power(s, degree, out=s)
    result = s
    for bit in bin(int(degree))[3:]:  # np.power is ten times slower than repeated squaring
        result = result * result
        if bit == "1":
            result *= s
    return result


def power(degree: float, metric: Array | float, offset: float) -> Kernel:
    """(u'Mv + offset)^degree."""
    shape = unchanged if (degree, offset) == (1, 0) else partial(_power, degree, offset)
    return Kernel(Dot(metric), shape, definite=bool(degree >= 0 and degree % 1 == 0))


def poly(option: OptionLike, dimension: int) -> Kernel:
    values = numbers(option, 1, 2, dimension + 1, dimension + 2)
    scales = values[1 : dimension + 1] if len(values) > 1 else 1.0
    degree = max(values[0], 1)
    kernel = power(degree, scales**2, float(degree > 1))
    kernel.derivative = partial(_power_derivative, degree)
    return kernel


def _power_derivative(degree: float, s: Array) -> Array:
    return degree * _power(degree - 1, 1, s) if degree > 1 else np.ones_like(s)


def polyhomog(option: OptionLike, dimension: int) -> Kernel:
    values = numbers(option)
    scales = values[1:] if len(values) == dimension + 1 else np.append(values, 1)[1]
    return power(values[0], scales**2, 0)


def polynomial(option: OptionLike, dimension: int) -> Kernel:
    degree, gamma, coef0 = numbers(option, 3)
    kernel = power(degree, gamma, coef0)
    kernel.definite = bool(kernel.definite and gamma >= 0 and (coef0 >= 0 or not degree))
    return kernel


def polymetric(option: OptionLike, dimension: int) -> Kernel:
    given = as_array("kerneloption.metric", as_field("kerneloption", option, "metric"))
    metric = np.array(given, ndmin=2)
    if metric.shape != (dimension, dimension):
        raise ValueError(
            f"kerneloption.metric has shape {given.shape}; it must be {(dimension, dimension)}"
        )
    return Kernel(Dot(metric), definite=None, option={"metric": metric})


def linear(option: OptionLike, dimension: int) -> Kernel:
    return Kernel(
        Dot(), derivative=np.ones_like, option=1.0
    )  # the option is ignored, whatever it is


def gaussian(option: OptionLike, dimension: int) -> Kernel:
    return Kernel(
        Distance(0.5 / width(option, dimension) ** 2), exp, decreasing=True, derivative=exp
    )


def _heavy_tailed(a: float, b: float, x: Array, z: Array) -> Array:
    x, z = np.emath.power(x, a), np.emath.power(z, a)  # complex where a base is negative
    return -np.asarray(sum(np.abs(u[:, None] - v) ** b for u, v in zip(x.T, z.T)))


def htrbf(option: OptionLike, dimension: int) -> Kernel:
    a, b = numbers(option, 2)
    width(b)
    if a == 1 and b in (1, 2):
        return Kernel(Differences(1.0, 1) if b == 1 else Distance(1.0), exp, decreasing=True)
    measure = Function(partial(_heavy_tailed, a, b))
    return Kernel(measure, exp, definite=bool(b <= 2), decreasing=bool(a > 0))


# The shapes of the radial kernels take s = -rho / b.
def _multiquadric(s: Array) -> Array:
    return np.sqrt(0.1 - s)


def _cauchy(s: Array) -> Array:
    return 1 / (1 - s)


def _hermite(s: Array) -> Array:
    return (1 + s) * np.exp(s)


def _epanechnikov(s: Array) -> Array:
    return np.maximum(1 + s, 0)


def multiquadric(option: OptionLike, dimension: int) -> Kernel:
    measure = Distance(1 / width(option, dimension))
    return Kernel(measure, _multiquadric, definite=False, increasing=True)


def radial(
    shape: Callable[[Array], Array], *, definite_up_to: float = np.inf, decreasing: bool = True
) -> Builder:
    return lambda b, dimension: Kernel(
        Distance(1 / width(b)), shape, dimension <= definite_up_to, decreasing
    )


def laplace(option: OptionLike, dimension: int) -> Kernel:
    return Kernel(Differences(1 / width(option), 1), exp, decreasing=True)


def _within(b: float, s: Array) -> Array:
    return (s >= -b).astype(float)


def uniform(option: OptionLike, dimension: int) -> Kernel:
    # rho is compared with b as it is, so that rho = b counts exactly.
    shape = partial(_within, float(width(option)))
    return Kernel(Differences(1.0, 2), shape, definite=False, decreasing=True)


def product_rule(factor: Callable[[Array, Array], Array], x: Array, z: Array) -> Array:
    """Extend a kernel of one feature to many, as the product over the features."""
    values = np.ones((len(x), len(z)))
    for u, v in zip(x.T, z.T):
        values *= factor(u[:, None], v[:, None])
    return values


def _fourier(b: float, u: Array, v: Array) -> Array:
    return np.cosh(np.pi - np.abs(u - v.T) / b % (2 * np.pi)) / np.cosh(np.pi)


def fourier(option: OptionLike, dimension: int) -> Kernel:
    return Kernel(Function(partial(product_rule, partial(_fourier, float(width(option))))))


def _sigmoid(b: float, b0: float, s: Array) -> Array:
    return np.tanh(b * s + b0)


def sigmoid(option: OptionLike, dimension: int) -> Kernel:
    b, b0, *_ = *numbers(option, 1, 2), 0
    return Kernel(Dot(steepness=abs(b)), partial(_sigmoid, b, b0), definite=False)


def _hardy(b: float, s: Array) -> Array:
    return np.where(s > -1, (s + 1) ** -b, np.nan)


def hardy(option: OptionLike, dimension: int) -> Kernel:
    return Kernel(Dot(steepness=1), partial(_hardy, numbers(option, 1)[0]), definite=False)


def tensorwavkernel(option: OptionLike, dimension: int) -> Kernel:
    measure = TensorWavelet.of(option)
    return Kernel(measure, option=measure.option)


def numerical(option: OptionLike, dimension: int) -> Kernel:
    raise ValueError(
        "kernel 'numerical' is a fixed matrix, but this function must evaluate the kernel on "
        "points; give a kernel's name" + worded(" or a function k(X, Z)", "")
    )


KERNELS: dict[str, Builder] = {
    # The toolbox's
    "gaussian": gaussian,
    "gaussianslow": gaussian,
    "poly": poly,
    "polyhomog": polyhomog,
    "polymetric": polymetric,
    "htrbf": htrbf,
    "multiquadric": multiquadric,
    "jcb": linear,
    "linear": linear,
    "numerical": numerical,
    "tensorwavkernel": tensorwavkernel,
    # The slides'
    "gaussian_b": radial(exp),
    "laplace": laplace,
    "cauchy": radial(_cauchy),
    "hermite": radial(_hermite, definite_up_to=2, decreasing=False),
    "uniform": uniform,
    "epanechnikov": radial(_epanechnikov, definite_up_to=0),
    "fourier": fourier,
    "sigmoid": sigmoid,
    "scalar": lambda b, dimension: power(numbers(b, 1)[0], 1.0, 1),
    "hardy": hardy,
    # scikit-learn's
    "polynomial": polynomial,
}


MISTAKEN = {
    **dict.fromkeys(
        ["wavelet", "frame", "wavelet2d", "radialwavelet2d"],
        "never worked in the release, and is not ported; "
        "use 'tensorwavkernel', or a matrix with 'numerical'",
    ),
    "rbf": "is scikit-learn's name; use 'gaussian', whose kerneloption is sigma = "
    "1 / sqrt(2 gamma), or 'scale'. Or use 'gaussian_b', whose kerneloption is 1 / gamma",
    "precomputed": "is scikit-learn's name; use 'numerical', with the kernel matrix as "
    "kerneloption.matrix, and [] for the points",
}
SCALE_IS_FOR_TRAINING = (
    "kerneloption 'scale' is measured on training points, so only a trainer takes it; give the "
    "number that it chose, fit.kerneloption. For 'gaussian', that is sqrt(d v / 2), with d "
    "features and the variance v of all the training entries"
)
NO_WIDTH = "kerneloption 'scale' is a width, but kernel {!r} has none; give its option as numbers"


def is_numerical(kernel: KernelLike) -> bool:
    return not callable(kernel) and as_text("kernel", default(kernel, "gaussian")) == "numerical"


def given_matrix(option: OptionLike) -> Array:
    """The matrix of kernel 'numerical', not copied and not yet checked."""
    return as_array("kerneloption.matrix", as_field("kerneloption", option, "matrix"), finite=False)


def precomputed(matrix: Array) -> Kernel:
    """The kernel whose points are the numbers of the rows and the columns of `matrix`."""
    return Kernel(Precomputed(matrix), definite=None, name="numerical")


def make_kernel(kernel: KernelLike, option: OptionLike, dimension: int, *sets: Points) -> Kernel:
    """Look up a name, or wrap a function k(X, Z), for `sets` of points of a `dimension`."""
    if callable(kernel):
        return Kernel(
            Function(kernel, takes_sparse=True),
            definite=getattr(kernel, "definite", None),  # product_kernel knows
            name=getattr(kernel, "__name__", type(kernel).__name__),
            cost=0,
            function=kernel,
        )
    name, option = as_text("kernel", default(kernel, "gaussian")), default(option, 1)
    if name in MISTAKEN:
        raise ValueError(f"kernel {name!r} {MISTAKEN[name]}")
    if asks_for_scale(option) and look_up("kernel", name, KERNELS) is not linear:
        raise ValueError(SCALE_IS_FOR_TRAINING if name in SCALED else NO_WIDTH.format(name))
    built = look_up("kernel", name, KERNELS)(option, dimension)
    built.measure = built.measure.spanning(*sets) if sets else built.measure
    built.name, built.cost = name, built.measure.cost(dimension)
    if built.option is None:
        values = numbers(option, finite=False)
        built.option = values.item() if len(values) == 1 else values.copy()
    return built
