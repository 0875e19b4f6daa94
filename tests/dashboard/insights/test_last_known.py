"""No page shows an earlier commit's result as the tip's, and known failures are run again."""

from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.insights import tasks
from dashboard.insights.queries import lanes
from dashboard.judging import requests
from dashboard.models import Attempt
from tests.dashboard.insights.nights import API, DEEP, DEEPER, ROOT, begin, land, night, suite, tag, words
from tests.dashboard.insights.scene import MEAN
from tests.dashboard.world import SUM, change_at


def health(client):
    return client.get(f"{API}/overview").json()["health"]


def rechecked(world):
    jobs = (job for job in world.runner.jobs if job.selection.ids and job.selection.repeats == 1)
    return [(job.revision.commit, *job.selection.ids) for job in jobs]


def finish_quick(world):
    """Gives the job that comes next."""
    while (job := world.runner.claim()).selection.tier == "quick":
        world.runner.finish(job)
    return job


def test_a_revert_mends_what_the_night_found(client, world, time_machine):
    begin(world)
    good, broken = land(world, {}, {SUM: "wrong", DEEP: "wrong"})
    night(world, time_machine)
    assert "main is broken" in words(client, f"{ROOT}/overview/")

    revert = world.merge(suite(), files={"version": "1"})
    tag(world, v1=good, v2=revert)
    recheck = finish_quick(world)
    assert (recheck.selection.ids, world.verdicts(revert)) == ((DEEP,), ["fixed"])
    assert health(client)["state"] == "unknown"
    for url in ("/", f"{ROOT}/overview/"):
        assert "1 case broken last run at #2" in words(client, url)
    assert "1 not run since #2" in words(client, f"{ROOT}/ops/")
    assert "wrong on cpu last run at #2" in words(client, f"{ROOT}/charts/", op="sum")
    assert "last known result, of #2. It has none at #3, the tip" in words(client, f"{ROOT}/case/", id=DEEP)
    assert "No case changed its status, of 3" in words(client, f"{ROOT}/compare/", base="v1", head="v2")
    page = words(client, f"{ROOT}/compare/", base=broken, head="v2")
    assert "2 cases ran only at #2, and are left out. 1 fails there." in page

    world.runner.finish(recheck)
    assert "main is healthy" in words(client, f"{ROOT}/overview/")
    assert "broken" not in words(client, "/")
    ops = client.get(f"{API}/ops").json()
    assert {cell["state"] for op in ops["ops"] for cell in op["cells"]} == {"pass"}
    assert "1 case was last run before #3, as far back as #2" in words(client, f"{ROOT}/ops/")
    story = client.get(f"{API}/case", {"id": DEEP}).json()
    assert (story["result"]["status"], story["at"]["sha"], story["not_run_at"]) == ("pass", revert, None)
    assert client.get(f"{API}/compare", {"base": "v1", "head": "v2"}).json()["cases"] == []


@pytest.mark.thorough
def test_failures_are_run_at_each_change_until_they_pass(client, world, time_machine, monkeypatch):
    monkeypatch.setattr(lanes, "_MOST_NARROWED", 1)
    old = {DEEPER: "error"}
    begin(world, old)
    blurred, worse = land(world, old | {DEEP: "imprecise"}, old | {DEEP: "wrong"})
    requests.run_full_tier(change_at(blurred), "admin")
    world.runner.work()
    assert (health(client)["state"], world.verdicts(worse)) == ("unhealthy", ["unchanged"])
    story = client.get(f"{API}/case", {"id": DEEPER}).json()
    assert (story["at"]["sha"], story["can_bisect"]) == (worse, True)

    [mended], [later] = land(world, old), land(world, old)
    assert rechecked(world) == [(worse, DEEPER, DEEP), (mended, DEEPER, DEEP), (later, DEEPER)]
    found = health(client)
    assert (found["state"], [each["id"] for each in found["inherited"]]) == ("healthy", [DEEPER])

    world.merge(suite(old))
    world.runner.finish(world.runner.claim())
    assert Attempt.objects.active().get().run.case_ids == [DEEPER]
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    tasks.catch_up()
    assert not Attempt.objects.active().exists()


def test_a_tip_that_does_not_import_shows_the_last_known_results(client, world):
    begin(world)
    broken, _, tip = land(world, {SUM: "wrong"}, "SyntaxError", "SyntaxError")

    marked = "The framework does not import at #3, so these are the last known results, of #1."
    overview = words(client, f"{ROOT}/overview/")
    assert marked in overview
    for page in (overview, words(client, "/")):
        assert "No import on cpu since #2" in page
        assert "1 case broken last run at #1 since #1" in page
    assert marked in words(client, f"{ROOT}/ops/")
    ops = client.get(f"{API}/ops").json()
    assert [op["cells"][0]["state"] for op in ops["ops"]] == ["pass", "failing"]
    assert ops["provenance"][0]["at"]["sha"] == broken
    assert "cannot be compared On cpu: #3 does not import" in words(client, f"{ROOT}/compare/", base=broken)
    for at in ("", tip):
        page = words(client, f"{ROOT}/case/", id=SUM, at=at)
        assert "last known result, of #1" in page
        assert "does not import at #3" in page


@pytest.mark.thorough
def test_neither_a_skip_nor_a_wait_says_whether_a_case_is_still_broken(client, world):
    begin(world)
    land(world, {SUM: "wrong", MEAN: "wrong"})
    world.merge_all([{SUM: "skipped"}, dict.fromkeys((SUM, MEAN), "skipped")])
    assert "main was broken when it was last run" in words(client, f"{ROOT}/overview/")
    assert "These are the results of #1, 2 behind the tip" in words(client, f"{ROOT}/ops/")
    world.runner.work()
    assert health(client)["state"] == "unknown"
    assert "1 case broken last run at #1" in words(client, f"{ROOT}/overview/")


@pytest.mark.thorough
def test_a_crash_that_is_reverted_leaves_the_older_failure_as_it_was(client, world):
    begin(world, {MEAN: "wrong"})
    wrong = dict.fromkeys((SUM, MEAN), "wrong")
    culprit, _, _ = land(world, wrong, dict.fromkeys(wrong, "crash"), wrong)
    found = health(client)
    [incident] = found["incidents"]
    assert (incident["origin"]["first_bad"]["sha"], incident["cases"][0]["id"]) == (culprit, SUM)
    assert [each["id"] for each in found["inherited"]] == [MEAN]
