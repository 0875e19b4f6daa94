import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard import tasks
from dashboard.judging import bisecting, requests
from dashboard.models import Attempt
from opcheck.core.errors import BadInput
from tests.dashboard.world import CASES, SUM, ScriptedRunner, World, change_at, ingest

BROKEN = "SyntaxError: invalid syntax"
WRONG = {SUM: "wrong"}


@pytest.fixture
def history(repo):
    """Old history that was never run, and one new change at which the case fails."""

    def make(scripts):
        shas = [repo.commit(f"Old (#{at + 100})", {"old": str(at)}) for at in range(len(scripts))]
        world = World(repo, ingest(repo), ScriptedRunner(script=dict(zip(shas, scripts, strict=True))))
        check = change_at(world.merge(WRONG)).checks.get()
        world.runner.work()
        check.refresh_from_db()
        return world, shas, check

    return make


def run_bisection(world, check):
    bisection = bisecting.bisect(check, SUM, "admin")
    world.runner.work()
    tasks.sweep()
    bisection.refresh_from_db()
    return bisection


@given(st.integers(1, 40_000), st.data())
def test_the_search_finds_the_first_failing_position_in_few_steps(start, data):
    first, asked = data.draw(st.integers(1, start)), []
    assert bisecting.first_failing(start, lambda at: asked.append(at) or at >= first) == first
    assert len(asked) <= 2 * (start - first + 1).bit_length() + 1


@given(st.integers(1, 30), st.integers(0, 30), st.sets(st.integers(1, 60)))
def test_only_positions_that_cannot_run_lie_between_the_truth_and_the_answer(first, later, unknown):
    start = first + later
    found = bisecting.first_failing(start, lambda at: None if at in unknown - {start} else at >= first)
    assert found == min(set(range(first, start)) - unknown, default=start)


def test_an_old_failure_is_traced_and_confirmed(history):
    world, shas, check = history([{}] * 5 + [WRONG] * 9)
    bisection = run_bisection(world, check)

    assert (bisection.culprit, bisection.reason) == (change_at(shas[5]), "It fails since #105.")
    assert world.verdicts(*shas) == ["not_run"] * 5 + ["regression"] + ["not_run"] * 8
    assert any(job.selection.repeats == 6 for job in world.runner.jobs)
    assert {attempt.asked_by for attempt in Attempt.objects.filter(run__case_ids=[SUM])} == {"admin"}


def test_commits_that_cannot_run_share_the_blame(history):
    world, shas, check = history([{}, {}, BROKEN, BROKEN, WRONG, WRONG])
    bisection = run_bisection(world, check)
    assert bisection.culprit == change_at(shas[4])
    assert bisection.reason == "It fails since #104, or one of the 2 before it that could not run."


def test_a_case_that_always_failed_blames_nobody(history):
    world, _, check = history([WRONG] * 4)
    bisection = run_bisection(world, check)
    assert (bisection.state, bisection.culprit) == ("inconclusive", None)
    assert "back to the first" in bisection.reason


def test_a_flaky_case_blames_nobody(history):
    world, shas, check = history([{SUM: ["pass", "wrong"]}] * 3 + [{SUM: ["wrong", "pass"]}] * 3)
    bisection = run_bisection(world, check)
    assert (bisection.state, bisection.culprit) == ("inconclusive", None)
    assert "flaky" in bisection.reason
    assert "regression" not in world.verdicts(*shas)


def test_a_known_culprit_costs_no_run(world):
    shas = world.merge_all([{}, WRONG, WRONG, WRONG])
    world.runner.work()
    jobs = len(world.runner.jobs)
    assert run_bisection(world, change_at(shas[3]).checks.get()).culprit == change_at(shas[1])
    assert len(world.runner.jobs) == jobs


def test_a_run_of_one_case_does_not_stand_for_its_wheel(history):
    world, shas, check = history([WRONG] * 3)

    def twin_of(job):
        return world.runner.post(f"leases/{job.lease}/wheel", {"digest": job.revision.commit}).content

    bisecting.bisect(check, SUM, "admin")
    probe = world.runner.claim()
    assert (probe.revision.commit, twin_of(probe)) == (shas[1], b"")
    world.runner.finish(probe)
    world.runner.work()

    requests.check_change(change_at(shas[1]), asked_by="admin")
    assert [twin_of(job) for job in iter(world.runner.claim, None)] == [b"", b""]


def test_a_cancelled_bisection_leaves_the_queue_and_can_be_started_again(history):
    world, shas, check = history([{}] * 2 + [WRONG] * 4)
    bisection = bisecting.bisect(check, SUM, "admin")
    assert bisecting.cancel(bisection, "admin")
    assert not Attempt.objects.active().exists()
    assert not bisecting.cancel(bisection, "admin")
    assert run_bisection(world, check).culprit == change_at(shas[2])


@pytest.mark.parametrize("case_id", [CASES[1], "no/such/case"])
def test_only_a_failing_case_can_be_bisected(history, case_id):
    _, _, check = history([{}])
    with pytest.raises(BadInput, match="does not fail"):
        bisecting.bisect(check, case_id, "admin")
