import re
import subprocess
import sys

import pytest

from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, compare
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.sample import create_history, create_project
from opcheck.sample.pulls import MERGED, OPEN, TAGS
from tests.opcheck.sample_ops import SAMPLE_OPS


def git(path, *arguments):
    return subprocess.check_output(["git", "-C", path, *arguments], text=True).splitlines()


def test_the_history_tells_its_story(tmp_path):
    create_history(tmp_path)
    told, base = {}, None
    for line in git(tmp_path, "log", "--first-parent", "--reverse", "--format=%H %s", "main"):
        commit, subject = line.split(" ", 1)
        git(tmp_path, "checkout", "--quiet", commit)
        head = run_suite(Launch("sample", sys.executable, paths=(tmp_path,)), Selection(ops=SAMPLE_OPS))
        if base and (number := re.search(r"#(\d+)", subject)):
            told[int(number[1])] = compare(base, head)
        base = base if head.import_error else head
    verdicts = {number: each.verdict for number, each in told.items() if each.verdict != "unchanged"}
    assert verdicts == {4: "regression", 6: "fixed", 8: "regression", 10: "regression"}
    assert told[8].broke_import
    assert all("/bfloat16/" in id for id in told[10].ids(Move.REGRESSED))
    assert told[7].ids(Move.NEWLY_SUPPORTED)
    assert told[11].ids(Move.ALREADY_FAILING)


def test_the_users_git_settings_do_not_matter(tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        create_history(tmp_path / "sample")
    assert set(git(tmp_path / "sample", "log", "--format=%an|%cn")) == {"Opwatch sample|Opwatch sample"}
    assert len(git(tmp_path / "sample", "rev-list", "--merges", "main")) == 1


def test_an_occupied_folder_is_left_alone(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(BadInput, match="already exists"):
        create_history(tmp_path)


@pytest.mark.thorough
def test_the_project_goes_on_from_the_same_history_and_its_own_tests_pass(tmp_path):
    create_history(history := tmp_path / "history")
    create_project(project := tmp_path / "project")

    told = ("log", "--first-parent", "--format=%T %s", "main")
    assert git(project, *told)[len(MERGED) :] == git(history, *told)
    for tag, number in TAGS.items():
        assert git(project, "log", "-1", "--format=%s", tag)[0].endswith(f"(#{number})")
    assert git(project, "status", "--short", "--branch") == ["## main"]
    for pull in (*MERGED, *OPEN):
        git(project, "checkout", "--quiet", f"refs/pull/{pull.number}/head")
        done = subprocess.run(
            [sys.executable, "-Bm", "unittest"], cwd=project, capture_output=True, text=True
        )
        assert re.search(r"Ran \d\d tests .*\n\nOK", done.stderr), done.stderr
