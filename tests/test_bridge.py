"""The Python side of the bridge, which needs no Octave."""

import io
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat, savemat

from svmtoolbox import svmclass
from svmtoolbox.matlab import generate
from svmtoolbox.matlab.calls import Session
from svmtoolbox.matlab.values import from_mat, outgoing


def request(name, *arguments, **variables):
    file = io.BytesIO()
    savemat(file, {"head": f"svmkm {name} 1 .", "args": outgoing(arguments), **variables})
    return file.getvalue()


def reply(content, session=None):
    file = io.BytesIO((session or Session()).respond(content))
    return {k: from_mat(v, {}) for k, v in loadmat(file).items() if not k.startswith("__")}


def test_a_request_is_answered():
    answer = reply(request("svmkernel", 1, "numerical", {"matrix": sparse.csc_matrix(np.eye(2))}))
    assert list(answer) == ["a"] and answer["a"].tolist() == [[1, 0], [0, 1]]


def test_cells_structs_and_pages_travel():
    value = [{"pages": np.arange(24.0).reshape(2, 3, 4), "text": "é", "none": []}, [np.eye(2), ""]]
    file = io.BytesIO()
    savemat(file, {"v": outgoing(value), "several": np.array([(1.0,), (2.0,)], [("a", float)])})
    np.testing.assert_equal(from_mat(loadmat(file)["v"], {}), value)
    assert from_mat(loadmat(file)["several"], {}) == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize("name", ["product_kernel", "ConvergenceError", "np", "__import__"])
def test_only_the_toolboxs_functions_can_be_named(name):
    assert "not a function of the toolbox" in reply(request(name))["notes"]["error"][1]


def test_every_truncation_is_an_error():
    whole = request("svmkernel", 1, "numerical", {"matrix": np.eye(2)})
    for length in range(0, len(whole) - 8, 3):
        assert reply(whole[:length])["notes"]["error"]


def test_a_kept_array_is_dropped_when_the_script_drops_it():
    session, first, second = Session(), "svmtoolbox_1", "svmtoolbox_2"
    reply(request("svmkernel", first, kept=first, svmtoolbox_1=3.0), session)
    assert reply(request("svmkernel", first, "linear"), session)["a"] == 9
    reply(request("svmkernel", second, kept=second, svmtoolbox_2=2.0), session)
    assert reply(request("svmkernel", first, "linear"), session)["notes"]["forgotten"]


def test_python_keeps_its_own_wording():
    assert "row 1;" in reply(request("svmclass", np.array([np.nan]), 1))["notes"]["error"][1]
    with pytest.raises(ValueError, match="row 0 .counting from 0"):
        svmclass([np.nan], [1])


def test_files_that_are_not_ours_are_never_overwritten(tmp_path):
    stale = tmp_path / "svmkm" / "private" / "svmtoolbox_call.m"
    stale.parent.mkdir(parents=True)
    stale.write_text(f"{generate.MARK}\n")
    generate.write(tmp_path)
    generate.write(tmp_path)
    assert not stale.exists()
    (tmp_path / "svmkm" / "svmval.m").write_text("mine")
    with pytest.raises(FileExistsError, match="svmval.m"):
        generate.write(tmp_path)
    assert (tmp_path / "svmkm" / "svmval.m").read_text() == "mine"


def test_the_m_files_are_matlab(tmp_path):
    """MISS_HIT parses them as MATLAB, which lacks Octave's extensions."""
    generate.write(tmp_path)
    command = [sys.executable, "-m", "miss_hit.mh_lint", "--matlab", "2017b", "--single"]
    command += ["--input-encoding", "utf-8", "svmkm"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "everything seems fine" in done.stdout, done.stdout


@pytest.mark.parametrize("length", [0, 50, 150, 200])
def test_a_damaged_request_is_named(length):
    savemat(
        file := io.BytesIO(), {"head": "svmkm svmkernel 1 .", "args": np.ones(3).astype(object)}
    )
    reply = loadmat(io.BytesIO(Session().respond(file.getvalue()[:length])), simplify_cells=True)
    assert "file is damaged" in reply["notes"]["error"][1]
