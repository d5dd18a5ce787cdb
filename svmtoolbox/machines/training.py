"""One call of a trainer: its arguments, converted once, and the fields of its result."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from ..conventions.errors import warn
from ..conventions.frames import column_names
from ..conventions.inputs import as_scalar, as_vector, default, is_column
from ..conventions.marks import Origin
from ..conventions.results import oriented
from ..conventions.training import (
    as_basis,
    as_costs,
    as_signs,
    as_start,
    basis_at,
    check_both_classes,
)
from ..conventions.types import (
    Array,
    BasisLike,
    Index,
    KernelLike,
    Numbers,
    OptionLike,
    PointsLike,
    Scalar,
)
from ..core.centring import centred_for, uncentred
from ..core.fit import Fit
from ..core.regression import halves_of
from ..kernels.gram import Gram
from ..kernels.sample import Sample, as_sample
from ..models.info import FitInfo
from ..models.model import Model
from ..solvers.problem import Report
from ..solvers.settings import Settings

type Fields = dict[str, Any]
type StartLike = Numbers | Model[Any]


class Run:
    """One call's clock, and the warnings that it has given."""

    def __init__(self) -> None:
        self.started, self.warned = time.perf_counter(), False

    def warn_of_overlap(self) -> None:
        if not self.warned:
            self.warned = True
            warn(
                "the classes overlap, so with C=inf only the ridge lambda_ bounds the "
                "multipliers; give a finite C"
            )


def reported(report: Report, kernel: str, objective: float, run: Run, verbose: bool) -> FitInfo:
    """Warn and print as needed."""
    if report.indefinite:
        warn(
            f"kernel {kernel!r} is indefinite, so the problem is not convex: the result is "
            "a certified stationary point, but it may be only a local optimum"
        )
    if report.overlap:
        run.warn_of_overlap()
    info = FitInfo(
        "+".join(report.solvers),
        sum(phase.steps for phase in report.trace),
        report.violation,
        kernel,
        report.free,
        report.at_bound,
        objective,
        time.perf_counter() - run.started,
        tuple(report.trace),
        report.failure,
    )
    if verbose:
        print("\n".join(f"{name:16}{text}" for name, text in info.summary().items()))
    return info


class Training:
    """The points, their kernel and their basis, under the caller's `names` for x, y and the basis.

    `centre` is for machines whose bias makes the origin of the data irrelevant.
    """

    machine = "function"  # the kind of model, as its mark records it

    def __init__(
        self,
        names: str,
        x: PointsLike,
        y: Numbers,
        kernel: KernelLike,
        option: OptionLike,
        basis: BasisLike = None,
        *,
        centre: bool = True,
    ) -> None:
        self.run = Run()
        x_name, self.y_name, basis_name = names.split()
        self.column, self.y = is_column(y), self._labels(y)
        labels = None if self.y is None else (self.y_name, len(self.y))
        sample = as_sample(x_name, x, kernel, option, labels)
        self.size, self.basis_function = len(sample), basis if callable(basis) else None
        values = basis_at(basis_name, basis, sample.points) if callable(basis) else basis
        self.basis = as_basis(basis_name, values, self.size, self.y_name)
        self.basis_columns = column_names(values)
        self.sample: Sample = centred_for(sample, self.basis) if centre else sample

    def _labels(self, y: Numbers) -> Any:
        return None

    def gram(self, settings: Settings, variables: int | None = None, **sharing: Any) -> Gram:
        """The operator for problems of this many `variables`; by default, one for each point."""
        settings.admit(variables or self.size)
        self.sample.kernel.check_similarity()
        gram = self.sample.gram(compiled=settings.solver == "smo", **sharing)
        self.sample.warn_if_identity(gram.row)
        return gram

    def start(self, guess: StartLike, name: str = "alphainit") -> Array | None:
        """A guess at each point's weight."""
        if isinstance(guess, Model):
            return guess._guess(self.size)
        return as_start(name, guess, self.size)

    def info(self, fit: Fit, settings: Settings) -> FitInfo:
        name = self.sample.kernel.name
        return reported(fit.report, name, fit.objective, self.run, settings.verbose)

    def described(self) -> Fields:
        """The fields by which a model remembers what it is."""
        origin = Origin(
            self.machine,
            *self.sample.kernel.as_given(),
            self.basis is not None and (self.basis_function or True),
            self.sample.columns,
            self.basis_columns,
            self.size,
        )
        return origin.as_fields()

    def function(self, support: Index, weights: Array, bias: Array) -> Fields:
        """The fields of a `FunctionFit`."""
        w0 = float(bias[0]) if self.basis is None else oriented(bias, self.column)
        fields = {"xsup": self.sample.rows(support), "w": oriented(weights, self.column)}
        return self.described() | fields | {"w0": w0, "b": w0, "pos": support}

    def with_margin(self, fit: Fit) -> Fields:
        """The fields of a `MarginFit`."""
        weights, bias = uncentred(fit, self.sample, self.basis)
        fields = self.function(fit.support, weights, bias[0])
        own = {"margin": float(fit.margin[0]), "bounded": fit.support[~fit.free]}
        return fields | self.quantities(fit) | own

    def quantities(self, fit: Fit) -> Fields:
        slack = oriented(fit.slack, self.column)
        return {"slack": slack, "margin": fit.margin, "primal": fit.primal, "gap": fit.gap}


class TwoClasses(Training):
    y: Array

    def _labels(self, y: Numbers) -> Array:
        return as_signs(self.y_name, y)

    def costs(self, C: Numbers) -> Array:
        cost = as_costs(default(C, np.inf), self.size)
        check_both_classes(self.y_name, self.y > 0, cost)
        return cost

    def start(self, guess: StartLike, name: str = "alphainit") -> Array | None:
        start = super().start(guess)
        return start if start is None or isinstance(guess, Model) else start * self.y

    def fields(self, fit: Fit, settings: Settings) -> Fields:
        """The fields of a `TwoClassFit`."""
        fields, info = self.with_margin(fit), self.info(fit, settings)
        fields |= {"alpha": np.abs(fields["w"]), "tps": info.seconds, "timeps": info.seconds}
        origin = replace(fields["origin"], level=fit.level)
        return fields | {"obj": fit.objective, "info": info, "origin": origin}


class Targets(Training):
    y: Array

    def _labels(self, y: Numbers) -> Array:
        return as_vector(self.y_name, y)

    def costs(self, C: Numbers) -> Array:
        cost = as_costs(C, self.size, 2 * self.size)
        if not cost.any():
            raise ValueError("C is 0 for every point, so nothing would be fitted; give C > 0")
        return cost

    def tube_gram(self, settings: Settings) -> Gram:
        """The operator for the two variables on each point."""
        return self.gram(settings, 2 * self.size, regression=True)

    def start(self, guess: StartLike, name: str = "alphainit") -> Array | None:
        """A guess at (a, -a*)."""
        if isinstance(guess, Model):
            return halves_of(guess._guess(self.size))
        if (halves := as_start(name, guess, 2 * self.size)) is None:
            return None
        above, below = halves.reshape(2, -1)
        return halves_of(above - below)

    def tube(self, fit: Fit) -> Fields:
        ysup = oriented(self.y[fit.support], self.column)
        return self.with_margin(fit) | {"ysup": ysup, "epsilon": fit.level}

    def fields(self, fit: Fit, settings: Settings) -> Fields:
        """The fields of a `TubeFit`."""
        alpha = oriented(np.abs(halves_of(fit.dense_weights(self.size))), self.column)
        fields = {"alpha": alpha, "obj": fit.objective, "info": self.info(fit, settings)}
        return self.tube(fit) | fields


def as_epsilon(epsilon: Scalar) -> float:
    return as_scalar("epsilon", default(epsilon, 0.1), least=0)
