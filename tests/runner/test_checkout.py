import os

import pytest

from changes import trees
from changes.git import Git
from runner.checkout import check_out, open_store


@pytest.fixture
def fetched():
    return []


@pytest.fixture
def checkout(repo, tmp_path, fetched):
    def run(name):
        git, tree = Git.open(repo.path), repo.git("rev-parse", "HEAD^{tree}")

        def fetch(blobs):
            fetched.append(len(blobs))
            return trees.pack_blobs(git, tree, blobs)

        return tmp_path / name, check_out(
            open_store(tmp_path, tree), trees.listing(git, tree), fetch, tmp_path / name
        )

    return run


def test_files_arrive_as_they_were_committed(repo, checkout):
    files = {"算子/a b.py": b"x\r\ny", b"caf\xe9": b"\0", "-rf": b"", "line\nbreak": b"1", "run.sh": b"true"}
    start = repo.commit("Start", files)
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").symlink_to("run.sh")
    repo.git("add", "--all")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{start},vendor")
    repo.git("commit", "--message", "More")

    folder, missing = checkout("one")

    assert {name: (folder / os.fsdecode(name)).read_bytes() for name in files} == files
    assert os.access(folder / "run.sh", os.X_OK)
    assert (folder / "link").is_symlink()
    assert (folder / "vendor").is_dir()
    assert missing == []


def test_only_new_blobs_travel(repo, checkout, fetched):
    repo.commit("Start", {"a": "1", "b": "2", "c": "3"})
    checkout("one")
    repo.commit("Edit", {"a": "4", "b": None})
    folder, _ = checkout("two")
    checkout("three")
    assert fetched == [3, 1]
    assert sorted(path.name for path in folder.iterdir()) == ["a", "c"]


def test_a_lost_blob_is_named_and_the_rest_arrives(repo, checkout):
    repo.commit("Start", {"large": "1", "small": "2"})
    repo.lose("HEAD:large")
    folder, missing = checkout("one")
    assert (missing, [path.name for path in folder.iterdir()]) == (["large"], ["small"])
