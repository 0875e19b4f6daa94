"""Whatever the change, its stack rebuilds it."""

import hashlib
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.git import Git
from changes.split.splitting import split_change
from changes.split.stack import Kind, Limits
from tests.changes.split.stacks import applied, paths, split
from tests.repos import Repo

NAMES = [
    b"a",
    b"b.py",
    b"op.h",
    b"op.cc",
    b"with space",
    "算子.py".encode(),
    b"caf\xe9",
    b'q"*[\\\t\n',
    b"-x",
]
LINES = [
    b"\n", b"def relu(x):\n", b"    return x\n", b"int Scale(int x) {\n", b"}\n", b'#include "op.h"\n',
    b"crlf\r\n", b"\r\n", b"lone\rreturn\n", b"\xff\xfe\n", b"--- a/x\n", b"@@ -1 +1 @@\n",
    b"From me\n", b"space \n",
]  # fmt: skip

path = st.lists(st.sampled_from(NAMES), min_size=1, max_size=2).map(b"/".join)
text = st.lists(st.sampled_from(LINES), max_size=14).map(b"".join)
entry = st.one_of(
    st.tuples(st.sampled_from(["100644", "100755"]), text),
    st.tuples(st.just("100644"), text.map(lambda lines: lines + b"no newline")),
    st.tuples(st.just("100644"), st.binary(max_size=8).map(lambda data: b"\0" + data)),
    st.tuples(st.sampled_from(["120000", "160000"]), st.sampled_from([b"a", b"../b.py"])),
)


@st.composite
def changes(draw):
    before = draw(st.dictionaries(path, entry, min_size=2, max_size=8))
    after = {}
    for name, (mode, content) in before.items():
        deeds = draw(st.sets(st.sampled_from(["edit", "move", "chmod", "replace", "delete"]), max_size=2))
        if "edit" in deeds and mode.startswith("100"):
            lines = content.splitlines(keepends=True)
            for _ in range(draw(st.integers(1, 3))):
                start = draw(st.integers(0, len(lines)))
                lines[start : start + draw(st.integers(0, 2))] = [draw(text)]
            content = b"".join(lines)
        if "chmod" in deeds and mode == "100644":
            mode = "100755"
        if "delete" not in deeds:
            after[draw(path) if "move" in deeds else name] = (
                draw(entry) if "replace" in deeds else (mode, content)
            )
    return before, after | draw(st.dictionaries(path, entry, min_size=1, max_size=4))


def import_trees(repo, *trees):
    stream = b""
    for tree in trees:
        stream += b"commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\ndeleteall\n"
        for name, (mode, content) in tree.items():
            quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in name)
            if mode == "160000":
                stream += b"M 160000 %s %s\n" % (hashlib.sha1(content).hexdigest().encode(), quoted)
            else:
                stream += b"M %s inline %s\ndata %d\n%s\n" % (mode.encode(), quoted, len(content), content)
    repo.git("fast-import", "--quiet", stdin=stream)


@settings(max_examples=40)
@given(changes(), st.builds(Limits, st.integers(2, 5), st.integers(2, 12)))
def test_any_change_is_rebuilt_by_git_apply_and_by_git_am(change, limits):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder) / "project")
        import_trees(repo, *change)
        head, base, tree = repo.git("rev-parse", "main", "main^", "main^{tree}").split()
        with split_change(Git.open(repo.path), base, head, limits) as made:
            patches = [made.patch(index) for index in range(len(made.stack.parts))]

        assert applied(repo, base, patches) == tree
        repo.git("checkout", "--force", "--detach", base)
        if patches:
            repo.git("am", stdin=b"".join(patches))
        assert repo.git("rev-parse", "HEAD^{tree}") == tree
        for index, part in enumerate(made.stack.parts):
            assert all(other < index for other in part.depends_on)
            assert part.oversize_reason or limits.admit(len(part.files), part.added)


def test_a_folder_and_a_file_trade_places(repo):
    repo.commit("Start", {"a": "the first file\n", "b/x": "the second file\n"})
    (repo.path / "a").unlink()
    shutil.rmtree(repo.path / "b")
    repo.commit("Swap", {"a/x": "something else\n", "b": "and more\n"})
    first, *others = split(repo, limits=Limits(files=2)).parts
    assert paths(first) == ["a", "b/x"]
    assert [part.depends_on for part in others] == [(0,), (0,)]


@pytest.mark.parametrize("lost", ["HEAD:big.bin", "HEAD:grown.txt", "HEAD^:grown.txt", "HEAD^:gone.txt"])
def test_a_clone_that_lacks_a_blob_makes_patches_for_one_that_has_it(repo, tmp_path, lost):
    base = repo.commit("Start", {"grown.txt": "1\n", "gone.txt": "old\n", "code.py": "x = 1\n"})
    head = repo.commit(
        "Grow", {"grown.txt": "1\n2\n", "gone.txt": None, "big.bin": b"\0\1", "code.py": "x = 2\n"}
    )
    whole = repo.clone(tmp_path / "whole")
    repo.lose(lost)
    with split_change(Git.open(repo.path), base, head, Limits()) as made:
        patches = [made.patch(index) for index in range(len(made.stack.parts))]
    assert applied(whole, base, patches) == whole.git("rev-parse", "HEAD^{tree}")
    [holder] = [part for part in made.stack.parts if lost.partition(":")[2] in paths(part)]
    assert holder.kind == (Kind.DELETION if "gone" in lost else Kind.ABSENT)


def test_a_shallow_clone_needs_no_history(repo, tmp_path):
    for step in range(3):
        repo.commit("Step", {"a.py": f"x = {step}\n", "b.py": f"y = {step}\n"})
    stack = split(repo.clone(tmp_path / "shallow", "--depth=2"))
    assert sorted(path for part in stack.parts for path in paths(part)) == ["a.py", "b.py"]


def test_a_sha256_repository(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.path.mkdir()
    repo.git("init", "--object-format=sha256")
    repo.commit("Start", {"a.py": "x = 1\n"})
    repo.commit("Edit", {"a.py": "x = 2\n"})
    assert len(split(repo).parts) == 1


def test_a_change_that_changes_nothing_has_no_parts(repo):
    repo.commit("Start", {"a": "1\n"})
    repo.commit("Nothing")
    assert split(repo).parts == ()
