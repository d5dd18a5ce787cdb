"""Run MATLAB and Octave scripts on svmtoolbox: adopt a project, or write functions for addpath."""

import argparse
import os
import sys
from pathlib import Path

from . import adopt
from .functions import FOLDERS
from .generate import quoted, write


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m svmtoolbox.matlab", description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("DIR", nargs="?", help="where to write the folders svmkm and slides")
    job.add_argument("--adopt", metavar="PROJECT", help="replace its copies of the toolbox")
    job.add_argument("--restore", metavar="PROJECT", help="put those copies back")
    parser.add_argument("--dry-run", action="store_true", help="only list the files")
    for option, meaning in ("--include", "adopt even if it differs"), ("--exclude", "leave alone"):
        text = f"a file, a folder or a function's name, to {meaning}"
        parser.add_argument(
            option, nargs="+", action="extend", default=[], metavar="NAME", help=text
        )
    return parser


def _write(directory: Path) -> None:
    write(directory)
    print("% Add one of these to your path. They differ only in the outputs of svmclass.")
    for folder, source in (("svmkm", "the SVM-KM release"), ("slides", "the slides")):
        order = ", ".join(FOLDERS[folder]["svmclass"].outputs)
        print(f"addpath({quoted(str(directory / folder))})  % [{order}], as in {source}")


def _adopt(project: Path, include: list[str], exclude: list[str], dry_run: bool) -> None:
    copies = adopt.survey(project, include, exclude)
    if not dry_run:
        adopt.adopt(copies)
    for copy in copies:
        action = "left alone " if copy.objection else "would adopt" if dry_run else "adopted    "
        print(action, copy.path.relative_to(project), f"({copy.objection})" * bool(copy.objection))
    if not copies:
        print("No file there has the name of one of our functions. Give DIR, and use addpath.")
    elif any(copy.objection for copy in copies):
        print("A file that is left alone still runs in our place. --include NAME adopts it.")


def _restore(project: Path, dry_run: bool) -> bool:
    """Return whether everything is as it was."""
    outcomes = list(adopt.restore(project, dry_run))
    for path, trouble in outcomes:
        action = "kept    " if trouble else "would restore" if dry_run else "restored"
        print(action, path.relative_to(project), f"({trouble})" * bool(trouble))
    if not outcomes:
        print("Nothing there has been set aside.")
    return not any(trouble for _, trouble in outcomes)


def main() -> None:
    parser = _parser()
    given = parser.parse_args()
    folder = Path(os.path.abspath(given.DIR or given.adopt or given.restore or "."))
    if (given.include or given.exclude) and given.adopt is None:
        parser.error("--include and --exclude go with --adopt")
    if given.DIR is not None and given.dry_run:
        parser.error("--dry-run goes with --adopt or --restore")
    if given.DIR is not None and os.pathsep in str(folder):
        parser.error(f"addpath would split DIR at {os.pathsep!r}; choose a path without it")
    try:
        if given.adopt is not None:
            _adopt(folder, given.include, given.exclude, given.dry_run)
        elif given.restore is not None:
            sys.exit(not _restore(folder, given.dry_run))
        else:
            _write(folder)
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
