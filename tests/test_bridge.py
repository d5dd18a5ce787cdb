"""The Python side of the bridge, which needs no Octave."""

import array
import io
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from svmtoolbox.matlab import calls, generate, server, wire

REQUEST = wire.pack(
    ["svmkm", "svmkernel", 1, np.empty((0, 0)), [[1.0], "numerical", {"matrix": sparse.eye(2)}]]
)


def test_a_request_in_matlabs_own_type():
    reply = calls.respond_in_matlab(array.array("d", REQUEST))
    error, printed, warnings, (K,) = wire.unpack(np.array(reply))
    assert (error, printed, warnings, K.tolist()) == ([], "", [], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    "name", ["product_kernel", "ConvergenceError", "np", "__import__", "machines.fitting"]
)
def test_only_the_toolboxs_functions_can_be_named(name):
    error = wire.unpack(calls.respond(wire.pack(["svmkm", name, 1, 0, []])))[0]
    assert "not a function of the toolbox" in error[1]


def test_every_truncation_is_an_error():
    for length in range(len(REQUEST)):
        assert wire.unpack(calls.respond(REQUEST[:length]))[0][0] == "svmtoolbox:Malformed"
    with pytest.raises(wire.Malformed):
        wire.unpack(np.tile([2.0, 1, 1], 5000))


@settings(max_examples=300)
@given(st.integers(0, len(REQUEST) - 1), st.floats() | st.integers(-1, 6) | st.just(2**31))
def test_any_corruption_is_read_or_refused(place, value):
    request = REQUEST.copy()
    request[place] = value
    with suppress(wire.Malformed):
        assert len(wire.pack(wire.unpack(request))) == len(request)


@pytest.mark.parametrize("numbers", [[], [3, 1], [-1], [np.nan], [1.5, 0, 0], [1e11, 0]])
def test_a_broken_frame_ends_the_stream(numbers):
    assert server.read_frame(io.BytesIO(np.array(numbers, float).tobytes() + b"xyz")) is None


def test_the_server_outlives_a_malformed_request_and_ends_with_its_input():
    frames = np.concatenate([[2, 7, 7, len(REQUEST)], REQUEST, [99, 1]])
    command = [sys.executable, "-c", generate.START, ""]
    done = subprocess.run(
        command, input=frames.tobytes(), capture_output=True, timeout=60, check=True
    )
    stream = io.BytesIO(done.stdout)
    replies = [
        wire.unpack(frame)
        for frame in (server.read_frame(stream) for _ in range(600))
        if frame is not None and len(frame)
    ]
    assert [bool(reply[0]) for reply in replies] == [True, False] and not done.stderr


def test_files_that_are_not_ours_are_never_overwritten(tmp_path):
    generate.write(tmp_path)
    generate.write(tmp_path)
    (tmp_path / "svmkm" / "svmval.m").write_text("mine")
    with pytest.raises(FileExistsError, match="svmval.m"):
        generate.write(tmp_path)
    assert (tmp_path / "svmkm" / "svmval.m").read_text() == "mine"
