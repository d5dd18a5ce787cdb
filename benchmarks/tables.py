"""Rows of figures: printed as they come, and kept for the manual if that is asked for."""

import csv
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "docs" / "measured"


def published(name):
    with open(FOLDER / f"{name}.csv", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def show(name, rows, publish):
    kept = []
    for row in rows:
        print(*row, sep=" | ", flush=True)
        kept.append(row)
    if publish:
        FOLDER.mkdir(exist_ok=True)
        with open(FOLDER / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(kept)
