"""Every recorded output of the MATLAB toolbox, from arguments exactly as loadmat gives them."""

import inspect

import numpy as np
import pytest
from recordings import CASES, assert_matches, assert_no_worse, load, part

from svmtoolbox import svmkm

# Recordings have C=inf on classes that do overlap, and a bound beyond a path's limit.
pytestmark = pytest.mark.filterwarnings("ignore:the classes overlap", "ignore:the path ended")

SOLVED = [
    case
    for case in CASES
    if case["path"].parent.name == "reference"
    and "solver" in inspect.signature(getattr(svmkm, case["calls"][0]["function"])).parameters
]


def replay(case, **options):
    recorded = load(case)
    values = dict(recorded)
    for name in case.get("index_inputs", []):
        values[name] = recorded[name] - 1
    for call in case["calls"]:
        function, names = getattr(svmkm, call["function"]), call["outputs"]
        keywords = {"nargout": len(names)} if hasattr(function, "outputs") else {}
        result = function(*(part(values, name) for name in call["inputs"]), **keywords, **options)
        values.update(zip(names, result if len(names) > 1 else [result]))
        options = {}
    for name, rule in case["compare"].items():
        got, want = part(values, rule.get("from", name)), recorded[name]
        got = np.asarray(len(got) if rule["kind"] == "length" else got)
        got = got[..., 0] if got.shape == (*want.shape, 1) else got  # MATLAB drops a last axis of 1
        if rule["kind"] == "index":
            assert got.ndim == 1 + (name == "matriceind") and got.dtype.kind == "i"
            got = got + 1
        if got.ndim < 2:
            assert min(want.shape) <= 1, name
            got = got.reshape(want.shape)
        assert_matches(name, got, want, rule)
    if "no_worse" in case:
        assert_no_worse(case, values, recorded)
    return values, recorded


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_recording(case):
    replay(case)


@pytest.mark.parametrize("solver", ["activeset", "smo", "simplex"])
@pytest.mark.parametrize("case", SOLVED, ids=lambda case: case["name"])
def test_recording_with_each_solver(case, solver):
    replay(case, solver=solver)


@pytest.mark.parametrize("name", ["nfcv_fold3", "nfcv_classcode", "confusion_binary"])
def test_recorded_structs(name):
    values, recorded = replay(next(case for case in CASES if case["name"] == name))
    struct, offset = ("metric", 0) if "metric" in recorded else ("indice", 1)
    for field in recorded[struct].dtype.names:
        np.testing.assert_allclose(
            values[struct][field] + offset, recorded[struct][field].item().ravel()
        )
