import json
import os
import subprocess
import sys

import pytest
from django.core.management import call_command

from changes.git import GitError
from opcheck.core.errors import BadInput


@pytest.fixture
def project(repo):
    repo.commit("Start", {"win.bat": b"echo 1\r\n", "old.py": "gone = 1\n"})
    files = {f"算子/op{n}.py": f"def op{n}(x):\n    return x * {n}\n" for n in range(5)}
    repo.commit("Work", files | {"win.bat": b"echo 2\r\n", "old.py": None}, GIT_AUTHOR_NAME="张三")
    return repo


def split(project, *arguments):
    call_command("split", "--repo", str(project.path), "--under-files=3", *map(str, arguments))


def test_the_stack_is_printed_with_its_caveat(project, capsys):
    split(project, "main^", "main")
    printed = capsys.readouterr().out
    assert "not proven to build alone" in printed
    assert "算子/op3.py +2 -0" in printed


def test_patches_match_the_json_and_git_am_takes_them(project, tmp_path, capsys):
    split(project, "main^", "main", "--json", "--patches", tmp_path / "out")
    parts = json.loads(capsys.readouterr().out)["parts"]
    assert parts[0].keys() >= {"title", "topic", "files", "depends_on", "oversize_reason"}
    project.git("checkout", "--detach", "main^")
    project.git("am", *sorted(map(str, (tmp_path / "out").glob("*.patch"))))
    assert project.git("diff", "main") == ""
    log = project.git("log", "--reverse", "--format=%an %s", "main^..").splitlines()
    assert log == [f"张三 {part['title']}" for part in parts]


def test_branches_are_made_without_touching_the_work_tree(project):
    (project.path / "win.bat").write_text("unsaved")
    status = project.git("status", "--porcelain", "--branch")
    split(project, "main^", "main", "--branches", "review")
    branches = project.git("branch", "--list", "--format=%(refname)", "review/*").split()
    assert project.git("rev-list", "--reverse", f"main^..{branches[-1]}") == project.git(
        "rev-parse", *branches
    )
    assert project.git("diff", "main", branches[-1]) == ""
    assert project.git("status", "--porcelain", "--branch") == status
    project.git("fsck", "--strict")


def test_a_branch_that_exists_stops_them_all(project):
    split(project, "main^", "main", "--branches", "review")
    *others, last = project.git("branch", "--list", "--format=%(refname:short)", "review/*").split()
    project.git("branch", "-D", *others)
    project.git("branch", "--force", last, "main")
    with pytest.raises(GitError, match="already exists"):
        split(project, "main^", "main", "--branches", "review")
    assert project.git("branch", "--list", "--format=%(objectname)", "review/*") == project.head


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["main^", "nowhere"], "no such commit: 'nowhere'"),
        (["main", "main^"], "the base comes first"),
        (["main^", "main", "--under-lines=1"], "2 or more"),
        (["main^", "main", "--branches=a b"], "not a name for a branch"),
        (["main^", "main", "--patches=/dev/null/x"], "cannot write to"),
    ],
)
def test_bad_input_names_its_cause(project, arguments, cause):
    with pytest.raises((BadInput, GitError), match=cause):
        split(project, *arguments)


def test_patches_that_are_there_are_never_overwritten(project, tmp_path):
    (tmp_path / "mine.patch").write_text("mine")
    with pytest.raises(BadInput, match="already holds patches"):
        split(project, "main^", "main", "--patches", tmp_path)


def test_every_process_gives_the_same_answer_whatever_the_users_git_settings(project, tmp_path):
    (tmp_path / "gitconfig").write_text(
        "[diff]\nnoprefix = true\nalgorithm = patience\n[color]\nui = always\n"
    )

    def run(name, **env):
        command = [
            sys.executable,
            "-m",
            "opwatch",
            "split",
            "main^",
            "main",
            "--json",
            "--patches",
            tmp_path / name,
        ]
        env = os.environ | {"OPWATCH_HOME": str(tmp_path / "home")} | env
        printed = subprocess.run(command, cwd=project.path, env=env, capture_output=True, check=True).stdout
        return printed, {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    assert run("a", PYTHONHASHSEED="1") == run(
        "b", PYTHONHASHSEED="2", GIT_CONFIG_GLOBAL=str(tmp_path / "gitconfig")
    )
