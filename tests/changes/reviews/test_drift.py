import pytest

from changes.git import Git
from changes.reviews import drift
from changes.reviews.drift import Drift, Version, interdiff

LINES = [f"line {number}\n" for number in range(30)]


def text(**edits):
    return "".join(edits.get(f"at{number}", line) for number, line in enumerate(LINES))


@pytest.fixture
def approved(repo):
    """Two commits on a branch, and a trunk that has since changed a line two away from theirs."""
    base = repo.commit("Start", {"a.txt": text()})
    repo.commit("Trunk", {"a.txt": text(at12="trunk\n"), "new.txt": "new\n"})
    repo.git("checkout", "-b", "work", base)
    repo.commit("One", {"a.txt": text(at10="mine\n")})
    return Version(base, repo.commit("Two", {"b.txt": "b\n"}))


def since(repo, approved, compare=interdiff):
    later = Version(repo.git("merge-base", "main", "HEAD"), repo.head)
    return compare(Git.open(repo.path), approved, later)


def rebase(repo):
    repo.git("rebase", "main")


def merge(repo):
    repo.git("merge", "--no-edit", "main")


def squash(repo):
    repo.git("reset", "--soft", "HEAD~2")
    repo.commit("Both")


def squash_and_rebase(repo):
    squash(repo)
    rebase(repo)


@pytest.mark.parametrize("move", [rebase, merge, squash, squash_and_rebase])
def test_only_the_edit_shows_however_the_branch_was_moved(repo, approved, move):
    move(repo)
    assert since(repo, approved).drift == Drift.REBASED

    repo.commit("More", {"b.txt": "b\n中文\n"})
    found = since(repo, approved)
    assert (found.drift, found.files, found.added, found.deleted) == (Drift.EDITED, 1, 1, 0)
    assert "+中文" in found.diff
    assert "trunk" not in found.diff


def test_an_edit_hidden_in_a_merge_commit_shows(repo, approved):
    repo.git("merge", "--no-commit", "main")
    repo.commit("Merge main", {"new.txt": "smuggled\n"})
    assert "+smuggled" in since(repo, approved).diff


def test_a_move_to_an_older_base_is_a_rebase_too(repo, approved):
    rebase(repo)
    later = Version(repo.git("rev-parse", "main"), repo.head)
    assert interdiff(Git.open(repo.path), later, approved).drift == Drift.REBASED


def test_a_resolved_conflict_is_never_rebased_only(repo, approved):
    repo.git("checkout", "main")
    repo.commit("Clash", {"a.txt": text(at10="theirs\n")})
    repo.git("checkout", "-B", "work")
    repo.commit("Resolved", {"a.txt": text(at10="both\n"), "b.txt": "b\n"})
    found = since(repo, approved)
    assert (found.drift, found.conflicts, "+both" in found.diff) == (Drift.EDITED, True, True)


def test_a_commit_that_is_gone_cannot_be_compared(repo, approved):
    assert since(repo, Version(approved.base, "1" * 40)).drift == Drift.UNKNOWN


def test_a_huge_edit_is_cut_and_still_counted_and_the_clone_is_not_written_to(repo, approved):
    rebase(repo)
    repo.commit("Data", {"data.txt": "a row\n" * 50_000, "blob.bin": b"\0\1"})
    before = repo.git("count-objects")
    found = since(repo, approved)
    assert (found.cut, found.files, found.added) == (True, 2, 50_000)
    assert repo.git("count-objects") == before


def test_range_diff_stands_in_where_git_cannot_replay(repo, approved):
    squash(repo)
    once = Version(approved.base, repo.head)
    repo.git("commit", "--amend", "--no-edit", GIT_COMMITTER_NAME="Another")
    assert since(repo, once, drift._range_diff).drift == Drift.REBASED
    merge(repo)
    assert since(repo, once, drift._range_diff).drift == Drift.UNKNOWN
    repo.commit("More", {"b.txt": "more\n"})
    assert since(repo, once, drift._range_diff).drift == Drift.EDITED
