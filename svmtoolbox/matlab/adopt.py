"""Put our functions in the place of a project's own copies of the toolbox, and undo that.

A copy is renamed where it lies, with a suffix that no path finds. Each step is one rename, and no
record is kept elsewhere, so a run that was interrupted can be repeated or undone.
"""

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .functions import RELEASE
from .generate import RUNTIME, is_unedited, runtime, sources
from .signatures import Signature

ASIDE, PARTIAL = ".set-aside", ".svmtoolbox-partial"
SET_ASIDE = re.compile(rf"(?P<name>.+){re.escape(ASIDE)}(?:-(?P<number>\d+))?")
RUNNABLE = re.compile(r"\.(m|p|mlx|oct|mex\w*|dll)")  # the compiled ones even win over an .m file


@dataclass
class Copy:
    """A file with the name of one of our functions. `objection` says why it is left alone."""

    path: Path
    objection: str = ""
    order: str = "svmkm"  # of the outputs of svmclass


def _files(project: Path) -> Iterator[Path]:
    """All that a path could find. Methods and packages have names of their own."""
    for folder, folders, names in os.walk(project, onerror=_raise):
        folders[:] = sorted(name for name in folders if name[0] not in "@+" and name != ".git")
        yield from (Path(folder, name) for name in sorted(names))


def _raise(error: OSError) -> None:
    raise error


def _named(path: Path, project: Path, names: Sequence[str]) -> set[str]:
    """Those `names` that mean this file: as a function, a file, or a folder above it."""
    places = {name: {os.path.abspath(name), os.path.abspath(project / name)} for name in names}
    own = {str(place) for place in (path, *path.parents)}
    return {name for name in names if name in (path.stem, path.name) or places[name] & own}


def survey(project: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> list[Copy]:
    """List the project's copies, and decide on each."""
    sources_of = {_original_of(path) for path in _files(project)}
    paths = sorted(p for p in sources_of if p.stem in RELEASE and RUNNABLE.fullmatch(p.suffix))
    unmatched = {*include, *exclude}.difference(
        *(_named(path, project, [*include, *exclude]) for path in paths)
    )
    if unmatched:
        raise FileNotFoundError(
            f"{min(unmatched)} names no file of {project} that has the name of one of our "
            "functions; --dry-run lists them"
        )
    copies = [_examined(path, bool(_named(path, project, include))) for path in paths]
    for copy in copies:
        copy.objection = "excluded" if _named(copy.path, project, exclude) else copy.objection
    return [copy for copy in copies if os.path.lexists(copy.path) or copy.path.suffix == ".m"]


def _original_of(path: Path) -> Path:
    found = SET_ASIDE.fullmatch(path.name)
    return path.with_name(found["name"]) if found else path


def _examined(path: Path, insisted: bool) -> Copy:
    taken = not os.path.lexists(path) or is_unedited(path)
    earlier = _set_aside(path)
    if taken and not earlier:
        return Copy(path, "it is ours already")
    signature = Signature.of(earlier[-1] if taken else path) if path.suffix == ".m" else None
    order = "slides" if signature and signature.outputs[3:4] == ["tps"] else "svmkm"
    if taken or insisted or (signature and signature.is_that_of(RELEASE[path.stem])):
        return Copy(path, order=order)
    if signature is None:
        return Copy(path, "it is a script or is compiled, so its arguments are unknown")
    return Copy(path, f"its arguments differ from the release's: {signature}")


def _numbers(path: Path) -> list[int]:
    found = [SET_ASIDE.fullmatch(name) for name in os.listdir(path.parent)]
    return sorted(int(f["number"] or 1) for f in found if f and f["name"] == path.name)


def _set_aside(path: Path) -> list[Path]:
    """The files that have stood at `path`, the earliest first."""
    return [_aside(path, number) for number in _numbers(path)]


def _aside(path: Path, number: int) -> Path:
    return path.with_name(path.name + ASIDE + (f"-{number}" if number > 1 else ""))


def adopt(copies: Sequence[Copy]) -> None:
    """Replace each copy to which there is no objection."""
    copies = [copy for copy in copies if not copy.objection]
    for folder in sorted({copy.path.parent for copy in copies}):
        if os.path.lexists(folder / RUNTIME) and not is_unedited(folder / RUNTIME):
            raise FileExistsError(
                f"{folder / RUNTIME} is not as this command writes it; move it away"
            )
        if not os.access(folder, os.W_OK):
            raise PermissionError(f"{folder} cannot be written to; --exclude it, or allow that")
    texts = {order: sources(order) for order in {copy.order for copy in copies}}
    for copy in copies:
        path, source = copy.path, copy.path.with_suffix(".m")
        if os.path.lexists(path) and not is_unedited(path):
            path.rename(_aside(path, max(_numbers(path), default=0) + 1))
        _put(path.with_name(RUNTIME), runtime())
        if path == source or not os.path.lexists(source):
            _put(source, texts[copy.order][path.stem])


def _put(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + PARTIAL)
    partial.unlink(missing_ok=True)
    partial.write_bytes(content)
    partial.replace(path)


def restore(project: Path, dry_run: bool = False) -> Iterator[tuple[Path, str]]:
    """Put back what was set aside. Yield each path, with the reason if it cannot be."""
    files = list(_files(project))
    originals = sorted({_original_of(path) for path in files if SET_ASIDE.fullmatch(path.name)})
    originals = [path for path in originals if path.stem in RELEASE]
    for path in originals:
        yield path, "" if dry_run else _put_back(path)
    if dry_run:
        return
    for path in files:
        if path.name.endswith(".m" + PARTIAL):
            path.unlink()
    for folder in {path.parent for path in files if path.name == RUNTIME}:
        # A wrapper that is left, such as one that was edited, still needs it.
        others = (path for path in folder.glob("*.m") if path.name != RUNTIME and path.is_file())
        if is_unedited(folder / RUNTIME) and not any(
            b"svmtoolbox_call(" in p.read_bytes() for p in others
        ):
            (folder / RUNTIME).unlink()


def _put_back(path: Path) -> str:
    source = path.with_suffix(".m")
    if is_unedited(source) and (source == path or not _set_aside(source)):
        source.unlink()
    kept = []
    for aside in reversed(_set_aside(path)):
        if not os.path.lexists(path):
            aside.rename(path)
        elif path.is_file() and aside.is_file() and filecmp.cmp(path, aside, shallow=False):
            aside.unlink()
        else:
            kept.append(aside.name)
    return f"it has changed since adoption, so {', '.join(kept)} stays beside it" if kept else ""
