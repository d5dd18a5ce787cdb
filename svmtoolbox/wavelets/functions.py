"""The tensor wavelet kernel under its own name, its tables, and the toolbox's sigmoid."""

import numpy as np

from ..conventions.inputs import as_array, as_count, as_scalar, default, look_up
from ..conventions.results import Result, returns_all, returns_first
from ..conventions.types import Array, Numbers, OptionLike, PointsLike, Row, Scalar, Text
from ..kernels.functions import KernelMatrix, svmkernel
from ..kernels.wavelet_tables import MOST_NODES, as_filter, tabulated

CLIP = 40  # the toolbox's bound on the argument of a sigmoid


class WaveletTable(Result[Array], outputs="phi psi xval"):
    phi: Row
    psi: Row
    xval: Row


@returns_all
def waveletfunction(
    family: Text, par: Scalar, N: Scalar, *, nargout: int | None = None
) -> WaveletTable:
    """Tabulate a father wavelet phi and its mother wavelet psi.

    Parameters
    ----------
    family, par
        'Haar'; 'Daubechies' of length 4, 6 ... 20; 'Symmlet' 4 to 10; or 'Coiflet' 1 to 5. The
        filters come from PyWavelets, which the extra ``wavelets`` installs.
    N : int
        About the number of nodes, at most 2^20.

    Returns
    -------
    phi, psi, xval : ndarray
        Their values at the nodes `xval`. As in WaveLab, Haar's psi is -1, then +1.

    Examples
    --------
    >>> waveletfunction("Haar", 1, 8).psi.round(6)
    array([-1., -1., -1., -1.,  1.,  1.,  1.,  0.])
    """
    count = as_count("N", N, least=2)
    if count > MOST_NODES:
        raise ValueError(f"N is {count}; give at most {MOST_NODES}")
    table = tabulated(as_filter(family, par), count)
    return WaveletTable(phi=table.father, psi=table.mother, xval=table.nodes)


@returns_first
def tensorwavkernel(
    x: PointsLike,
    xsup: PointsLike = None,
    kerneloption: OptionLike = None,
    *,
    nargout: int | None = None,
) -> KernelMatrix:
    """Compute the tensor wavelet kernel, which every trainer takes as 'tensorwavkernel'.

    It is the product over the features of a(u)'a(v) + b(u)'b(v). The vector b holds
    coeffj^j psi(2^j u - k) for each atom (j, k), and a the same of phi at the level jmin.

    Parameters
    ----------
    x, xsup : array_like, shapes (n, d) and (m, d)
    kerneloption : struct, optional
        ``wname`` ('Symmlet'), ``par`` (4) and ``pow`` (10) give `waveletfunction`'s family, par and
        log2(N). ``jmin`` (0) and ``jmax`` (4) are the levels, and ``coeffj`` is 1 / sqrt(2).
        ``father`` ('on') includes a; ``crossterm`` ('off') takes (a + b)'(a + b) instead.
        ``vect`` lists the atoms, by default all that matter. The matrices ``C`` and ``D`` replace
        the weights: a = C Phi and b = D Psi, with a page for each feature if they are 3-D.
    nargout : int, optional
        Up to 2. Without it, `K` alone is returned.

    Returns
    -------
    K : ndarray, shape (n, m)
    info : struct
        ``vect``; and, with a page for each feature, ``Fatherx``, ``Fatherxsup``, ``Motherx``,
        ``Motherxsup``, ``C``, ``D`` and ``Kdim``. Together they may hold 10^9 values.

    Examples
    --------
    >>> tensorwavkernel([0.1, 0.2, 0.7], [0.1], {"wname": "Haar", "jmax": 0}).round(6).ravel()
    array([2., 2., 0.])
    """
    if nargout == 2:
        return svmkernel(x, "tensorwavkernel", kerneloption, xsup, nargout=2)
    return KernelMatrix(K=svmkernel(x, "tensorwavkernel", kerneloption, xsup), info={})


def functioneval(x: Numbers, name: Text, a: Scalar = 1, b: Scalar = 0) -> Array:
    """Evaluate a step, a sigmoid or its slope, entry by entry.

    Parameters
    ----------
    x : array_like
    name : {'heaviside', 'expon', 'dexpon'}
        x > 0; s = 1 / (1 + exp(b - a x)), with x clipped to 40 in size; or a s (1 - s).
    a, b : float

    Returns
    -------
    f : ndarray, shaped as `x`

    Examples
    --------
    >>> functioneval([0], "expon")
    array([0.5])
    """
    from scipy.special import expit

    values, slope = as_array("x", x), as_scalar("a", default(a, 1))
    sigmoid = expit(slope * np.clip(values, -CLIP, CLIP) - as_scalar("b", default(b, 0)))
    forms = {
        "heaviside": 1.0 * (values > 0),
        "expon": sigmoid,
        "dexpon": slope * sigmoid * (1 - sigmoid),
    }
    return look_up("name", name, forms)
