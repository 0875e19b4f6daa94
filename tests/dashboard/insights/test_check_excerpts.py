"""A check's pages read its excerpt, and say what the whole reports would."""

import random

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.insights.check_excerpts import excerpt_of
from dashboard.insights.models import Excerpt
from dashboard.insights.queries.findings import MovedCases, check_card
from dashboard.models import Check
from opcheck.core.verdict import Move
from tests.dashboard.world import change_at, done, report_of

IDS = [f"{op}/forward/float32/{number}" for op in ("sum", "exp") for number in range(150)]


def judged(world):
    def script(seed):
        kinds = ["pass", "imprecise", "wrong", "error", "unsupported"]
        statuses = dict(zip(IDS, random.Random(seed).choices(kinds, k=len(IDS)), strict=True))
        return lambda job: done(report_of(statuses, job.selection.ids or IDS, job.selection.repeats))

    world.runner.script[world.repo.head] = script(0)
    sha = world.merge(script(1))
    world.runner.work()
    return change_at(sha).checks.get()


def shown(pk):
    check = Check.objects.get(pk=pk)
    lists = [MovedCases(check, move) for move in Move]
    return check_card(check, 5), [each.in_full(each.ids[:]) for each in lists]


def test_an_excerpt_shows_what_the_reports_do_without_reading_them(client, world):
    check = judged(world)
    assert check.counts.keys() >= {"regressed", "fixed", "already_failing", "newly_supported"}
    with CaptureQueriesContext(connection) as queries:
        for address in (check.change.get_absolute_url(), f"/checks/{check.pk}/already_failing/"):
            assert client.get(address).status_code == 200
    assert not [each["sql"] for each in queries if "packed_report" in each["sql"]]

    from_excerpt = shown(check.pk)
    Excerpt.objects.all().delete()
    assert shown(check.pk) == from_excerpt


def test_an_excerpt_of_earlier_results_is_not_used(world):
    check = judged(world)
    assert excerpt_of(check)
    check.head = check.base
    assert excerpt_of(check) is None
