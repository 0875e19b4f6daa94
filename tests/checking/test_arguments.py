import sys

import pytest

from changes.git import GitError
from opcheck.core.errors import BadInput
from opwatch.checking import command
from opwatch.checking.options import is_djangos
from tests.opwatch.conftest import Installation
from tests.stack import ROOT


@pytest.fixture(autouse=True)
def _in_a_clone(repo, tmp_path, monkeypatch):
    repo.commit("Start")
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(sys, "argv", ["opwatch"])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("OPWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("OPWATCH_DATABASE_URL", raising=False)


@pytest.mark.parametrize(
    "typed",
    [
        "--deploy",
        "--deploy --fail-level WARNING",
        "--dep",
        "-t models",
        "bot -v 2",
        "--list-tags",
        "bot auth",
    ],
)
def test_what_was_written_for_djangos_check_still_is(typed):
    assert is_djangos(typed.split())


@pytest.mark.parametrize("typed", ["", "main", "main HEAD", "mian", "--python python3", "--jsno", "-k sum"])
def test_all_else_is_ours(typed):
    assert not is_djangos(typed.split())


def test_a_branch_goes_before_an_app_of_its_name(repo):
    repo.git("branch", "bot")
    assert not is_djangos(["bot"])


def test_a_bare_check_is_djangos_only_in_an_installation(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not is_djangos([])
    monkeypatch.setenv("OPWATCH_DATABASE_URL", "sqlite:///server")
    assert is_djangos([])
    monkeypatch.chdir(repo.path)
    assert not is_djangos([])
    monkeypatch.chdir(ROOT)
    assert is_djangos([])


@pytest.mark.thorough
def test_the_program_itself_reaches_djangos_check(tmp_path):
    done = Installation(tmp_path).run("check", "--tag", "caches")
    assert (done.returncode, done.stdout) == (0, "System check identified no issues (0 silenced).\n")


def test_manage_py_has_only_djangos(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["./manage.py", "check"])
    assert is_djangos([])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "no change to check"),
        ("main main", "no change to check"),
        ("absent", "no such commit: 'absent'"),
        ("main absent", "no such commit: 'absent'"),
        ("main apart", "shares no commit"),
        ("a b c", "unrecognized arguments"),
        ("--repo absent", "no such path"),
        ("--repo ..", "not a git repository"),
        ("--config absent.toml", "cannot read absent.toml"),
        ("--python absent", "no such interpreter"),
        ("--preset caffe", "invalid choice"),
        ("--all --op sum", "cannot be combined"),
    ],
)
def test_bad_input_is_refused_before_a_database_is_made(repo, typed, cause):
    repo.git("branch", "apart", repo.git("commit-tree", "-m", "Apart", "HEAD^{tree}"))
    with pytest.raises((BadInput, GitError), match=cause):
        command.main(typed.split())
