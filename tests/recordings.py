"""The toolbox's recorded outputs, and how they are compared."""

import json
from pathlib import Path

import numpy as np
from scipy.io import loadmat

FOLDER = Path(__file__).with_name("reference")
CASES = json.loads((FOLDER / "cases.json").read_text())


def load(case):
    return loadmat(FOLDER / case["file"])


def assert_matches(name, got, want, rule):
    """Compare two arrays of the same shape, whose indices count from 1."""
    assert got.shape == want.shape, name
    if rule["kind"] == "columns_up_to_sign":
        got = got * np.sign((got * want).sum(axis=0))
    allowed = rule["tol"] * np.abs(want).max(initial=1)
    assert np.abs(got.astype(float) - want).max(initial=0) <= allowed, name
