"""Wavelet kernels against their definition; kernels between sets; data in text files."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import svmtoolbox as svm
from svmtoolbox import wavelets
from svmtoolbox.svmkm import fileaccess

X = np.random.default_rng(0).uniform(-1, 2, (30, 2))
FAMILIES = [
    ("Haar", 1),
    ("Daubechies", 6),
    ("Daubechies", 20),
    ("Symmlet", 5),
    ("Symmlet", 8),
    ("Coiflet", 3),
]


@pytest.mark.parametrize(("family", "par"), FAMILIES)
def test_wavelets_are_orthonormal(family, par):
    phi, psi, t = wavelets.waveletfunction(family, par, 2**15)
    step = t[-2] / len(t)
    assert_allclose(
        step * np.array([phi @ phi, psi @ psi, phi @ psi, phi.sum()]), [1, 1, 0, 1], atol=2e-2
    )


@pytest.mark.parametrize("crossterm", ["on", "off"])
def test_the_kernel_is_made_of_its_parts_in_any_order_of_atoms(crossterm):
    option = {"jmin": -1, "jmax": 2, "crossterm": crossterm}
    K, info = wavelets.tensorwavkernel(X, X[:9], option, nargout=2)
    a, b = (
        np.einsum("rad,and->rnd", info[m], info[f]) for m, f in (("C", "Fatherx"), ("D", "Motherx"))
    )
    features = a + b if crossterm == "on" else np.vstack([a, b])
    assert_allclose(
        K, np.einsum("rnd,rmd->nmd", features, features[:, :9]).prod(axis=2), atol=1e-12
    )
    assert_allclose(
        K, wavelets.tensorwavkernel(X, X[:9], option | {"vect": info["vect"][::-1]}), atol=1e-12
    )
    far = np.vstack([X + 2**20, X])  # a shift by whole periods changes nothing, and costs nothing
    assert_allclose(wavelets.tensorwavkernel(far, far[:9], option)[:30], K, atol=1e-12)


@pytest.mark.parametrize("size", [30, 600])
def test_every_trainer_takes_it_and_models_remember_it(blobs, size, tmp_path):
    (x, y), option = blobs(size), {"wname": "Daubechies", "par": 4, "jmax": 1}
    K = svm.svmkernel(x, "tensorwavkernel", option)
    for train in svm.svmclass, lambda x, y, C, _, *kernel: svm.svmreg(x, y, C, 0.1, *kernel):
        fit, given = (
            train(x, y, 1, 1e-7, "tensorwavkernel", option),
            train(x, y, 1, 1e-7, "numerical", {"matrix": K}),
        )
        svm.svmsave(tmp_path / "fit.mat", fit)
        for model in fit, svm.svmload(tmp_path / "fit.mat"), pickle.loads(pickle.dumps(fit)):
            assert_allclose(model.decision_function(x), given.decision_function(K), atol=1e-4)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"wname": "Morlet"}, "unknown wavelet family"),
        ({"wname": "Daubechies", "par": 5}, "par is 5"),
        ({"father": "yes"}, "unknown kerneloption.father"),
        ({"D": np.eye(3)}, "only one of C and D"),
        ({"vect": [[0, 1]]}, "must run from jmin=0 to jmax=4"),
        (2, "must be a struct"),
    ],
)
def test_bad_options_are_named(option, message):
    with pytest.raises(ValueError, match=message):
        wavelets.tensorwavkernel(X, X, option)


def test_mixing_without_atoms_warns():
    with pytest.warns(svm.SVMWarning, match="give vect"):
        wavelets.tensorwavkernel(X, X, {"C": np.eye(20), "D": np.eye(20)})


def test_backfitting_is_the_optimum():
    K, ridges = wavelets.CreateMultiLevelKernel(X, [], {}, [[0, 1], [2, 4]]).K, [0.01, 0.1]
    C = wavelets.backfitting(X[:, 0], K, ridges)
    residual = X[:, 0] - wavelets.backfittingval(K, C)
    assert_allclose(C * ridges, np.column_stack([residual, residual]), atol=1e-9)


def test_sets_of_one_point():
    machine = {"kernel": "gaussian", "kerneloption": 1, "nu": 0.5}
    K, dist = wavelets.kernelset(
        [X[:1], X[1:2], X], {"method": "des", "kerneloption": 1}, machine, nargout=2
    )
    assert_array_equal(K[:2, :2], np.eye(2))
    assert dist[0, 1] == np.inf and 0 < K[0, 2] < 1 == K[2, 2]


@pytest.mark.parametrize("text", ["1 2\n3 4\n", "\ufeff  1\t2.0\r\n 3e0    4", "1 2\r\r3 4\r"])
def test_any_spacing_and_line_end(tmp_path, text):
    (tmp_path / "x").write_bytes(text.encode())
    assert fileaccess(tmp_path / "x", [1, 0, 1], 2).tolist() == [[3, 4], [1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n", "from 0 to 0"),
        ("1 2\n3\n", "no table"),
        ("1\n2\n", "have 1 numbers"),
        ("", "have 0"),
        ("1 2\nnan 1", "nan"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    (tmp_path / "x").write_text(text)
    with pytest.raises(ValueError, match=message):
        fileaccess(tmp_path / "x", [1], 2)


def test_points_named_in_a_file(tmp_path):
    np.savetxt(tmp_path / "x", X)
    y, named = (
        np.sign(X[::2, 0] - 0.5),
        {"datafile": tmp_path / "x", "indice": range(0, 30, 2), "dimension": 2},
    )
    fit, plain = svm.svmclassLS(named, y, 10), svm.svmclass(X[::2], y, 10)
    assert_array_equal(fit.xsup.indice, 2 * plain.pos)
    svm.svmsave(tmp_path / "fit.mat", fit)
    for f in (
        svm.svmval(named, *fit[:3]),
        svm.svmload(tmp_path / "fit.mat").decision_function(X[::2]),
    ):
        assert_allclose(f, plain.decision_function(X[::2]))
