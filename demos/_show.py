"""What the demos share: their figure, their command line and the spam data."""

import argparse
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from scipy.io import loadmat

parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
parser.add_argument(
    "--save", metavar="DIR", type=Path, help="write a PNG file instead of showing it"
)
folder = parser.parse_args().save


def panels(columns=1, rows=1, width=4.2, height=4.2):
    size = (width * columns, height * rows)
    return plt.subplots(rows, columns, figsize=size, layout="constrained")[1]


def show():
    if folder is None:
        plt.show()
        return
    folder.mkdir(parents=True, exist_ok=True)
    plt.savefig(folder / f"{Path(sys.argv[0]).stem}.png", dpi=80)


def spam():
    """UCI Spambase: 4601 messages by 57 features, shuffled, with a column of labels."""
    data = loadmat(Path(__file__).with_name("data") / "spam.mat")
    return data["x"], data["y"]
