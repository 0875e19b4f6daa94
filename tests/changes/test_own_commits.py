from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from changes.commits import Commit, Person
from changes.history import bundled, own_commits

NOW = datetime(2024, 1, 1, tzinfo=UTC)


@given(st.lists(st.sampled_from(["own", "own merge", "squashed", "merged"]), min_size=2, max_size=8))
def test_a_commit_is_the_changes_own_unless_it_came_with_one_of_several_pull_requests(steps):
    commits, own, numbers = {}, set(), []

    def commit(subject, *parents):
        sha = str(len(commits))
        commits[sha] = Commit(sha, "", parents, Person("", ""), NOW, NOW, subject, "")
        return sha

    head = "base"
    for number, step in enumerate(steps, 1):
        side = [commit("On the side", head)] if "merge" in step else []
        subjects = {"squashed": f"Work (#{number})", "merged": f"Merge pull request #{number} from a/b"}
        head = commit(subjects.get(step, "Work"), head, *side)
        if step in subjects:
            numbers.append(number)
        else:
            own |= {head, *side}

    is_bundle = len(numbers) > 1
    assert [each.pull_request for each in bundled(head, commits)] == (numbers if is_bundle else [])
    assert own_commits(head, commits).keys() == (own if is_bundle else commits.keys())
