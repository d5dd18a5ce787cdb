"""Write the .m files, from the Python functions' signatures and help."""

import inspect
import re
import sys
from pathlib import Path
from typing import Any

from .calls import FOLDERS, is_random, output_names, signature

MARK = "% Written by python -m svmtoolbox.matlab, which will overwrite any edit."
HERE = Path(__file__).parent
# Without the current folder on its path, where a script's own files could shadow a package.
START = (
    "import sys; sys.path[:] = [*filter(None, sys.path), sys.argv[1]]; "
    "from svmtoolbox.matlab.server import main; main()"
)


def quoted(text: str) -> str:
    """`text` as a MATLAB expression, whatever it holds."""
    plain = text.replace("'", "''")
    escaped = re.sub(r"[\x00-\x1f]", lambda found: f"' char({ord(found[0])}) '", plain)
    return f"'{plain}'" if escaped == plain else f"['{escaped}']"


def usage(name: str, function: Any) -> str:
    parameters = signature(function).parameters.values()
    inputs = ", ".join(p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD)
    return f"[{', '.join(output_names(function))}] = {name}({inputs})".replace("lambda_", "lambda")


def wrapper(folder: str, name: str, function: Any) -> str:
    help_text = (inspect.getdoc(function) or "").partition("\nExamples\n")[0]
    help_text = help_text.replace("0-based", "1-based").replace("lambda_", "lambda")
    lines = [usage(name, function), "", *help_text.splitlines()]
    lines += [
        "",
        "Above, shape (n,) is a column. Keyword options go last, as 'name', value.",
    ]
    seed = "floor(rand * 2^53)" if is_random(function) else "[]"
    request = f"{{'{folder}', '{name}', max(nargout, 1), {seed}, varargin}}"
    return "\n".join(
        [
            f"function varargout = {name}(varargin)",
            *(f"% {line}".rstrip() for line in lines),
            "",
            f"  varargout = svmtoolbox_call({request});",
            "end\n",
        ]
    )


def sources(folder: str) -> dict[str, str]:
    """The text of each file of a folder, by its path there."""
    files = {f"{name}.m": wrapper(folder, name, f) for name, f in FOLDERS[folder].items()}
    files |= {f"private/{path.name}": path.read_text() for path in (HERE / "private").glob("*.m")}
    files["private/svmtoolbox_python.m"] = (
        "function [program, options] = svmtoolbox_python()\n"
        f"  program = {quoted(sys.executable)};\n"
        f"  options = {{'-c', {quoted(START)}, {quoted(str(HERE.parents[1]))}}};\n"
        "end\n"
    )
    return files


def write(directory: Path) -> None:
    """Write both folders, or nothing if that would overwrite a file that is not ours."""
    files = {
        directory / folder / name: text
        for folder in FOLDERS
        for name, text in sources(folder).items()
    }
    for path in files:
        if path.exists() and MARK.encode() not in path.read_bytes():
            raise FileExistsError(
                f"{path} exists and was not written by this command; choose another DIR"
            )
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}{MARK}\n", encoding="utf-8", errors="surrogateescape")
