"""The functions that a script may call, and what their declarations say of them."""

import functools
import inspect
from dataclasses import dataclass
from typing import Any

import svmtoolbox

from .. import svmkm
from ..conventions.types import declared
from .values import holds_indices

# A script cannot hold a Python function or a whole fit; its own save and load keep a model.
PYTHON_ONLY = {"product_kernel", "svmload", "svmsave"}
# These draw from the script's randperm, and only as needed, so as not to shift its later splits.
SHUFFLING = {"CreateDataAppTest", "CreateDataAppTestReg", "CreateCVtoy", "LAR", "HingeLAR"}
# With kernel 'numerical', the matrix stands for these points.
POINTS = {
    "svmkernel": ("x", "xsup"),
    "svmval": ("Xtest", "xsup"),
    "svmvallib": ("x", "xsup"),
    "svmmultival": ("x", "xsup"),
    "svmmultivaloneagainstone": ("x", "xsup"),
    "svmoneclassval": ("x", "xsup"),
    "svmroccurve": ("xtest", "xsup"),
    "rnval": ("xapp", "xtest"),
}


@dataclass
class Function:
    name: str
    call: Any

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.call).parameters.values())

    @functools.cached_property
    def inputs(self) -> list[str]:
        return [p.name for p in self.parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    @functools.cached_property
    def required(self) -> int:
        return sum(p.default is p.empty and p.name in self.inputs for p in self.parameters)

    @functools.cached_property
    def options(self) -> list[str]:
        return [p.name for p in self.parameters if p.kind is p.KEYWORD_ONLY and p.name != "nargout"]

    @functools.cached_property
    def outputs(self) -> tuple[str, ...]:
        silent = declared(self.call)["return"] is type(None)
        return getattr(self.call, "outputs", () if silent else ("result",))

    @functools.cached_property
    def output_hints(self) -> list[Any]:
        if not hasattr(self.call, "result"):
            return [declared(self.call)["return"]]
        return [declared(self.call.result)[name] for name in self.outputs]

    @functools.cached_property
    def indexed(self) -> dict[str, Any]:
        """The types of the parameters that are indices, or have them among their fields."""
        hints = declared(self.call).items()
        return {name: hint for name, hint in hints if name != "return" and holds_indices(hint)}

    @functools.cached_property
    def ignored(self) -> list[str]:
        return [name for name in self.inputs if declared(self.call)[name] is object]

    @functools.cached_property
    def seeded(self) -> bool:
        """Whether it is random, and takes its seed from the script's ``rand``."""
        unseeded = any(p.name == "rng" and p.default is None for p in self.parameters)
        return unseeded and self.name not in SHUFFLING


RELEASE = {
    name: Function(name, getattr(svmkm, name))
    for name in svmkm.__all__
    if inspect.isfunction(getattr(svmkm, name)) and name not in PYTHON_ONLY
}
FOLDERS = {
    "svmkm": RELEASE,
    "slides": RELEASE | {"svmclass": Function("svmclass", svmtoolbox.svmclass)},
}
