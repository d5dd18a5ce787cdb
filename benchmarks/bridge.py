"""Time the bridge beside plain Octave that does the same: python benchmarks/bridge.py."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tables import show

from svmtoolbox.matlab import generate

SETUP = """
randn('state', 0);
gauss = @(u, v, s) exp((2 * u * v' - sum(u .^ 2, 2) - sum(v .^ 2, 2)') / (2 * s ^ 2));
wide = randn(300, 3201); row = randn(1, 3201); w = randn(300, 1); line.matrix = randn(1, 300);
x = randn(1500, 2); y = sign(x(:, 1) + randn(1500, 1) / 2); option.matrix = gauss(x, x, 1);
few = x(1:50, :); labels = y(1:50); K = gauss(few, few, 1); H = K .* (labels * labels');
[~, ~, ~, pos, ~, alpha] = svmclass(few, labels, 10, 1e-7, 'gaussian', 1);
guess = zeros(50, 1); guess(pos) = alpha;
[~, ~, ~, pos, ~, alpha] = svmclass(x, y, 10, 1e-7, 'gaussian', 1);
start = zeros(1500, 1); start(pos) = alpha;
"""
# Octave's own qp is no measure for a warm start. The least that one must do is to build the
# Hessian, solve for the free variables, and check the others.
WARM = """H = {K} .* ({y} * {y}'); free = {a} > 0 & {a} < 10; z = {a};
z(free) = H(free, free) \\ (1 - H(free, ~free) * z(~free)); r = H * z - 1"""
PATTERNS = {
    "the least call": ("r = VectorizeCofSVM(1, 2, 3)", "r = 2"),
    "svmval, one row, 300 x 3201": (
        "r = svmval(row, wide, w, 0, 'gaussian', 50)",
        "r = gauss(row, wide, 50) * w",
    ),
    "the same with 'numerical'": (
        "r = svmval(row, wide, w, 0, 'numerical', line)",
        "r = line.matrix * w",
    ),
    "svmkernel, 50 points": ("r = svmkernel(few, 'gaussian', 1)", "r = gauss(few, few, 1)"),
    "svmval, 50 points": (
        "r = svmval(few, few, labels, 0, 'gaussian', 1)",
        "r = gauss(few, few, 1) * labels",
    ),
    "warm svmclass, 50 points": (
        "[a, b, c, d] = svmclass(few, labels, 10, 1e-7, 'gaussian', 1, 0, [], guess)",
        WARM.format(K="gauss(few, few, 1)", y="labels", a="guess"),
    ),
    "warm svmclass, the same 1500 x 1500 matrix": (
        "[a, b, c, d] = svmclass([], y, 10, 1e-7, 'numerical', option, 0, [], start)",
        WARM.format(K="option.matrix", y="y", a="start"),
    ),
    "the same, with a new matrix": (
        "option.matrix *= 1.0001; r = svmclass([], y, 10, 1e-7, 'numerical', option, 0, [], start)",
        "option.matrix *= 1.0001; " + WARM.format(K="option.matrix", y="y", a="start"),
    ),
    "svmkernel, 1500 points": ("r = svmkernel(x, 'gaussian', 1)", "r = gauss(x, x, 1)"),
}
TIMED = """took = [];
while sum(took) < 1 || numel(took) < 40, t = tic; {}; took(end + 1) = toc(t); end
disp(1000 * median(took))
"""


def rows():
    yield "call", "through the bridge (ms)", "plain Octave (ms)"
    with tempfile.TemporaryDirectory() as folder:
        generate.write(Path(folder))
        code = SETUP + "".join(TIMED.format(call) for pair in PATTERNS.values() for call in pair)
        Path(folder, "timing.m").write_text(code)
        command = ["octave-cli", "--norc", "--no-history", "--path", "svmkm", "timing.m"]
        times = list(map(float, subprocess.check_output(command, cwd=folder).split()))
    for name, ours, theirs in zip(PATTERNS, times[::2], times[1::2]):
        yield name, f"{ours:.3g}", f"{theirs:.3g}"


if __name__ == "__main__":
    show("bridge", rows(), "--publish" in sys.argv)
