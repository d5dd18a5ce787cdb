"""The trial of saving and loading."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from svmtoolbox import features, svmkm

from .common import trial


@contextmanager
def chdir(folder):
    home = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(home)


@trial(301)
def files(c, K):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        np.savetxt("points", c.x)
        rows = np.flatnonzero(c.y > 0)[::-1]
        assert_array_equal(svmkm.fileaccess("points", rows, c.x.shape[1]), c.x[rows])
        savemat("Toy.mat", {"x": c.x, "y": c.y[:, None]})
        features.CreateCVtoy("Toy", 2, 1, rng=0)
        split = loadmat(next(Path().glob("CV-*.mat")))["indice"][0, 0]
        assert sorted(np.append(*split)) == list(range(1, len(c.y) + 1))
