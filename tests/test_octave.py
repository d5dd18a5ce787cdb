"""Scripts in real GNU Octave, through the bridge."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import recordings
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat

from svmtoolbox import svmkm as svm
from svmtoolbox.matlab.generate import quoted

OCTAVE = shutil.which("octave-cli")
HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(not OCTAVE, reason="GNU Octave (octave-cli) is not installed")


@pytest.fixture(scope="module")
def addpath(tmp_path_factory):
    """The two lines that the command prints, for a folder and an interpreter with awkward names."""
    base = tmp_path_factory.mktemp("bridge") / 'it\'s a "folder" %d $HOME'
    base.mkdir()
    (base / "env").symlink_to(sys.prefix)
    program = base / "env" / Path(sys.executable).relative_to(sys.prefix)
    printed = subprocess.check_output([program, "-m", "svmtoolbox.matlab", base], text=True)
    return dict(zip(["svmkm", "slides"], printed.splitlines()[1:]))


def start(addpath, folder, code, order="svmkm"):
    (folder / "user_script.m").write_text(f"{addpath[order]}\n{code}\n")
    command = [OCTAVE, "--norc", "--quiet", "--no-history", "user_script.m"]
    return subprocess.Popen(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run(addpath, folder, code, order="svmkm"):
    process = start(addpath, folder, code, order)
    printed = process.communicate(timeout=240)[0]
    assert process.returncode == 0, printed
    return printed


@pytest.fixture
def octave(addpath, tmp_path):
    """Run code on some variables, and return those that it leaves."""

    def call(code, order="svmkm", **variables):
        savemat(tmp_path / "in.mat", {"unused": 0, **variables}, oned_as="column")
        printed = run(addpath, tmp_path, f"load in.mat\n{code}\nsave -v7 out.mat", order)
        return loadmat(tmp_path / "out.mat") | {"printed": printed}

    return call


@pytest.fixture(scope="module")
def replayed(addpath, tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("replayed"), []
    for case in recordings.CASES:
        path = quoted(str(recordings.FOLDER / case["file"]))
        inputs = {name for call in case["calls"] for name in call["inputs"]}
        inputs -= {name for call in case["calls"] for name in call["outputs"]}
        lines += ["clear all", f"load({path}, {', '.join(map(quoted, inputs))});"]
        lines += [
            f"[{', '.join(c['outputs'])}] = {c['function']}({', '.join(c['inputs'])});"
            for c in case["calls"]
        ]
        lines += [f"save('-v7', '{case['file']}');"]
    run(addpath, folder, "\n".join(lines))
    return folder


def test_every_recording_with_matlabs_shapes(replayed):
    for case in recordings.CASES:
        got, want = loadmat(replayed / case["file"], mat_dtype=True), recordings.load(case)
        for name, rule in case["compare"].items():
            assert got[name].dtype == float
            recordings.assert_matches(f"{case['name']}: {name}", got[name], want[name], rule)
        for struct in {"indice", "metric"} & set(want):
            for field in want[struct].dtype.names:
                assert_allclose(got[struct][field].item(), want[struct][field].item())


def script(name):
    return (HERE / "scripts" / f"{name}.m").read_text()


def test_a_cross_validation_script(octave, blobs):
    x, y = blobs(120)
    got, errors = octave(script("cross_validation"), x=x, y=y), np.zeros((3, 3))
    for i, j, k in np.ndindex(3, 3, 4):
        xapp, yapp, xtest, ytest = svm.nfcv(x, y, 4, k + 1, nargout=4)
        xapp, xtest = svm.normalizemeanstd(xapp, xtest, nargout=2)
        xsup, w, b, pos = svm.svmclass(xapp, yapp, 10**j, 1e-7, "gaussian", 2**i / 2, nargout=4)
        errors[i, j] += np.sum(
            np.sign(svm.svmval(xtest, xsup, w, b, "gaussian", 2**i / 2)) != ytest
        )
    assert_array_equal(got["errors"], errors)
    assert_array_equal(got["lastpos"], pos[:, None] + 1)


def test_a_multiple_kernel_script(octave, blobs):
    x, y = blobs(100)
    got = octave(script("multiple_kernels"), x=x, y=y)
    K = np.array([svm.svmkernel(x, *k) for k in [("gaussian", 0.5), ("gaussian", 2), ("poly", 1)]])
    d, alphainit, objs = np.ones(3) / 3, [], []
    for _ in range(5):
        matrix = np.tensordot(d, K, 1)
        _, w, b, pos, _, alpha, obj = svm.svmclass(
            [], y, 10, 1e-8, "numerical", {"matrix": matrix}, 0, 1, alphainit
        )
        alphainit = np.bincount(pos, alpha, 100)
        objs.append(obj)
        d *= np.sqrt(K[:, pos][:, :, pos] @ w @ w)
        d /= d.sum()
    assert_allclose(got["objs"], [objs])
    assert_allclose(got["d"][:, 0], d, rtol=1e-6)
    assert_allclose(got["f"][:, 0], matrix[:, pos] @ w + b, atol=1e-6)


def test_a_one_against_all_script(octave, blobs):
    x, y = blobs(160, 3)
    got = octave(script("one_against_all"), x=x, y=y)
    model = svm.svmmulticlassoneagainstall(x[::2], y[::2], 3, 10, 1e-7, nargout=4)
    ypred, maxi = svm.svmmultival(x[1::2], *model, nargout=2)
    assert_array_equal(got["nbsv"], [model.nbsv])
    assert_array_equal(got["counts"], svm.ConfusionMatrix(ypred, y[1::2], [1, 2, 3]).C)
    assert_allclose(got["maxi"][:, 0], maxi, atol=1e-6)


def test_models_travel_both_ways_in_the_slides_order(octave, blobs):
    x, y = blobs(60)
    xsup, w, b = svm.svmclass(x, y, 10, nargout=3)
    code = (
        "f = svmval(x, xsup, w, b); [xsup, w, w0, tps, alpha] = svmclass(sparse(x), int8(y'), 10);"
    )
    got, expected = (
        octave(code, "slides", x=x, y=y, xsup=xsup, w=w, b=b),
        svm.svmval(x, xsup, w, b)[:, None],
    )
    assert_allclose(got["f"], expected)
    assert_allclose(svm.svmval(x, got["xsup"], got["w"], got["w0"]), expected, atol=1e-8)
    assert_array_equal(got["alpha"], np.abs(got["w"]))


def test_errors_warnings_text_help_and_options(octave, blobs):
    x, y = blobs(40)
    got = octave(
        """try, svmclass(x, y + 1); catch e, failure = [e.identifier ' ' e.message]; end, clear e
        try, svmclass(x, y, 1, 0, @sin); catch e, handle = e.message; end, clear e
        svmclass(x, y, 1, 0, 'sigmoid', 1, 1); [~, warned] = lastwarn;
        help svmnuclass
        [errors, C, ~, ~, fit] = svmselect(x, y, [1 10], [0 1], 'gaussian', [1 2 3], 4, 'rng', 5);
        pos = fit.pos; [~, ~, ~, ~, indice] = CreateDataAppTestReg(x, y, 5); app = indice.app;""",
        x=x,
        y=y,
    )
    assert got["failure"][0].startswith("svmtoolbox:ValueError svmclass: yi must hold")
    assert "function_handle" in got["handle"][0] and got["warned"] == "svmtoolbox:SVMWarning"
    assert "KKT violation" in got["printed"] and "[xsup, w, b, rho, pos" in got["printed"]
    best = svm.svmselect(x, y, [1, 10], [0, 1], "gaussian", [1, 2, 3], 4, rng=5)
    assert_array_equal(got["errors"], best.error)
    assert_array_equal(got["pos"][:, 0], best.fit.pos + 1)
    assert got["app"].shape == (1, 5)


def test_a_seeded_script_repeats(octave):
    draw = "datasets('gaussian', 10, 0)"
    got = octave(f"rand('state', 1); a = {draw}; b = {draw}; rand('state', 1); c = {draw};")
    assert np.array_equal(got["a"], got["c"]) and not np.array_equal(got["a"], got["b"])


PID = "getappdata(0, 'svmtoolbox_child').pid"


def running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True, text=True
    ).stdout
    return state.strip()[:1] not in ("", "Z")


def assert_ends(pid):
    for _ in range(200):
        if not running(pid):
            return
        time.sleep(0.05)
    pytest.fail(f"the child {pid} is still running")


def test_the_childs_life(octave, tmp_path):
    (tmp_path / "numpy.py").write_text(
        "raise ImportError('a script folder must not shadow packages')"
    )
    got = octave(
        f"""svmkernel(1); setappdata(0, 'first', {PID}); clear all
        svmkernel(1); pids = [getappdata(0, 'first'), {PID}];
        kill(pids(2), 9); pause(0.3); K = svmkernel(2, 'linear'); pids(3) = {PID};
        fclose all; mine = [fopen('a.txt', 'w'), fopen('b.txt', 'w')];
        K(2) = svmkernel(3, 'linear'); pids(4) = {PID}; fputs(mine(1), 'mine'); fclose(mine(1));"""
    )
    first, same, *others = got["pids"][0]
    assert first == same and len({first, *others}) == 3 and got["K"].tolist() == [[4, 9]]
    assert (tmp_path / "a.txt").read_text() == "mine"
    for pid in others:
        assert_ends(pid)
    assert set(os.listdir(tmp_path)) == {
        "in.mat",
        "out.mat",
        "user_script.m",
        "numpy.py",
        "a.txt",
        "b.txt",
    }


LONG_CALL = "x = randn(200000, 2); svmclass(x, sign(randn(200000, 1)), 1e4);"


@pytest.mark.parametrize("signal", [2, 9], ids=["interrupt", "kill"])
def test_a_signal_in_mid_call(addpath, tmp_path, signal):
    code = f"""svmkernel(1); disp({PID}); fflush(stdout);
    unwind_protect, {LONG_CALL}
    unwind_protect_cleanup, disp(svmkernel(7, 'linear')); end_unwind_protect"""
    process = start(addpath, tmp_path, code)
    pid = int(process.stdout.readline())
    time.sleep(1)
    process.send_signal(signal)
    printed = process.communicate(timeout=30)[0]
    assert signal == 9 or printed.split()[0] == "49"
    assert_ends(pid)


def test_the_demo(addpath, tmp_path):
    printed = run(addpath, tmp_path, (HERE.parent / "demos" / "octave_demo.m").read_text())
    assert float(printed.partition("test error:")[2].split()[0]) < 0.08


def test_a_saved_model_loads_and_evaluates(octave, blobs, tmp_path):
    x, y = blobs(60)
    fit = svm.svmclass(x, y, 10, 1e-7, "poly", [2, 0.5])
    svm.svmsave(tmp_path / "model.mat", fit)
    code = "load model.mat; f = svmval(x, xsup, w, b, kernel, kerneloption); again = x(pos, :);"
    result = octave(code, x=x)
    assert_allclose(result["f"].ravel(), fit.decision_function(x))
    assert_array_equal(result["again"], fit.xsup)
