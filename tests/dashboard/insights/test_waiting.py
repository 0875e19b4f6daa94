from datetime import timedelta

from django.db.models import F

from dashboard.insights.queries.waiting import queue
from dashboard.models import Attempt, Runner


def test_a_wait_is_the_sum_of_the_runs_ahead(world):
    def waits():
        return [
            (each.place, each.starts_in and round(each.starts_in / 600)) for each in queue([world.repository])
        ]

    world.configure('target = "sample"\nbatch_size = 1')
    world.merge()
    assert waits() == [(1, 0), (2, None)]
    world.runner.work()
    Attempt.objects.update(started_at=F("ended_at") - timedelta(minutes=10))
    world.merge_all([{}] * 3)
    world.runner.claim()
    assert waits() == [(0, 0), (1, 1), (2, 2)]
    assert queue([]) == []

    Runner.objects.update(draining=True)
    assert waits()[1:] == [(1, None), (2, None)]
    assert "No runner that takes work" in queue([world.repository])[1].obstacle
