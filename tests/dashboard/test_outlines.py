"""What is judged from outlines is what the whole reports give, and the rest of them is never read."""

import math
import random
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Attempt, outlines, packed_reports
from opcheck.core import confirm
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.sketch import Sketch
from opcheck.core.verdict import GIVEN_UP, compare
from tests.dashboard.world import MISMATCH, change_at, done, report_of

OPS = ("sum", "sum_2", "exp", "paddle.fft.rfft")
IDS = [f"{op}/forward/float32/{number}" for op in OPS for number in range(5)]
DETAILS = {
    "status": list(Status),
    "digest": ["", "a", "b"],
    "message": ["", f"{GIVEN_UP} it kept hanging"],
    "sketch": [None, Sketch("f", (1.0,), 1.0), Sketch("f", (2.0,), 2.0), Sketch("f", (math.inf,), 1.0)],
    "mismatch": [None, MISMATCH, replace(MISMATCH, error=1e9)],
}


def stored(report):
    attempt = Attempt()
    attempt.pack(report, "")
    return attempt


def drawn_pair(draw):
    """Few statuses at a time, so that whole ops are skipped, or nothing gives values."""
    usual = {**DETAILS, "status": draw.choices(list(Status), k=2)}
    ids = draw.choice([IDS, IDS, draw.sample(IDS, draw.randrange(len(IDS)))])
    base = [CaseResult(id, **{name: draw.choice(own) for name, own in usual.items()}) for id in ids]
    if draw.random() < 0.5:
        hung = draw.choice(OPS)
        base = [CaseResult(each.id, Status.SKIPPED, GIVEN_UP) if each.op == hung else each for each in base]
    head, left_out = list(base), draw.choices([*OPS, *[""] * 12], k=2)
    for place in draw.sample(range(len(head)), min(len(head), draw.randrange(4))):
        name = draw.choice(list(DETAILS))
        head[place] = replace(head[place], **{name: draw.choice(DETAILS[name])})
    inherited = tuple(draw.sample(OPS, draw.randrange(len(OPS))))
    return [
        Report(tuple(case for case in cases if case.op != op), inherited=inherited)
        for cases, op in zip((base, head), left_out, strict=True)
    ]


def test_two_reports_compare_alike_whole_and_beside_each_other(monkeypatch):
    monkeypatch.setattr(packed_reports, "BLOCK", 2)
    draw, spared = random.Random(0), 0
    for _ in range(400):
        whole = drawn_pair(draw)
        base, head = map(stored, whole)
        if draw.random() < 0.1:
            draw.choice([base, head]).packed_outline = None
        repeats = [report_of({}, draw.sample(IDS, draw.choice([0, 0, 2])))]
        named = {case.op for case in repeats[0].cases}
        abridged = base.beside(head, named), head.beside(base, named)

        found, expected = (compare(confirm.cleared(*pair, repeats), pair[1]) for pair in (abridged, whole))

        assert found == expected
        spared += len(abridged[1].cases) < len(whole[1].cases)
    assert spared > 200


def test_a_report_with_an_outline_of_another_edition_is_read_whole(monkeypatch):
    report = report_of({}, IDS)
    with monkeypatch.context() as earlier:
        earlier.setattr(outlines, "EDITION", 0)
        attempt = stored(report)
    assert attempt.abridged() == report


@pytest.mark.parametrize(("moved", "verdict"), [({}, "unchanged"), ({IDS[0]: "unsupported"}, "regression")])
def test_a_report_is_fetched_only_where_an_op_differs(world, moved, verdict):
    def script(statuses):
        return lambda job: done(report_of(statuses, job.selection.ids or IDS, job.selection.repeats))

    old = {IDS[-1]: "wrong"}
    world.runner.script[world.repo.head] = script(old)
    world.merge(script(old))
    world.runner.work()
    sha = world.merge(script(old | moved))
    job = world.runner.claim()
    with CaptureQueriesContext(connection) as queries:
        world.runner.finish(job)
    sent = [each["sql"] for each in queries if '"lease" =' not in each["sql"]]
    world.runner.work()

    assert any(sql.startswith("SELECT") and "packed_report" in sql for sql in sent) == bool(moved)
    check = change_at(sha).checks.get()
    assert (check.verdict, check.counts["already_failing"], check.excerpt.case_count) == (
        verdict,
        1,
        len(IDS),
    )
