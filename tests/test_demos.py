"""Each demo runs, saves its figure, and prints numbers that prove its point."""

import shutil
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[1] / "demos"
INDEFINITE = {"uniform", "epanechnikov", "sigmoid", "hardy"}

POINTS = {
    "quickstart": lambda n: (
        n["spam test error"] < 0.07
        and n["spam KKT violation"] <= 1e-6
        and n["toy test error"] < 0.06
    ),
    "bayes_error": lambda n: (
        abs(n["excess over Bayes with many points"])
        < 0.01
        < 0.04
        < n["excess over Bayes with few points"]
    ),
    "gaussian_solution": lambda n: (
        n["change in f when all other points are dropped"] < 1e-6 and n["support vectors"] < 50
    ),
    "slack": lambda n: (
        n["total slack at C=1"] > n["total slack at C=30"] > n["total slack at C=1000"] > 0
        and n["errors at C=1"] > n["errors at C=30"] > n["errors at C=1000"]
    ),
    "regularity": lambda n: (
        min(n["least margin of another solution"], n["least margin of the SVM"]) >= 1
        and n["norm of the SVM"] < n["norm of another solution"] / 2
    ),
    "linear_margin": lambda n: n["2 / |w|"] == pytest.approx(n["gap between the classes along w"]),
    "parzen": lambda n: (
        n["SVM terms"] < n["Parzen terms"] / 4
        and n["SVM test error"] < n["Parzen test error"] < 0.08
    ),
    "kernel_gallery": lambda n: (
        len(n) == 10 and {name.split()[-1] for name in n if n[name] < -1e-12} == INDEFINITE
    ),
    "kernel_trick": lambda n: n["w'w"] == pytest.approx(n["a'Ka"]),
    "primal_dual": lambda n: (
        n["primal minimum"] == pytest.approx(n["dual maximum"])
        and n["largest gap between multiplier and influence"] < 1e-5
    ),
    "semiparametric": lambda n: n["test error with a basis"] < n["test error with a bias"] / 2,
    "girosi": lambda n: (
        n["terms at the largest mu"] < n["terms at the least mu"] < 40
        and n["largest error, in units of mu / 2"] <= 1.001
    ),
    "four_solvers": lambda n: len(n) == 5 and n["relative spread of the objectives"] < 1e-9,
    "error_surface": lambda n: (
        n["least error inside the edges"] == n["least error"] < 0.22
        and min(n["largest error"], n["error at the largest lambda"]) > 0.4
    ),
    "multiclass": lambda n: len(n) == 3 and max(n.values()) < 0.07,
    "regression_tube": lambda n: (
        n["support vectors at epsilon=0.15"] < n["support vectors at epsilon=0.03"]
        and n["largest error of the other points at epsilon=0.15"] <= 0.15
    ),
    "kernel_pca": lambda n: (
        n["AUC of the best linear component"] < 0.6 and n["AUC of the best gaussian component"] == 1
    ),
    "which_features": lambda n: list(n.values())[1:] == [2, 2] and list(n.values())[0] < 2,
    "ranking": lambda n: (
        min(n["AUC of svmroc"], n["AUC of RankBoost"]) > n["AUC of svmclass"] + 0.03
    ),
    "every_c": lambda n: n["least test error"] < n["test error of the hard margin"] - 0.02,
    "wavelet_scales": lambda n: len(n) == 2 and max(n.values()) < 0.08,
    "conclusion": lambda n: (
        n["SVM test error"] < min(0.06, n["Parzen test error"])
        and n["SVM terms"] < n["RBF network terms"] / 4
    ),
}


@pytest.mark.parametrize("path", sorted(DEMOS.glob("[!_]*.py")), ids=lambda path: path.stem)
def test_demo(path, python, tmp_path):
    output = python("-W", "error:::__main__", path, "--save", tmp_path / "new folder")
    lines = [line.rpartition(": ") for line in output.splitlines() if ": " in line]
    numbers = {name: float(value) for name, _, value in lines}
    assert POINTS[path.stem](numbers), numbers
    assert (tmp_path / "new folder" / f"{path.stem}.png").read_bytes().startswith(b"\x89PNG")


def executed(name, folder):
    """The outputs of a notebook, run beside a copy of its data."""
    import nbformat
    from nbclient import NotebookClient

    shutil.copytree(DEMOS / "data", folder / "data")
    notebook = nbformat.read(DEMOS / name, as_version=4)
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(shown, start):
    lines = "".join(output.get("text", "") for output in shown).splitlines()
    return next(line for line in lines if line.startswith(start)).split()[-1]


def test_the_lab_runs(tmp_path):
    shown = executed("lab.ipynb", tmp_path)
    kinds = [kind for output in shown for kind in output.get("data", {})]
    assert "application/vnd.jupyter.widget-view+json" in kinds
    assert any("KKT violation" in output.get("data", {}).get("text/html", "") for output in shown)
    assert float(printed(shown, "largest change in f")) < 1e-5


def test_a_table_becomes_a_saved_model(tmp_path):
    shown = executed("from_a_table.ipynb", tmp_path)
    assert printed(shown, "the three files agree") == "True"
    assert float(printed(shown, "test error")) < 0.2
    assert printed(shown, "the saved model agrees") == "True"
