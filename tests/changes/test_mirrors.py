"""Mirrors on a real disk that fills, and of a source that rewrites its history."""

import random
import subprocess
import sys

import pytest

from changes.sources import Source
from tests.repos import Repo
from tests.small_disk import SmallDisk

URL = "https://git.example.com/project.git"
FETCHES = {
    "branch": "source.fetch('main', mirrors)",
    "commit": "source.fetch_commit(sha, mirrors)",
    "pull": "source.fetch_pull(1, mirrors)",
    "submodule": "Allowed([source.location], '', mirrors).open(source.location, sha)",
}
SCRIPT = """
import sys
from pathlib import Path
from changes.sources import Source
from changes.submodules import Allowed
source, mirrors, sha = Source(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
{}
source.open(mirrors)("archive", sha)
"""


@pytest.fixture(autouse=True)
def _the_url_leads_to_the_repo(repo, monkeypatch):
    rewriting = {"COUNT": "1", "KEY_0": f"url.{repo.path.as_uri()}.insteadOf", "VALUE_0": URL}
    for name, value in rewriting.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    repo.commit("Start", {"a": "0"})


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "mirrors", megabytes=8, inodes=400) as disk:
        yield disk


def fetch(disk, kind, sha):
    """The name of its error, unless the commit can be read whole afterwards."""
    command = [*disk.prefix, sys.executable, "-c", SCRIPT.format(FETCHES[kind]), URL, disk.folder, sha]
    return subprocess.run(command, capture_output=True, text=True).stderr.strip().rpartition("\n")[2]


@pytest.mark.parametrize(
    ("kind", "files"), [("branch", 120), ("commit", 2), ("pull", 120), ("submodule", 2)]
)  # from 100 objects on, git keeps the pack
def test_a_fetch_that_does_not_fit_gives_its_room_back_and_works_later(disk, repo, kind, files):
    assert fetch(disk, "branch", repo.head) == ""
    noise = random.Random(0)
    sha = repo.commit("Grow", {f"{each}.bin": noise.randbytes(2**21 // files) for each in range(files)})
    repo.git("update-ref", "refs/pull/1/head", sha)
    with disk.filled(leaving=2**19):
        assert "NoRoom" in fetch(disk, kind, sha)
        assert disk.free_bytes > 2**18
    assert fetch(disk, kind, sha) == ""


@pytest.mark.parametrize("inodes", [1, 8])
def test_a_mirror_that_could_not_be_created_is_not_left_half_made(disk, repo, inodes):
    with disk.filled("inodes", leaving=inodes):
        assert "No space left" in fetch(disk, "branch", repo.head)
    assert fetch(disk, "branch", repo.head) == ""


def test_what_a_branch_has_lost_stays_where_backups_find_it(repo, tmp_path):
    source = Source(URL)
    source.fetch("main", tmp_path)
    lost = repo.commit("Go on", {"a": "1"})
    source.fetch("main", tmp_path)
    repo.git("commit", "--amend", "--message", "Rewritten")
    source.fetch("main", tmp_path)
    assert Repo(source.mirror(tmp_path)).git("for-each-ref", "--format=%(objectname)", "refs/kept") == lost
