"""What the trials share: their register, and two helpers."""

from dataclasses import dataclass

import judge
import numpy as np

EPS = judge.EPS


@dataclass
class Trial:
    run: object
    largest: int
    refusal: str  # a pattern for the errors that it may rightly raise
    mild: bool


TRIALS = {}


def trial(largest, refusal="", mild=False):
    def register(run):
        TRIALS[run.__name__] = Trial(run, largest, refusal, mild)
        return run

    return register


def classes_of(c):
    """Labels from 1, none of them absent, and how many there are."""
    count = min(len(c.y), 3 + int(6 * c.fraction))
    return np.argsort(np.argsort(c.target, kind="stable")) * count // len(c.y) + 1, count


def close(found, expected, size, digits=1e-9):
    assert np.shape(found) == np.shape(expected)
    assert (np.abs(found - expected) <= digits * size + 1e-300).all()
