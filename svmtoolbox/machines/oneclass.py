"""Machines without labels: the one-class machine, and the smallest enclosing sphere."""

from typing import Any

import numpy as np

from ..conventions.errors import check_size
from ..conventions.inputs import Array, as_scalar, as_vector, default, is_column, is_omitted
from ..conventions.outputs import Named, oriented, outputs
from ..conventions.training import as_start
from ..kernels.functions import MOST_VALUES, inverse_norms, unit_scales
from ..kernels.gram import Coded, Gram
from ..kernels.sample import as_sample
from ..runtime.threads import on_cores
from ..solvers.choice import solve
from ..solvers.problem import Problem
from .fitting import Run, as_fraction
from .prediction import Expansion


def _unit_sum_problem(gram: Gram, ridge: float, linear: Any, upper: float, scale: Any) -> Problem:
    ones = np.ones(len(gram))
    return Problem(
        gram,
        ridge * ones,
        linear * ones,
        0 * ones,
        upper * ones,
        ones[:, None],
        np.ones(1),
        scale,
        remedy="scale the data (see normalizemeanstd), or choose another kernel",
    )


@outputs("xsup alpha rho pos Ksup")
@on_cores
def svmoneclass(
    x: Any,
    kernel: Any,
    kerneloption: Any,
    nu: Any,
    verbose: Any = 0,
    alphainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Train a one-class machine, which is positive on most of the data.

    With G the normalised kernel, it minimises alpha'(G + 1e-8 I)alpha / 2, with sum(alpha) = 1
    and 0 <= alpha <= 1 / (nu n).

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        If it is empty, G is ``kerneloption.matrix`` as given.
    nu : float
        At most this fraction of the points fall outside.
    kernel, kerneloption, verbose, alphainit, solver, tol, nargout
        As in `svmclass`.

    Returns
    -------
    xsup, alpha : ndarray, shapes (n_sv, d) and (n_sv,)
    rho : float
        Minus the textbook offset: `svmoneclassval` adds it.
    pos : ndarray, shape (n_sv,)
        The 0-based rows of the support vectors.
    Ksup : ndarray, shape (n_sv, n_sv)
        G between them, of at most 10^9 values. ``nargout=4`` spares it.

    Examples
    --------
    >>> svmoneclass([0, 100], "gaussian", 1, 0.5).alpha
    array([0.5, 0.5])
    """
    run, nu = Run(solver, tol, verbose), as_fraction(nu)
    sample = as_sample("x", x, "numerical" if is_omitted(x) else kernel, kerneloption)
    size, with_block = len(sample), nargout in (None, 5)
    start = as_start("alphainit", alphainit, size)
    if with_block:
        check_size("the output Ksup", int(nu * size) ** 2, MOST_VALUES, "values", "pass nargout=4")
    gram = run.gram(sample)
    if sample.points is not None and (gram.diagonal != 1).any():
        gram = Coded(gram, np.arange(size), inverse_norms("x", gram.diagonal)[:, None])
    problem = _unit_sum_problem(gram, 1e-8, 0, 1 / (nu * size), lambda rho: abs(rho[0]))
    solution = solve(problem, run.settings, start)
    pos = np.flatnonzero(solution.a)
    named = {"xsup": sample.rows(pos), "alpha": solution.a[pos], "pos": pos}
    named |= {"rho": float(solution.multipliers[0])}
    named |= {"Ksup": gram.square(pos)} if with_block else {}
    return named | {"info": run.report(sample.name, [solution])}


def svmoneclassval(
    x: Any, xsup: Any, alpha: Any, rho: Any, kernel: Any = "gaussian", kerneloption: Any = 1
) -> Array:
    """Evaluate a one-class machine: ``normalizekernel(x, ..., xsup) @ alpha + rho``.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
    xsup, alpha, rho
        From `svmoneclass`.
    kernel, kerneloption
        As in training. A 'numerical' matrix, of shape (n, n_sv), is used as given.

    Returns
    -------
    ypred : ndarray, shape (n,)
        Positive inside the region. It is a column if `alpha` is one.

    Examples
    --------
    >>> svmoneclassval([0, 50], [0], [1], -0.5)
    array([ 0.5, -0.5])
    """
    weights, offset = as_vector("alpha", alpha), as_scalar("rho", rho)
    new = Expansion("x xsup alpha", x, xsup, len(weights), kernel, kerneloption)
    if new.matrix is None:
        scores = new.times(weights * unit_scales("xsup", new.kernel, new.centres))
        scores *= unit_scales("x", new.kernel, new.points)
    else:
        scores = new.times(weights)
    return oriented(scores + offset, is_column(alpha))


@outputs("beta r2 pos")
@on_cores
def r2smallestsphere(
    x: Any,
    kernel: Any = "gaussian",
    kerneloption: Any = 1,
    C: Any = np.inf,
    betainit: Any = None,
    *,
    solver: str = "auto",
    tol: float = 1e-6,
    nargout: int | None = None,
) -> Named:
    """Find the smallest sphere around the points, in feature space.

    With G = K + I / C, it maximises beta'diag(G) - beta'G beta - 1e-7 beta'beta / 2, with
    sum(beta) = 1 and beta >= 0.

    Parameters
    ----------
    x : array_like or sparse, shape (n, d)
        If it is empty, K is ``kerneloption.matrix``, whatever `kernel` is.
    C : float
        inf or 0 adds nothing to K.
    betainit : array_like, shape (n,), optional
        A starting guess.
    kernel, kerneloption, solver, tol, nargout
        As in `svmclass`.

    Returns
    -------
    beta : ndarray, shape (n,)
        The centre's weights.
    r2 : float
        The squared radius, beta'diag(G) - beta'G beta.
    pos : ndarray
        The 0-based rows with beta > 0.

    Examples
    --------
    >>> round(r2smallestsphere([0, 1, 4], "linear").r2, 6)
    4.0
    """
    run = Run(solver, tol, 0)
    sample = as_sample("x", x, "numerical" if is_omitted(x) else kernel, kerneloption)
    softness = 1 / (as_scalar("C", default(C, np.inf), least=0, finite=False) or np.inf)
    start, gram = as_start("betainit", betainit, len(sample)), run.gram(sample)
    # Squared distances from the first point give the size of the sphere, wherever it lies.
    first_row = gram.product(np.zeros(1, np.intp), np.ones(1))
    size = np.abs(gram.diagonal + gram.diagonal[0] - 2 * first_row).max() / 8
    size = size + softness + 1e-7 + 1e-11 * np.abs(gram.diagonal).max()
    linear = -(gram.diagonal + softness) / 2
    problem = _unit_sum_problem(gram, softness + 0.5e-7, linear, np.inf, lambda _: size)
    solution = solve(problem, run.settings, start)
    r2 = float(-2 * solution.objective - softness * solution.a @ solution.a)
    info = run.report(sample.name, [solution], r2)
    return {"beta": solution.a, "r2": r2, "pos": np.flatnonzero(solution.a), "info": info}
