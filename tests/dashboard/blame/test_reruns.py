"""Mends, reruns and mutes."""

from django.utils import timezone

from dashboard.models import Check, Mute
from tests.dashboard.blame.seen import page, press
from tests.dashboard.world import SUM

BROKEN = "SyntaxError: invalid syntax"


def test_mending_the_import_is_a_fix(world):
    _, mended = world.merge_all([BROKEN, {}])
    world.runner.work()
    verdict, words = page(mended)
    assert (verdict, "imports again" in words) == ("fixed", True)


def test_restoring_a_dropped_dtype_is_a_fix_and_adding_one_is_not(world):
    world.runner.script[world.repo.head] = {SUM: "unsupported"}
    shas = world.merge_all([{}, {SUM: "unsupported"}, {SUM: "unsupported"}, {}])
    for job in [world.runner.claim() for _ in range(5)]:
        world.runner.finish(job)
    world.runner.work()
    assert [page(sha)[0] for sha in shas] == ["unchanged", "regression", "unchanged", "fixed"]


def test_a_rerun_after_a_mute_has_expired_gives_the_regression(world, admin_client):
    mute = {"pattern": SUM, "reason": "Known", "days": 1}
    assert admin_client.post("/r/project/mutes/new/", mute).status_code == 302
    head = world.merge({SUM: "wrong"})
    world.runner.work()
    Mute.objects.update(expires_at=timezone.now())
    assert page(head)[0] == "unchanged"

    press(admin_client, head, "rerun")
    world.runner.work()
    assert page(head)[0] == "regression"


def test_the_failed_cases_are_rerun_under_todays_limit(world, admin_client):
    world.runner.script[world.repo.head] = {SUM: "timeout"}
    head = world.merge({SUM: "timeout"})
    world.runner.work()
    world.configure('target = "sample"\ncase_timeout = 300')
    world.runner.script.clear()
    world.runner.jobs.clear()

    press(admin_client, head, "rerun-failed")
    world.runner.work()

    assert {job.recipe.case_timeout for job in world.runner.jobs} == {300}
    assert (page(head)[0], Check.objects.get().counts) == ("unchanged", {})
