"""The toolbox's general quadratic programs."""

import numpy as np

from ..conventions.inputs import (
    as_array,
    as_dense,
    as_rows,
    as_vector,
    default,
    is_column,
    is_omitted,
)
from ..conventions.results import Result, oriented, returns_all
from ..conventions.training import (
    as_costs,
    as_ridge,
    as_start,
)
from ..conventions.types import (
    Array,
    Indices,
    Numbers,
    PointsLike,
    Scalar,
    Solver,
)
from ..core.fit import signed_box
from ..kernels.gram import Gram, Reindexed, Stored
from ..kernels.memory import held_if_small
from ..kernels.sample import SYMMETRIC, asymmetry
from ..models.info import FitInfo
from ..runtime.threads import on_cores
from ..solvers.choice import solve
from ..solvers.problem import Infeasible, Problem
from ..solvers.settings import Settings
from .training import Run, reported


class Minimum(Result[Array], outputs="xnew lambda_ pos mu"):
    xnew: Array
    lambda_: Array
    pos: Indices
    mu: Array
    info: FitInfo

    @classmethod
    def _on_request(cls) -> tuple[str, ...]:
        return ()


class UnboundedMinimum(Minimum, outputs="xnew lambda_ pos"):
    pass


@returns_all
@on_cores
def monqp(
    H: Numbers,
    c: Numbers,
    A: PointsLike,
    b: Numbers,
    C: Numbers,
    l: Scalar = 0,  # noqa: E741
    verbose: Scalar = 0,
    X: object = None,
    ps: object = None,
    xinit: Numbers = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> Minimum:
    """Minimise z'(H + lI)z / 2 - c'z, with A'z = b and 0 <= z <= C.

    Parameters
    ----------
    H : array_like, shape (n, n)
        It may be singular. Only its symmetric part counts.
    c : array_like, shape (n,) or (n, 1)
    A, b : array_like, shapes (n, m) and (m,)
        The equalities, which may be dependent, or empty.
    C : float or array_like of shape (n,)
        Upper bounds, which may be inf.
    l : float
        The ridge.
    X, ps
        Ignored.
    xinit : array_like, shape (n,), optional
        A starting guess. It need not be feasible.
    verbose, solver, tol, max_seconds, nargout
        As in `svmclass`. `tol` is relative to the largest entry of `c`.

    Returns
    -------
    xnew : ndarray
        The non-zero entries of z only.
    lambda_ : ndarray, shape (m,)
        The multipliers of the equalities.
    pos : ndarray
        The 0-based places of `xnew` in z.
    mu : ndarray, shape (n,)
        (H + lI)z - c + A lambda: >= 0 where z = 0, <= 0 where z = C, and 0 between.

    Examples
    --------
    >>> xnew, multiplier, pos, mu = monqp(np.eye(3), [3, 2, 0], [1, 1, 1], 2, np.inf)
    >>> xnew, pos
    (array([1.5, 0.5]), array([0, 1]))
    """
    run, settings = Run(), Settings.of(solver, tol, verbose, max_seconds)
    linear, column = as_vector("c", c), is_column(c)
    size, hessian = len(linear), np.atleast_2d(as_array("H", H, finite=False))
    if hessian.shape != (size, size) or not size:
        raise ValueError(
            f"H has shape {hessian.shape}; for c's {size} entries it must be square, n by n"
        )
    settings.admit(size)
    if asymmetry("H", hessian) > SYMMETRIC:
        hessian = (hessian + hessian.T) / 2
    equalities = np.empty((size, 0)) if is_omitted(A) else as_rows("A", as_dense("A", A), size, "c")
    rhs, width = as_vector("b", default(b, 0)), equalities.shape[1]
    rhs = np.full(width, rhs[0]) if len(rhs) == 1 else as_vector("b", rhs, width)
    cost, start = as_costs(default(C, np.inf), size), as_start("xinit", xinit, size)

    # A column of labels becomes a plain sum, which SMO keeps, in the variables z * labels.
    labels = np.flatnonzero((np.abs(equalities) == 1).all(axis=0))
    signs = equalities[:, labels[0]] if len(labels) else np.ones(size)
    gram: Gram = Stored(hessian, None)
    if (signs < 0).any():
        gram = held_if_small(Reindexed(gram, np.arange(size), signs[:, None]))
    ridge = as_ridge(l, 0, "l")
    # Without a linear term, the slopes are those of the z that the equalities force.
    forced = (np.abs(rhs) / (np.abs(equalities).sum(axis=0) + 1e-300)).max(initial=0)
    scale = np.abs(linear).max() or forced * (np.abs(gram.diagonal).max() + ridge) or 1.0
    problem = Problem(
        gram,
        np.full(size, ridge),
        -linear * signs,
        *signed_box(signs, cost),
        equalities * signs[:, None],
        rhs,
        lambda multipliers: scale,
        unbounded="the problem is unbounded (to working precision); give a finite C or a ridge l",
        remedy="scale H, lower C, or raise the ridge l",
    )
    try:
        solution = solve(problem, settings, None if start is None else start * signs)
    except Infeasible:
        raise ValueError(
            "the constraints are infeasible: no z with 0 <= z <= C satisfies A'z = b; "
            "check b, or raise C"
        ) from None
    pos = np.flatnonzero(solution.a)
    mu = signs * solution.gradient + equalities @ solution.multipliers
    return Minimum(
        xnew=oriented(np.abs(solution.a[pos]), column),
        lambda_=oriented(solution.multipliers, column),
        pos=pos,
        mu=oriented(mu, column),
        info=reported(solution.report, "H", solution.objective, run, settings.verbose),
    )


@returns_all
def monqpCinfty(
    H: Numbers,
    c: Numbers,
    A: PointsLike,
    b: Numbers,
    l: Scalar = 0,  # noqa: E741
    verbose: Scalar = 0,
    X: object = None,
    ps: object = None,
    xinit: Numbers = None,
    *,
    solver: Solver = "auto",
    tol: float = 1e-6,
    max_seconds: Scalar = None,
    nargout: int | None = None,
) -> UnboundedMinimum:
    """Minimise z'(H + lI)z / 2 - c'z, with A'z = b and z >= 0.

    Parameters
    ----------
    H, c, A, b, l, verbose, X, ps, xinit, solver, tol, max_seconds, nargout
        As in `monqp`.

    Returns
    -------
    xnew, lambda_, pos
        As in `monqp`.

    Examples
    --------
    >>> monqpCinfty(np.eye(2), [1, -1], [], []).xnew
    array([1.])
    """
    found = monqp.__wrapped__(
        H,
        c,
        A,
        b,
        np.inf,
        l,
        verbose,
        X,
        ps,
        xinit,
        solver=solver,
        tol=tol,
        max_seconds=max_seconds,
    )
    return UnboundedMinimum(**vars(found))
