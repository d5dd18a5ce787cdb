"""The toolbox's recorded outputs, and how they are compared."""

import json
import re
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from svmtoolbox import svmkm

CASES = [
    case | {"path": listing.with_name(case["file"])}
    for listing in sorted(Path(__file__).parent.glob("reference*/cases.json"))
    for case in json.loads(listing.read_text())
]


def load(case):
    return loadmat(case["path"])


def part(values, text):
    """The value of ``name``, ``name{k}``, ``name.field`` or ``name{k}.field``."""
    name, entry, field = re.fullmatch(r"(\w+)(?:{(\d+)})?(?:\.(\w+))?", text).groups()
    value = values[name][int(entry) - 1] if entry else values[name]
    return value[field] if field else value


def assert_matches(name, got, want, rule):
    """Compare two arrays of the same shape, whose indices count from 1."""
    assert got.shape == want.shape, name
    if rule["kind"] == "columns_up_to_sign":
        got = got * np.sign((got * want).sum(axis=0))
    allowed = rule.get("tol", 0) * np.abs(want).max(initial=1)
    assert np.abs(got.astype(float) - want).max(initial=0) <= allowed, name


def regression_criterion(name, x, y, C, epsilon, kernel, option, eta=1e-3):
    """A criterion of feature selection, from the plain trainers."""
    fit = svmkm.svmregL2(x, y, C, epsilon, kernel, option)
    a = np.ravel(fit.alpha).reshape(2, -1).sum(axis=0)
    if "margin" in name:
        return 2 * fit.obj
    if "span" not in name:
        return a.sum() * (svmkm.r2smallestsphere(x, kernel, option, C).r2 if "r2w2" in name else 1)
    x, a, ones = x[a > 0], a[a > 0], np.ones((np.count_nonzero(a), 1))
    G = svmkm.svmkernel(x, kernel, option) + np.diag(1 / np.ravel(C) + eta / a)
    return a @ (1 / np.linalg.inv(np.block([[G, ones], [ones.T, 0]])).diagonal()[:-1] - eta / a)


def assert_no_worse(case, got, recorded):
    """A search has ended at least as low as the release's."""
    name = case["calls"][0]["function"]
    if name == "svmfit":
        reached = got["Crit"]
    else:
        scales = np.ravel(got["values"])[np.argsort(np.ravel(got["ranked"]))]
        others = (recorded[key] for key in ("y", "C", "epsilon", "kernel", "kerneloption"))
        reached = regression_criterion(name, recorded["x"] * scales, *others)
    rule = case["no_worse"]
    assert reached <= (1 + rule["tol"]) * recorded[rule["than"]].item(), case["name"]
