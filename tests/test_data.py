"""Toy problems, splits and scaling."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import svmtoolbox as svm

SIZES = {
    "gaussian": 122, "mixture": 120, "checkers": 112, "multiclasscheckers": 112, "clowns": 122,
    "cosexp": 121, "multiclassgaussian": 363, "westonnonlinear": 122, "gaussianmultires": 120,
    "gaussianmultires2": 120,
}  # fmt: skip


@pytest.mark.parametrize("name", SIZES)
def test_datasets_are_seeded_and_of_the_stated_size(name):
    first, second = (svm.datasets(name.upper(), 121, 50, 0.5, rng=1) for _ in range(2))
    np.testing.assert_equal(tuple(first), tuple(second))
    assert first.xapp.shape == (SIZES[name], 10 if "weston" in name else 2)
    assert first.yapp.shape == (SIZES[name],) and len(first.xtest) == len(first.ytest)
    assert (len(first.xtest) == 0) == ("multires" in name)


def test_datasets_follow_their_laws():
    x, y, xtest, ytest = svm.datasets("mixture", 30_000, 30_000, rng=0, nargout=4)
    for points in (x, xtest):
        assert_allclose(
            points.reshape(3, -1, 2).mean(axis=1), [[0.3, 0.5], [-0.3, -0.5], [-1, -1]], atol=0.02
        )
    x, y, xtest, ytest = svm.datasets("cosexp", 500, 400, rng=0, nargout=4)
    for points, labels in ((x, y), (xtest, ytest)):
        assert_array_equal(labels, np.sign(np.cos(np.exp(0.7 * points[:, 0]) / 2) - points[:, 1]))
    grid = svm.datasets("multiclasscheckers", 16, 25, rng=0)
    assert grid.ytest.reshape(5, 5)[-1].tolist() == [2, 4, 2, 4, 4] and grid.xtest1.shape == (5, 5)
    assert svm.datasets("checkers", 16, rng=0).yapp[:5].tolist() == [-1, 1, -1, 1, 1]
    x, y = svm.datasets("carpette", 4000, rng=0, nargout=2)
    radius = np.hypot(*x.T)
    assert radius.max() <= 0.8 and (y[radius < 0.2] == 1).all()
    assert_array_equal(y[radius >= 0.5], np.sign(x[radius >= 0.5, 0]))
    x, y = svm.datasets("gaussianmultires2", 1000, rng=0, nargout=2)
    squared = (x**2).sum(axis=1)
    assert (
        squared[:100].max()
        < 0.14
        < squared[500:600].min()
        < squared[500:600].max()
        < 0.64
        < squared[100:500].min()
    )


@pytest.mark.parametrize(("nbtrain", "counts"), [(10, [7, 3]), ([2, 5], [2, 5])])
def test_random_splits_partition_the_rows(nbtrain, counts):
    x, y = np.arange(30.0)[:, None], np.where(np.arange(30) % 3, 1, -1)
    split = svm.CreateDataAppTest(x, y, nbtrain, rng=0)
    assert_array_equal(split.yapp, np.repeat([1, -1], counts))
    assert_array_equal(split.xtest, x[split.indice.test])
    assert sorted([*split.indice.app, *split.indice.test]) == list(range(30))
    split = svm.CreateDataAppTestReg(x, y, 12, rng=0)
    assert len(split.xapp) == 12 and sorted([*split.xapp[:, 0], *split.xtest[:, 0]]) == list(
        range(30)
    )


def test_folds_never_overrun():
    held = [svm.nfcvreg(np.arange(15), np.arange(15), 10, k).ytest for k in range(1, 11)]
    assert np.concatenate(held).tolist() == list(range(15))


def test_degenerate_columns_and_rows():
    assert svm.normalizeinterval([[1, 5], [3, 5]]).xn.tolist() == [[0, 0], [1, 0]]
    assert svm.normalizemeanstd([[1, 5, 9]]).xapp.tolist() == [[0, 0, 0]]
    assert svm.phispan([3], "sinc13")[0, 2] == 1
    assert svm.phispan([[1, 2]], "sin2D").shape == (1, 2)
    assert svm.VectorizeCofSVM([[1], [-1]], 2, 3).tolist() == [[2], [3]]
