"""Opening what version 0.1 stored (format 1).

Its pickles name two modules that no longer exist, so this one answers to their names.
"""

import sys
from typing import Any

import numpy as np

from .conventions.marks import Marked, Origin
from .conventions.results import KINDS, Result, Struct
from .conventions.types import declared
from .kernels.table import make_kernel
from .models.info import FitInfo
from .models.model import Model
from .models.single import FunctionFit

__all__ = ["BasisWeight", "FitInfo", "Struct", "_pack"]

for _old in ("conventions.outputs", "machines.fitting"):
    sys.modules[f"{__package__}.{_old}"] = sys.modules[__name__]

MACHINES = {"OneAgainstOneFit": "one against one", "OneAgainstAllFit": "one against all"}


class BasisWeight(Marked):
    """The coefficient of a lone basis function."""

    origin, role = Origin(basis=True), "w0"


def _pack(outputs: tuple[str, ...], fields: dict[str, Any]) -> Result[Any]:
    """Rebuild a result, which knew its fields but not its class: the least one that has them."""
    kinds = [
        kind
        for kind in KINDS.values()
        if kind._outputs[: len(outputs)] == outputs and fields.keys() <= declared(kind).keys()
    ]
    kind = min(kinds, key=lambda kind: len(declared(kind)))
    if issubclass(kind, FunctionFit):
        bias = next(fields[name] for name in ("w0", "b", "d") if name in fields)
        fields = {"w0": bias, "b": bias} | fields
    if issubclass(kind, Model):
        basis = isinstance(fields.get("w0"), np.ndarray)
        origin = Origin(MACHINES.get(kind.__name__, ""), basis=basis)
        name = fields["info"].kernel if "info" in fields else ""
        fields = fields | origin.as_fields() | {"kernel": name}
    return kind._build(fields, len(outputs))


def from_loose_arrays(stored: dict[str, Any]) -> Result[Any] | None:
    """The model of the manual's ``savemat`` recipe, if `stored` is one."""
    if stored.keys() != {"xsup", "w", "w0"}:
        return None
    w0 = stored["w0"]
    return _pack(("xsup", "w", "w0"), stored | {"w0": w0.item() if w0.size == 1 else w0})


def with_known_kernels(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's state, with its parameters in the fits that did not record them."""

    def informed(fit: Model[Any]) -> Model[Any]:
        if fit.origin.kernel:
            return fit
        kernel = make_kernel(state["kernel"], state["kerneloption"], state["n_features_in_"])
        basis = fit.origin.basis and state["phi"]
        origin = Origin(fit.origin.machine, *kernel.as_given(), basis=basis)
        return fit._replace(**origin.as_fields())

    fits = state.get("fit_")
    if fits is None:
        return state
    return state | {"fit_": list(map(informed, fits)) if isinstance(fits, list) else informed(fits)}
