"""Scripts in real GNU Octave, through the bridge."""

import re
from pathlib import Path

import numpy as np
import pytest
import recordings
from in_octave import needs_octave, run
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

from svmtoolbox import svmkm as svm
from svmtoolbox.matlab.generate import quoted

HERE = Path(__file__).parent
pytestmark = needs_octave


@pytest.fixture(scope="module")
def replayed(bridge, tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("replayed"), [bridge["svmkm"]]
    for case in recordings.CASES:
        path = quoted(str(case["path"]))
        inputs = {name for call in case["calls"] for name in call["inputs"] if "{" not in name}
        inputs -= {name for call in case["calls"] for name in call["outputs"]}
        lines += ["clear all", f"load({path}, {', '.join(map(quoted, inputs))});"]
        lines += [
            f"[{', '.join(c['outputs'])}] = {c['function']}({', '.join(c['inputs'])});"
            for c in case["calls"]
        ]
        for name, rule in case["compare"].items():
            source = rule.get("from", name)
            lines += [f"{name} = {f'numel({source})' if rule['kind'] == 'length' else source};"]
        lines += [f"save('-v7', '{case['file']}');"]
    run(folder, "\n".join(lines))
    return folder


def test_every_recording_with_matlabs_shapes(replayed):
    for case in recordings.CASES:
        got, want = loadmat(replayed / case["file"], mat_dtype=True), recordings.load(case)
        for name, rule in case["compare"].items():
            assert got[name].dtype == float
            recordings.assert_matches(f"{case['name']}: {name}", got[name], want[name], rule)
        if "no_worse" in case:
            recordings.assert_no_worse(case, got, want)
        for struct in {"indice", "metric"} & set(want):
            for field in want[struct].dtype.names:
                assert_allclose(got[struct][field].item(), want[struct][field].item())


def script(name):
    return (HERE / "scripts" / f"{name}.m").read_text()


def test_a_cross_validation_script(octave, blobs):
    x, y = blobs(120)
    got, errors = octave(script("cross_validation"), x=x, y=y), np.zeros((3, 3))
    for i, j, k in np.ndindex(3, 3, 4):
        xapp, yapp, xtest, ytest = svm.nfcv(x, y, 4, k + 1, nargout=4)
        xapp, xtest = svm.normalizemeanstd(xapp, xtest, nargout=2)
        xsup, w, b, pos = svm.svmclass(xapp, yapp, 10**j, 1e-7, "gaussian", 2**i / 2, nargout=4)
        errors[i, j] += np.sum(
            np.sign(svm.svmval(xtest, xsup, w, b, "gaussian", 2**i / 2)) != ytest
        )
    assert_array_equal(got["errors"], errors)
    assert_array_equal(got["lastpos"], pos[:, None] + 1)


def test_a_multiple_kernel_script(octave, blobs):
    x, y = blobs(100)
    got = octave(script("multiple_kernels"), x=x, y=y)
    K = np.array([svm.svmkernel(x, *k) for k in [("gaussian", 0.5), ("gaussian", 2), ("poly", 1)]])
    d, alphainit, objs = np.ones(3) / 3, [], []
    for _ in range(5):
        matrix = np.tensordot(d, K, 1)
        _, w, b, pos, _, alpha, obj = svm.svmclass(
            [], y, 10, 1e-8, "numerical", {"matrix": matrix}, 0, 1, alphainit
        )
        alphainit = np.bincount(pos, alpha, 100)
        objs.append(obj)
        d *= np.sqrt(K[:, pos][:, :, pos] @ w @ w)
        d /= d.sum()
    assert_allclose(got["objs"], [objs])
    assert_allclose(got["d"][:, 0], d, rtol=1e-6)
    assert_allclose(got["f"][:, 0], matrix[:, pos] @ w + b, atol=1e-6)


def test_a_one_against_all_script(octave, blobs):
    x, y = blobs(160, 3)
    got = octave(script("one_against_all"), x=x, y=y)
    model = svm.svmmulticlassoneagainstall(x[::2], y[::2], 3, 10, 1e-7, nargout=4)
    ypred, maxi = svm.svmmultival(x[1::2], *model, nargout=2)
    assert_array_equal(got["nbsv"], [model.nbsv])
    assert_array_equal(got["counts"], svm.ConfusionMatrix(ypred, y[1::2], [1, 2, 3]).C)
    assert_allclose(got["maxi"][:, 0], maxi, atol=1e-6)


def test_models_travel_both_ways_in_the_slides_order(octave, blobs):
    x, y = blobs(60)
    xsup, w, b = svm.svmclass(x, y, 10, nargout=3)
    code = (
        "f = svmval(x, xsup, w, b); [xsup, w, w0, tps, alpha] = svmclass(sparse(x), int8(y'), 10);"
    )
    got, expected = (
        octave(code, "slides", x=x, y=y, xsup=xsup, w=w, b=b),
        svm.svmval(x, xsup, w, b)[:, None],
    )
    assert_allclose(got["f"], expected)
    assert_allclose(svm.svmval(x, got["xsup"], got["w"], got["w0"]), expected, atol=1e-8)
    assert_array_equal(got["alpha"], np.abs(got["w"]))


def test_errors_warnings_text_help_and_options(octave, blobs):
    x, y = blobs(40)
    got = octave(
        """try, svmclass(x, y + 1); catch e, failure = [e.identifier ' ' e.message]; end, clear e
        try, svmclass(x, y, 1, 0, @sin); catch e, handle = e.message; end, clear e
        svmclass(x, y, 1, 0, 'sigmoid', 1, 1); [~, warned] = lastwarn;
        help svmnuclass
        [errors, C, ~, ~, fit] = svmselect(x, y, [1 10], [0 1], 'gaussian', [1 2 3], 4, 'rng', 5);
        pos = fit.pos; [~, ~, ~, ~, indice] = CreateDataAppTestReg(x, y, 5); app = indice.app;""",
        x=x,
        y=y,
    )
    assert got["failure"][0].startswith("svmtoolbox:ValueError svmclass: yi must hold")
    assert "function_handle" in got["handle"][0] and got["warned"] == "svmtoolbox:SVMWarning"
    assert "KKT violation" in got["printed"] and "[xsup, w, b, rho, pos" in got["printed"]
    best = svm.svmselect(x, y, [1, 10], [0, 1], "gaussian", [1, 2, 3], 4, rng=5)
    assert_array_equal(got["errors"], best.error)
    assert_array_equal(got["pos"][:, 0], best.fit.pos + 1)
    assert got["app"].shape == (1, 5)


def test_a_seeded_script_repeats(octave):
    draw = "datasets('gaussian', 10, 0)"
    got = octave(f"rand('state', 1); a = {draw}; b = {draw}; rand('state', 1); c = {draw};")
    assert np.array_equal(got["a"], got["c"]) and not np.array_equal(got["a"], got["b"])


def test_the_demo(bridge, tmp_path):
    printed = run(
        tmp_path, bridge["svmkm"] + "\n" + (HERE.parent / "demos" / "octave_demo.m").read_text()
    )
    assert float(printed.partition("test error:")[2].split()[0]) < 0.08


def test_a_saved_model_loads_and_evaluates(octave, blobs, tmp_path):
    x, y = blobs(60)
    fit = svm.svmclass(x, y, 10, 1e-7, "poly", [2, 0.5])
    svm.svmsave(tmp_path / "model.mat", fit)
    code = "load model.mat; f = svmval(x, xsup, w, b, kernel, kerneloption); again = x(pos, :);"
    result = octave(code, x=x)
    assert_allclose(result["f"].ravel(), fit.decision_function(x))
    assert_array_equal(result["again"], fit.xsup)


def test_genpath_gives_the_releases_order(octave, bridge, blobs):
    x, y = blobs(40)
    code = f"""addpath(genpath({quoted(str(bridge["folder"]))}));
    [~, ~, ~, pos] = svmclass(x, y, 10);
    {bridge["slides"]}
    [~, ~, ~, tps] = svmclass(x, y, 10);"""
    got = octave(code, "neither", x=x, y=y)
    assert_array_equal(got["pos"][:, 0], svm.svmclass(x, y, 10).pos + 1)
    assert got["tps"].shape == (1, 1)


def test_splits_use_the_scripts_own_permutations(octave):
    got = octave(
        """x = (1:30)'; y = [3 1 2 1 3 3 2 1 1 3]'; y = [y; y; y]; s = 2 * (y > 1) - 1;
        rand('state', 7); a = CreateDataAppTest(x, y, 10, [2 3 1]);
        b = CreateDataAppTest(x, s, [4 2], [-1 1]); c = CreateDataAppTestReg(x, y, 5);
        LAR(x, y, {struct('type', 'nbSV', 'borne', 1)}); after = rand;
        LAR(eye(30), y, {struct('type', 'RVtrap', 'borne', 0)});
        rand('state', 7); A = []; B = [];
        for k = [2 3 1]
          r = find(y == k); r = r(randperm(numel(r))); A = [A; r(1:round(numel(r) / 3))];
        end
        for k = [1 -1]
          r = find(s == k); r = r(randperm(numel(r))); B = [B; r(1:3 + k)];
        end
        C = randperm(30)'; C = C(1:5); AFTER = rand;"""
    )
    for name in "a", "b", "c", "after":
        assert_array_equal(got[name], got[name.upper()])


def test_calls_that_the_release_answers(octave, blobs):
    x, y = blobs(90)
    got = octave(
        """o.matrix = svmkernel(x); o.f = @sin; o.map = containers.Map(); o.deep = {1i, struct()};
        o.cube = ones(2, 2, 2); o.several = struct('a', {1, 'é'}); o.mask = sparse([true false]);
        [~, w, b, pos] = svmclass([], y, 10, 1e-8, 'numerical', o, 0, 1, 0);
        o.metric = eye(2); G = svmkernel(x, 'polymetric', o); clear o
        F = svmval(x, x(pos, :), [w, 2 * w], b, 'gaussian', 1);
        K = svmkernel(x, 'gaussian', [2 inf]);
        [xsup, v, c, nbsv] = svmmulticlassoneagainstall(x, y + 2, 4, 10, 1e-8, 'gaussian', 1);
        labels = svmmultival(9 * x, xsup, v, c, nbsv, 'gaussian', 1);""",
        x=x,
        y=y,
    )
    f = svm.svmclass(x, y, 10, 1e-8).decision_function(x)
    assert_allclose(got["F"], np.column_stack([f, 2 * f - got["b"].item()]), atol=1e-6)
    assert_allclose(got["G"], x @ x.T)
    assert_allclose(got["K"], np.exp(-((x[:, :1] - x[:, 0]) ** 2) / 8))
    assert set(got["labels"].ravel()) == {1, 3}


MISTAKES = {
    "z = x; z(3, 2) = nan; svmclass(z, y)": "row 3;",
    "svmclass(sparse([1; inf]), [1; -1])": "row 2;",
    "svmclass(x, y, [-1; ones(39, 1)])": "row 1;",
    "svmclass(x, y + 2)": "2 * (yi == 3) - 1",
    "svmclass(x, y > 0)": "2 * double(yi) - 1",
    "svmclass(x', y)": "try Xapp'",
    "svmclass(x, y, 1, -1)": "lambda is -1",
    "svmclass({1, [2 3]}, y)": "is a cell",
    "svmclass(x, y, 1, 0, 'numerical', 1)": "struct('matrix', ...)",
    "svmclass(x)": "2 to 9 arguments",
    "svmclass([], y, 1, 0, 'numerical', struct('matrix', triu(ones(40))))": "(K + K') / 2",
    "svmval([], [], y, 0, 'numerical', struct('matrix', eye(3)))": "3-by-3",
    "svmmulticlass(x, y, 2)": "= unique(y)",
    "kernelpcaproj(x, x, x, 'poly', 1, 3)": "from 1 to 2, but holds 3",
    "kernelpcaproj(x, x, x, 'poly', 1, 0)": "from 1 to 2, but holds 0",
    "normalizekernel([1; 0], 'linear')": "row 2 of x",
    "ConfusionMatrix(x(:, 1), y)": "pass sign(ypred)",
    "knn(ones(4e4, 1), ones(4e4, 1), 1, ones(4e4, 1), 1, 2)": "not 6",
    "[a, b, c] = knn(ones(4e4, 1), ones(4e4, 1), 1, ones(4e4, 1))": "at most 2 outputs",
}


def test_messages_speak_matlab(octave, blobs):
    x, y = blobs(40)
    lines = [f"try, {call}; catch e, disp(e.message); end, clear e" for call in MISTAKES]
    printed = octave("\n".join(lines), x=x, y=y)["printed"].splitlines()
    for message, expected in zip(printed, MISTAKES.values(), strict=False):
        assert expected in message
        assert not re.search(r"np\.|from 0|Python|nargout|lambda_|\.T\b|\[:", message)
    assert len(printed) >= len(MISTAKES)


def test_the_examples_spellings_and_files(octave, bridge, blobs, tmp_path):
    names = [str(path).lower() for path in bridge["folder"].rglob("*.m")]
    assert len(set(names)) == len(names)  # so none is lost where the file system ignores case
    x, y = blobs(40)
    np.savetxt(tmp_path / "Points.txt", x)
    got = octave(
        """o.RemoveChunks = 'half'; a = featselmargin(x, y, 10, 'gaussian', 1, 0, [], o);
        b = featselmargdif(single(x), int16(y), 10, 'poly', 1); c = dataset('gaussian', 6, 0);
        file = struct('datafile', 'Points.txt', 'indice', 40:-1:1, 'dimension', 2);
        [xsup, ~, w, w0, pos] = svmregls(file, y, 10, 0.1, 'gaussian', 1);
        lines = xsup.indice; f = svmval(file, xsup, w, w0, 'gaussian', 1);
        save -v7 toy.mat x y; rand('state', 1); CreateCVtoy('toy', 10, 3);
        rand('state', 1); [~, ~, ~, ~, split] = CreateDataAppTest(x, y, 10);
        load CV-toy-nbapp10-nbdata40.mat; same = isequal(indice(1), split) && numel(indice) == 3;
        path = svmpath(x, y); breakpoints = path.C;""",
        x=x,
        y=y,
    )
    assert_array_equal(got["a"][0], svm.FeatSelmargin(x, y, 10, "gaussian", 1).ranked + 1)
    assert got["b"].shape == (1, 2) and got["c"].shape == (6, 2) and got["same"]
    assert_array_equal(got["lines"], 41 - got["pos"])
    assert_allclose(got["f"][:, 0], svm.svmreg(x[::-1], y, 10).predict(x[::-1]), atol=1e-6)
    assert_allclose(got["breakpoints"][0], svm.svmpath(x, y).C)


def test_plot2Ddec_draws_the_points_and_the_levels(octave, tmp_path):
    for name in "figure", "subplot", "plot", "contour", "hold":
        body = f"printf('{name} %s\\n', mat2str(0 + varargin{{max(end - 1, 1)}}));"
        (tmp_path / f"{name}.m").write_text(f"function {name}(varargin)\n{body}\nend\n")
    code = "[u, v] = meshgrid(0:2); plot2Ddec([0 0; 2 1], [1; -1], 2, u, v, u(:) - 1, [1 2 1], 1);"
    printed = octave(code)["printed"]
    assert "subplot 2" in printed and "contour [-1 0 1]" in printed
