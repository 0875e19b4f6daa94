from changes.coverage.files import LARGEST_BLOB, added_lines, files_at, files_before, read_blobs
from changes.diffs import read_diffs
from changes.git import Git


def test_undoing_a_change_gives_its_base(repo):
    text = "".join(f"line {n}\n" for n in range(20))
    base = repo.commit("Base", {"old.py": text, "gone": "x", "归一.py": "a\nb\nc\n"})
    (repo.path / "link").symlink_to("gone")
    head = repo.commit(
        "Head", {"old.py": None, "new.py": f"{text}more\n", "gone": None, "归一.py": "A\nb\nC\nD\n"}
    )
    git = Git.open(repo.path)
    changed = dict(read_diffs(git, [(head, base)]))[head]

    undone = files_at(git, head) | files_before(changed)
    assert {path: blob for path, blob in undone.items() if blob} == files_at(git, base)
    added = {file.path: added_lines(git, file) for file in changed}
    assert added == {"new.py": {21}, "归一.py": {1, 3, 4}, "gone": set(), "link": set()}


def test_blobs_that_are_absent_or_too_large_are_left_out(repo, tmp_path):
    repo.commit("Files", {"small": "a\n\nb", "empty": "", "middling": "x" * 5000, "huge": "x" * LARGEST_BLOB})
    partial = Git.open(repo.clone(tmp_path / "partial", "--bare", "--filter=blob:limit=1k").path)
    files = files_at(partial, "HEAD")

    assert read_blobs(partial, files.values()) == {files["small"]: b"a\n\nb", files["empty"]: b""}
    assert files["huge"] not in read_blobs(Git.open(repo.path), files.values())
