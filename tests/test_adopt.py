"""Adopting a project that carries its own copy of the toolbox, and undoing that."""

import os
import subprocess
import sys
from pathlib import Path

import in_octave
import pytest

from svmtoolbox.matlab import adopt
from svmtoolbox.matlab.generate import is_unedited

BODY = "\nerror('the vendored copy ran');\n"
COPIES = {
    "lib/svm/svmclass.m": "% caf\xe9\r\n\r\nfunction [xsup,w,d,pos,timeps,alpha,obj]="
    "svmclass(x,y, ... more\r\n  c,lambda,kernel,kerneloption,verbose,span, alphainit)\r\n",
    "lib/svm/svmval.m": "%{\nfunction old\n%}\nfunction [y y1 y2] = svmval(x,xsup,w,b,kernel,"
    "kerneloption,span,framematrix,vector,dual); % (comment)",
    "it's/private/normalizemeanstd.m": "function [xapp,xtest,meanxapp,stdxapp]="
    "normalizemeanstd(xapp,xtest,meanxapp,stdxapp)",
}
OTHERS = {
    "knn.m": "function label = knn(train, labels, test, k)",
    "own/ConfusionMatrix.m": "function [table, accuracy] = ConfusionMatrix(guess, truth, names)",
    "own/datasets.m": "x = 1;",
    "fork/svmclass.m": "function [xsup,w,w0,tps,alpha] = svmclass(Xapp,yi,C,lambda,kernel,"
    "kerneloption,verbose,phi)",
    "fork/nfcv.m": "function [xapp,xtest,yapp,ytest,indice] = nfcv(x,y,N,k,classcode)",
    "fork/monqp.mexw64": "MZ",
}


@pytest.fixture
def project(tmp_path):
    files = COPIES | OTHERS | {"@thing/svmval.m": COPIES["lib/svm/svmval.m"], "main.m": ""}
    for name, text in files.items():
        path = tmp_path / "a project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((text + BODY).encode("latin-1"))
    (tmp_path / "a project" / "lib/svm/svmval.m").chmod(0o444)
    return tmp_path / "a project"


def contents(project):
    files = (path for path in project.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode) for path in files}


def command(*arguments, status=0):
    words = [sys.executable, "-m", "svmtoolbox.matlab", *arguments]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def ours(project):
    return {str(p.relative_to(project)) for p in project.rglob("*.m") if is_unedited(p)} - {
        str(p.relative_to(project)) for p in project.rglob("svmtoolbox_call.m")
    }


def test_a_dry_run_lists_every_file_and_changes_none(project):
    before, lines = contents(project), command("--adopt", project, "--dry-run").splitlines()
    for names, verdict in (COPIES, "would adopt"), (OTHERS, "left alone"):
        for name in names:
            assert any(line.startswith(verdict) and name in line for line in lines), name
    assert contents(project) == before and len(lines) == len(COPIES) + len(OTHERS) + 1


def test_adopting_twice_and_restoring(project):
    before = contents(project)
    command("--adopt", project, "--exclude", "normalizemeanstd")
    assert ours(project) == {"lib/svm/svmclass.m", "lib/svm/svmval.m"}
    command("--adopt", project, "--include", "fork/svmclass.m", "monqp")
    assert ours(project) == {*COPIES, "fork/svmclass.m", "fork/monqp.m"}
    assert "[xsup, w, w0, tps, alpha]" in (project / "fork/svmclass.m").read_text()
    adopted = contents(project)
    command("--adopt", project)
    command("--restore", project, "--dry-run")
    assert contents(project) == adopted
    command("--restore", project)
    assert contents(project) == before


def test_a_name_that_matches_nothing_is_refused(project):
    before = contents(project)
    assert "svmclas names no file" in command("--adopt", project, "--exclude", "svmclas", status=2)
    assert "No such file" in command("--adopt", project / "missing", status=2)
    assert contents(project) == before


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("steps", range(16))
def test_an_interruption_at_any_step_loses_nothing(project, monkeypatch, steps, resumed):
    before, left = contents(project), iter(range(steps))

    def interruptible(action):
        def step(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return action(*arguments)

        return step

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        for name in "rename", "replace", "write_bytes":
            patch.setattr(Path, name, interruptible(getattr(Path, name)))
        adopt.adopt(adopt.survey(project))
        list(adopt.restore(project))
    if resumed:
        adopt.adopt(adopt.survey(project))
        assert ours(project) == set(COPIES)
    assert not any(trouble for _, trouble in adopt.restore(project))
    assert contents(project) == before


def test_what_changed_since_adoption_is_never_overwritten(project):
    edited, updated = project / "lib/svm/svmval.m", project / "lib/svm/svmclass.m"
    first = updated.read_bytes()
    adopt.adopt(adopt.survey(project))
    edited.write_text(edited.read_text().replace("end\n", "disp(1);\nend\n"))
    updated.write_bytes(first + b"% newer")
    adopt.adopt(adopt.survey(project))
    assert "stays beside it" in command("--restore", project, status=1)
    assert "disp(1)" in edited.read_text() and updated.read_bytes() == first + b"% newer"
    assert sorted(os.listdir(edited.parent)) == [
        *("svmclass.m", "svmclass.m.set-aside", "svmtoolbox_call.m"),
        *("svmval.m", "svmval.m.set-aside"),
    ]


def test_a_link_is_set_aside_and_its_target_untouched(project, tmp_path):
    link, target = project / "lib/svm/svmclass.m", tmp_path / "shared.m"
    link.rename(target)
    link.symlink_to(target)
    before = target.read_bytes()
    adopt.adopt(adopt.survey(project))
    assert is_unedited(link) and target.read_bytes() == before
    list(adopt.restore(project))
    assert link.readlink() == target


@in_octave.needs_octave
def test_an_adopted_project_runs_unchanged(project):
    (project / "it's" / "scaled.m").write_text("function z = scaled(x)\nz = normalizemeanstd(x);")
    command("--adopt", project)
    code = """addpath(genpath('lib'), 'it''s'); x = scaled([0; 1; 3; 4]);
    [xsup, w, b, pos] = svmclass(x, [-1; -1; 1; 1], 10, 0, 'poly', 1);
    disp([pos', sign(svmval(x, xsup, w, b, 'poly', 1))'])"""
    assert in_octave.run(project, code).split()[:6] == ["2", "3", "-1", "-1", "1", "1"]
