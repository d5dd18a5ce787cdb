"""Start-up costs, and what the Octave bridge adds to a call: python benchmarks/overheads.py."""

import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from scipy.io import savemat

from svmtoolbox import svmkm
from svmtoolbox.matlab import generate

START = """
import time; started = time.perf_counter()
import svmtoolbox as svm; imported = time.perf_counter()
x, y = svm.datasets("checkers", 3000, rng=0, nargout=2)
svm.svmclass(x, y, 10); svm.svmclass(x[::3], y[::3], 10)
print(f"import {imported - started:.2f} s, then two fits {time.perf_counter() - imported:.2f} s")
"""
# Each expression reads the same in both languages.
CALLS = {
    "svmval, one row": ("svmval(row, xsup, w, b, 'gaussian', 1)", 300),
    "svmclass, 50 points": ("svmclass(few, labels, 10, 1e-7, 'gaussian', 1)", 100),
    "svmclass, 1500 points": ("svmclass(x, y, 10, 1e-7, 'gaussian', 1)", 20),
    "a 1500 x 1500 argument": ("svmclass([], y, 10, 1e-7, 'numerical', option)", 10),
    "a 1500 x 1500 result": ("svmkernel(x, 'gaussian', 1)", 10),
}

with tempfile.TemporaryDirectory() as folder:
    for title in ("first ever:", "later:"):
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        print(
            title,
            subprocess.check_output([sys.executable, "-c", START], env=environment, text=True),
            end="",
        )

    x, y = svmkm.datasets("mixture", 1500, rng=0, nargout=2)
    values = {
        "x": x,
        "y": y,
        "row": x[:1],
        "few": x[::30],
        "labels": y[::30],
        "option": {"matrix": svmkm.svmkernel(x)},
    }
    values |= dict(zip(["xsup", "w", "b"], svmkm.svmclass(x, y, 10)))
    savemat(Path(folder, "values.mat"), values, oned_as="column")
    generate.write(Path(folder))
    for title, (call, count) in CALLS.items():
        ours = np.median(timeit.repeat(call, number=1, repeat=count, globals=vars(svmkm) | values))
        outputs = "[r, s, t, u]" if call.startswith("svmclass") else "r"
        code = f"load values.mat; for i = 1:{count}, tic; {outputs} = {call}; "
        code += "took(i) = toc; end; disp(median(took))"
        command = [
            "octave-cli",
            "--norc",
            "--no-history",
            "--path",
            Path(folder, "svmkm"),
            "--eval",
            code,
        ]
        theirs = float(subprocess.check_output(command, cwd=folder))
        print(f"{title}: Python {1e3 * ours:.2f} ms, Octave {1e3 * theirs:.2f} ms")
