"""What a verdict asks of the database, and that results may be judged in any order after they are stored."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard import tasks
from dashboard.models import Run
from dashboard.signals import change_judged
from tests.dashboard.world import SUM

MOST_QUERIES = 56


@pytest.fixture
def backlog(world, monkeypatch):
    """Merges changes and stores their reports. Gives their commits, and the runs that await their task."""

    def stored(scripts):
        shas, waiting = world.merge_all(scripts), []
        with monkeypatch.context() as worker_away:
            worker_away.setattr(tasks.judge, "delay", waiting.append)
            world.runner.work()
        return shas, waiting

    return stored


@pytest.mark.parametrize("seed", range(2))
def test_a_backlog_in_any_order_advances_each_check_once(world, backlog, seed):
    shas, waiting = backlog([{}] * 3)
    random.Random(seed).shuffle(waiting)
    judged = []

    def note(change, **_):
        judged.append(change.head.sha)

    change_judged.connect(note)
    for run_id in waiting * 2:
        tasks.judge(run_id)

    assert sorted(judged) == sorted(shas)
    assert world.verdicts(*shas) == ["unchanged"] * 3


def test_a_verdict_takes_a_bounded_number_of_queries(world, backlog):
    shas, _ = backlog([{SUM: "imprecise"}] * 3)
    *earlier, last = (Run.objects.get(commit__sha=sha).pk for sha in shas)
    for run_id in earlier:
        tasks.judge(run_id)

    with CaptureQueriesContext(connection) as queries:
        tasks.judge(last)

    assert world.verdicts(shas[-1]) == ["unchanged"]
    assert len(queries) <= MOST_QUERIES
