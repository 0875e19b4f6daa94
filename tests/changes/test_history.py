import pytest
from hypothesis import given
from hypothesis import strategies as st

from changes.commits import Commit, Person, read_commits
from changes.git import Git, GitError
from changes.history import Kind, first_parent_line, group_into_changes, pull_request_number, resolve_range


def changes_of(repo):
    git = Git.open(repo.path)
    return list(group_into_changes(first_parent_line(git, repo.head), read_commits(git, repo.head)))


@pytest.mark.parametrize(
    ("subject", "number"),
    [
        ("Add bf16 (#51396)", 51396),
        ("[Cherry-pick 2.2] fix (#37411) (#37483)", 37483),
        ("【算子】修复精度问题(#7)", 7),
        ("add an optimizer (#28772) TODO：FIX LATER", 28772),
        ("Merge pull request #12 from someone/fix-(#3)", 12),
        ('Revert "Add bf16 (#5)" (#6)', 6),
        ('Revert "Add bf16 (#5)"', None),
        ('Revert "Revert "Add (#5)" (#6)" (#7)', 7),
        ("Fix #5", None),
        ("Item (#0)", None),
        ("Hash (#123456789012345678901234567890)", None),
        ("Digits (#１２)", None),
    ],
)
def test_the_last_number_of_its_own_is_the_pull_request(subject, number):
    assert pull_request_number(subject) == number


@given(st.text(), st.integers(1, 10**9 - 1))
def test_any_title_keeps_the_number_that_a_squash_appends(title, number):
    assert pull_request_number(f"x{title} (#{number})") == number


def test_squashes_merges_and_pushes_are_told_apart(repo):
    repo.commit("Start")
    repo.git("checkout", "-b", "side")
    first = repo.commit("Work", {"a": "1"}, GIT_AUTHOR_NAME="Contributor")
    second = repo.commit("More work", {"a": "2"}, GIT_AUTHOR_NAME="Contributor")
    repo.git("checkout", "main")
    repo.commit("Tidy up (#1)")
    repo.git("merge", "--no-ff", "side", "-m", "Merge pull request #2 from fork/side\n\nThe real title")

    start, squash, merge = changes_of(repo)

    assert (start.kind, start.base, start.pull_request) == (Kind.PUSH, "", None)
    assert (squash.kind, squash.title, squash.pull_request) == (Kind.SQUASH, "Tidy up", 1)
    assert (merge.kind, merge.title, merge.pull_request) == (Kind.MERGE, "The real title", 2)
    assert merge.base == squash.head.sha
    assert merge.author == "Contributor"
    assert [commit.sha for commit in merge.commits] == [first, second, repo.head]


@st.composite
def graphs(draw):
    """Parents by commit. Commit 0 is the root, and the last is the tip."""
    size = draw(st.integers(1, 30))
    parents = [[]]
    for index in range(1, size):
        parents.append(draw(st.lists(st.integers(0, index - 1), min_size=1, max_size=3, unique=True)))
    return parents


@given(graphs())
def test_each_commit_belongs_to_the_first_change_that_reaches_it(parents):
    reach = []
    for index, own in enumerate(parents):
        reach.append({index}.union(*(reach[parent] for parent in own)))
    line = [len(parents) - 1]
    while parents[line[0]]:
        line.insert(0, parents[line[0]][0])
    commits = {
        str(index): Commit(str(index), "", tuple(map(str, parents[index])), Person("", ""), 0, index, "", "")
        for index in reach[-1]
    }

    seen = set()
    for step, change in zip(line, group_into_changes(map(str, line), commits), strict=True):
        assert [int(commit.sha) for commit in change.commits] == sorted(reach[step] - seen)
        seen |= reach[step]


def test_co_authors_are_found_anywhere_in_a_message_and_once(repo):
    repo.commit(
        "Fix (#1)\r\n\r\n* one\r\n\r\nCO-AUTHORED-BY: 测试 <second@example.com>\r\n\r\n* two\r\n\r\n---\r\n"
        "Co-authored-by: 测试 <Second@example.com>\r\nCo-authored-by: Test author <author@example.com>\r\n"
    )
    [change] = changes_of(repo)
    assert [person.name for person in change.head.co_authors] == ["测试"]
    assert change.pull_request == 1


def test_a_message_in_another_encoding_is_decoded_or_escaped(repo):
    repo.git("config", "i18n.commitEncoding", "GBK")
    repo.commit("修复 (#1)".encode("gbk"))
    tree = repo.git("rev-parse", "HEAD^{tree}")
    raw = f"tree {tree}\nparent {repo.head}\nauthor A <a> 99999999999999 +0000\ncommitter A <a>\n\n".encode()
    sha = repo.git("hash-object", "-w", "--literally", "-t", "commit", "--stdin", stdin=raw + b"caf\xe9 (#2)")
    repo.git("update-ref", "HEAD", sha)

    assert [change.title for change in changes_of(repo)] == ["修复", "caf\\xe9"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("main", "not a range"),
        ("..main", "not a range"),
        ("main~1...main", "not a range"),
        ("main..main~1", "older commit comes first"),
        ("nothing..main", "no such commit"),
        ("--all..main", "no such commit"),
        ("^main..main", "no such commit"),
    ],
)
def test_a_bad_range_names_its_fault(repo, typed, cause):
    repo.commit("one")
    repo.commit("two")
    with pytest.raises(GitError, match=cause):
        resolve_range(Git.open(repo.path), typed, {})


def test_a_range_may_name_a_watched_branch_that_git_has_no_ref_for(repo):
    _, second, third = (repo.commit(message) for message in "abc")
    assert resolve_range(Git.open(repo.path), "trunk~2..trunk", {"trunk": third}) == [second, third]
