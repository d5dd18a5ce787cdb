"""Files of repeated random splits, on which methods can be compared."""

from pathlib import Path

import numpy as np

from ..conventions.files import as_path, write_whole
from ..conventions.inputs import as_count, as_vector
from ..conventions.types import Numbers, PathLike, Scalar, Seed, Text
from ..data.splits import CreateDataAppTest


def CreateCVtoy(file: Text | PathLike, nbtrain: Numbers, nbCV: Scalar, *, rng: Seed = None) -> None:
    """Write `nbCV` random splits of a data set to a MAT file in the current folder.

    The file is ``CV-<file>-nbapp<nbtrain>-nbdata<n>.mat``. It holds ``x``, ``y`` and the struct
    array ``indice``, whose rows ``app`` and ``test`` count from 1, as MATLAB's do.

    Parameters
    ----------
    file : str or path
        A MAT file with ``x`` and the labels ``y``, named without ``.mat``.
    nbtrain, nbCV : int
        The training rows of a split, as in `CreateDataAppTest`; and the number of splits.
    rng : int or numpy.random.Generator, optional

    Examples
    --------
    >>> CreateCVtoy("toy", 20, 5)  # doctest: +SKIP
    """
    from scipy.io import loadmat, savemat

    source, size = as_path("file", file), as_count("nbtrain", nbtrain, least=1)
    source = source if source.suffix == ".mat" else Path(f"{source}.mat")
    with open(source, "rb") as stream:
        stored = loadmat(stream, variable_names=["x", "y"], mat_dtype=True, spmatrix=False)
    if not {"x", "y"} <= stored.keys():
        raise ValueError(f"file {str(source)!r} lacks x or y; save both variables in it")
    generator, x, y = np.random.default_rng(rng), stored["x"], stored["y"]
    indice = np.empty((1, as_count("nbCV", nbCV, least=1)), [("app", object), ("test", object)])
    for trial in range(indice.size):
        rows = CreateDataAppTest(x, y, size, rng=generator).indice
        indice[0, trial] = rows.app[:, None] + 1.0, rows.test[:, None] + 1.0
    name = f"CV-{source.stem}-nbapp{size}-nbdata{len(as_vector('y', y))}.mat"
    write_whole(name, lambda stream: savemat(stream, {"x": x, "y": y, "indice": indice}))
