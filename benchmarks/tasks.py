"""The data that the benchmarks run on: synthetic sets, and public ones from a folder."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import loadmat

BUNDLED = Path(__file__).parents[1] / "demos" / "data"


@dataclass
class Task:
    name: str
    x: np.ndarray
    y: np.ndarray
    C: float
    sigma: float

    @property
    def gamma(self):
        return 0.5 / self.sigma**2

    def first(self, count):
        return replace(self, x=self.x[:count], y=self.y[:count])

    def __str__(self):
        return f"{self.name} {self.x.shape[0]}x{self.x.shape[1]}"


def checkerboard(size, C=1000, sigma=0.5, noise=0.0):
    rng = np.random.default_rng(size)
    x = rng.uniform(-2, 2, (size, 2))
    y = (np.floor(x).sum(axis=1) % 2 * 2 - 1) * np.where(rng.random(size) < noise, -1, 1)
    return Task("noisy checkers" if noise else "checkers", x, y, C, sigma)


def mixture(size, dimension, C=10, width=1.0, classes=2, spread=3.0):
    """Four Gaussian clusters a class, standardised. `spread` sets how far apart they lie."""
    rng = np.random.default_rng([size, dimension])
    cluster = rng.integers(4 * classes, size=size)
    centres = rng.normal(size=(4 * classes, dimension)) * spread / np.sqrt(dimension)
    x = standardised(centres[cluster] + rng.normal(size=(size, dimension)))
    y = cluster % classes + 1.0
    return Task("mixture", x, 2 * y - 3 if classes == 2 else y, C, width * np.sqrt(dimension / 2))


def friedman(size, dimension=10, C=10, noise=1.0):
    """Friedman's first regression problem, standardised."""
    rng = np.random.default_rng([size, dimension])
    x = rng.random((size, dimension))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]
    y = standardised(y + noise * rng.normal(size=size))
    return Task("friedman", standardised(x), y, C, np.sqrt(dimension))


def sinc(size, C=10):
    rng = np.random.default_rng(size)
    x = rng.uniform(-3, 3, (size, 2))
    return Task("sinc", x, np.sinc(np.hypot(*x.T)) + 0.1 * rng.normal(size=size), C, 0.7)


def standardised(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


# name: C, sigma, and how several classes become two
PUBLIC = {
    "sonar": (10, 30**0.5, None),
    "spam": (10, 28.5**0.5, None),
    "banana": (100, 0.7, None),
    "magic": (10, 5**0.5, None),
    "letter": (10, 1.5, lambda y: y <= 13),
    "shuttle": (10, 1.5, lambda y: y == np.bincount(y).argmax()),
    "fashion": (10, 7, lambda y: y % 2 == 0),
}


def public(folder, name, *, size=None, binary=True):
    """A list of the one task, or an empty list if the folder lacks its file."""
    paths = [path for base in (folder, BUNDLED) if (path := Path(base, f"{name}.mat")).exists()]
    if not paths:
        return []
    data, (C, sigma, positive) = loadmat(paths[0]), PUBLIC[name]
    x, y = np.array(data["x"], float, order="C"), data["y"].ravel().astype(int)
    if positive and binary:
        y = np.where(positive(y), 1, -1)
    x = x / 255 if name == "fashion" else standardised(x)
    return [Task(name, x, y.astype(float), C, sigma).first(size)]


def word_counts(size, words=30_000, length=80):
    """Texts of Zipf words, labelled by a noisy sum of their words' weights."""
    rng = np.random.default_rng(size)
    odds = 1 / np.arange(1, words + 1)
    drawn = rng.choice(words, size * length, p=odds / odds.sum())
    x = sparse.csr_matrix((np.ones(len(drawn)), (np.repeat(np.arange(size), length), drawn)))
    score = x @ rng.normal(size=x.shape[1])
    y = np.sign(score - np.median(score) + 0.2 * score.std() * rng.normal(size=size))
    return Task("word counts", x, y, 1, 10)


def one_hot_and_year(size):
    """Five one-hot blocks of 50 columns, and a year that lies far from 0."""
    rng = np.random.default_rng(size)
    blocks = np.hstack([np.eye(50)[rng.integers(50, size=size)] for _ in range(5)])
    year = rng.integers(2000, 2021, size)
    y = np.sign(blocks @ rng.normal(size=250) + (year - 2010) / 5 + rng.normal(size=size))
    return Task("one-hot and a year", sparse.csr_matrix(np.column_stack([blocks, year])), y, 1, 3)


def noisy_plane(size, dimension, noise=0.5, threshold=0.0, C=1):
    rng = np.random.default_rng([size, dimension])
    x = rng.normal(size=(size, dimension))
    y = np.where(x[:, 0] + noise * rng.normal(size=size) > threshold, 1.0, -1.0)
    return Task("noisy plane", x, y, C, 1)
