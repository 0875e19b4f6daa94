import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.git import Git
from changes.hunks import Hunk, diff_hunks, parse_patch
from tests.changes.triage.history import History

# Most would pass for a patch's own lines, if their sign were overlooked.
ROWS = [
    b"", b"a", b"b", b"b\r", b"x\ry", "层".encode(), b"\xff", b"@@ -1 +1 @@", b"diff --git a/x b/x",
    b"-- a/x", b"++ b/x", b"\\ No newline at end of file", b"index 1..2", b"rename from x",
]  # fmt: skip
TEXTS = st.builds(
    lambda rows, end: b"\n".join(rows) + end,
    st.lists(st.sampled_from(ROWS), max_size=14),
    st.sampled_from([b"", b"\n"]),
)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return History(tmp_path_factory.mktemp("hunks") / "repo")


def rows_of(content):
    return content.removesuffix(b"\n").split(b"\n") if content else []


@settings(max_examples=40)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4), st.integers(0, 3), st.booleans())
def test_a_parsed_patch_turns_each_old_file_into_the_new_one(history, pairs, context, bare_blanks):
    base = history.commit({str(index): old for index, (old, _) in enumerate(pairs)})
    head = history.commit({str(index): new for index, (_, new) in enumerate(pairs)}, base)
    blanks = f"diff.suppressBlankEmpty={bare_blanks}"
    patch = history.git("-c", blanks, "diff-tree", "--patch", f"--unified={context}", base, head)
    files = {int(file.names[-1:]): file for file in parse_patch(patch)}

    assert list(files) == [index for index, (old, new) in enumerate(pairs) if old != new]
    for index, file in files.items():
        old, new = map(rows_of, pairs[index])
        made = list(old)
        for hunk in reversed(file.hunks):
            made[hunk.span.old_start : hunk.span.old_stop] = [line.text for line in hunk.lines() if line.new]
            assert sum(1 for line in hunk.lines() if line.new) == hunk.span.added
        assert made == new
        lines = [line for hunk in file.hunks for line in hunk.lines()]
        assert all(old[line.old - 1] == line.text for line in lines if line.old)
        assert all(new[line.new - 1] == line.text for line in lines if line.new)
        assert file.added == [line.text for line in lines if line.new and not line.old]
        assert file.removed == [line.text for line in lines if line.old and not line.new]
        assert not file.rename


def test_renames_binary_files_and_headings_are_read(repo):
    body = "int f() {\n" + "  a;\n" * 9
    repo.commit("Start", {"a.cc": body + "}\n", "blob": b"\0a", "old name": "kept\n"})
    repo.commit("Edit", {"a.cc": body + "  b;\n}\n", "blob": b"\0b", "old name": None, "new name": "kept\n"})
    git = Git.open(repo.path)
    code, binary, moved = parse_patch(git("diff-tree", "-p", "-U0", "-M", "--full-index", "HEAD"))

    assert [(hunk.span, hunk.heading) for hunk in code.hunks] == [(Hunk(10, 10, 10, 11), b"int f() {")]
    assert (binary.hunks, list(binary.objects)) == ([], git.words("rev-parse", "HEAD^:blob", "HEAD:blob"))
    assert (moved.rename, moved.objects) == ((b"old name", b"new name"), ())


def test_a_clones_settings_do_not_change_the_hunks(repo):
    repo.commit("Start", {"old": "a\nb\nc\n", "new": "A\nb\nC\n"})
    for setting in ("color.ui always", "diff.context 5", "diff.interHunkContext 5", "diff.external false"):
        repo.git("config", *setting.split())

    assert diff_hunks(Git.open(repo.path), "HEAD:old", "HEAD:new") == [Hunk(0, 1, 0, 1), Hunk(2, 3, 2, 3)]
