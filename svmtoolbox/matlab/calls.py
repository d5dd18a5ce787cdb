"""One script's calls, from a request's MAT file to a reply's.

A request holds ``head`` (the folder of output orders, the function, nargout and the current
folder) and the cell ``args``. A large array stands there as a name. It comes once, as a variable of
that name, and ``kept`` then lists all that are still needed. A reply holds the outputs as a, b, c
and so on, and ``notes`` if there is anything else to say.
"""

import contextlib
import io
import os
import re
import string
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.io import loadmat, savemat

from ..conventions.errors import SVMWarning, speaking_matlab
from .functions import FOLDERS, SHUFFLING, Function
from .values import KEPT, Forgotten, from_mat, incoming, outgoing, to_keep

SEED_LENGTH = 20  # a permutation of so many items holds 61 bits
DAMAGED = "the request's file is damaged; check that the temporary folder has room, and call again"
NO_NOTES = {"printed": "", "warnings": [], "error": [], "forgotten": 0, "shuffle": None}


class ScriptShuffles(np.random.Generator):
    """Permutations that the script draws. Until it has, this only notes their lengths."""

    def __init__(self, orders: list[np.ndarray] | None) -> None:
        super().__init__(np.random.PCG64(0))
        self.orders, self.lengths = orders, list[int]()

    def permutation(self, x: Any, axis: int = 0) -> Any:
        self.lengths.append(len(x))
        return x if self.orders is None else x[self.orders.pop(0).ravel().astype(np.intp) - 1]

    def standard_normal(self, size: Any = None, *arguments: Any, **options: Any) -> Any:
        seed = self.permutation(np.arange(SEED_LENGTH)) if np.prod(size) else 0
        return np.random.default_rng(seed).standard_normal(size)


class Session:
    def __init__(self) -> None:
        self.kept: dict[str, Any] = {}

    def respond(self, request: bytes) -> memoryview:
        printed, name, notes, outputs = io.StringIO(), "svmtoolbox", dict[str, Any](), list[Any]()
        with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(printed):
            warnings.simplefilter("always", SVMWarning)
            try:
                (folder, name, count, directory), variables = self._read(request)
                with speaking_matlab(), _inside(directory):
                    outputs, notes = _run(_function(folder, name), int(count), variables)
            except Forgotten:
                notes = {"forgotten": 1}
            except Exception as failure:  # whatever it is, the script must hear of it
                kind = type(failure).__name__
                notes = {"error": [f"svmtoolbox:{kind}", _translated(name, str(failure) or kind)]}
        if caught or printed.tell():
            notes["printed"] = printed.getvalue()
            notes["warnings"] = [_translated(name, str(warning.message)) for warning in caught]
        variables = dict(zip(string.ascii_lowercase, outputs))
        if notes:
            variables["notes"] = outgoing(NO_NOTES | notes)
        savemat(reply := io.BytesIO(), variables or {"a": []}, long_field_names=True)
        return reply.getbuffer()

    def _read(self, request: bytes) -> tuple[list[str], dict[str, Any]]:
        """The four parts of the head, and the variables."""
        try:
            stored = loadmat(io.BytesIO(request), spmatrix=False)
            if "kept" in stored:
                self.kept |= {k: to_keep(v) for k, v in stored.items() if k.startswith(KEPT)}
                needed = stored["kept"].item().split()
                self.kept = {name: self.kept[name] for name in needed if name in self.kept}
            names = {"head", "args"} | stored.keys() & {"orders"}
            variables = {name: from_mat(stored[name], self.kept) for name in names}
            head = variables["head"].split(" ", 3)
        except Forgotten, MemoryError:
            raise
        except Exception as error:  # what SciPy raises depends on where the damage lies
            raise ValueError(f"{DAMAGED} ({type(error).__name__}: {error})") from None
        if len(head) < 4 or not isinstance(variables["args"], list):
            raise ValueError(DAMAGED)
        return head, variables


@contextlib.contextmanager
def _inside(directory: str) -> Iterator[None]:
    """Let file names mean what they do to the script, without holding on to its folder."""
    home = os.getcwd()
    with contextlib.suppress(OSError):
        os.chdir(directory)
    try:
        yield
    finally:
        os.chdir(home)


def _function(folder: str, name: str) -> Function:
    if name not in FOLDERS.get(folder, {}):
        raise ValueError("this is not a function of the toolbox; write the .m files again")
    return FOLDERS[folder][name]


def _run(
    function: Function, count: int, request: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """The outputs, or else a note that asks for permutations."""
    names, values = function.outputs, request["args"]
    if count > len(names):
        raise ValueError(f"it has {len(names)} outputs ({', '.join(names)}), not {count}")
    options: dict[str, Any] = {}
    if function.seeded:
        options["rng"] = int(values.pop().item())
    elif function.name in SHUFFLING:
        options["rng"] = ScriptShuffles(request.get("orders"))
    arguments, given = _arguments(function, values)
    options |= given | ({"nargout": max(count, 1)} if hasattr(function.call, "outputs") else {})
    result, rng = function.call(*arguments, **options), options.get("rng")
    if isinstance(rng, ScriptShuffles) and rng.orders is None and rng.lengths:
        return [], {"shuffle": np.array(rng.lengths)}
    return list(map(outgoing, result if count > 1 else [result], function.output_hints)), {}


def _arguments(function: Function, values: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Keyword-only options may follow the last positional argument, as name and value pairs."""
    names, hints = function.inputs, function.indexed
    is_option = [isinstance(value, str) and value in function.options for value in values]
    count = is_option.index(True) if any(is_option) else len(values)
    if not function.required <= count <= len(names):
        raise ValueError(
            f"it takes {function.required} to {len(names)} arguments ({', '.join(names)}), "
            f"not {count}"
        )
    if (len(values) - count) % 2 or not all(is_option[count::2]):
        raise ValueError(
            f"the options {', '.join(function.options)} go last, each followed by its value"
        )
    given = [*zip(names, values[:count]), *zip(values[count::2], values[count + 1 :: 2])]
    converted = [
        (name, incoming(name, value, hints[name]) if name in hints else value)
        for name, value in given
    ]
    options = dict(converted[count:])
    if "rng" in options:
        options["rng"] = int(np.asarray(options["rng"]).item())
    return [value for _, value in converted[:count]], options


def _translated(name: str, message: str) -> str:
    """Spell names and shapes as MATLAB does."""
    message = re.sub(r"\((\d+|n_test), (\d+)\)", r"\1-by-\2", message.replace("lambda_", "lambda"))
    return f"{name}: " + re.sub(r"\((\d+),\)", r"\1-by-1", message)
