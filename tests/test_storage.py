"""Models in MAT files, and what version 0.1 stored."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models import NEW, TRAINERS, K, T, X, Y, trend
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

import svmtoolbox as svm
from svmtoolbox import svmload, svmsave, svmval

STORED = Path(__file__).with_name("stored") / "0.1"
FIT = svm.svmclass(X, Y, 1, 0, *K)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "é model.mat"


def assert_same(loaded, fit):
    assert type(loaded) is type(fit) and len(loaded) == len(fit)
    assert vars(loaded).keys() == vars(fit).keys()
    np.testing.assert_equal(vars(loaded.origin), vars(fit.origin))
    for name in vars(fit).keys() - {"origin"}:
        got, want = getattr(loaded, name), getattr(fit, name)
        assert np.shape(got) == np.shape(want) and isinstance(got, type(want)), name
        assert getattr(got, "dtype", None) == getattr(want, "dtype", None), name
        np.testing.assert_equal(*(v.toarray() if sparse.issparse(v) else v for v in (got, want)))


@pytest.mark.parametrize("name", TRAINERS)
def test_every_model_comes_back_whole(name, path):
    fit = TRAINERS[name](X, K)
    svmsave(path, fit)
    assert_same(svmload(path), fit)
    again, before = svmload(str(path)).predict(NEW), fit.predict(NEW)
    assert (again.shape, again.dtype) == (before.shape, before.dtype)
    assert_allclose(again, before, atol=1e-12)
    savemat(path, {"fit": fit})
    assert set(vars(fit)) == set(loadmat(path)["fit"].dtype.names)


ODD = {
    "columns": lambda: svm.svmclass(X, Y[:, None], 1, phi=trend(X)),
    "one feature": lambda: svm.svmclass(X[:, 0], Y, 1, nargout=3),
    "one basis function": lambda: svm.svmreg(X, T, 1, span=X[:, 0]),
    "no support vector": lambda: svm.svmreg(X, T, 1, 99),
    "sparse": lambda: svm.svmclass(sparse.csr_array(X), Y, 1),
    "names": lambda: svm.svmclass(pd.DataFrame(X, columns=["âge", " b ", 7]), Y, 1),
    "widths": lambda: svm.svmclass(X, Y, 1, 0, "gaussian", [1, 2, 3]),
    "metric": lambda: svm.svmclass(X, Y, 1, 0, "polymetric", {"metric": np.eye(3)}),
    "numerical": lambda: svm.svmclass([], Y, 1, 0, "numerical", {"matrix": X @ X.T}),
}


@pytest.mark.parametrize("name", ODD)
def test_shapes_and_options_survive(name, path):
    fit = ODD[name]()
    svmsave(path, fit)
    assert_same(svmload(path), fit)


def test_the_file_is_as_matlab_would_hold_it(path):
    svmsave(path, FIT)
    stored = loadmat(path)
    assert_array_equal(stored["pos"], FIT.pos[:, None] + 1.0, strict=True)
    arguments = (stored[name] for name in ("xsup", "w", "b", "kernel", "kerneloption"))
    assert_allclose(svmval(NEW, *arguments), svmval(NEW, FIT)[:, None])


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    path.write_bytes(b"precious")
    path.chmod(0o640)

    def full(file, *arguments, **options):
        file.write(b"half")
        raise OSError("no space left")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="no space"):
        patch.setattr("scipy.io.savemat", full)
        svmsave(path, FIT)
    assert path.read_bytes() == b"precious" and os.listdir(path.parent) == [path.name]
    svmsave(path, FIT)
    assert path.stat().st_mode & 0o777 == 0o640


def test_what_cannot_be_saved_is_refused_by_name(path):
    for fit, message in [
        (svm.svmclass(X, Y, 1, phi=trend), r"basis phi is a function \(trend\)"),
        (svm.svmclass(X, Y, 1, 0, svm.product_kernel("cauchy")), "kernel is a function .product"),
        (FIT[:3], "not a trained model"),
    ]:
        with pytest.raises(ValueError, match=message):
            svmsave(path, fit)
    assert not path.exists()


def test_a_truncated_foreign_or_newer_file_is_named(path, monkeypatch):
    svmsave(path, FIT)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated|not written by svmsave"):
            svmload(path)
    savemat(path, {"x": X})
    with pytest.raises(ValueError, match="not written by svmsave"):
        svmload(path)
    with monkeypatch.context() as patch:
        patch.setattr("svmtoolbox.storage.FORMAT", 99)
        svmsave(path, FIT)
    with pytest.raises(ValueError, match="format 99, which is newer"):
        svmload(path)


def old(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


TRAINED = "gaussian", 1.5
OLD_OUTPUTS = {
    "svmclass": lambda fit, x: svmval(x, *fit[:3], *TRAINED),
    "svmkm_svmclass": lambda fit, x: svmval(x, fit.xsup, fit.w, fit.b, *TRAINED),
    "one_basis_function": lambda fit, x: svmval(x, *fit[:3], *TRAINED, x[:, 1]),
    "svmreg": lambda fit, x: svmval(x, fit, kernel="gaussian", kerneloption=1.5),
    "one_against_one": lambda fit, x: svm.svmmultivaloneagainstone(x, *fit[:4], *TRAINED),
    "svmoneclass": lambda fit, x: svm.svmoneclassval(x, *fit[:3], *TRAINED),
    "svmselect": lambda best, x: svmval(x, *best.fit[:3], "gaussian", best.kerneloption),
    "nfcv": lambda split, x: split.indice.test,
    "SVMClassifier": lambda model, x: model.decision_function(x),
    "SVMClassifier_3": lambda model, x: model.predict(x),
    "SVMRegressor": lambda model, x: model.predict(x),
}


@pytest.mark.parametrize("name", OLD_OUTPUTS)
def test_what_the_first_release_pickled_gives_its_outputs(name):
    with np.load(STORED / "expected.npz") as expected:
        for stored in (old(name), pickle.loads(pickle.dumps(old(name)))):
            got = OLD_OUTPUTS[name](stored, expected["xtest"])
            assert got.shape == expected[name].shape
            assert_allclose(got, expected[name], atol=1e-12)


def test_an_old_fit_is_whole_and_says_what_it_lacks(path):
    fit = old("svmclass")
    assert len(fit) == 5 and fit.info.solver == "cvxopt" and len(fit.pos) == len(fit.w)
    svmsave(path, fit)
    for model in (fit, svmload(path), svmload(STORED / "model.mat")):
        with pytest.raises(ValueError, match="use svmval"):
            model.predict(NEW)
        assert_allclose(svmval(NEW, *model[:3], *TRAINED).ravel(), svmval(NEW, *fit[:3], *TRAINED))
    with pytest.raises(ValueError, match="phi is missing"):
        svmval(NEW, *old("one_basis_function")[:3], *TRAINED)


def test_an_old_pickle_opens_before_the_package_is_imported(python):
    script = (
        f"import pickle; print(len(pickle.load(open({str(STORED / 'svmreg.pickle')!r}, 'rb'))))"
    )
    assert python("-c", script) == "7\n"
