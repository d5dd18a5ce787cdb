"""Write the .m files, from the Python functions' signatures and help."""

import hashlib
import inspect
import os
import re
import shlex
import sys
from pathlib import Path

from .functions import FOLDERS, POINTS, RELEASE, Function

MARK = "% Written by python -m svmtoolbox.matlab, which will overwrite any edit."
HERE = Path(__file__).absolute().parent
RUNTIME = "svmtoolbox_call.m"
# genpath lists folders by name, and this comes before "slides": the release's order then wins.
FIRST_FOLDER = "genpath"
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
CLASSES = ["double", "single", "logical", "char", "struct", *INTEGERS]


def quoted(text: str) -> str:
    """`text` as a MATLAB expression, whatever it holds."""
    plain = text.replace("'", "''")
    escaped = re.sub(r"[\x00-\x1f]", lambda found: f"' char({ord(found[0])}) '", plain)
    return f"'{plain}'" if escaped == plain else f"['{escaped}']"


def launch_command() -> str:
    """The shell's command for `launcher`. Paths stay text in it."""
    words = [sys.executable, str(HERE / "launcher.py")]
    if os.name == "nt":  # cmd expands %name% even in quotes, and drops those that begin a command
        return "@" + " ".join('"' + word.replace("%", '"^%"') + '"' for word in words)
    # MATLAB points this at its own libraries, which Python's must not load.
    libraries = shlex.quote(os.environ.get("LD_LIBRARY_PATH", ""))
    return f"env LD_LIBRARY_PATH={libraries} /bin/sh -c 'exec \"$@\"' sh {shlex.join(words)}"


def marked(text: str) -> bytes:
    """A file's content, with a last line that tells it from any other, and from an edited copy."""
    body = text.encode("utf-8", "surrogateescape")
    return body + f"{MARK} {hashlib.sha256(body).hexdigest()[:16]}\n".encode()


def is_unedited(path: Path) -> bool:
    """Tell whether `path` is a file of ours, as it was written."""
    content = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    return content == marked(
        content.rpartition(MARK.encode())[0].decode("utf-8", "surrogateescape")
    )


def usage(function: Function) -> str:
    outputs = f"[{', '.join(function.outputs)}] = " if function.outputs else ""
    return f"{outputs}{function.name}({', '.join(function.inputs)})".replace("lambda_", "lambda")


def wrapper(folder: str, function: Function) -> str:
    help_text = (inspect.getdoc(function.call) or "").partition("\nExamples\n")[0]
    help_text = help_text.replace("0-based", "1-based").replace("lambda_", "lambda")
    lines = [usage(function), "", *help_text.splitlines(), ""]
    lines += ["Above, shape (n,) is a column. Keyword options go last, as 'name', value."]
    arguments = "[varargin, {floor(rand * 2^53)}]" if function.seeded else "varargin"
    ignored, points = (
        [function.inputs.index(name) + 1 for name in names]
        for names in (function.ignored, POINTS.get(function.name, ()))
    )
    call = (
        f"svmtoolbox_call('{folder} {function.name}', nargout, {arguments}, {ignored}, {points});"
    )
    result = "varargout = " if function.outputs else ""
    head = f"function {result}{function.name}(varargin)"
    return "\n".join(
        [head, *(f"% {line}".rstrip() for line in lines), "", f"  {result}{call}", "end\n"]
    )


def runtime() -> bytes:
    """The one file that each folder of wrappers needs."""
    text = (HERE / RUNTIME).read_text(encoding="utf-8")
    return marked(text.replace("LAUNCHER", quoted(launch_command())))


def sources(folder: str) -> dict[str, bytes]:
    """The content of each function's file, by the function's name."""
    return {name: marked(wrapper(folder, function)) for name, function in FOLDERS[folder].items()}


def _paths(name: str) -> list[str]:
    """Where a function's file goes. Two spellings of a name cannot share a folder everywhere.

    So the one in lower case becomes a method of each class that its arguments may have.
    """
    respelled = name.islower() and sum(other.lower() == name for other in RELEASE) > 1
    return [f"@{kind}/{name}.m" for kind in CLASSES] if respelled else [f"{name}.m"]


def write(directory: Path) -> None:
    """Write the folders, or nothing if that would overwrite a file that is not ours."""
    folders = {folder: sources(folder) for folder in FOLDERS}
    folders[FIRST_FOLDER] = {"svmclass": folders["svmkm"]["svmclass"]}
    files = {directory / folder / RUNTIME: runtime() for folder in folders}
    for folder, functions in folders.items():
        files |= {
            directory / folder / path: text
            for name, text in functions.items()
            for path in _paths(name)
        }
    drawing = marked((HERE / "plot2Ddec.m").read_text(encoding="utf-8"))
    files |= {directory / folder / "plot2Ddec.m": drawing for folder in FOLDERS}
    found = (path for folder in folders for path in (directory / folder).rglob("*.m"))
    ours = {path for path in found if path.is_file() and MARK.encode() in path.read_bytes()}
    for path in files.keys() - ours:
        if os.path.lexists(path):
            raise FileExistsError(
                f"{path} exists and was not written by this command; choose another DIR"
            )
    for path in ours - files.keys():
        path.unlink()
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
