"""Start, check or stop the Python child of a MATLAB or Octave session.

The .m files run this as a script, so that it imports none of the package and returns at once. A
child is known by the random part of its folder's name, which is safe in any shell.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

PREFIX = "svmtoolbox-"
LAST_WORDS = 2000  # characters of a dead child's log
# Without the current folder on its path, where a script's own files could shadow a package.
SERVE = (
    "import sys; sys.path[:] = [*filter(None, sys.path), sys.argv[1]]; "
    "from svmtoolbox.matlab.server import main; main(*sys.argv[2:])"
)


def session() -> psutil.Process:
    """MATLAB or Octave: the first ancestor that is not just a shell around this command."""
    return next(
        parent
        for parent in psutil.Process().parents()
        if not any(Path(__file__).name in word for word in parent.cmdline())
    )


def start() -> None:
    owner, folder = session(), Path(tempfile.mkdtemp(prefix=PREFIX))  # only the user can read it
    with open(folder / "log", "wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-c", SERVE, str(Path(__file__).parents[2]), folder, str(owner.pid)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder.anchor,
            start_new_session=True,  # Ctrl-C is the session's, which stops the child if need be
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    (folder / "pid").write_text(str(child.pid))
    print(f"<{folder.name.removeprefix(PREFIX)}>{folder.as_posix()}/<")


def living_child(folder: Path) -> psutil.Process | None:
    with suppress(OSError, psutil.Error):
        child = psutil.Process(int((folder / "pid").read_text()))
        if str(folder) in child.cmdline():  # neither a zombie, nor another with its number
            return child
    return None


def check(folder: Path) -> None:
    """Remove the folder of a child that has died, and print what it last said."""
    if not living_child(folder):
        with suppress(OSError):
            print((folder / "log").read_text(errors="replace")[-LAST_WORDS:], end="")
        shutil.rmtree(folder, ignore_errors=True)


def stop(folder: Path) -> None:
    if child := living_child(folder):
        with suppress(psutil.Error):
            for process in [*child.children(), child]:  # on Windows, a venv's Python is two
                process.kill()
            child.wait(timeout=0.1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["start"]:
            start()
        case ["check" | "stop" as action, name] if name.replace("_", "").isalnum():
            (check if action == "check" else stop)(Path(tempfile.gettempdir(), PREFIX + name))
        case _:
            sys.exit(__doc__)
