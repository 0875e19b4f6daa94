"""Pull requests that are based on no watched branch."""

import pytest

from dashboard.models import Branch, PullRequest
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long

WRONG = {SUM: "wrong"}


def test_each_of_a_ghstack_answers_for_its_own_change_and_lands_on_the_trunk(scene, repo, client):
    low, high = scene.forge.ghstack({"a.py": "a\n"}, {"b.py": "b\n"})
    base = repo.git("rev-parse", high.base)
    scene.runner.script |= dict.fromkeys([low.head, base, high.head], WRONG)
    scene.forge.comment(high, "Will fix the naming in the next PR")
    scene.settle()

    assert (scene.headline(low), scene.headline(high)) == ("Regression", "No regression")
    assert f"2 of 2 in a stack, above `#1`, and judged against its own base `{high.base}`" in scene.comment(
        high
    )
    assert "2 of 2 in a stack" in client.get("/r/project/inbox/").text
    assert 'href="/r/project/pull/1/"' in client.get("/r/project/pull/2/", follow=True).text
    assert client.get(f"/r/project/changes/{base}/").status_code == 200

    scene.forge.land(high)
    scene.forge.change(high, "closed", state="closed")
    scene.deliver()
    merged = PullRequest.objects.get(number=2)
    assert (merged.state, merged.base_branch, merged.current.base) == ("merged", "main", base)
    assert list(Branch.objects.values_list("name", flat=True)) == ["main"]


@pytest.mark.thorough
def test_one_on_anothers_branch_keeps_the_nearest_baseline_in_whatever_order_they_are_pushed(scene, repo):
    low = scene.open(branch="low")
    high = scene.open(files={"b.py": "b\n"}, base="low")
    scene.forge.events.reverse()
    scene.settle()
    assert "1 of 2 in a stack" in scene.comment(low)
    assert "2 of 2 in a stack" in scene.comment(high)

    def base():
        scene.deliver()
        return PullRequest.objects.get(number=2).current.base

    first = low.head
    scene.push(low)  # rewritten, with the one above not yet rebased
    assert base() == first

    rewritten = repo.git("commit-tree", "-p", "main", "-m", "Low again", f"{first}^{{tree}}")
    scene.forge.push(high, {"b.py": "b\n"}, on=rewritten)
    assert base() == repo.head
    for ref in ("refs/heads/low", "refs/pull/1/head"):
        repo.git("update-ref", ref, rewritten)
    scene.forge.change(low, "synchronize", head=rewritten)
    assert base() == rewritten


def test_one_that_was_not_checked_says_so_and_is_never_green(scene, repo, client):
    repo.git("branch", "release")
    pull = scene.open(base="release")
    scene.forge.review(pull, "APPROVED")
    scene.deliver()
    inbox = client.get("/r/project/inbox/").text
    assert scene.waiting(pull) == ("merge", "unchecked")
    assert ("Opwatch has not checked it" in inbox, 'data-state="pass"' in inbox) == (True, False)
    assert ("`release` is not watched" in scene.comment(pull), scene.conclusions(pull.head)) == (True, [])
