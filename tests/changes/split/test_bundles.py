import pytest

from changes.split.stack import Kind
from tests.changes.split.stacks import paths, split

LINES = "".join(f"line {n}\n" for n in range(20))


@pytest.fixture
def forked(repo):
    """`upstream` is two PRs ahead of `main`."""
    repo.commit("Start", {"shared.txt": LINES})
    repo.git("checkout", "-b", "upstream")
    repo.commit("Add a (#11)", {"a.py": "a = 1\n"}, GIT_AUTHOR_NAME="张三")
    repo.commit("Add b (#12)", {"b.py": "b = 1\n", "shared.txt": LINES + "upstream\n"})
    repo.git("checkout", "main")
    return repo


def summary(stack):
    return [(part.pull_request, paths(part)) for part in stack.parts]


def test_a_sync_shows_as_its_pull_requests_and_what_is_left_as_new(forked):
    forked.git("checkout", "upstream")
    forked.commit("Slip something in", {"a.py": "a = 2\n"})
    stack = split(forked, "main", "upstream")
    assert summary(stack) == [(11, ["a.py"]), (12, ["b.py", "shared.txt"]), (None, ["a.py"])]
    assert [part.kind for part in stack.parts] == [Kind.MERGED, Kind.MERGED, Kind.CODE]
    assert stack.parts[2].depends_on == (0,)


def test_a_merge_into_a_fork_that_has_moved_on(forked):
    forked.commit("Our own edit", {"shared.txt": "fork\n" + LINES})
    forked.git("merge", "upstream", "-m", "Merge pull request #3 from upstream/main")
    assert summary(split(forked)) == [(11, ["a.py"]), (12, ["b.py", "shared.txt"])]


def test_the_resolution_of_a_conflict_is_new(forked):
    forked.commit("Our own edit", {"shared.txt": LINES + "fork\n"})
    forked.git("merge", "--no-commit", "--strategy-option=ours", "upstream")
    forked.commit("Merge upstream", {"shared.txt": LINES + "both\n"})
    assert summary(split(forked)) == [(11, ["a.py"]), (12, ["b.py"]), (None, ["shared.txt"])]


def test_a_pull_request_that_the_fork_already_has_makes_no_part(forked):
    forked.commit("Take a early", {"a.py": "a = 1\n"})
    forked.git("merge", "upstream", "-m", "Sync")
    assert summary(split(forked)) == [(12, ["b.py", "shared.txt"])]


def test_what_came_by_merging_the_base_branch_is_not_the_changes_own(forked):
    forked.git("checkout", "-b", "feature")
    forked.commit("Add mine", {"mine.py": "mine = 1\n"})
    forked.git("merge", "upstream", "-m", "Merge upstream into feature")
    forked.git("checkout", "upstream")
    forked.commit("Later (#13)", {"c.py": "c = 1\n"})
    stack = split(forked, "upstream", "feature")
    assert summary(stack) == [(None, ["mine.py"])]
    assert stack.base == forked.git("rev-parse", "upstream^")


def test_pull_requests_that_were_merged_with_merge_commits(repo):
    base = repo.commit("Start", {"README": "x\n"})
    for number in (1, 2):
        repo.git("checkout", "-b", f"topic{number}", base)
        repo.commit(f"Fix the bug (#9{number})", {f"fix{number}.py": "x = 1\n"})
        repo.git("checkout", "main")
        repo.git(
            "merge", "--no-ff", f"topic{number}", "-m", f"Merge pull request #{number} from a/b\n\nFix it"
        )
    assert summary(split(repo, base)) == [(1, ["fix1.py"]), (2, ["fix2.py"])]


def test_one_squashed_pull_request_is_no_bundle(forked):
    assert {part.pull_request for part in split(forked, "upstream^", "upstream").parts} == {None}
