"""The real `opwatch check`."""

import json
import shutil
from dataclasses import fields

import pytest

from opwatch.judged import Judged
from tests import toy
from tests.checking.test_snapshot import state
from tests.opwatch.conftest import Installation

pytestmark = [pytest.mark.slow, pytest.mark.thorough]


@pytest.fixture
def check(tmp_path):
    opwatch = Installation(tmp_path)
    opwatch.env |= {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "OPWATCH_DATABASE_URL": f"sqlite:///{tmp_path}/db",
    }
    (tmp_path / "adapter.py").write_text(toy.ADAPTER)

    def check(repo, *arguments, settings=""):
        (tmp_path / "opwatch.toml").write_text(toy.SETTINGS + settings)
        before = state(repo.path)
        done = opwatch.run("check", "--repo", repo.path, "--config", tmp_path / "opwatch.toml", *arguments)
        assert state(repo.path) == before
        assert not (tmp_path / "home").exists()
        assert not (tmp_path / "db").exists()
        assert "Traceback" not in done.stderr
        return done

    check.opwatch = opwatch
    return check


def test_an_edit_of_one_op_in_a_blobless_clone_is_judged_on_that_op(check, repo, tmp_path):
    named = "\ntotal = sum\n"
    repo.commit("Start", {"toy.py": toy.source().replace("def total", "def sum") + named})
    repo.commit("Break", {"toy.py": toy.source(toy.WRONG).replace("def total", "def sum") + named})
    clone = repo.clone(tmp_path / "blobless", "--filter=blob:none")

    done = check(clone, "HEAD~1", "--tier", "quick", "--json")

    found = json.loads(done.stdout)
    assert (done.returncode, found["regressed"], found["ops"]) == (1, [toy.CASE], ["sum"])
    assert found.keys() >= {each.name for each in fields(Judged)}


def test_a_failed_build_shows_its_log_and_is_tried_again_when_asked(check, repo, tmp_path):
    repo.commit("Start", {"toy.py": toy.source()})
    (repo.path / "toy.py").write_text(toy.source("result = +result"))
    settings = f'build = "echo Looking for a compiler; test -e {tmp_path}/compiler"'

    done = check(repo, "-k", toy.CASE, "--fail-on-inconclusive", settings=settings)
    assert (done.returncode, done.stdout.startswith("**Opwatch: Inconclusive**")) == (1, True)
    assert "Looking for a compiler" in done.stderr

    shutil.copy(__file__, tmp_path / "compiler")
    done = check(repo, "-k", toy.CASE, "--rerun", "--json", settings=settings)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "unchanged")


def test_a_wheel_that_is_not_there_is_not_waited_for(check, repo, tmp_path):
    repo.commit("Start", {"toy.py": toy.source()})
    (repo.path / "toy.py").write_text(toy.source(toy.WRONG))
    found = json.loads(check(repo, "--json", settings=f'wheel = "{tmp_path}/{{sha}}.whl"').stdout)
    assert (found["verdict"], found["scope"], "wheel" in found["reason"]) == ("inconclusive", "shared", True)


def test_an_interrupted_check_leaves_no_process_and_no_work_for_the_next(check, repo, tmp_path):
    repo.commit("Start", {"toy.py": toy.source()})
    pid = tmp_path / "pid"
    (repo.path / "toy.py").write_text(
        toy.source(f"pathlib.Path('{pid}').write_text(str(os.getpid())); time.sleep(3600)")
    )
    (tmp_path / "opwatch.toml").write_text(toy.SETTINGS)
    with check.opwatch.start(
        "check", "--repo", repo.path, "--config", tmp_path / "opwatch.toml", "-k", toy.CASE
    ) as first:
        hung = int(toy.wait_for(lambda: pid.exists() and pid.read_text()))
        first.terminate()
    assert first.returncode == 130
    toy.wait_for(lambda: toy.is_gone(hung))

    (repo.path / "toy.py").write_text(toy.source("result = +result"))
    assert check(repo, "-k", toy.CASE).stdout.startswith("**Opwatch: No")
    assert int(pid.read_text()) == hung
