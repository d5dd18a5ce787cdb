"""Whether an .m file is the release's function, as far as its first line can tell."""

import re
from dataclasses import dataclass
from pathlib import Path

from .functions import Function

# The slides' names for arguments, and the release's.
SYNONYMS = {"xapp": "x", "xtest": "x", "yi": "y", "phi": "span", "w0": "b", "lambda_": "lambda"}
DECLARATION = re.compile(
    r"\s*function\b\s*(?:(?P<outputs>\[[^\]]*\]|\w+)\s*=)?\s*[\w.]+[ \t]*(?:\((?P<inputs>[^)]*)\))?"
)
# Block comments; a continuation with the rest of its line; other comments.
NOT_CODE = re.compile(r"(?ms)^\s*[%#]\{\s*$.*?^\s*[%#]\}\s*$|\.\.\.[^\n]*\n|[%#][^\n]*")


@dataclass
class Signature:
    outputs: list[str]
    inputs: list[str]

    @classmethod
    def of(cls, path: Path) -> Signature | None:
        """None for a script, or for a file that is not text."""
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        found = DECLARATION.match(NOT_CODE.sub(" ", text))
        if not found:
            return None
        return cls(*(re.findall(r"[\w~]+", found[part] or "") for part in ("outputs", "inputs")))

    def __str__(self) -> str:
        return f"[{', '.join(self.outputs)}] = ({', '.join(self.inputs)})"

    def is_that_of(self, function: Function) -> bool:
        """As many inputs and outputs, none in another's place, and most under the same name.

        Not all, since copies of the release spell some of them differently.
        """
        counts = (1, 2) if function.name == "svmkernel" else (len(function.outputs),)
        if len(self.outputs) not in counts or len(self.inputs) != len(function.inputs):
            return False
        alike = []
        for theirs, ours in (self.outputs, function.outputs), (self.inputs, function.inputs):
            for name, own in zip(theirs, ours):
                if own != "result":
                    alike.append(_are_alike(name, own))
                    if not alike[-1] and name in ours:
                        return False
        return 2 * sum(alike) > len(alike) or not alike


def _are_alike(one: str, other: str) -> bool:
    short, long = sorted([one.lower(), other.lower()], key=len)
    same = SYNONYMS.get(short, short) == SYNONYMS.get(long, long)
    return same or (len(short) > 2 and long.startswith(short))
