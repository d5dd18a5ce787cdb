"""The life of the Python child behind a script, and what travels to it."""

import os
import stat
import time

import in_octave
import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

pytestmark = in_octave.needs_octave
PID = "str2double(fileread(glob('tmp/*/pid'){1}))"
LONG_CALL = "x = randn(200000, 2); svmclass(x, sign(randn(200000, 1)), 1e4);"


def assert_nothing_is_left(folder, *pids):
    def running(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        if not any(map(running, pids)) and not os.listdir(folder / "tmp"):
            return
        time.sleep(0.05)
    pytest.fail(f"left behind: {list(filter(running, pids))}, {os.listdir(folder / 'tmp')}")


def test_the_childs_life(octave, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('a script must not shadow packages')")
    for stub in "set", "waitpid", "pause", "getappdata":
        (tmp_path / f"{stub}.m").write_text(f"function {stub}(varargin)\n  error('no');\nend\n")
    got = octave(
        f"""svmkernel(1); setenv('FIRST', num2str({PID})); clear all; fclose all;
        big = ones(100); svmkernel(big); pids = [str2double(getenv('FIRST')), {PID}];
        kill(pids(2), 9); K = svmkernel(big, 'linear')(1); pids(3) = {PID};
        kill(pids(3), 15); builtin('pause', 0.5); K(2) = svmkernel(big, 'linear')(1);
        pids(4) = {PID}; open = numel(fopen('all'));"""
    )
    first, same, *others = got["pids"][0]
    assert first == same and len({first, *others}) == 3
    assert got["K"].tolist() == [[100, 100]] and got["open"] == 0
    assert_nothing_is_left(tmp_path, first, *others)


@pytest.fixture
def started(bridge, tmp_path):
    """Start a script, and return it with its child once that has answered."""

    def start(code):
        first = f"svmkernel(1); disp({PID}); fflush(stdout);"
        process = in_octave.start(tmp_path, f"{bridge['svmkm']}\n{first}\n{code}")
        processes.append(process)
        return process, psutil.Process(int(process.stdout.readline()))

    processes = []
    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("signal", [2, 9], ids=["interrupt", "kill"])
def test_a_signal_in_mid_call(started, tmp_path, signal):
    process, child = started(
        f"""unwind_protect, {LONG_CALL}
        unwind_protect_cleanup, disp(svmkernel(7, 'linear')); end_unwind_protect"""
    )
    time.sleep(1.2)
    process.send_signal(signal)
    printed = process.communicate(timeout=30)[0]
    assert signal == 9 or printed.split()[0] == "49"
    assert_nothing_is_left(tmp_path, child.pid)


def test_a_death_in_mid_call_is_an_error(started, tmp_path):
    code = f"try, {LONG_CALL} catch e, disp(e.identifier); end, disp(svmkernel(7, 'linear'))"
    process, child = started(code)
    time.sleep(1)
    child.kill()
    assert process.communicate(timeout=30)[0].split()[:2] == ["svmtoolbox:PythonDied", "49"]
    assert_nothing_is_left(tmp_path, child.pid)


def test_an_idle_child_is_private_and_asleep(started, tmp_path):
    _, child = started("pause(60)")
    (folder,) = (tmp_path / "tmp").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    time.sleep(1.5)
    before = child.num_ctx_switches().voluntary
    time.sleep(1)
    assert child.num_ctx_switches().voluntary - before < 40
    assert not getattr(child, "net_connections", None) or not child.net_connections()


def test_a_python_that_has_moved_is_named(bridge, tmp_path):
    for name in "svmkernel.m", "svmtoolbox_call.m":
        text = (bridge["folder"] / "svmkm" / name).read_text(encoding="utf-8")
        (tmp_path / name).write_text(text.replace("/env/", "/gone/"), encoding="utf-8")
    printed = in_octave.run(tmp_path, "try, svmkernel(1); catch e, disp(e.message); end")
    assert "run python -m svmtoolbox.matlab again" in printed


# A save of the script's own, which notes the size of each request.
SPY = """function save(varargin)
  global sent
  if strcmp(varargin{1}, '-v7'), evalin('caller', 'builtin("save", "-v7", "out.mat")'); return, end
  request = evalin('caller', 'request');
  builtin('save', varargin{:});
  sent(end + 1) = sizeof(request);
end
"""


def test_only_what_is_read_and_new_is_sent(octave, tmp_path):
    (tmp_path / "save.m").write_text(SPY)
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(300, 400)), rng.normal(size=300)
    got = octave(
        """global sent; o.matrix = ones(1, 300); o.unused = randn(300);
        f = svmval(x(1, :), x, w, 0, 'numerical', o);
        f(2) = svmval(x(1, :), x, w, 0, 'linear', 1, [], randn(300));
        f(3) = svmval(x(2, :), x + 0, w, 0, 'linear');
        x(17, 2) += 1; f(4) = svmval(x(2, :), x, w, 0, 'linear');
        x(17, 2) -= 1; sizes = sent;
        for i = 1:70, g(i) = svmval(x(1, :), i * x, w, 0, 'linear'); end
        g(71) = svmval(x(1, :), reshape(x, 400, 300)', w, 0, 'linear');
        g(72) = svmval(x(1, :), 2 * x, w, 0, 'linear');""",
        x=x,
        w=w,
    )
    assert np.round(got["sizes"][0] / x.nbytes, 1).tolist() == [0, 1, 0, 1]
    f = x[:2] @ x.T @ w
    assert_allclose(got["f"][0], [w.sum(), *f, f[1] + x[1, 1] * w[16]])
    folded = x[0] @ x.reshape(400, 300, order="F") @ w
    assert_allclose(got["g"][0], [*(f[0] * np.arange(1, 71)), folded, 2 * f[0]])
