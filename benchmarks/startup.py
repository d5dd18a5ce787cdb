"""Time the import and the first fits: python benchmarks/startup.py."""

import os
import subprocess
import sys
import tempfile

from tables import show

START = """
import time; started = time.perf_counter()
import svmtoolbox as svm; imported = time.perf_counter()
x, y = svm.datasets("checkers", 3000, rng=0, nargout=2)
svm.svmclass(x, y, 10); svm.svmclass(x[::3], y[::3], 10)
print(f"{imported - started:.2f} {time.perf_counter() - imported:.2f}")
"""


def rows():
    yield "process", "import (s)", "then two large fits (s)"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for title in "the first ever, which compiles", "a later one":
            printed = subprocess.check_output([sys.executable, "-c", START], env=environment)
            yield title, *printed.decode().split()


if __name__ == "__main__":
    show("startup", rows(), "--publish" in sys.argv)
