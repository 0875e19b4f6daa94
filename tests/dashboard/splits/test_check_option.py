"""`opwatch split --check`, and the plan file."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from django.core.management import call_command

from opcheck.core.errors import BadInput
from tests.changes.split import cmake_project
from tests.changes.split.stacks import function
from tests.repos import Repo

PYTHON = f"{shlex.quote(sys.executable)} -S"


def split(project, capsys, *arguments):
    call_command("split", "--repo", str(project.path), "main^", "main", "--json", *map(str, arguments))
    return json.loads(capsys.readouterr().out)


def paths(stack):
    return [[file["path"] for file in part["files"]] for part in stack["parts"]]


def outcomes(project, prefix, command):
    """Of each branch, by git's own checkout."""
    found = []
    for branch in project.git("branch", "--list", "--format=%(refname)", f"{prefix}/*").split():
        project.git("checkout", "--detach", branch)
        project.git("clean", "-fdx")
        found.append(
            subprocess.run(command, shell=True, cwd=project.path, capture_output=True).returncode == 0
        )
    assert project.git("diff", "main") == ""
    return found


@pytest.fixture
def project(repo):
    """Only running it tells that `app.py` needs `zone.json`."""
    app = "import json\nprint(json.load(open('zone.json'))[{!r}])\n\n\n"
    repo.commit("Start", {"app.py": app.format("width"), "zone.json": '{"width": 1}\n', "notes.txt": "a\n"})
    repo.commit("Work", {"app.py": app.format("span"), "zone.json": '{"span": 1}\n', "notes.txt": "b\n"})
    return repo


def test_every_step_passes_in_a_new_checkout_and_the_clone_is_left_alone(project, capsys, tmp_path):
    (project.path / "app.py").write_text("unsaved")
    log = tmp_path / "trees"
    command = f"git rev-parse HEAD^{{tree}} >>{log} && git diff --quiet && mkdir left && {PYTHON} app.py"
    stack = split(project, capsys, "--under-files=2", "--check", command, "--branches=review")
    assert (project.path / "app.py").read_text() == "unsaved"
    assert sorted(paths(stack)) == [["app.py", "zone.json"], ["notes.txt"]]
    assert all(part["proven"] for part in stack["parts"])
    [why] = filter(None, (part["oversize_reason"] for part in stack["parts"]))
    assert "made together: KeyError: 'span'" in why
    trees = log.read_text().split()
    assert len(trees) == len(set(trees)) == stack["check"]["checks"]
    project.git("checkout", ".")
    assert outcomes(project, "review", f"{PYTHON} app.py") == [True, True]


def test_a_hunk_is_moved_where_its_whole_file_would_not_fit(repo, capsys):
    tools = "KEY = {!r}\n\n\n" + function("first")
    app = "import tools\nassert vars(tools)['K' + 'EY'] == {!r}\n"
    repo.commit("Start", {"app.py": app.format("a"), "tools.py": tools.format("a")})
    repo.commit("Work", {"app.py": app.format("b"), "tools.py": tools.format("b") + function("second", 5)})
    stack = split(repo, capsys, "--under-files=2", "--under-lines=10", "--check", f"{PYTHON} app.py")
    assert paths(stack) == [["app.py", "tools.py"], ["tools.py"]]


@pytest.mark.parametrize(
    ("options", "said", "proven"),
    [
        (["--check=sleep 60", "--check-timeout=0.05"], "(?s)The base fails.*took more than 0.05 s", 0),
        (["--check=grep width zone.json"], "The whole change fails the check, so nothing is proven", 0),
        (["--check=true", "--max-checks=2"], "too few", 1),
    ],
)
def test_what_cannot_be_proven_is_said(project, capsys, options, said, proven):
    with pytest.raises(SystemExit, match="1"):
        split(project, capsys, "--under-files=2", *options)
    printed = capsys.readouterr()
    assert re.search(said, printed.err)
    assert sum(part["proven"] for part in json.loads(printed.out)["parts"]) == proven


def test_a_checkout_has_the_clones_submodules_and_does_without_lost_files(repo, capsys, tmp_path):
    inner = Repo.create(tmp_path / "inner")
    inner.commit("Start", {"inside.txt": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.path), "third party")
    repo.commit("Start", {"big.bin": b"\0\1"})
    repo.commit("Work", {"a.txt": "1\n"})
    repo.lose("HEAD:big.bin")
    assert split(repo, capsys, "--check", "grep 1 'third party/inside.txt'")["parts"][0]["proven"]
    with pytest.raises(SystemExit):
        split(repo, capsys, "--check", "cat big.bin")
    assert "It ran without big.bin" in capsys.readouterr().err


def test_a_written_plan_is_edited_and_read(project, capsys, tmp_path):
    plan = tmp_path / "plan.toml"
    stack = split(project, capsys, "--under-files=2", "--write-plan", plan)
    assert split(project, capsys, "--under-files=2", "--plan", plan, "--write-plan", plan) == stack
    plan.write_bytes(
        '\ufeff[[part]]\r\ntitle = "文档"\r\nfiles = ["notes.txt"]\r\n'
        '[[part]]\r\nfiles = ["zone.json", "app.py"]\r\n'.encode()
    )
    stack = split(project, capsys, "--plan", plan)
    assert (paths(stack), stack["parts"][0]["title"]) == ([["notes.txt"], ["app.py", "zone.json"]], "文档")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--check= "], "needs a command"),
        (["--max-checks=1"], "2 or more"),
        (["--check-timeout=nan"], "more than 0"),
        (["--write-plan", __file__], "may hold edits"),
        (["--plan", __file__], "not TOML"),
    ],
)
def test_bad_options_name_their_cause(project, capsys, options, cause):
    with pytest.raises(BadInput, match=cause):
        split(project, capsys, *options)


@pytest.mark.thorough
@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("c++")), reason="needs CMake and a compiler")
def test_every_step_of_a_cmake_project_builds_and_runs(repo, capsys):
    repo.commit("Start", cmake_project.BEFORE)
    repo.commit("Work", cmake_project.AFTER)
    stack = split(repo, capsys, "--under-files=4", "--check", cmake_project.CHECK, "--branches=review")
    assert len(stack["parts"]) >= 3
    assert all(part["proven"] and not part["oversize_reason"] for part in stack["parts"])
    assert outcomes(repo, "review", cmake_project.CHECK) == [True] * len(stack["parts"])
