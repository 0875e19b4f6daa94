import zlib
from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Attempt, CaseMove, Change, Check, Run, Runner
from tests.dashboard.world import CASES, SUM, ScriptedRunner, change_at

BROKEN = "SyntaxError: invalid syntax"


def moves(sha):
    return dict(CaseMove.objects.filter(found_by__change=change_at(sha)).values_list("case_id", "move"))


def test_only_the_change_that_broke_a_case_is_blamed(world):
    shas = [world.merge(script) for script in ({}, {SUM: "wrong"}, {SUM: "wrong"}, {})]
    assert world.verdicts(*shas) == ["pending"] * 4

    world.runner.work()

    assert world.verdicts(*shas) == ["unchanged", "regression", "unchanged", "fixed"]
    assert moves(shas[1]) == {SUM: "regressed"}
    assert change_at(shas[2]).checks.get().counts == {"already_failing": 1}
    assert moves(shas[2]) == {}


def test_a_regression_is_confirmed_on_both_sides_and_with_its_cases_only(world):
    base, head = world.repo.head, world.merge({SUM: "wrong"})
    world.runner.work()
    asked = [(job.revision.commit, job.selection.ids, job.selection.repeats) for job in world.runner.jobs]
    assert asked == [(base, (), 1), (head, (), 1), (base, (SUM,), 6), (head, (SUM,), 6)]


def test_a_race_on_the_head_alone_is_blamed_after_twenty_more_repeats(world):
    head = world.merge({SUM: ["wrong", "pass", "pass"]})
    world.runner.work()
    assert world.verdicts(head) == ["regression"]
    assert [job.selection.repeats for job in world.runner.jobs] == [1, 1, 6, 6, 20, 20]
    assert CaseMove.objects.get().note == "Failed 10 of 27 times here, and 0 of 27 at the baseline."


def test_a_case_that_fails_now_and_then_on_both_sides_is_flaky(world):
    world.runner.script[world.repo.head] = {SUM: ["pass", "wrong", "pass"]}
    head = world.merge({SUM: ["wrong", "pass"]})
    world.runner.work()
    assert (world.verdicts(head), moves(head)) == (["unchanged"], {SUM: "flaky"})


def test_changes_that_could_not_run_share_the_blame(world):
    shas = [world.merge(script) for script in (BROKEN, BROKEN, {SUM: "wrong"})]
    world.runner.work()

    assert world.verdicts(*shas) == ["regression", "inconclusive", "regression"]
    assert set(change_at(shas[2]).checks.get().passed_over.all()) == {change_at(shas[0]), change_at(shas[1])}


def test_an_import_that_fails_only_once_blames_nobody(world):
    head = world.merge(BROKEN)
    for _ in range(2):
        world.runner.finish(world.runner.claim())
    world.runner.script[head] = {}
    world.runner.work()
    assert world.verdicts(head) == ["unchanged"]


def test_an_import_that_the_runner_broke_blames_nobody(world):
    base, head = world.repo.head, world.merge(BROKEN)
    world.runner.finish(world.runner.claim())
    world.runner.script[base] = BROKEN
    world.runner.work()
    assert world.verdicts(head) == ["inconclusive"]


def test_without_any_baseline_nothing_is_green(world):
    world.runner.script[world.repo.head] = BROKEN
    head = world.merge()
    world.runner.work()
    assert world.verdicts(head) == ["inconclusive"]
    assert "no baseline" in Check.objects.get().reason


def test_a_tree_is_run_once_however_many_changes_have_it(world):
    shas = [world.merge(files={"version": version}) for version in ("1", "0", "1")]
    world.runner.work()
    requests.check_change(change_at(shas[0]), asked_by="someone")
    world.runner.work()

    assert world.verdicts(*shas) == ["unchanged"] * 3
    assert len(world.runner.jobs) == 2


def test_results_from_another_environment_are_no_baseline(world):
    world.merge()
    world.runner.work()
    world.runner.environments = {"*": "upgraded"}
    world.runner.hello()
    head = world.merge()
    world.runner.work()

    check = change_at(head).checks.get()
    assert check.base.run.platform == check.head.run.platform
    assert "upgraded" in check.platform


def test_a_check_moves_on_when_its_platform_is_gone(world):
    head = world.merge()
    world.runner.finish(world.runner.claim())
    other = ScriptedRunner("other", architecture="aarch64")
    assert other.claim() is None

    Runner.objects.filter(name=world.runner.name).update(seen_at=None)
    tasks.sweep()
    other.work()

    assert world.verdicts(head) == ["unchanged"]
    assert len(other.jobs) == 2
    assert not Attempt.objects.active().exists()


def test_a_change_is_pending_until_every_backend_has_answered(world):
    world.configure('target = "sample"\n[variants.cuda]\n[variants.rocm]')
    head = world.merge()
    world.runner.work()
    assert world.verdicts(head) == ["pending"]
    assert Check.objects.get(variant="cuda", tier="quick").reason == "No cuda runner is attached."

    cuda = ScriptedRunner("nvidia", "cuda", "sm_90")
    rocm = ScriptedRunner("amd", "rocm", "gfx90a", script={head: {SUM: "wrong"}})
    assert world.runner.claim() is None
    cuda.work()
    assert world.verdicts(head) == ["pending"]
    rocm.work()

    assert world.verdicts(head) == ["regression"]
    assert [{job.recipe.backend for job in each.jobs} for each in (cuda, rocm)] == [{"cuda"}, {"rocm"}]


def test_a_missed_deadline_is_inconclusive_until_the_results_come(world):
    head = world.merge()
    Check.objects.update(deadline=timezone.now() - timedelta(seconds=1))
    tasks.sweep()
    assert world.verdicts(head) == ["inconclusive"]

    world.runner.work()
    assert world.verdicts(head) == ["unchanged"]


def test_the_sweep_judges_a_check_whose_task_was_lost(world):
    head = world.merge()
    world.runner.work()
    Check.objects.update(verdict="pending", reason="Waiting for results.")
    Change.objects.update(verdict="pending")
    tasks.sweep()
    assert world.verdicts(head) == ["unchanged"]


def test_judging_twice_changes_nothing(world):
    head = world.merge({SUM: "wrong"})
    world.runner.work()
    before = Attempt.objects.count(), moves(head), Check.objects.get().judged_at
    for run in Run.objects.all():
        tasks.judge(run.pk)
    assert (Attempt.objects.count(), moves(head), Check.objects.get().judged_at) == before


def test_a_rerun_of_the_failed_cases_keeps_the_others_and_calls_a_pass_flaky(world):
    head = world.merge({SUM: "wrong"})
    world.runner.work()
    world.runner.script[head] = {}

    assert requests.rerun_change(change_at(head), "admin", failed_only=True)
    assert world.verdicts(head) == ["pending"]
    world.runner.work()

    check = Check.objects.get()
    assert world.runner.jobs[-1].selection.ids == (SUM,)
    assert (check.verdict, moves(head)) == ("unchanged", {SUM: "flaky"})
    assert tuple(case.id for case in check.head.report.cases) == CASES
    assert [attempt.asked_by for attempt in check.head.run.attempts.all()] == ["", "admin"]


def test_a_rerun_is_confirmed_anew(world):
    head = world.merge({SUM: "wrong"})
    world.runner.work()
    requests.rerun_change(change_at(head), "admin")
    world.runner.work()
    assert [job.selection.repeats for job in world.runner.jobs] == [1, 1, 6, 6] * 2
    assert world.verdicts(head) == ["regression"]


def test_cancelling_a_change_spares_the_runs_that_another_needs(world):
    first, second = world.merge(), world.merge()
    requests.cancel_change(change_at(first), "admin")
    tasks.sweep()
    world.runner.work()

    assert world.verdicts(first, second) == ["inconclusive", "unchanged"]
    assert [job.revision.commit for job in world.runner.jobs] == [first, second]

    requests.rerun_change(change_at(first), "admin")
    world.runner.work()
    assert world.verdicts(first) == ["unchanged"]


def test_a_run_cancelled_for_one_change_is_tried_again_for_a_later_one(world):
    first = world.merge()
    requests.cancel(Run.objects.get(commit__sha=first), "admin")
    world.runner.work()
    assert Check.objects.get().reason == "Cancelled by admin."

    second = world.merge()
    world.runner.work()
    assert world.verdicts(first, second) == ["unchanged", "unchanged"]


def test_a_parent_that_no_runner_could_start_is_passed_over(world):
    shas = (
        world.merge(lambda job: {"ending": "broken", "problem": "No wheel came."}),
        world.merge({SUM: "wrong"}),
    )
    world.runner.work()
    assert world.verdicts(*shas) == ["inconclusive", "regression"]
    assert list(change_at(shas[1]).checks.get().passed_over.all()) == [change_at(shas[0])]


def test_a_rerun_follows_the_variants_of_todays_settings(world):
    world.configure('target = "sample"\n[variants.xpu]')
    head = world.merge()
    world.configure('target = "sample"\n[variants.other]\nbackend = "cpu"\nmode = "amp"')
    requests.rerun_change(change_at(head), "admin")
    world.runner.work()
    assert dict(Check.objects.values_list("variant", "verdict")) == {"cpu": "unchanged", "other": "unchanged"}


def test_a_rerun_of_its_baseline_gives_an_old_regression_time_to_be_confirmed(world):
    first, second = world.merge(), world.merge({SUM: "wrong"})
    world.runner.work()
    Check.objects.update(deadline=timezone.now() - timedelta(days=1))
    requests.rerun(Run.objects.get(commit__sha=first, confirming=False), "admin")
    world.runner.finish(world.runner.claim())
    assert world.verdicts(second) == ["pending"]
    world.runner.work()
    assert world.verdicts(second) == ["regression"]


def test_a_check_that_cannot_be_judged_holds_up_no_other(world):
    first, _, last = world.merge_all([{}] * 3)
    world.runner.work()
    Attempt.objects.filter(run__commit__sha=first).update(packed_report=b"damaged", packed_outline=b"damaged")
    Check.objects.update(verdict="pending")

    with pytest.raises(zlib.error):
        tasks.sweep()

    assert change_at(last).checks.get().verdict == "unchanged"
