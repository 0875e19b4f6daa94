"""The full tier on the ops that a change touches."""

from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Check
from tests.dashboard.test_gpu_variants import beyond_quick
from tests.dashboard.world import CASES, SUM, ScriptedRunner, change_at, done, report_of

DEEP = "sum/forward/float32/width-129"
SAMPLE = 'target = "sample"\n'


def suite(statuses=None, quick=CASES):
    """A script for a runner whose full tier has one case more, and which refuses an op that it lacks."""

    def outcome(job):
        asked = job.selection
        if lacked := set(asked.ops) - {id.partition("/")[0] for id in quick}:
            return {"ending": "broken", "problem": f"There is no op {min(lacked)!r}"}
        ids = [*quick, *[DEEP] * (asked.tier == "full")]
        ids = asked.ids or [id for id in ids if id.partition("/")[0] in (asked.ops or [id.partition("/")[0]])]
        return done(report_of(statuses or {}, ids, asked.repeats))

    return outcome


def merge(world, ops, statuses=None, quick=CASES, title="A change"):
    base = world.repo.head
    source = "def {op}(tensor):\n    return tensor.dtype, '{base}'\n"
    head = world.merge(title=title, files={f"ops/{op}.py": source.format(op=op, base=base) for op in ops})
    world.runner.script |= {base: suite(quick=quick), head: suite(statuses, quick)}
    return head


def full_check():
    return Check.objects.get(tier="full")


def test_a_fault_that_only_the_full_tier_shows_is_confirmed_and_blamed(client, world):
    head = merge(world, ["sum"], {DEEP: "wrong"})
    world.runner.work()

    asked = [(job.selection.tier, job.selection.ops, job.selection.repeats) for job in world.runner.jobs]
    assert asked == [("quick", (), 1)] * 2 + [("full", ("sum",), 1)] * 2 + [("full", ("sum",), 6)] * 2
    assert world.verdicts(head) == ["regression"]
    assert [move.case_id for move in full_check().moves.all()] == [DEEP]
    page = client.get(change_at(head).get_absolute_url()).text
    assert "cpu, full, only sum" in page
    assert f"opcheck repro {DEEP}" in page


@pytest.mark.parametrize(("status", "verdict"), [("wrong", "regression"), ("pass", "pending")])
def test_a_regression_does_not_wait_for_the_full_tier_and_a_pass_does(world, status, verdict):
    head = merge(world, ["sum"], {SUM: status})
    while (job := world.runner.claim()).selection.tier == "quick":
        world.runner.finish(job)
    assert world.verdicts(head) == [verdict]


@pytest.mark.parametrize(
    ("setting", "run"),
    [
        ("", [("full", "mean", "sum")]),
        ('ops = ["sum"]', [("full", "sum")]),
        ("most_touched_ops = 0", []),
        ("nightly_hour = -1", [("full", "mean", "sum")]),
    ],
)
def test_the_settings_narrow_it(world, setting, run):
    world.configure(SAMPLE + setting)
    head = merge(world, ["sum", "mean"])
    world.runner.work()
    assert [each for each in beyond_quick(world.runner) if each[0] == "full"] == run
    assert world.verdicts(head) == ["unchanged"]


def test_of_too_many_ops_it_takes_those_in_the_title_and_says_how_many_there_were(world):
    world.configure(SAMPLE + "most_touched_ops = 1")
    for op in ("sum", "mean"):
        head = merge(world, ["sum", "mean"], title=f"Speed up {op.upper()}")
        world.runner.work()
        assert str(change_at(head).checks.get(tier="full")) == f"cpu, full, only {op} of the 2 touched"


@pytest.mark.parametrize(("touched", "verdict"), [(["sum", "exp"], "unchanged"), (["exp"], "not_run")])
def test_an_op_that_the_runner_lacks_is_not_asked_of_it(world, touched, verdict):
    head = merge(world, touched)
    other = ScriptedRunner("other", architecture="aarch64", says={"slots": 8})
    world.runner.work()
    assert other.claim() is None
    assert (full_check().verdict, world.verdicts(head)) == (verdict, ["unchanged"])


def test_it_follows_a_quick_check_that_first_had_no_answer(world):
    head = merge(world, ["sum"])
    world.runner.script[head] = lambda job: {"ending": "failed", "problem": "The build failed."}
    world.runner.work()
    assert (full_check().verdict, beyond_quick(world.runner)) == ("not_run", [])

    world.runner.script[head] = suite({DEEP: "wrong"})
    requests.rerun(Check.objects.get(tier="quick").head.run, "someone")
    world.runner.work()
    assert world.verdicts(head) == ["regression"]


def test_a_rerun_covers_it_and_so_does_a_cancellation(world):
    head = merge(world, ["sum"], {DEEP: "wrong"})
    requests.cancel_change(change_at(head), "someone")
    assert {check.reason for check in Check.objects.all()} == {"Cancelled by someone."}
    requests.check_change(change_at(head))
    world.runner.work()
    assert world.verdicts(head) == ["regression"]

    world.runner.script[head] = suite()
    requests.rerun_change(change_at(head), "someone")
    world.runner.work()
    assert world.verdicts(head) == ["unchanged"]


def test_changes_in_a_batch_get_no_runs_of_their_own_for_it(world, time_machine):
    heads = [merge(world, ["sum"]) for _ in range(4)]
    time_machine.move_to(timezone.now() + timedelta(minutes=31))
    tasks.sweep()
    world.runner.work()
    assert (len(world.runner.jobs), world.verdicts(*heads)) == (2, ["unchanged"] * 4)
    assert {check.verdict for check in Check.objects.filter(tier="full")} == {"not_run"}


def test_its_deadline_starts_with_the_quick_verdict(world):
    head = merge(world, ["sum"])
    Check.objects.filter(tier="full").update(deadline=timezone.now())
    tasks.sweep()
    world.runner.work()
    assert (full_check().verdict, world.verdicts(head)) == ("unchanged", ["unchanged"])


def test_an_op_of_the_op_file_gets_it_from_the_first_change(world):
    (world.repo.path.parent / "ops.py").write_text("OPS = []")
    world.configure(SAMPLE + 'ops_file = "ops.py"')
    world.runner.says = {"ops_files": True}
    world.runner.hello()
    merge(world, ["doubled"], quick=("doubled/forward/float32/basic",))
    world.runner.work()
    assert (full_check().only_ops, full_check().verdict) == (["doubled"], "unchanged")
