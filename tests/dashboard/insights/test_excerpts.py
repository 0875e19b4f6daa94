"""What is read from the indexes is what the whole reports say, whatever their size and order."""

import random
import zlib
from dataclasses import replace

import pytest

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.queries.lanes import Standing, differing
from dashboard.insights.queries.overlap import overlap
from dashboard.insights.recording import reading_of
from dashboard.models import Attempt
from dashboard.models.packed_reports import BLOCK
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status

IDS = [f"{op}/forward/float32/{number}" for op in ("sum", "sum_2", "exp") for number in range(BLOCK)]


def drawn(draw, ids):
    statuses = draw.choices(list(Status), [20, *[1] * 7], k=len(ids))
    cases = (
        CaseResult(id, status, "加," * draw.randrange(2), error_ratio=draw.choice([0.5] * 20 + [None, 1.0]))
        for id, status in zip(ids, statuses, strict=True)
    )
    return Report(tuple(cases), target="sample")


@pytest.mark.parametrize("size", [0, 1, BLOCK, 2 * BLOCK + 1])
@pytest.mark.parametrize("indexed", [True, False])
def test_an_excerpt_agrees_with_its_report(size, indexed):
    draw, attempt = random.Random(size), Attempt()
    report = replace(drawn(draw, draw.sample(IDS, size)), seconds=indexed + 1.0)  # so that none is cached
    attempt.pack(report, "")
    assert zlib.decompress(attempt.packed_report).decode() == report_json.dumps(report)
    attempt.packed_index = attempt.packed_index if indexed else None

    stored = StoredReport(attempt)
    assert (attempt.report, stored.about, len(stored)) == (report, replace(report, cases=()), size)
    assert stored.cases(IDS) == {case.id: case for case in report.cases}
    assert stored.statuses == {case.id: case.status for case in report.cases}
    in_order = sorted(report.cases, key=lambda case: not case.status.fails)
    for status in ("", "pass", "wrong", "nonsense"):
        for op in ("", "sum", "absent"):
            wanted = [case.id for case in in_order if status in ("", case.status) and op in ("", case.op)]
            assert stored.listed(status, op)[:] == wanted


@pytest.mark.parametrize("seed", range(6))
def test_a_standing_is_its_readings_laid_over_each_other(seed):
    draw, sides, expected = random.Random(seed), [], []
    for _ in range(2):
        sizes = draw.choices([len(IDS), len(IDS), 40, 0], k=draw.randint(1, 3))
        reports = [drawn(draw, draw.sample(IDS, size)) for size in sizes]
        sides.append(side := Standing("cpu", [], [reading_of(each, {}) for each in reports]))
        statuses = {case.id: case.status for report in reversed(reports) for case in report.cases}
        assert side.statuses == statuses
        assert side.unwell == {id: status for id, status in statuses.items() if status is not Status.PASS}
        expected.append({id: (status, side.error_codes[id]) for id, status in statuses.items()})

    before, after = expected
    shared = before.keys() & after.keys()
    ran = [{id for id, (status, _) in each.items() if status is not Status.SKIPPED} for each in expected]
    counted = overlap(*sides)
    assert (counted.cases, counted.only_new.cases) == (len(ran[0] & ran[1]), len(ran[1] - ran[0]))
    for kept, whole in zip(differing(*sides), expected, strict=True):
        found = {id: (status, kept.error_codes[id]) for id, status in kept.statuses.items()}
        assert found == {id: whole[id] for id in shared if before[id] != after[id]}
