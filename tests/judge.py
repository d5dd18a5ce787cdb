"""An optimality check that shares no code with the package, in extended precision."""

from fractions import Fraction

import numpy as np
from scipy.spatial.distance import cdist

EPS = np.finfo(float).eps
exact = np.vectorize(Fraction, otypes=[object])


class LinearMatrix(np.ndarray):
    """x @ z.T, whose products sum the primal weights in rational arithmetic."""

    factors = None  # what is derived from it is an ordinary matrix

    def __matmul__(self, w):
        if self.factors is None or np.ndim(w) != 1:
            return np.asarray(self) @ w
        x, z = self.factors
        primal = exact(np.asarray(w, float)[w != 0]) @ exact(z[w != 0]) + np.zeros(z.shape[1], int)
        return x @ primal.astype(float)


def kernel_matrix(x, z, kernel, option):
    u, v = np.asarray(x, np.longdouble), np.asarray(z, np.longdouble)
    if kernel == "linear":
        matrix = (u @ v.T).view(LinearMatrix)
        matrix.factors = u, np.asarray(z, float)
        return matrix
    if kernel in ("poly", "sigmoid"):
        return (u @ v.T + 1) ** int(option) if kernel == "poly" else np.tanh(option * (u @ v.T))
    power = 1 if kernel == "laplace" else 2
    rho = sum(np.abs(a[:, None] - b) ** power for a, b in zip(u.T, v.T))
    return {
        "gaussian": lambda: np.exp(-rho / (2 * option**2)),
        "laplace": lambda: np.exp(-rho / option),
        "cauchy": lambda: 1 / (1 + rho / option),
        "epanechnikov": lambda: np.maximum(0, 1 - rho / option),
    }[kernel]()


def diagonal(x, kernel, option):
    squares = np.square(np.asarray(x, np.longdouble)).sum(axis=1)
    return {"linear": squares, "poly": (squares + 1) ** int(min(option, 9))}.get(
        kernel, 0 * squares + 1
    )


class BandedMatrix:
    """A kernel matrix that is too large to hold, in float64. It has products, and `np.abs`."""

    def __init__(self, x, kernel, option, absolute=False):
        self.x, self.kernel, self.option, self.absolute = x, kernel, option, absolute

    def __len__(self):
        return len(self.x)

    def __array_ufunc__(self, function, *_):
        assert function is np.abs
        return BandedMatrix(self.x, self.kernel, self.option, absolute=True)

    def _band(self, u, v):
        if self.kernel in ("linear", "poly"):
            values = u @ v.T if self.kernel == "linear" else (u @ v.T + 1) ** int(self.option)
            return np.abs(values) if self.absolute else values
        rho = cdist(u, v, "cityblock" if self.kernel == "laplace" else "sqeuclidean")
        rho /= 2 * self.option**2 if self.kernel == "gaussian" else self.option
        return 1 / (1 + rho) if self.kernel == "cauchy" else np.exp(-rho)

    def __matmul__(self, w):
        z, w = self.x[w != 0], w[w != 0]
        return np.concatenate(
            [self._band(u, z) @ w for u in np.array_split(self.x, len(self.x) // 50)]
        )


def allowance(K, w, scale=1.0, others=0.0):
    """The promised violation: 1e-6 of the scale, or a small multiple of rounding."""
    rounding = EPS * float((np.abs(K) @ np.abs(w) + others).max(initial=0))
    if getattr(K, "factors", None):  # the sum is exact, but the weights' own digits end
        return 1e-6 * scale + min(16 * rounding, 1e-3 * scale)
    assert rounding <= 1.01e-3 * scale
    return 1e-6 * scale + 16 * rounding


def violation(slope, alpha, upper):
    """How far slope is from >= 0 at 0, <= 0 at the upper bound, and 0 between."""
    assert (alpha >= 0).all() and (alpha <= upper).all()
    return float(max((-slope)[alpha < upper].max(initial=0), slope[alpha > 0].max(initial=0)))


def least_violation(gradient, signs, alpha, upper):
    """Over all values of the multiplier of the one equality."""
    low, high = alpha > 1e-9 * upper, alpha < (1 - 1e-9) * upper
    rises, falls = np.where(signs > 0, high, low), np.where(signs > 0, low, high)
    return ((-gradient)[rises].max(initial=-np.inf) + gradient[falls].max(initial=-np.inf)) / 2


def multiplier(slope, alpha, upper, guess):
    """The number nearest `guess` among those that, added to the slopes, violate least."""
    least, most = (-slope)[alpha < upper].max(initial=-np.inf), (-slope)[alpha > 0].min()
    return float(np.clip(guess, least, most) if least <= most else (least + most) / 2)


def assert_balanced(w, phi, rhs=0.0, sizes=None):
    terms = np.abs(w if sizes is None else sizes) @ np.abs(phi) + 1e-6 * np.abs(w).max(
        initial=0
    ) * np.abs(phi).max(axis=0)
    assert (np.abs(w @ phi - rhs) <= 1e-6 * terms).all()


def expand(values, pos, size):
    full = np.zeros(size)
    full[pos] = np.ravel(values)
    return full


def _outputs(K, w, b, phi, sizes=None):
    phi, b = np.ones((len(w), 1)) if phi is None else phi, np.asarray(b).ravel()
    assert_balanced(w, phi, sizes=sizes)
    return K @ w + phi.astype(np.longdouble) @ b, np.abs(phi) @ np.abs(b)


def assert_classifier(K, y, C, ridge, pos, w, b, phi=None, margin=1.0):
    w = expand(w, pos, len(y))
    f, others = _outputs(K, w, b, phi)
    slope = y * f + ridge * y * w - margin
    assert violation(slope, y * w, C) <= allowance(K, w, abs(margin), others)


def assert_regressor(K, y, C, epsilon, ridge, alpha, b, phi=None):
    """`alpha` lists the multipliers of the points above the tube, then of those below."""
    alpha = np.ravel(alpha)
    w = alpha[: len(y)] - alpha[len(y) :]
    sizes = alpha[: len(y)] + alpha[len(y) :]
    f, others = _outputs(K, w, b, phi, sizes)
    slope = np.append(f - y, y - f) + epsilon + ridge * alpha
    scale = y.std() if np.ptp(y) else abs(y[0]) or epsilon or 1
    assert violation(slope, alpha, C) <= allowance(K, sizes, scale, others + np.abs(y) + epsilon)


def dual_objective(K, y, ridge, w):
    """The minimised objective of the classifier's dual, at signed weights for all points."""
    return float(w @ (K @ w) / 2 + ridge * (w @ w) / 2 - y @ w)
