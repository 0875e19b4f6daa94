import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.diffs import read_diffs
from changes.git import Git
from tests.repos import Repo

LINES = "".join(f"line {number}\n" for number in range(20))


def files_of(repo, head="HEAD"):
    step = repo.git("rev-parse", head), repo.git("rev-parse", f"{head}~1")
    return {file.path: file for file in dict(read_diffs(Git.open(repo.path), [step]))[step[0]]}


def test_renames_binaries_submodules_and_deletions(repo):
    start = repo.commit("Start", {"old.py": LINES, "gone": "a\nb\n"})
    repo.commit("Mix", {"old.py": None, "new.py": LINES + "more\n", "gone": None, "logo": b"\0\1"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{start},vendor")
    repo.git("commit", "--amend", "--no-edit")

    files = files_of(repo)

    assert files.keys() == {"new.py", "gone", "logo", "vendor"}
    assert (files["new.py"].old_path, files["new.py"].added, files["new.py"].deleted) == ("old.py", 1, 0)
    assert (files["gone"].status, files["gone"].deleted) == ("D", 2)
    assert (files["logo"].binary, files["logo"].added) == (True, None)
    assert files["vendor"].submodule


names = st.binary(min_size=1, max_size=6).map(
    lambda raw: raw.replace(b"\0", b":").replace(b"/", b"\t") + b"x"
)


@settings(max_examples=25)
@given(
    st.dictionaries(names | st.sampled_from(["算子.py".encode(), b"a" * 40]), st.integers(0, 5), max_size=5)
)
def test_any_path_keeps_its_own_count(counts):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder) / "r")
        repo.commit("Start")
        repo.commit("Add", {name: "x\n" * count for name, count in counts.items()})
        assert {file.raw_path: file.added for file in files_of(repo).values()} == counts


@pytest.mark.parametrize("name", ["big.bin", ":(glob)*", b"\xff big"])
def test_a_missing_blob_costs_only_its_own_count(repo, name):
    heads = [repo.commit("Start"), repo.commit("Both", {name: "huge\n", "small": "a\nb\n"})]
    heads.append(repo.commit("Later", {"other": "c\n"}))
    repo.lose(repo.git("hash-object", "--stdin", stdin=b"huge\n"))

    diffs = dict(read_diffs(Git.open(repo.path), list(zip(heads[1:], heads, strict=False))))

    assert sorted(file.added or -1 for file in diffs[heads[1]]) == [-1, 2]
    assert [file.added for file in diffs[heads[2]]] == [1]


def test_a_blobless_clone_gives_paths_and_fetches_nothing(repo, tmp_path):
    repo.commit("Start", {"a": "1\n"})
    repo.commit("Edit", {"a": "2\n"})
    clone = repo.clone(tmp_path / "clone", "--bare", "--filter=blob:none")
    before = clone.git("count-objects", "-v")

    assert [(file.path, file.added) for file in files_of(clone).values()] == [("a", None)]
    assert clone.git("count-objects", "-v") == before


def test_a_treeless_clone_gives_no_files(repo, tmp_path):
    base, head = repo.commit("Start", {"a": "1\n"}), repo.commit("Edit", {"a": "2\n"})
    clone = repo.clone(tmp_path / "clone", "--bare", "--filter=tree:0")
    assert list(read_diffs(Git.open(clone.path), [(base, ""), (head, base)])) == []
