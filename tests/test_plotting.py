"""The pictures show what they claim, and the sliders retrain."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import svmtoolbox as svm
from svmtoolbox.plotting import explore, plot_decision, plot_tube


def marked(ax, label):
    return next(np.asarray(c.get_offsets()) for c in ax.collections if c.get_label() == label)


@pytest.mark.parametrize("whole", [True, False])
def test_free_and_bounded_vectors_and_the_margins_of_a_nu_machine(blobs, whole):
    x, y = blobs(80)
    fit = svm.svmnuclass(x, y, 0.5, 0)
    ax = plot_decision(x, y, *([fit] if whole else fit[:3]))
    assert_array_equal(marked(ax, "bounded SV"), fit.xsup[fit.alpha == 1 / 80])
    assert_array_equal(marked(ax, "free SV"), fit.xsup[fit.alpha < 1 / 80])
    margins = next(c for c in ax.collections if list(getattr(c, "levels", ())) == [-1, 1])
    drawn = np.vstack([path.vertices for path in margins.get_paths()])
    assert_allclose(np.abs(fit.decision_function(drawn)), fit.rho, rtol=0.02)


@pytest.mark.parametrize("whole", [True, False])
def test_a_tube_tells_its_vectors_apart(whole):
    x = np.linspace(0, 6, 40)
    y = np.sin(x) + np.cos(np.arange(40) ** 2.0) / 4
    fit = svm.svmreg(x, y, 1, 0.1)
    ax = plot_tube(x, y, *([fit] if whole else [fit.xsup, fit.w, fit.b, 0.1]))
    assert_array_equal(
        marked(ax, "bounded SV"), np.column_stack([x, y])[fit.pos[np.abs(fit.w) == 1]]
    )


def test_a_legend_stays_in_its_panel(blobs):
    figure, panels = plt.subplots(1, 4, figsize=(11, 3), layout="constrained")
    x, y = blobs(40)
    for ax in panels:
        plot_decision(x, y, svm.svmclass(x, y, 1), ax=ax)
    figure.canvas.draw()
    for ax in panels:
        assert all(
            ax.bbox.contains(*corner) for corner in ax.get_legend().get_window_extent().corners()
        )


def test_each_slider_retrains(blobs):
    x, y = blobs(60)
    panel, picture = explore(1e6 * x, y).children
    kernel, C, width, degree, ridge, table = panel.children
    seen = {(bytes(picture.value), table.value)}
    moves = [(C, 0.1), (width, 5e5), (ridge, 5), (kernel, "cauchy"), (kernel, "poly"), (degree, 1)]
    for control, value in moves:
        control.value = value
        seen.add((bytes(picture.value), table.value))
    assert len(seen) == len(moves) + 1 and not plt.get_fignums()
    kernel.value = "gaussian"
    fit = svm.svmclass(1e6 * x, y, 0.1, 5, "gaussian", "scale")
    assert f"{fit.primal:.5g}" in table.value and width.value == pytest.approx(fit.kerneloption)
