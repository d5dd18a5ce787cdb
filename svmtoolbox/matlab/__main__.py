"""Write .m functions through which MATLAB and Octave scripts run on svmtoolbox."""

import argparse
import os
from pathlib import Path

from .calls import FOLDERS, output_names
from .generate import quoted, write


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m svmtoolbox.matlab", description=__doc__)
    parser.add_argument("DIR", type=Path, help="where to write the folders svmkm and slides")
    directory = parser.parse_args().DIR.absolute()
    if os.pathsep in str(directory):
        parser.error(f"addpath would split DIR at {os.pathsep!r}; choose a path without it")
    try:
        write(directory)
    except OSError as error:
        parser.error(str(error))
    print("% Add one of these to your path. They differ only in the outputs of svmclass.")
    for folder, source in (("svmkm", "the SVM-KM release"), ("slides", "the slides")):
        order = ", ".join(output_names(FOLDERS[folder]["svmclass"]))
        print(f"addpath({quoted(str(directory / folder))})  % [{order}], as in {source}")


if __name__ == "__main__":
    main()
