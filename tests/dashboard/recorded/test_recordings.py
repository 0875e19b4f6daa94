"""When calls are recorded, and which recording a check runs."""

from datetime import timedelta

import pytest
from django.db.models import F

from dashboard import tasks
from dashboard.judging import bisecting, recordings, requests
from dashboard.models import Attempt, Check, NewApis, Recording, Repository, Runner
from dashboard.queue.reuse import basis_of
from opcheck.core import report_json
from opcheck.core.selection import Selection
from tests.dashboard.recorded.scripted import BASIC, FLIP, TRIL, calls_of, library, start_recording
from tests.dashboard.world import ScriptedRunner, change_at, report_of


@pytest.fixture
def recorded(world):
    start_recording(world, world.repo.head)
    world.runner.work()
    return world


def record_again(world, **recorded):
    assert recordings.record(Repository.objects.get(), "admin")
    job = world.runner.claim()
    return world.runner.post(f"leases/{job.lease}/report", {"ending": "done", "recorded": recorded})


def days_pass(days):
    Attempt.objects.update(ended_at=F("ended_at") - timedelta(days=days))
    tasks.fetch_watched()


def test_who_records_from_what():
    for preset, overrides, is_new, source in [
        ("tinygrad", "", True, "docs"),
        ("tinygrad", "", False, ""),
        ("tinygrad", "record = true", False, "docs"),
        ("tinygrad", "record = false", True, ""),
        ("tinygrad", "upload = true", True, ""),
        ("paddle", 'wheel = "/{sha}.whl"', True, "docs"),
        ("pytorch", 'wheel = "/{sha}.whl"', True, "opinfo"),
        ("pytorch", 'wheel = "/{sha}.whl"\nrecord = "docs"', True, "docs"),
        ("sample", "", True, ""),
    ]:
        repository = Repository(preset=preset, overrides=overrides)
        repository.records_by_default &= is_new
        assert repository.record_from(repository.recipes["cpu"]) == source, (preset, overrides, is_new)


def test_no_verdict_waits_for_the_first_recording_and_its_failure_shows(world, client):
    start = world.repo.head
    start_recording(world, start)
    job = world.runner.claim()
    assert (job.recording.source, job.revision.commit, job.revision.merged) == ("docs", start, True)
    head = world.merge(library())
    world.runner.work()
    url = change_at(head).get_absolute_url()
    assert (world.verdicts(head), "being recorded" in client.get(url).text) == (["unchanged"], True)

    world.runner.post(f"leases/{job.lease}/report", {"ending": "failed", "problem": "No examples <b>."})
    assert "only the declared ops. No examples &lt;b&gt;." in client.get(url).text
    tasks.fetch_watched()
    assert world.runner.claim() is None
    days_pass(1)
    assert world.runner.claim().revision.commit == head


def test_it_is_renewed_each_week_and_on_request(recorded, admin_client):
    days_pass(6)
    assert recorded.runner.claim() is None
    days_pass(1)
    recorded.runner.work()
    form = {"action": "record_now", "_selected_action": recorded.repository.pk}
    admin_client.post("/admin/dashboard/repository/", form)
    recorded.runner.work()
    assert Recording.objects.count() == 3
    page = admin_client.get(f"/admin/dashboard/repository/{recorded.repository.pk}/change/").text
    assert "2 APIs, recorded on" in page


def test_a_runner_that_does_not_say_it_records_is_not_asked_to_and_still_judges(recorded):
    Runner.objects.update(seen_at=None)
    recorded.runner = ScriptedRunner("released", says={"suite": "released"})
    days_pass(8)
    head = recorded.merge()
    recorded.runner.work()
    assert not any(job.recording for job in recorded.runner.jobs)
    assert recorded.verdicts(head) == ["unchanged"]


def test_a_check_its_repeats_and_its_bisection_keep_their_recording(recorded):
    first = Recording.objects.get().digest
    head = recorded.merge(library({BASIC: "crash"}))
    record_again(recorded, calls=calls_of(TRIL, size=3))
    recorded.runner.jobs.clear()
    recorded.runner.work()
    check = change_at(head).checks.get()
    assert bisecting.bisect(check, BASIC, "admin").state == "found"
    assert {job.recipe.calls for job in recorded.runner.jobs} == {first}
    assert [job.selection.basic_calls for job in recorded.runner.jobs] == [True] * 2 + [False] * 4

    recorded.merge(library())
    job = recorded.runner.claim()
    assert job.recipe.calls == Recording.objects.last().digest != first
    assert len(job.model_dump_json()) < 2000
    assert basis_of(Attempt.objects.get(lease=job.lease).run) == basis_of(check.head.run)


def test_a_check_of_named_declared_ops_has_no_recording(recorded):
    change = change_at(recorded.merge(library()))
    for op, replays in (("sum", False), (TRIL, True)):
        [check] = requests.check_change(change, Selection(ops=(op,)), "admin")
        assert bool(check.setup.recipe.calls) == replays


def test_a_broken_recording_or_a_broken_api_loses_no_calls(recorded):
    for calls in ("", "{", '{"format": 1, "api": "\\u0000"}'):
        assert record_again(recorded, calls=calls).status_code == 204
        assert Recording.objects.get().apis == [TRIL, FLIP]
        assert Attempt.objects.last().problem.startswith("Unreadable recording")
    record_again(recorded, calls=calls_of("lib.other"), left_out={TRIL: "the example failed"})
    assert Recording.objects.last().apis == ["lib.other", TRIL]  # and FLIP is gone for good


def new_apis(statuses, *apis):
    report = report_of(statuses, [f"{api}/forward/float32/basic" for api in apis])
    return {"calls": calls_of(*apis), "report": report_json.dumps(report)}


def test_the_apis_that_a_pull_request_adds_are_shown_and_never_kept(recorded, client):
    base = recorded.merge(library(new=new_apis({}, "lib.earlier")))
    fails = {"lib.added/forward/float32/basic": "crash"}
    change = recorded.propose(7, base, library(new=new_apis(fails, "lib.earlier", "lib.added")))
    recorded.runner.work()

    check = change.checks.get()
    assert (check.verdict, Recording.objects.get().apis) == ("unchanged", [TRIL, FLIP])
    [api] = client.get(f"/api/v1/checks/{check.pk}").json()["new_apis"]
    assert (api["name"], [case["id"] for case in api["failing"]]) == ("lib.added", list(fails))
    page = client.get(change.get_absolute_url()).text
    assert ("lib.added" in page, "lib.earlier" in page) == (True, False)
    whole = calls_of(TRIL, FLIP, "lib.earlier", "lib.added")
    assert client.get(f"/api/v1/checks/{check.pk}/calls").text == whole


def test_new_apis_that_cannot_be_read_cost_no_verdict(recorded, client):
    head = recorded.merge(library(new={"calls": "[", "report": "]"}))
    recorded.runner.work()
    assert recorded.verdicts(head) == ["unchanged"]
    assert "could not be checked" in client.get(change_at(head).get_absolute_url()).text


def test_calls_that_no_job_asked_for_are_not_stored(world):
    world.merge(library(new=new_apis({}, TRIL)))
    world.runner.work()
    assert Check.objects.filter(verdict="unchanged").exists()
    assert not NewApis.objects.exists()
