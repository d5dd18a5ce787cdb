"""Running scripts in real GNU Octave. The variable OCTAVE may name another than the path's."""

import os
import shutil
import subprocess

import pytest

OCTAVE = shutil.which(os.environ.get("OCTAVE", "octave-cli"))
needs_octave = pytest.mark.skipif(not OCTAVE, reason="GNU Octave (octave-cli) is not installed")


def start(folder, code):
    """The child's private folder goes in `folder`/tmp."""
    (folder / "tmp").mkdir(exist_ok=True)
    (folder / "user_script.m").write_text(f"{code}\n", encoding="utf-8")
    return subprocess.Popen(
        [OCTAVE, "--norc", "--quiet", "--no-history", "user_script.m"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def run(folder, code):
    process = start(folder, code)
    printed = process.communicate(timeout=240)[0]
    assert process.returncode == 0, printed
    return printed
