"""Data as users hold it, results as they unpack them, and errors that say what to do."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

import svmtoolbox as svm
from svmtoolbox import svmclass, svmkm, svmval

X = np.array([[0.0, 1], [1, 0], [3, 2], [4, 5]])
Y = np.array([-1.0, -1, 1, 1])
NAN = np.where(X == 3, np.nan, X)


def frozen(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "float32": lambda a: a.astype(np.float32),
    "int16": lambda a: a.astype(np.int16),
    "big-endian": lambda a: a.astype(">f8"),
    "list": lambda a: a.tolist(),
    "pandas": lambda a: pd.DataFrame(a, index=[9, 7, 8, 1]),
    "nullable pandas": lambda a: pd.DataFrame(a).convert_dtypes(),
    "Fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "read-only": frozen,
    "sparse": lambda a: sparse.csc_matrix(a),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_result(form):
    clean, fit = (
        svmclass(X, Y, 10),
        svmclass(form(X), form(Y), np.uint8([[10]]), kernel=np.array(["Gaussian"])),
    )
    assert_allclose(svmval(form(X), *fit[:3]).ravel(), svmval(X, *clean[:3]), atol=1e-12)


@pytest.mark.parametrize(("shape", "out"), [((4,), (4,)), ((1, 4), (4,)), ((4, 1), (4, 1))])
def test_vectors_come_back_as_they_came_in(shape, out):
    xsup, w, w0, _, alpha = fit = svmclass(X, Y.reshape(shape), 10)
    assert w.shape == alpha.shape == svmval(X, xsup, w, w0).shape == out
    assert isinstance(w0, float) and fit.pos.shape == (4,)
    assert_array_equal(X[fit.pos], xsup)


def test_one_dimensional_arrays():
    fit = svmclass(X[:, 0], Y, 10)
    assert_array_equal(fit.xsup, X[fit.pos, 0])
    assert svmval([1, 2], *fit[:3]).shape == (2,)
    assert svmval([1, 2], *svmclass(X, Y, 10)[:3]).shape == (1,)
    assert svmval(np.empty((0, 2)), *svmclass(X, Y, 10)[:3]).shape == (0,)


def test_the_two_output_orders_and_nargout():
    slides, release = svmclass(X, Y, 10), svmkm.svmclass(X, Y, 10)
    assert slides._fields == ("xsup", "w", "w0", "tps", "alpha")
    assert release._fields == ("xsup", "w", "b", "pos", "timeps", "alpha", "obj")
    assert_array_equal(slides.w, release[1])
    assert len(svmkm.svmclass(X, Y, 10, nargout=4)) == 4
    assert_array_equal(svmclass(X, Y, 10, nargout=1), slides.xsup)
    assert [name for name in svm.__all__ if getattr(svm, name) is not getattr(svmkm, name)] == [
        "svmclass"
    ]


def test_a_fit_pickles_and_shows_a_summary(blobs):
    x, y = blobs(100)
    fit = svmclass(x, y, 10, phi=x[:, 0])
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.info == fit.info and len(copy) == 5
    assert_array_equal(copy.pos, fit.pos)
    for text in (repr(fit), fit._repr_html_()):
        assert len(text) < 900 and all(
            word in text for word in ("gaussian", "at the bound", "KKT", "cvxopt")
        )
    with pytest.raises(ValueError, match="phi is missing"):
        svmval(x, *copy[:3])
    assert type(svmval(x[:1], *copy[:3], phi=x[:1, 0])) is np.ndarray


def test_only_verbose_prints(capfd):
    svmclass(X, Y, 10)
    assert capfd.readouterr() == ("", "")
    svmclass(X, Y, 10, verbose=1)
    assert "KKT violation" in capfd.readouterr().out


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"matlab_compatible": True},
        {"chars_as_strings": False},
        {"squeeze_me": True},
        {"struct_as_record": False},
        {"simplify_cells": True},
    ],
)
def test_a_model_and_a_struct_survive_a_mat_file(tmp_path, options):
    fit = svmclass(X, Y, 10)
    stored = {
        "xsup": fit.xsup,
        "w": fit.w,
        "w0": fit.w0,
        "kernel": "numerical",
        "option": {"matrix": svm.svmkernel(X)},
    }
    savemat(tmp_path / "model.mat", stored, oned_as="column")
    m = loadmat(tmp_path / "model.mat", **options)
    assert_allclose(svmval(X, m["xsup"], m["w"], m["w0"]).ravel(), svmval(X, *fit[:3]))
    assert_allclose(svmclass([], Y, 10, 1e-9, m["kernel"], m["option"]).w, fit.w)


def test_numerical_with_or_without_points():
    option = SimpleNamespace(matrix=frozen(svm.svmkernel(X)))
    assert svmclass([], Y, 10, 0, "numerical", option).xsup.shape == (0, 0)
    fit = svmclass(X, Y, 10, 0, "numerical", option)
    assert_allclose(svmval(X, *fit[:3], "numerical", option), Y)


K3 = {"matrix": np.eye(3)}
MISTAKES = [
    (lambda: svmclass(X, np.ones(4)), "no point of class -1"),
    (lambda: svmclass(X, Y, [1, 1, 0, 0]), r"C is 0 on the whole of class \+1"),
    (lambda: svmclass(X, Y > 0), r"holds 0, 1; recode with 2.0 \* yi - 1"),
    (lambda: svmclass(X, [-1, 0, 1, 2]), "holds -1, 0, 1, 2; recode"),
    (lambda: svmclass(X, 2 * (Y > 0).astype(np.uint8) - 1), "1, 255; .*unsigned"),
    (lambda: svmclass(X, list("aabb")), "yi must be .* real numbers"),
    (lambda: svmclass(NAN, Y), "Xapp holds nan in row 2"),
    (lambda: svmclass(sparse.csr_array(NAN), Y), "Xapp holds nan in row 2"),
    (lambda: svmclass(np.ma.masked_equal(X, 3), Y), "Xapp holds nan in row 2"),
    (lambda: svmclass(X + 0j, Y), "Xapp must be .* real numbers"),
    (lambda: svmclass([[1, 2], [3], [4], [5]], Y), "Xapp must be a rectangular"),
    (lambda: svmclass(X, [1, np.inf, 1, -1]), "yi holds inf in row 1"),
    (lambda: svmclass(X, Y, phi=NAN), "phi holds nan in row 2"),
    (lambda: svmclass(X, Y, phi=X[:3]), "phi has 3 rows but yi has 4"),
    (lambda: svmclass(X, Y, phi=np.ones(3)), "phi has 3 rows but yi has 4"),
    (lambda: svmclass(X, Y, -1), "C is -1"),
    (lambda: svmclass(X, Y, [1, np.nan, 1, 1]), "C is nan in row 1"),
    (lambda: svmclass(X, Y, [1, 2]), "C has 2 entries"),
    (lambda: svmclass(X, Y, 1, -1e-9), "lambda_ is -1e-09"),
    (lambda: svmclass(X, Y, 1, 0, "gaussian", 0), "kerneloption is .* positive width"),
    (lambda: svmclass(X, Y, 1, 0, "gaussian", [1, 2, 3]), "kerneloption has 3 entries"),
    (lambda: svmclass(X[:3], Y), "Xapp has 3 rows but yi has 4"),
    (lambda: svmclass([], Y), "Xapp is empty"),
    (lambda: svmclass(X, Y, kernel="gauss"), "unknown kernel 'gauss'; choose from gaussian, "),
    (lambda: svmclass(X, Y, kernel="wavelet2d"), "not ported"),
    (lambda: svmclass(X, Y, solver="newton"), "unknown solver"),
    (lambda: svmclass(X, Y, alphainit=[1, 2]), "alphainit must have 4 entries"),
    (lambda: svmclass(X, Y, nargout=7), "svmtoolbox.svmkm"),
    (lambda: svmclass([], Y, 1, 0, "numerical", K3), r"must be \(4, 4\)"),
    (lambda: svmclass([], Y, 1, 0, "numerical", np.eye(4)), "struct with the field 'matrix'"),
    (lambda: svmclass([], Y, 1, 0, "numerical", {"matrix": np.tri(4)}), "not symmetric"),
    (
        lambda: svmclass([], Y, 1, 0, "numerical", {"matrix": NAN @ X.T}),
        "matrix holds nan in row 2",
    ),
    (lambda: svmclass(X, Y, kernel=lambda u, v: u), "returned shape"),
    (lambda: svmclass(X - 2, Y, kernel="hardy"), "kernel 'hardy' is not finite"),
    (lambda: svmval([], [], Y, 0, "numerical", K3), r"expected shape is \(n_test, 4\)"),
    (lambda: svmval(np.ones((2, 3)), X, Y, 0), "Xtest has 3 columns where 2"),
    (lambda: svmval(X, X, Y, [1, 2]), "phi is missing"),
    (lambda: svmval(X, X, Y, [1, 2], phi=X[:3]), r"it must be \(4, 2\)"),
    (lambda: svm.svmmulticlassoneagainstall(X, [0, 1, 2, 2], 3), "labels 1 to nbclass=3"),
    (lambda: svm.svmmulticlassoneagainstone(X, [1, 1, 3, 3], 3), "no point of class 2"),
    (lambda: svm.svmmultival(X, X, Y, [0, 0], [1, 2]), "nbsv must give the sizes"),
    (lambda: svm.svmnureg(X, Y, np.inf, 0.5), "C is inf"),
    (lambda: svm.svmoneclass(X, "gaussian", 1, 1.5), "largest nu is 1"),
    (lambda: svm.kernelpcaproj(X, X, np.eye(4), "poly", 1, [4]), "Python counts from 0"),
    (lambda: svm.knn(X, Y, [1, -1], X, 2), "odd"),
    (lambda: svm.datasets("moons", 10), "unknown name"),
    (lambda: svm.phispan(X, "orthowavelet"), "not ported"),
]


@pytest.mark.parametrize(("call", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


MANY = np.arange(40_000.0)
SIGNS = MANY % 2 * 2 - 1
TOO_LARGE = {
    "svmkernel": lambda: svm.svmkernel(MANY),
    "kernelpca": lambda: svm.kernelpca(MANY),
    "Kt": lambda: svm.kernelpca(MANY, n_components=2),
    "gda": lambda: svm.gda(MANY, MANY % 2 + 1, [], 2),
    "LPsvmclass": lambda: svm.LPsvmclass(MANY, SIGNS, 1),
    "LPsvmreg": lambda: svm.LPsvmreg(MANY, SIGNS, 1),
    "rncalc": lambda: svm.rncalc(MANY, SIGNS, "gaussian", 1, 1),
    "Ksup": lambda: svm.svmoneclass(MANY, "gaussian", 1, 0.9),
    "distance": lambda: svm.knn(MANY, SIGNS, [1, -1], MANY, nargout=3),
    **{
        s: lambda s=s: svmclass(MANY, SIGNS, 1, solver=s)
        for s in ("cvxopt", "activeset", "simplex")
    },
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_dense_jobs_past_their_limit_are_refused(name):
    with pytest.raises(ValueError, match=f"{name}.* is limited to .*; (use|work|give|pass|train)"):
        TOO_LARGE[name]()
