"""A type checker accepts right uses of the package, and finds wrong ones."""

import os
import re
from pathlib import Path

import svmtoolbox

PROGRAM = """\
import numpy as np
from svmtoolbox import ConfusionMatrix, knn, nfcv, svmclass, svmkm, svmreg, svmsave, svmval

x, y = np.zeros((4, 2)), [1, 1, -1, -1]
fit = svmclass(x, y, 10, 1e-7, "gaussian", 1, solver="smo")
xsup, w, w0, tps, alpha = fit
xsup, w, w0 = short = svmclass(x, y, 10, phi=lambda x: x, alphainit=fit, nargout=3)
print(fit.pos.shape, fit.info.kkt_violation + fit.gap, short.predict(x).sum(), fit.kernel)
print(svmval(x, xsup, w, w0).mean(), svmval(x, fit).shape, svmval(x, fit, nargout=3).y2.shape)
print(svmkm.svmclass(x, y, kernel=lambda u, v: u @ v.T).timeps, svmreg(x, y).ysup.shape)
print(ConfusionMatrix(y, y).metric.accuracy + 1, ConfusionMatrix(y, y, nargout=1).trace())
print(nfcv(x, y, 2, 1).indice.test.shape)
svmsave("model.mat", fit)
fit.typo  # wrong
short.typo  # wrong
fit.info.typo  # wrong
svmval(x, fit).typo  # wrong
knn([1], [2], [2], [3], nargout=3).typo  # wrong
svmkm.svmclass(x, y).typo  # wrong
ConfusionMatrix(y, y).metric.typo  # wrong
ConfusionMatrix(y, y, nargout=1).metric  # wrong
svmclass(x, y, solver="foo")  # wrong
svmclass(x, y, solver="foo", nargout=3)  # wrong
svmclass(x, y, solver="foo", nargout=1)  # wrong
svmclass(x, y, kernel=3)  # wrong
svmclass(x, y, kernal="poly")  # wrong
fit.margin.upper()  # wrong
"""


def test_a_users_program(python, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    script = "import sys, mypy.api; print(mypy.api.run(sys.argv[1:])[0])"
    places = os.environ | {"MYPYPATH": str(Path(svmtoolbox.__file__).parents[1])}
    printed = python("-c", script, "--follow-imports=silent", "program.py", env=places)
    found = {int(line) for line in re.findall(r"^program.py:(\d+): error", printed, re.MULTILINE)}
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert found == wrong, printed
