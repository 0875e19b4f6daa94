"""Uncommitted edits as a commit, and the default base."""

import random
import shutil

import pytest

from changes.trees import files_of
from opwatch.checking.clone import Clone
from opwatch.checking.snapshot import Store
from tests.repos import Repo


def state(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def snapshot(repo, tmp_path):
    """The store and the commit. The clone must stay as it was, to its files' times."""
    clone, before = Clone.find(repo.path), state(tmp_path / "project")
    store = Store.borrowing(clone, tmp_path / "store.git")
    commit = store.snapshot(clone, repo.head)
    assert state(tmp_path / "project") == before
    return store.git, commit


def assert_as_git_adds(repo, tmp_path):
    git, commit = snapshot(repo, tmp_path)
    copy = Repo(shutil.copytree(repo.path, tmp_path / "copy", symlinks=True))
    copy.git("add", "--all")
    assert git.words("rev-parse", f"{commit}^{{tree}}") == [copy.git("write-tree")]
    git("archive", commit)  # every object can be read


@pytest.mark.parametrize("seed", range(5))
def test_the_commit_has_what_git_add_all_would_take(repo, tmp_path, seed):
    draw = random.Random(seed)
    names = ["a.py", "d/b.py", "d/e/c.py", "名 前.py", "-x", "new\nline", "*", "built.o", "d", "a.py/in"]
    repo.commit("Start", dict.fromkeys(names[:5], "0\n") | {".gitignore": "*.o\n"})
    for _ in range(12):
        path = repo.path / draw.choice(names)
        step = draw.choice(["write", "write", "delete", "link", "mode", "stage", "intend"])
        if step in ("stage", "intend"):
            repo.git("add", "--all", *["--intent-to-add"] * (step == "intend"))
        elif step == "mode" and path.is_file():
            path.chmod(0o755)
        elif not any(each.is_symlink() or each.is_file() for each in path.parents):
            shutil.rmtree(path, ignore_errors=True)
            path.unlink(missing_ok=True)
            if step == "write":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{draw.randrange(3)}\n")
            elif step == "link" and path.parent == repo.path:
                path.symlink_to("nowhere")
    assert_as_git_adds(repo, tmp_path)


def test_line_endings_are_converted_as_the_clone_would(repo, tmp_path):
    repo.commit("Start", {"kept.py": b"a\r\n", "converted.py": b"a\n"})
    repo.git("config", "core.autocrlf", "true")
    for name in ("kept.py", "converted.py", "new.py"):
        (repo.path / name).write_bytes(b"a\r\nb\r\n")
    assert_as_git_adds(repo, tmp_path)


def test_files_that_a_sparse_checkout_leaves_out_are_not_deleted(repo, tmp_path):
    repo.commit("Start", {"in/a": "0", "out/b": "0"})
    repo.git("sparse-checkout", "set", "in")
    (repo.path / "in/a").write_text("1")
    assert_as_git_adds(repo, tmp_path)


def test_a_merge_under_way_is_a_merge(repo, tmp_path):
    start = repo.commit("Start", {"a": "0"})
    theirs = repo.commit("Theirs", {"b": "0"})
    repo.git("checkout", "-b", "own", start)
    ours = repo.commit("Ours", {"c": "0"})
    repo.git("merge", "--no-commit", "main")
    git, commit = snapshot(repo, tmp_path)
    assert git.words("rev-parse", f"{commit}^@") == [ours, theirs]


def test_no_edits_are_no_commit_and_the_same_edits_the_same(repo, tmp_path):
    head = repo.commit("Start", {"a": "0"})
    (repo.path / "a").write_text("0")
    assert snapshot(repo, tmp_path)[1] == head
    (repo.path / "a").write_text("1")
    assert head != snapshot(repo, tmp_path)[1] == snapshot(repo, tmp_path)[1]


def test_a_worktree_has_edits_of_its_own(repo, tmp_path):
    repo.commit("Start", {"a": "0"})
    repo.git("worktree", "add", tmp_path / "other")
    (tmp_path / "other/a").write_text("1")
    git, commit = snapshot(Repo(tmp_path / "other"), tmp_path)
    assert git("show", f"{commit}:a") == b"1"


def test_edits_inside_a_submodule_count_and_its_old_commit_can_be_read(repo, tmp_path):
    kernels = Repo.create(tmp_path / "kernels")
    kernels.commit("Start", {"sum.py": "right"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", kernels.path, "kernels")
    base = repo.commit("Start")
    (repo.path / "kernels/sum.py").write_text("wrong")

    git, commit = snapshot(repo, tmp_path)

    for side, content in ((base, b"right"), (commit, b"wrong")):
        [entry] = [each for each in files_of(git, side).entries if each.endswith(b"\tkernels/sum.py")]
        assert git("cat-file", "blob", entry.split()[2]) == content


def test_the_default_base_is_the_nearest_trunk_that_has_been_pushed(repo, tmp_path):
    repo.commit("Start")
    repo.git("checkout", "-b", "release")
    repo.commit("Released")
    assert Clone.find(repo.path).default_base(repo.head) == "main"
    repo.git("checkout", "main")
    own = repo.clone(tmp_path / "own")

    def default():
        return Clone.find(own.path).default_base(own.head)

    own.commit("Not pushed")
    assert default() == "origin/main"
    own.git("update-ref", "refs/remotes/upstream/master", own.head)
    assert default() == "upstream/master"
    own.git("checkout", "-b", "fix", "--track", "origin/release")
    assert default() == "origin/release"
    own.commit("Pushed, and not merged")
    own.git("push", "--set-upstream", "origin", "fix")
    assert default() in ("upstream/master", "origin/main")
