"""Other CI's checks: jobs that share a name, and what reading hundreds of them costs."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from bot import tasks
from bot.sync.allowances import OTHER_CI, RESERVE, ROTATION
from bot.sync.polling import poll_checks
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def approved(scene):
    pull = scene.open()
    scene.forge.review(pull, "APPROVED")
    scene.settle()
    return pull


def reads(scene):
    return sum(path.endswith("/status") for _, path in scene.github.requests)


def test_a_job_does_not_hide_its_namesake_in_another_workflow_and_a_new_start_replaces_it(scene):
    forge, pull = scene.forge, approved(scene)
    linux, windows = forge.start_workflow(pull.head), forge.start_workflow(pull.head)
    forge.run_check(pull.head, "build", "failure", check_suite=linux)
    forge.run_check(pull.head, "build", "success", check_suite=windows)
    scene.deliver()
    assert scene.waiting(pull) == ("author", "failing")

    forge.run_check(pull.head, "build", "success", check_suite=forge.start_workflow(pull.head))
    scene.deliver()
    assert scene.waiting(pull) == ("merge", "ready")


@pytest.mark.thorough
def test_many_events_are_one_reading_but_a_first_failure_shows_at_once(scene, clock):
    forge, pull = scene.forge, approved(scene)
    scene.github.checks_per_route, before = 0, reads(scene)
    runs = [forge.run_check(pull.head, f"shard {number}") for number in range(30)]
    scene.deliver()
    for run in runs:
        forge.move_check(run, "success")
    scene.deliver()
    tasks.sweep()
    assert (reads(scene) - before, scene.waiting(pull)) == (1, ("ci", "running"))

    clock.shift(20)
    tasks.sweep()
    assert (reads(scene) - before, scene.waiting(pull)) == (2, ("merge", "ready"))

    forge.move_check(runs[0], "failure")
    scene.deliver()
    assert scene.waiting(pull) == ("author", "failing")


@pytest.mark.thorough
@pytest.mark.parametrize("short_of", ["the rate limit", "the allowance"])
def test_other_ci_waits_while_requests_are_short_and_a_verdict_does_not(scene, clock, short_of):
    forge, pull = scene.forge, scene.open({SUM: "wrong"})
    run = forge.run_check(pull.head, "linux")
    scene.deliver()
    if short_of == "the allowance":
        OTHER_CI.charge(scene.link, OTHER_CI.burst + OTHER_CI.hourly // 12)
    else:
        scene.github.remaining = RESERVE - 1
        tasks.poll_all()
    before = reads(scene)
    forge.move_check(run, "failure")
    scene.settle()
    tasks.poll_all()
    tasks.sweep()
    assert (reads(scene), scene.headline(pull), "`linux`" in scene.comment(pull)) == (
        before,
        "Regression",
        False,
    )

    scene.github.remaining = 5000
    clock.shift(timedelta(minutes=6))
    tasks.poll_all()
    tasks.sweep()
    assert "`linux`" in scene.comment(pull)


@pytest.mark.thorough
def test_looks_that_find_nothing_stay_in_their_allowance_when_etags_expire(scene):
    pull = approved(scene)
    scene.forge.run_check(pull.head, "linux", "success")
    scene.deliver()
    before = scene.github.remaining
    for _ in range(ROTATION.burst):
        scene.github.expire_tokens()
        poll_checks(scene.link)
    assert ROTATION.burst <= before - scene.github.remaining <= ROTATION.burst + 3
