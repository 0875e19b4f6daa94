"""Slow runners and flaky cases blame nobody, and hide nothing."""

from functools import partial

import pytest

from dashboard import tasks
from dashboard.models import Runner
from tests.dashboard.blame.seen import page
from tests.dashboard.world import CASES, SUM, ScriptedRunner, done, report_of


def throttled(job, given_time="pass"):
    """SUM takes twice the settings' limit."""
    status = "timeout" if job.recipe.case_timeout < 120 else given_time
    return done(report_of({SUM: status}, job.selection.ids or CASES, job.selection.repeats))


def at_first(status):
    """SUM passes whenever it is repeated."""
    return lambda job: done(
        report_of(
            {} if job.selection.ids else {SUM: status}, job.selection.ids or CASES, job.selection.repeats
        )
    )


def take_turns(*runners):
    while jobs := [(each, job) for each in runners if (job := each.claim())]:
        for runner, job in jobs:
            runner.finish(job)


def test_a_throttled_runner_beside_a_quick_one_blames_nobody(world):
    start, shas = world.repo.head, world.merge_all([{}] * 3)
    slow = ScriptedRunner("slow", script=dict.fromkeys([start, *shas], throttled))
    take_turns(slow, world.runner)
    assert [page(sha)[0] for sha in shas] == ["unchanged"] * 3


@pytest.mark.parametrize(
    ("at_the_head", "verdict"),
    [pytest.param(throttled, "unchanged", marks=pytest.mark.thorough), ({SUM: "timeout"}, "regression")],
)
def test_a_timeout_is_held_against_the_baselines_time_on_the_same_runner(world, at_the_head, verdict):
    base, head = world.repo.head, world.merge(at_the_head)
    world.runner.finish(world.runner.claim())
    world.runner.script[base] = throttled
    world.runner.work()

    assert page(head)[0] == verdict
    repeats = [(job.revision.commit, job.recipe.case_timeout) for job in world.runner.jobs[2:]]
    assert repeats == [(base, 60), (head, 60)] * 2 + [(base, 600), (head, 600)] * 2


@pytest.mark.thorough
def test_a_round_whose_runner_leaves_is_played_again_on_another(world):
    base, head = world.repo.head, world.merge({SUM: "wrong"})
    for _ in range(3):
        world.runner.finish(world.runner.claim())
    other = ScriptedRunner("other", script={sha: {SUM: "wrong"} for sha in (base, head)})
    assert other.claim() is None

    Runner.objects.filter(name=world.runner.name).update(seen_at=None)
    tasks.sweep()
    other.work()
    assert page(head)[0] == "unchanged"


@pytest.mark.parametrize("fluke", ["timeout", pytest.param("wrong", marks=pytest.mark.thorough)])
def test_what_repeats_have_cleared_does_not_hide_the_next_change(world, fluke):
    busy, wrong = world.merge_all([at_first(fluke), {SUM: "wrong"}])
    for job in [world.runner.claim() for _ in range(3)]:  # the second is judged before the first is confirmed
        world.runner.finish(job)
    world.runner.work()

    assert page(busy)[0] == ("unchanged" if fluke == "timeout" else "warning")
    assert page(wrong)[0] == "regression"


@pytest.mark.thorough
def test_a_case_that_times_out_on_both_sides_is_looked_at_if_it_was_merely_slow(world):
    world.runner.script[world.repo.head] = throttled
    world.merge()
    world.runner.work()
    world.runner.script |= dict.fromkeys(world.runner.script, throttled)
    world.configure('target = "sample"\nenv.NEW_BASELINE = 1')
    head = world.merge(partial(throttled, given_time="wrong"))
    world.runner.work()
    assert page(head)[0] == "regression"


def test_a_case_that_was_flaky_and_now_always_crashes_is_a_regression(world):
    world.runner.script[world.repo.head] = {SUM: ["pass", "wrong", *["pass"] * 18]}
    head = world.merge({SUM: "crash"})
    world.runner.work()
    assert page(head)[0] == "regression"
