"""Random problems of every hard kind, each a function of its seed, and their judgement."""

import warnings
from dataclasses import dataclass

import judge
import numpy as np

import svmtoolbox as svm

SOLVERS = ["auto", "cvxopt", "activeset", "smo", "simplex"]
MACHINES = ["class", "class", "class", "reg", "reg", "L2", "nu", "nureg", "oneclass", "qp", "joint"]
# Both sides of each switch in "auto": cvxopt at 250, one block at 300, the whole matrix at 1500.
SIZES = [2, 3, 5, 8, 13, 30, 60, 120, 250, 251, 300, 301, 700, 1500, 1501]
ODDS = np.array([2, 2, 4, 6, 10, 14, 14, 10, 3, 3, 1.5, 1.5, 0.8, 0.2, 0.3])


@dataclass
class Case:
    machine: str
    solver: str
    x: np.ndarray
    y: np.ndarray
    target: np.ndarray
    C: float
    ridge: float
    kernel: str
    option: float
    phi: np.ndarray | None
    fraction: float
    start: np.ndarray | None

    @property
    def convex(self):
        return self.kernel not in ("sigmoid", "epanechnikov")

    def matrix(self):
        if len(self.x) > 2401:
            return judge.BandedMatrix(self.x, self.kernel, self.option)
        return judge.kernel_matrix(self.x, self.x, self.kernel, self.option)

    def save(self, path):
        np.savez_compressed(path, **{k: v for k, v in vars(self).items() if v is not None})

    @classmethod
    def load(cls, path):
        with np.load(path) as stored:
            fields = {k: v if v.ndim else v.item() for k, v in stored.items()}
        return cls(**{"phi": None, "start": None, **fields})

    def __str__(self):
        basis = 0 if self.phi is None else self.phi.shape[1]
        return (
            f"{self.machine} {self.solver} {self.x.shape} |x|={np.abs(self.x).max():.0e} "
            f"{self.kernel}({self.option:.1g}) C={self.C:.0e} ridge={self.ridge:.0e} "
            f"basis={basis} warm={self.start is not None}"
        )


def draw(seed, *, largest=np.inf, size=None, mild=False):
    """A problem. `mild` keeps to scales at which an optimum can always be certified."""
    rng = np.random.default_rng(seed)
    odds = ODDS * (np.array(SIZES) <= largest)
    drawn, dimension = rng.choice(SIZES, p=odds / odds.sum()), rng.choice([1, 2, 2, 3, 6, 20])
    size = size or drawn
    x = rng.normal(size=(size, dimension))
    kind = rng.choice(["plain", "plain", "duplicates", "lattice", "rank one"])
    if kind == "duplicates":
        x = x[rng.integers(size // 2 + 1, size=size)]
    elif kind == "lattice":
        x = np.round(x)
    elif kind == "rank one":
        x = np.outer(x[:, 0], rng.normal(size=dimension))
    target = np.sin(2 * x[:, 0]) + x[:, -1] / 2 + rng.choice([0, 0.1, 1]) * rng.normal(size=size)
    y = np.where(target > np.quantile(target, rng.choice([0.5, 0.5, 0.9])), 1.0, -1.0)
    y[:2] = 1, -1
    phi = _basis(rng, x) if rng.random() < 0.3 else None

    wild = not mild and rng.random() < 0.6
    unit = 10 ** rng.uniform(-6, 6) if wild and rng.random() < 0.7 else 1.0
    x = x * (unit if rng.random() < 0.7 else unit ** rng.random(dimension))
    kernel = rng.choice(
        ["gaussian", "linear", "poly", "laplace", "cauchy", "sigmoid", "epanechnikov"],
        p=[0.35, 0.25, 0.15, 0.07, 0.08, 0.05, 0.05],
    )
    width = unit * np.sqrt(dimension) * 10 ** rng.uniform(*((-3, 3) if wild else (-0.7, 0.5)))
    options = {
        "poly": rng.integers(2, 4),
        "sigmoid": width**-2,
        "gaussian": width,
        "laplace": width,
    }
    C = 10 ** rng.uniform(*((-8, 12) if wild and rng.random() < 0.7 else (-2, 3)))
    machine, solver = rng.choice(MACHINES), rng.choice(SOLVERS, p=[0.4, 0.1, 0.1, 0.3, 0.1])
    if size > (120 if solver == "simplex" else 401) and solver != "smo":
        solver = "auto"
    return Case(
        str(machine),
        str(solver),
        x,
        y,
        target * (10 ** rng.uniform(-6, 6) if wild and rng.random() < 0.3 else 1),
        np.inf if not mild and rng.random() < 0.04 else C,
        rng.choice([0, 0, 1e-9, 1e-7, 1e-3, 1]),
        str(kernel),
        float(options.get(kernel, width**2)),
        phi,
        rng.uniform(0.02, 1),
        rng.uniform(-0.5, 1.5, size) * min(C, 1e6) if rng.random() < 0.15 else None,
    )


def _basis(rng, x):
    ones = np.ones((len(x), 1))
    return [
        np.hstack([ones, x[:, :4]]),
        x[:, :1] + 0.5,
        np.hstack([ones, x[:, :1], 3 * x[:, :1] - 1, 0 * ones]),
        np.hstack([1e5 * ones, 1e-5 * np.cos(x[:, :2])]),
        np.eye(3)[rng.integers(3, size=len(x))],
    ][rng.integers(5)]


def solve_and_judge(case):
    """Train the case's machine, and assert that its answer is optimal."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        expected = "the classes overlap|.* identity to rounding" + (
            "" if case.convex else "|.* is indefinite"
        )
        warnings.filterwarnings("ignore", expected, svm.SVMWarning)
        return JUDGES[case.machine](case, case.matrix())


def has_no_solution(case, error):
    """Whether a ValueError is one that this problem may rightly get."""
    unbounded = any(text in str(error) for text in ("has no solution", "is unbounded"))
    if unbounded:
        return (
            not (case.ridge and case.convex)
            and np.inf == case.C
            or (case.machine == "L2" and not case.convex)
        )
    if "largest nu" in str(error):
        return case.phi is not None
    return "cannot be normalised" in str(error) and not case.x.any(axis=1).all()


def classify(c, trainer=svm.svmclass):
    return trainer(c.x, c.y, c.C, c.ridge, c.kernel, c.option, 0, c.phi, c.start, solver=c.solver)


def _class(c, K):
    fit = classify(c)
    judge.assert_classifier(K, c.y, c.C, c.ridge, fit.pos, fit.w, fit.w0, c.phi)
    return fit


def _L2(c, K):
    fit = classify(c, svm.svmclassL2)
    judge.assert_classifier(K, c.y, np.inf, c.ridge + 1 / c.C, fit.pos, fit.w, fit.b, c.phi)


def _nu(c, K):
    nu = c.fraction * 2 * min(np.mean(c.y > 0), np.mean(c.y < 0))
    fit = svm.svmnuclass(c.x, c.y, nu, c.ridge, c.kernel, c.option, 0, c.phi, solver=c.solver)
    judge.assert_classifier(K, c.y, 1 / len(c.y), c.ridge, fit.pos, fit.w, fit.b, c.phi, fit.rho)
    assert abs(fit.alpha.sum() - nu) < 1e-9 * nu


def tube(c):
    return c.target.std() * max(c.fraction - 0.2, 0) ** 2


def _reg(c, K):
    epsilon = tube(c)
    start = None if c.start is None else np.append(c.start, c.start[::-1])
    arguments = c.x, c.target, c.C, epsilon, c.kernel, c.option, c.ridge, 0, c.phi
    fit = svm.svmreg(*arguments, alphainit=start, solver=c.solver)
    judge.assert_regressor(K, c.target, c.C, epsilon, c.ridge, fit.alpha, fit.b, c.phi)


def _nureg(c, K):
    C, size = min(c.C, 1e12), len(c.y)
    fit = svm.svmnureg(c.x, c.target, C, c.fraction, c.kernel, c.option, c.ridge, solver=c.solver)
    alpha = np.roll(fit.alpha, size)
    alpha = C * np.where(np.isclose(alpha, 1 / size, rtol=1e-15, atol=0), 1 / size, alpha)
    # The tube may be wider than the multiplier, by what the ridge lets a free point lie outside.
    f = K @ (alpha[:size] - alpha[size:]) + fit.b
    slope = np.append(f - c.target, c.target - f) + c.ridge * alpha
    epsilon = judge.multiplier(slope, alpha, C * (1 / size), fit.epsilon)
    judge.assert_regressor(K, c.target, C * (1 / size), epsilon, c.ridge, alpha, fit.b)
    allowed = judge.allowance(K, alpha[:size] + alpha[size:], np.abs(c.target).max() or 1)
    assert -allowed <= fit.epsilon - epsilon <= c.ridge * alpha.max() + allowed
    assert abs(fit.alpha.sum() - c.fraction) < 1e-9


def _oneclass(c, K):
    fit = svm.svmoneclass(c.x, c.kernel, c.option, c.fraction, 0, c.start, solver=c.solver)
    G, alpha = (
        K / np.sqrt(np.outer(K.diagonal(), K.diagonal())),
        judge.expand(fit.alpha, fit.pos, len(K)),
    )
    slope, upper = G @ alpha + 1e-8 * alpha, 1 / (c.fraction * len(K))
    rho = judge.multiplier(slope, alpha, upper, fit.rho)
    allowed = judge.allowance(G, alpha, abs(rho))
    assert judge.violation(slope + rho, alpha, upper) <= allowed
    # The offset moves by as much as it takes for the free support vectors to count as inside.
    assert -allowed <= fit.rho - rho <= 1e-8 * alpha.max() + allowed + 32 * judge.EPS
    assert np.mean(G @ alpha + fit.rho < 0) <= c.fraction
    assert abs(alpha.sum() - 1) < 1e-9


def _qp(c, K):
    """A general linear term, and equalities that some point of the box is known to satisfy."""
    H = (K * np.outer(c.y, c.y)).astype(float)
    A = c.y[:, None] * (1 if c.phi is None else c.phi)
    b = min(c.C, 1) * (np.arange(len(H)) % 3 / 2) @ A
    fit = svm.monqp(H, c.target, A, b, c.C, c.ridge, xinit=c.start, solver=c.solver)
    z = judge.expand(fit.xnew, fit.pos, len(H))
    slope = H.astype(np.longdouble) @ z + c.ridge * z - c.target + A @ fit.lambda_
    scale = np.abs(c.target).max() or np.inf
    allowed = judge.allowance(H, z, scale, np.abs(A) @ np.abs(fit.lambda_))
    assert judge.violation(slope, z, c.C) <= allowed
    judge.assert_balanced(z, A, b)


def _joint(c, K):
    size, count = min(len(c.y), 250), min(len(c.y), 2 + int(3 * c.fraction))
    ranks = np.argsort(c.target[:size], kind="stable")
    labels, K = np.arange(size) * count // size, K[np.ix_(ranks, ranks)]
    fit = svm.svmmulticlass(
        c.x[ranks], labels + 1, count, c.C, c.ridge, c.kernel, c.option, solver=c.solver
    )
    alpha, own = fit.alpha.reshape(count, size).T, labels[:, None] == np.arange(count)
    W = own * alpha.sum(axis=1, keepdims=True) - alpha
    f = K @ W + fit.b
    slope = f[own][:, None] - f - 2 + c.ridge * alpha
    allowed = judge.allowance(K, np.abs(W).max(axis=1), 2, np.abs(fit.b).max())
    assert judge.violation(slope[~own], alpha[~own], c.C) <= 2 * allowed
    assert np.abs(W.sum(axis=0)).max() <= 1e-6 * np.abs(W).sum()


JUDGES = {name: globals()[f"_{name}"] for name in MACHINES}
