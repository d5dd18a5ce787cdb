"""The toolbox's toy problems."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..conventions.inputs import as_count, as_scalar, as_text, default, look_up
from ..conventions.results import Result, returns_all
from ..conventions.types import Array, Scalar, Seed, Text
from .bases import DataGrid2D
from .splits import rounded

type Drawn = tuple[Array, Array]
type Generator = np.random.Generator


def _stack(*groups: tuple[float, Array]) -> Drawn:
    labels = [np.full(len(points), float(label)) for label, points in groups]
    return np.vstack([points for _, points in groups]), np.concatenate(labels)


def _blobs(rng: Generator, count: int, sigma: float, *blobs: tuple[float, Any]) -> Drawn:
    return _stack(*((label, rng.normal(centre, sigma, (count, 2))) for label, centre in blobs))


def _gaussian(rng: Generator, n: int, sigma: float) -> Drawn:
    return _blobs(rng, rounded(n / 2), sigma, (1, (0.3, 0.5)), (-1, (-0.3, -0.5)))


def _mixture(rng: Generator, n: int, sigma: float) -> Drawn:
    return _blobs(rng, rounded(n / 3), sigma, (1, (0.3, 0.5)), (-1, (-0.3, -0.5)), (1, (-1, -1)))


def _three_gaussians(rng: Generator, n: int, sigma: float) -> Drawn:
    return _blobs(rng, n, sigma, (1, (1, 1)), (2, (-1, 1)), (3, (0, -1)))


def _cells(rng: Generator, n: int) -> Array:
    corners = [(i, j) for i in range(-2, 2) for j in range(-2, 2)]
    return np.repeat(corners, n // 16, axis=0) + rng.random((n // 16 * 16, 2))


def _checkers(rng: Generator, n: int, sigma: float) -> Drawn:
    x = _cells(rng, n)
    return x, np.floor(x).sum(axis=1) % 2 * 2 - 1


def _cell_class(x: Array) -> Array:
    return 1 + np.minimum(np.floor(x), 1) % 2 @ [1, 2]  # the far edges join the last cells


def _cosexp_class(x: Array) -> Array:
    return np.where(np.cos(np.exp(0.7 * x[:, 0]) / 2) >= x[:, 1], 1.0, -1.0)


def _labelled(x: Array, rule: Callable[[Array], Array]) -> Drawn:
    return x, rule(x)


def _clowns(rng: Generator, n: int, sigma: float) -> Drawn:
    half = rounded(n / 2)
    t = rng.uniform(-3, 3, half)
    smile = np.column_stack([t, t**2 + rng.normal(size=half)])
    x, y = _stack((1, rng.normal((0, 6), sigma, (half, 2))), (-1, smile))
    return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1), y


def _weston(rng: Generator, n: int, sigma: float) -> Drawn:
    x, y = _blobs(rng, rounded(n / 2), 1, (1, (3, 3)), (-1, (3, -0.75)))
    return np.hstack([x * rng.choice([-1, 1], (len(x), 1)), rng.normal(0, 20, (len(x), 8))]), y


def _multires(rng: Generator, n: int, sigma: float) -> Drawn:
    centres = np.repeat([(-1, -1), (-1, -1), (2, 0), (0, 2), (2, 2), (2, 2)], n // 12, axis=0)
    widths = np.repeat([0.8, 0.8, 0.3, 0.3, 0.3, 0.3], n // 12)[:, None]
    return _stack((1, rng.normal(centres, widths)), (-1, rng.normal(-centres, widths)))


def _multires2(rng: Generator, n: int, sigma: float) -> Drawn:
    def ring(count: int, least: float, most: float) -> Array:
        # The squared radius of N(0, 1.5) is exponential, with mean 4.5.
        squared = -4.5 * np.log(rng.uniform(np.exp(-most / 4.5), np.exp(-least / 4.5), count))
        angle = rng.uniform(0, 2 * np.pi, count)
        return np.sqrt(squared)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])

    m = n // 10
    outer = rng.normal(np.repeat([(-4, 0), (0, 4), (4, 0), (0, -4)], m, axis=0), 0.5)
    return _stack(
        (1, ring(m, 0, 0.14)),
        (1, ring(4 * m, 0.64, np.inf)),
        (-1, ring(m, 0.14, 0.64)),
        (-1, outer),
    )


def _carpette(rng: Generator, n: int, sigma: float) -> Drawn:
    x = rng.uniform(-1, 1, (n, 2))
    x = x[np.hypot(*x.T) <= 0.8]
    radius, right = np.hypot(*x.T), x[:, 0] >= 0
    return x, np.where(np.where(radius < 0.5, (radius >= 0.2) & right, ~right), -1.0, 1.0)


@dataclass
class Toy:
    draw: Callable[[Generator, int, float], Drawn]
    sigma: float | None = 1.0  # the default, or None where one is required
    grid: tuple[Any, Any, Callable[[Array], Array]] | None = None  # the test set's ranges and rule
    has_test: bool = True
    least: int = 1  # the count below which its groups would be empty


TOYS = {
    "gaussian": Toy(_gaussian, 0.2),
    "mixture": Toy(_mixture, 0.4, least=2),
    "checkers": Toy(_checkers, least=16),
    "multiclasscheckers": Toy(
        lambda rng, n, sigma: _labelled(_cells(rng, n), _cell_class),
        grid=((-2, 2), (-2, 2), _cell_class),
        least=16,
    ),
    "clowns": Toy(_clowns, None),
    "cosexp": Toy(
        lambda rng, n, sigma: _labelled(rng.uniform((0, -1), (5, 1), (n, 2)), _cosexp_class),
        grid=((0, 5), (-1, 1), _cosexp_class),
    ),
    "multiclassgaussian": Toy(_three_gaussians, None),
    "westonnonlinear": Toy(_weston),
    "gaussianmultires": Toy(_multires, has_test=False, least=12),
    "gaussianmultires2": Toy(_multires2, has_test=False, least=10),
    "carpette": Toy(_carpette),
}


class Samples(Result[Array], outputs="xapp yapp xtest ytest xtest1 xtest2"):
    xapp: Array
    yapp: Array
    xtest: Array
    ytest: Array
    xtest1: Array
    xtest2: Array


@returns_all
def datasets(
    name: Text,
    nbapp: Scalar,
    nbtest: Scalar = 0,
    sigma: Scalar = None,
    *,
    rng: Seed = None,
    nargout: int | None = None,
) -> Samples:
    """Draw a toy problem. All but 'westonnonlinear' (10 features) lie in the plane.

    Parameters
    ----------
    name : str
        Two classes: 'gaussian', 'mixture', 'checkers', 'clowns', 'cosexp', 'carpette',
        'westonnonlinear', and without a test set 'gaussianmultires' and 'gaussianmultires2'.
        More: 'multiclassgaussian' (3 classes), 'multiclasscheckers' (4).
    nbapp, nbtest : int
        About how many points to draw. 'multiclassgaussian' draws that many for each class, and
        'carpette' keeps about half.
    sigma : float, optional
        The standard deviation, for 'gaussian' (0.2 by default), 'mixture' (0.4), 'clowns' and
        'multiclassgaussian' (required).
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    xapp, yapp, xtest, ytest : ndarray, shapes (n, d), (n,), (m, d), (m,)
        Unused outputs are empty.
    xtest1, xtest2 : ndarray
        For 'cosexp' and 'multiclasscheckers', the grid that `xtest` lists, as in `DataGrid2D`.

    Examples
    --------
    >>> xapp, yapp = datasets("checkers", 160, rng=0, nargout=2)
    >>> xapp.shape, float(yapp.sum())
    ((160, 2), 0.0)
    """
    toy, generator = look_up("name", name, TOYS), np.random.default_rng(rng)
    title, empty = as_text("name", name), (np.empty((0, 0)), np.empty(0))
    training, test = as_count("nbapp", nbapp), as_count("nbtest", default(nbtest, 0))
    if default(sigma, toy.sigma) is None:
        raise ValueError(f"sigma is required for {title!r}; give a standard deviation")
    deviation = as_scalar("sigma", default(sigma, toy.sigma), least=0)

    def draw(argument: str, count: int) -> Drawn:
        x, y = toy.draw(generator, count, deviation) if count else empty
        if count and not len(y):
            raise ValueError(
                f"{argument} is {count}, for which {title!r} draws no point; "
                f"give at least {max(toy.least, count + 1)}"
            )
        return x, y

    (xapp, yapp), xtest1, xtest2 = draw("nbapp", training), empty[0], empty[0]
    if test and toy.grid:
        vx, vy = (np.linspace(low, high, int(np.sqrt(test))) for low, high in toy.grid[:2])
        xtest, xtest1, xtest2 = DataGrid2D(vx, vy, nargout=3)
        ytest = toy.grid[2](xtest)
    else:
        xtest, ytest = draw("nbtest", test * toy.has_test)
    return Samples(xapp=xapp, yapp=yapp, xtest=xtest, ytest=ytest, xtest1=xtest1, xtest2=xtest2)
