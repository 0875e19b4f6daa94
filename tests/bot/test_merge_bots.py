"""Pull requests that GitHub calls closed, and whose commits a bot pushed."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot import tasks
from dashboard.ingest.updating import ingest
from dashboard.models import PullRequest
from dashboard.triage.models import FollowUp
from tests.bot.forge import Pull
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("closes_first", "subject"), [(True, "Sum faster"), (False, "Sum faster (#1)")])
def test_it_is_merged_and_keeps_its_followups(scene, closes_first, subject):
    pull = scene.open()
    scene.forge.comment(pull, "/opwatch followup Add a test")
    sha = None if closes_first else scene.forge.land(pull, subject)
    scene.forge.change(pull, "closed", state="closed")
    scene.deliver()
    sha = sha or scene.forge.land(pull, subject)
    scene.deliver()
    stored = PullRequest.objects.get()
    assert (stored.state, stored.merge_sha, stored.landing.head.sha) == ("merged", sha, sha)
    assert FollowUp.objects.owed(scene.link.repository).count() == 1


@pytest.mark.thorough
def test_backfill_takes_those_that_landed_and_no_namesake(scene, repo):
    now = timezone.now()
    for number in (1, 2, 3, 4):
        opened = now + timedelta(days=number == 3)  # a fork's own, later than its upstream's of that number
        fields = {"state": "closed", "created_at": opened, "updated_at": now, "labels": ["told"]}
        scene.forge.pulls[number] = Pull(number, "Closed", None, "b" * 40, **fields)
    for name, number in (("project", 1), ("another", 2), ("project", 3)):
        repo.commit(f"Land\n\nPull Request resolved: https://github.example/owner/{name}/pull/{number}")
    ingest(scene.link.repository, "main")
    scene.link.update(backfill_pages=None, backfill_pages_done=0, polled_up_to=now + timedelta(days=1))
    tasks.poll_all()
    told = [(each.number, each.state, each.merge_sha) for each in PullRequest.objects.all() if each.labels]
    assert told == [(1, "merged", repo.git("rev-parse", "HEAD~2"))]


@pytest.mark.thorough
@pytest.mark.parametrize("ending", ["lands again", "is given up"])
def test_after_a_revert_it_follows_the_latest_landing(scene, repo, client, ending):
    forge, pull = scene.forge, scene.open()
    repo.commit("Meanwhile", {"other.py": ""})
    first = forge.land(pull)
    scene.runner.script[first] = {SUM: "wrong"}
    forge.change(pull, "closed", state="closed")
    scene.settle()
    assert (scene.headline(pull), first[:12] in scene.comment(pull)) == ("Regression after the merge", True)

    repo.git("revert", "--no-edit", first)
    forge.change(pull, "reopened", state="open")
    scene.push(pull)
    scene.deliver()
    assert client.get("/r/project/pull/1/", follow=True).context["change"].head.sha == pull.head

    again = forge.land(pull) if ending == "lands again" else ""
    forge.change(pull, "closed", state="closed")
    pull.closed_at += timedelta(hours=1)
    scene.settle()
    stored = PullRequest.objects.get()
    assert (stored.state, stored.merge_sha) == ("merged" if again else "closed", again)
    assert first[:12] not in scene.comment(pull)
    assert client.get("/r/project/pull/1/", follow=True).context["change"].head.sha == (again or pull.head)
