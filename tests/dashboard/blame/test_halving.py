"""Halving a batch on the ops that moved, and failures that both of its ends share."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from dashboard import tasks
from dashboard.judging.batching import batch_mates
from dashboard.judging.moved_ops import Ends
from dashboard.models import Run
from opcheck.core.report import CaseResult, Report, Status
from tests.dashboard.blame.seen import page
from tests.dashboard.world import change_at, done, report_of

OPS = ("abs", "cos", "exp", "max", "mean", "sum")
CASES = {op: f"{op}/forward/float32/basic" for op in OPS}


def by_op(**statuses):
    """As a real runner, it runs only what it is asked for."""

    def outcome(job):
        wanted = job.selection
        ids = wanted.ids or [CASES[op] for op in wanted.ops or OPS]
        scripts = {CASES[op]: status for op, status in statuses.items()}
        return done(Report(report_of(scripts, ids, wanted.repeats).cases, selection=wanted))

    return outcome


@pytest.fixture
def batch(world):
    world.configure('target = "sample"\nmost_touched_ops = 0')
    world.runner.script[world.repo.head] = by_op()

    def batch(*scripts):
        shas = world.merge_all(scripts)
        clock.shift(timedelta(minutes=31))
        world.runner.hello()
        tasks.sweep()
        world.runner.work()
        return shas

    with time_machine.travel(datetime(2031, 3, 3, 9, tzinfo=UTC)) as clock:
        yield batch


def health(client):
    return client.get("/api/v1/repositories/project/overview").json()["health"]


def test_a_halving_runs_only_the_ops_that_moved_and_says_so(world, batch, client):
    shas = batch(by_op(), *[by_op(sum="error")] * 3)

    assert world.verdicts(*shas) == ["unchanged", "regression", "unchanged", "unchanged"]
    asked = [job.selection.ops for job in world.runner.jobs if not job.selection.ids]
    assert asked == [(), (), ("abs", "sum"), ("abs", "sum")]
    # Each run that wakes the batch's checks costs a judging of them all.
    cutting = [run.commit.sha for run in Run.objects.order_by("commit") if batch_mates(run).exists()]
    assert cutting == [change_at(shas[0]).base, shas[-1]]
    assert "Only 2 ops were compared here. The others did not move between the ends" in page(shas[1])[1]
    seen = health(client)
    assert [each["origin"]["first_bad"]["id"] for each in seen["incidents"]] == [change_at(shas[1]).pk]
    assert not seen["variants"][0]["narrowed"]


def fluke(job):
    """`sum` is wrong in a first run, and never in a repeat."""
    return by_op(sum="pass" if job.selection.ids else "wrong")(job)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("last", "verdict", "state"),
    [(fluke, "unchanged", "healthy"), (by_op(sum="wrong"), "regression", "unhealthy")],
)
def test_a_failure_at_both_ends_that_was_chance_at_the_first_is_repeated(
    world, batch, client, last, verdict, state
):
    world.merge(fluke)
    world.runner.work()
    assert world.verdicts(*batch(by_op(), last)) == ["unchanged", verdict]
    assert health(client)["state"] == state


def report(**statuses):
    seconds = {"cos": 0.1}
    return Report(
        tuple(
            CaseResult(CASES[op], Status(statuses.get(op, "pass")), seconds=seconds.get(op, 1)) for op in OPS
        )
    )


@pytest.mark.parametrize(
    ("base", "head", "ops"),
    [
        ({}, {"sum": "wrong"}, ("cos", "sum")),
        ({"exp": "imprecise"}, {"cos": "skipped"}, ("abs", "cos", "exp")),
        ({"cos": "error"}, {"cos": "error", "sum": "wrong"}, ("abs", "sum")),
        ({}, dict.fromkeys(OPS[:3], "wrong"), ()),
        ({}, dict.fromkeys(OPS, "error"), ()),
    ],
)
def test_the_ops_that_moved_are_traced_beside_the_quickest_that_works(base, head, ops):
    ends = Ends.of(report(**base), report(**head))
    assert ends.ops_to_trace(ends.comparison) == ops
