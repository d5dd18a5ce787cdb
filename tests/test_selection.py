"""svmselect against scikit-learn's grid search, and independent fits through joblib."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.model_selection import (
    GroupKFold,
    PredefinedSplit,
    RepeatedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.svm import SVC, SVR

import svmtoolbox as svm

COSTS, WIDTHS = [10, 0.5, 100], [0.5, 2]


@pytest.mark.parametrize("kind", ["two", "several", "regression"])
def test_errors_equal_those_of_libsvm(blobs, kind):
    x, y = blobs(150, 3 if kind == "several" else None)
    y, epsilon = (np.sin(x[:, 0]) + y / 4, 0.1) if kind == "regression" else (y, None)
    folds = np.arange(150) * 7 % 4
    best = svm.svmselect(
        x, y, COSTS, [0], "gaussian", WIDTHS, np.array(list("dbca"))[folds], epsilon=epsilon
    )
    expected = np.empty((2, 3, 1))
    for i, j in np.ndindex(2, 3):
        peer = (SVR if epsilon else SVC)(C=COSTS[j], gamma=0.5 / WIDTHS[i] ** 2, tol=1e-7)
        guess = cross_val_predict(peer, x, y, cv=PredefinedSplit(folds))
        expected[i, j] = np.mean((guess - y) ** 2 if epsilon else guess != y)
    assert_allclose(best.error, expected, rtol=1e-3)
    assert best.error[WIDTHS.index(best.kerneloption), COSTS.index(best.C), 0] == best.error.min()
    assert best.fit.info.kkt_violation <= 1e-6


@pytest.mark.parametrize(
    ("size", "classes", "dimension"),
    [(300, None, 6), (1000, None, 6), (400, 5, 6), (1400, None, 60), (400, 3, 140)],
    ids=["held", "on demand", "pairs", "wide", "wide pairs"],
)
def test_each_candidate_has_the_outputs_of_its_own_fits(blobs, size, classes, dimension):
    """Folds and pairs are trained side by side, and a hard margin serves every larger C."""
    (x, y), width = blobs(size, classes, dimension=dimension), (dimension / 4) ** 0.5
    folds, costs, seen = np.arange(size) % 4, [1e6, 0.1, np.inf, 1e4, 3], []

    def recorded(truth, found):
        return seen.append(found) or 0.0

    best = svm.svmselect(x, y, costs, 0, "gaussian", width, folds, scoring=recorded)
    assert np.isfinite(best.error).all()
    for C, found in zip(costs, seen[-5:], strict=True):
        peer = SVC(C=min(C, 1e9), gamma=0.5 / width**2, tol=1e-7)
        expected = cross_val_predict(peer, x, y, cv=PredefinedSplit(folds))
        assert_array_equal(found, expected[np.argsort(folds, kind="stable")])


PEERS = {
    "error": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": metrics.f1_score,
    "auc": metrics.roc_auc_score,
}


@pytest.mark.parametrize("scoring", PEERS)
def test_scores_and_weights_equal_scikit_learns(blobs, scoring):
    x, y = blobs(200)
    y, weights, cv = np.where(x[:, 1] > 0, y, -1), np.linspace(0.5, 2, 200), StratifiedKFold(3)
    options = {"class_weight": {1: 4}, "sample_weight": weights}
    best = svm.svmselect(x, y, COSTS, 0, "gaussian", WIDTHS, cv, scoring=scoring, **options)
    for row in pd.DataFrame(best.table).itertuples():
        peer = SVC(C=row.C, gamma=0.5 / row.kerneloption**2, class_weight={1: 4}, tol=1e-8)
        f = cross_val_predict(
            peer, x, y, cv=cv, method="decision_function", params={"sample_weight": weights}
        )
        score = PEERS[scoring](y, f if scoring == "auc" else np.sign(f), sample_weight=weights)
        assert row.error == pytest.approx(1 - score, abs=3e-4)
        if (row.C, row.kerneloption) == (best.C, best.kerneloption):
            assert_allclose(best.scores, f, atol=2e-3)
            assert_allclose(
                best.decision_function(x), peer.fit(x, y, weights).decision_function(x), atol=2e-3
            )
    own = svm.svmselect(x, y, COSTS, 0, "gaussian", WIDTHS, cv, scoring=PEERS[scoring], **options)
    assert_allclose(own.error, best.error, atol=1e-12)


def test_scores_of_several_classes(blobs):
    x, y = blobs(150, 4)
    best = svm.svmselect(x, y, [1], 0, "gaussian", [1], scoring="f1")
    assert 1 - best.error.item() == pytest.approx(
        metrics.f1_score(y, best.scores.argmax(axis=1) + 1, average="macro")
    )
    best = svm.svmselect(x, y, [1], 0, "gaussian", [1], scoring="auc")
    assert best.table["auc"].item() == pytest.approx(
        metrics.roc_auc_score(y[:, None] == [1, 2, 3, 4], best.scores)
    )


def test_a_loss_is_minimised_over_a_list_of_epsilon():
    x = np.linspace(0, 6, 80)
    best = svm.svmselect(
        x,
        np.sin(x),
        [10],
        0,
        "gaussian",
        [1],
        epsilon=[0.5, 0.01, 0.2],
        scoring=metrics.mean_absolute_error,
    )
    assert best.epsilon == best.fit.epsilon == 0.01 and best.error.shape == (1, 1, 1, 3)
    assert best.error.min() == pytest.approx(np.abs(best.scores - np.sin(x)).mean())


@pytest.mark.parametrize(
    "cv",
    [TimeSeriesSplit(3), RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), GroupKFold(3)],
)
def test_any_splitter(blobs, cv):
    (x, y), groups = blobs(90), np.arange(90) % 7 if isinstance(cv, GroupKFold) else None
    splits = list(cv.split(x, y, groups))
    wrong = [SVC(gamma=0.5, tol=1e-8).fit(x[a], y[a]).predict(x[b]) != y[b] for a, b in splits]
    best = svm.svmselect(x, y, [1], 0, "gaussian", [1], cv, groups=groups)
    assert best.error.item() == np.concatenate(wrong).mean()
    assert np.isfinite(best.scores).sum() == len(np.unique(np.concatenate([b for _, b in splits])))
    assert svm.svmselect(x, y, [1], 0, "gaussian", [1], splits).error == best.error


def test_the_grid_suits_the_data_and_grows_past_an_edge():
    x = np.random.default_rng(0).uniform(0, 1, 400)
    y = np.sin(60 * x)
    best, other = svm.svmselect(x, y), svm.svmselect(1e4 * x, 1e-3 * y)
    assert best.error.min() < 0.01 and len(best.candidates["kerneloption"]) > 5
    assert best.candidates["kerneloption"][0] < best.kerneloption
    assert best.candidates["C"][0] < best.C < best.candidates["C"][-1]
    assert (other.kerneloption, other.C) == pytest.approx((1e4 * best.kerneloption, 1e-3 * best.C))


def test_a_rare_class_is_found_when_classes_are_balanced():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(4600) % 20 == 0, 1, -1)
    x = rng.normal(size=(4600, 4)) + 0.4 * y[:, None]
    plain, fair = (svm.svmselect(x[:600], y[:600], class_weight=w) for w in (None, "balanced"))
    positives = x[600:][y[600:] > 0]
    assert np.mean(plain.predict(positives) > 0) < 0.3 < 0.6 < np.mean(fair.predict(positives) > 0)


def test_a_basis_and_several_ridges(blobs):
    x, y = blobs(90)
    phi, held = np.column_stack([np.ones(90), x]), np.arange(90) % 2 == 0
    best = svm.svmselect(x, y, [3], [1e-7, 1], "gaussian", [[0.3, 0.6]], held, phi=phi)
    for k, ridge in enumerate([1e-7, 1]):
        wrong = 0
        for test in (held, ~held):
            model = svm.svmclass(
                x[~test], y[~test], 3, ridge, "gaussian", [0.3, 0.6], 0, phi[~test]
            )[:3]
            wrong += np.sum(
                np.sign(svm.svmval(x[test], *model, "gaussian", [0.3, 0.6], phi[test])) != y[test]
            )
        assert best.error[0, 0, k] == wrong / 90


def test_folds_are_stratified():
    y = np.repeat([1, -1], [5, 45])  # the rare class is learnt only if every fold leaves some of it
    assert all(
        svm.svmselect(10.0 * y, y, 10, 0, "linear", 1, 5, rng=seed).error == 0 for seed in range(3)
    )


def test_a_candidate_without_an_optimum_is_marked(blobs):
    with pytest.warns(svm.SVMWarning, match="1 candidates have no certified optimum"):
        best = svm.svmselect(*blobs(80), [1, np.inf], [0], "linear", [1])
    assert best.C == 1 and np.isnan(best.error[0, 1, 0])


def test_progress_is_shown_only_on_request(blobs, capfd, monkeypatch):
    monkeypatch.setattr("svmtoolbox.runtime.progress.DELAY", 0)
    x, y = blobs(300, 3)
    svm.svmselect(x, y, COSTS, 0, "gaussian", WIDTHS)
    assert capfd.readouterr() == ("", "")
    svm.svmselect(x, y, COSTS, 0, "gaussian", WIDTHS, verbose=1)
    assert "10/10" in capfd.readouterr().err
    svm.svmmulticlassoneagainstall(x, y, 3, 1, verbose=1)
    assert "jobs: 100%" in capfd.readouterr().err
    svm.svmclass(*blobs(300), 1, verbose=1)
    assert "100/100" in capfd.readouterr().err


def fits(x, y, **options):
    error = svm.svmselect(x, y, COSTS, 0, "gaussian", WIDTHS, 3, **options).error
    return error, svm.svmmulticlassoneagainstone(x, y, 4, 10, **options).w


def test_threads_and_processes_give_the_serial_result(blobs):
    x, y = blobs(400, 4)
    serial = fits(x, y, n_jobs=1)
    np.testing.assert_equal(fits(x, y, n_jobs=2), serial)
    for backend in ("loky", "multiprocessing"):
        with joblib.parallel_config(backend=backend, n_jobs=2):
            np.testing.assert_equal(fits(x, y), serial)


def test_a_dask_cluster_does_the_work_and_gets_the_data_once(blobs, tmp_path):
    from distributed import Client, LocalCluster

    class Witness:
        """A kernel that leaves a file wherever it is unpickled."""

        def __init__(self, folder):
            self.folder = folder

        def __call__(self, u, v):
            (self.folder / f"ran-{os.getpid()}").touch()
            return np.exp(-((u[:, None] - v) ** 2).sum(axis=2))

        def __setstate__(self, state):
            vars(self).update(state)
            with open(self.folder / f"arrived-{os.getpid()}", "a") as log:
                log.write(".")

    x, y = blobs(400, 4)
    local = fits(x, y)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        remote = fits(x, y)
        svm.svmselect(x, np.sign(y - 2.5), [1], 0, Witness(tmp_path), [1], 20)
        workers = client.run(os.getpid).values()
    assert_array_equal(remote[0], local[0])
    assert_array_equal(remote[1], local[1])
    assert any((tmp_path / f"ran-{pid}").exists() for pid in workers)
    assert all(
        path.read_text() == "." for pid in workers for path in tmp_path.glob(f"arrived-{pid}")
    )
