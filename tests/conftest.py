import subprocess
import sys
from pathlib import Path

import in_octave
import numpy as np
import pytest
from hypothesis import settings
from scipy.io import loadmat, savemat

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def raw_spam():
    data = loadmat(ROOT / "demos" / "data" / "spam.mat")
    return data["x"], data["y"].ravel().astype(float)


@pytest.fixture(scope="session")
def spam(raw_spam):
    x = raw_spam[0].astype(float)
    return (x - x.mean(axis=0)) / x.std(axis=0), raw_spam[1]


@pytest.fixture
def blobs():
    """Overlapping classes of the plane: blobs(n) has labels -1 and +1, blobs(n, q) 1..q."""

    def draw(size, classes=None, dimension=2):
        rng = np.random.default_rng(size)
        y = rng.permutation(size) % (classes or 2)
        x = rng.normal(size=(size, dimension))
        x[:, :2] += 1.5 * np.column_stack([np.cos(2 * y), np.sin(2 * y)])
        return x, y + 1.0 if classes else 2.0 * y - 1

    return draw


@pytest.fixture
def python(tmp_path):
    """Run a fresh interpreter, and return what it prints."""

    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            timeout=240,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def bridge(tmp_path_factory):
    """The bridge's folder, and the lines that the command printed. All names are awkward."""
    base = tmp_path_factory.mktemp("bridge") / 'it\'s a "folder" %d $HOME é=1'
    base.mkdir()
    (base / "env").symlink_to(sys.prefix)
    program = base / "env" / Path(sys.executable).relative_to(sys.prefix)
    command = [program, "-m", "svmtoolbox.matlab", base / "m"]
    printed = subprocess.check_output(command, text=True).splitlines()
    return {"folder": base / "m", "svmkm": printed[1], "slides": printed[2]}


@pytest.fixture
def octave(bridge, tmp_path):
    """Run code on some variables, and return those that it leaves."""

    def call(code, order="svmkm", **variables):
        savemat(tmp_path / "in.mat", {"unused": 0, **variables}, oned_as="column")
        code = f"{bridge.get(order, '')}\nload in.mat\n{code}\nsave -v7 out.mat"
        return {"printed": in_octave.run(tmp_path, code)} | loadmat(
            tmp_path / "out.mat", spmatrix=False
        )

    return call
