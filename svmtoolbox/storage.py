"""Models in MAT files that MATLAB and Octave can use as they are."""

import os
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from .conventions.files import from_file, write_whole
from .conventions.inputs import as_array, as_string, is_sparse, is_text
from .conventions.marks import Origin
from .conventions.results import KINDS, rebuild
from .conventions.types import PathLike, Trait, as_matlab_holds, declared, has_trait
from .migration import from_loose_arrays
from .models import ranking  # noqa: F401  (a stored model may be of its kind)
from .models.info import FitInfo
from .models.model import Model
from .solvers.problem import Phase

FORMAT = 2  # 1 was three loose arrays
HEADER = "svmtoolbox"


def svmsave(path: PathLike, fit: Model[Any]) -> None:
    """Write a whole model to a MAT file, for `svmload`, MATLAB or Octave.

    Each field of the fit is a variable, as MATLAB would hold it: doubles, columns, and indices
    that count from 1. So after ``load``, ``svmval(X, xsup, w, b, kernel, kerneloption)`` works
    there. The struct ``svmtoolbox`` holds the format's version, and what only Python needs.

    Parameters
    ----------
    path : str or path
        If the write fails, a file that was there stays as it was.
    fit
        The result of a trainer. Its kernel and its basis must not be functions.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from svmtoolbox import svmclass
    >>> with TemporaryDirectory() as folder:
    ...     svmsave(Path(folder, "model.mat"), svmclass([0, 1, 3, 4], [-1, -1, 1, 1], 10))
    ...     svmload(Path(folder, "model.mat")).predict([0.5, 3.5])
    array([-1.,  1.])
    """
    from scipy.io import savemat

    _check_storable(fit)
    fields, hints = (
        {k: from_file(k, v) for k, v in vars(fit).items() if k != "origin"},
        declared(type(fit)),
    )
    header = {
        "format": float(FORMAT),
        "kind": type(fit).__name__,
        "outputs": float(len(fit)),
        "forms": {name: _form(value) for name, value in fields.items()},
        "machine": fit.origin.machine,
        "knows_kernel": float(bool(fit.origin.kernel)),
        "basis": float(bool(fit.origin.basis)),
        "columns": np.array(fit.origin.columns, object),
        "basis_columns": np.array(fit.origin.basis_columns, object),
        "points": float(fit.origin.points),
        "level": fit.origin.level,
    }
    variables = {name: _for_matlab(value, hints.get(name)) for name, value in fields.items()}
    # Compression brings a checksum, which tells a damaged file.
    write_whole(path, lambda file: savemat(file, {HEADER: header} | variables, do_compression=True))


def _check_storable(fit: object) -> None:
    if not isinstance(fit, Model):
        raise ValueError(
            f"fit is a {type(fit).__name__}, not a trained model; call svmsave(path, fit) with "
            "the whole result of a trainer (from svmselect, its .fit; from an estimator, .fit_)"
        )
    for what, value in (("kernel", fit.origin.kernel), ("basis phi", fit.origin.basis)):
        if callable(value):
            name = getattr(value, "__name__", type(value).__name__)
            raise ValueError(
                f"the fit's {what} is a function ({name}), which a MAT file cannot hold; "
                "pickle the fit, or train with a named kernel and with the basis as a matrix"
            )


def _form(value: Any) -> str:
    """What a MAT file forgets of a value: whether it is whole, and how many axes it has."""
    if isinstance(value, list):
        return f"list of {_form(value[0])}"
    if isinstance(value, str | dict | FitInfo) or is_sparse(value):
        return "sparse" if is_sparse(value) else type(value).__name__
    return f"{'int' if np.asarray(value).dtype.kind in 'iu' else 'float'}{np.ndim(value)}"


def _for_matlab(value: Any, hint: Any = None) -> Any:
    if isinstance(value, dict) or is_dataclass(value):
        items = value if isinstance(value, dict) else vars(value)
        return {name: _for_matlab(item) for name, item in items.items()}
    if isinstance(value, tuple | list):
        return np.fromiter(map(_for_matlab, value), object, len(value))
    if is_text(value) or is_sparse(value):
        return value if is_sparse(value) else as_string("", value)
    return as_matlab_holds(value, hint)


def svmload(path: PathLike) -> Model[Any]:
    """Read a model that `svmsave` wrote.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    fit
        It has the fields of the one that was saved, and predicts the same, in the same shape.

    Raises
    ------
    ValueError
        If the file is damaged, holds something else, or comes from a newer version.

    Examples
    --------
    See `svmsave`.
    """
    from scipy.io import loadmat

    name = f"{os.fspath(path)!r}"
    with open(path, "rb") as file:
        try:
            stored = {
                k: v for k, v in loadmat(file, spmatrix=False).items() if not k.startswith("__")
            }
        except Exception as error:  # what SciPy raises depends on where the damage lies
            raise ValueError(
                f"{name} is truncated, damaged, or not a MAT file that SciPy reads ({error}); "
                "give a file that svmsave wrote"
            ) from None
    if HEADER not in stored:
        if isinstance(old := from_loose_arrays(stored), Model):
            return old
        raise ValueError(
            f"{name} was not written by svmsave; read its variables with scipy.io.loadmat"
        )
    try:
        header = _struct(stored[HEADER])
        if (version := header["format"].item()) <= FORMAT:
            return _model(header, stored)
    except (KeyError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(
            f"{name} is truncated or was edited ({type(error).__name__}: {error}); save it again"
        ) from None
    raise ValueError(
        f"{name} has format {version:g}, which is newer than this version's {FORMAT}; "
        "upgrade svmtoolbox"
    )


def _struct(record: np.ndarray) -> dict[str, Any]:
    return dict(zip(record.dtype.names or (), record.item()))


def _text(value: np.ndarray) -> str:
    return "".join(value.ravel())


def _model(header: dict[str, Any], stored: dict[str, Any]) -> Model[Any]:
    kind = _text(header["kind"])
    hints = declared(KINDS[kind])
    fields = {
        name: _from_matlab(stored[name], _text(form), hints[name])
        for name, form in _struct(header["forms"]).items()
    }
    fields["origin"] = Origin(
        _text(header["machine"]),
        fields["kernel"] if header["knows_kernel"].item() else "",
        fields["kerneloption"],
        bool(header["basis"].item()),
        tuple(map(_text, header["columns"].ravel())),
        tuple(map(_text, header["basis_columns"].ravel())),
        int(header["points"].item()),
        header["level"].item(),
    )
    fit = rebuild(kind, fields, int(header["outputs"].item()))
    if not isinstance(fit, Model):
        raise TypeError(f"{kind} is no model")
    return fit


def _dataclass(kind: Any, record: dict[str, Any]) -> Any:
    types = declared(kind)
    return kind(
        **{
            name: _text(item) if types[name] is str else types[name](item.item())
            for name, item in record.items()
        }
    )


def _from_matlab(value: Any, form: str, hint: Any = None) -> Any:
    if form == "str":
        return _text(value)
    if form.startswith("list of "):
        return [_from_matlab(item, form.removeprefix("list of ")) for item in value.ravel()]
    if form == "dict":
        return _struct(value)
    if form == "FitInfo":
        record = _struct(value)
        trace = tuple(
            _dataclass(Phase, _struct(p)) for p in record.pop("trace", np.empty(0)).ravel()
        )
        return replace(_dataclass(FitInfo, record), trace=trace)
    if form == "sparse":
        from scipy.sparse import csr_array

        return csr_array(value)
    array = as_array("a variable", value, finite=form.startswith("int"))
    array = np.array(array, {"int": np.intp, "float": float}[form[:-1]], order="C")
    array -= has_trait(hint, Trait.INDICES)
    return array.item() if form.endswith("0") else array.ravel() if form.endswith("1") else array
