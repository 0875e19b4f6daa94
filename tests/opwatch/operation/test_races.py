"""Transactions that overlap, which they can only on PostgreSQL."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Attempt, Change, Check
from dashboard.queue import attempts
from opwatch.celery import ServerTask
from tests import toy
from tests.dashboard.world import SUM, ScriptedRunner


@pytest.fixture(autouse=True)
def _on_postgresql(postgres_if_asked, monkeypatch):
    if not postgres_if_asked:
        pytest.skip("needs --postgresql")
    monkeypatch.setattr(ServerTask, "max_retries", 0)  # a retry would hide a deadlock


def together(*jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        try:
            start.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_runners_and_sweeps_at_once_lease_each_run_once_and_judge_rightly(world, caplog):
    heads = [world.merge({SUM: "wrong"} if n % 3 == 1 else {}) for n in range(9)]
    runners = [ScriptedRunner(f"runner-{n}", script=world.runner.script) for n in range(6)]
    while Attempt.objects.active().exists():
        together(*(runner.work for runner in runners), tasks.sweep, tasks.sweep)

    assert world.verdicts(*heads) == ["unchanged", "regression", "fixed"] * 3
    assert sum(len(runner.jobs) for runner in runners) == Attempt.objects.count()
    assert set(Counter(Attempt.objects.values_list("run", flat=True)).values()) == {1}
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_neighbours_asked_for_in_opposite_orders_get_one_check_each(world):
    for _ in range(4):
        world.merge()
    Check.objects.all().delete()
    changes = list(Change.objects.exclude(base="").order_by("id"))

    def ask(some):
        return lambda: [requests.rerun_change(Change.objects.get(pk=each.pk), "someone") for each in some]

    together(ask(changes), ask(changes[::-1]), ask(changes), world.runner.work)
    world.runner.work()
    assert list(Check.objects.values_list("verdict", flat=True)) == ["unchanged"] * 4


def test_a_report_waits_for_whoever_is_deciding_from_its_run(world, postgres):
    world.merge()
    job, found = world.runner.claim(), threading.Event()
    run = Attempt.objects.get(lease=job.lease).run

    @transaction.atomic
    def decide():
        attempts.find_run(run.setup, run.platform, run.commit, run.selection)
        found.set()
        toy.wait_for(lambda: postgres.query("SELECT 1 FROM pg_locks WHERE NOT granted"), 30)
        return run.attempts.get().state

    assert together(decide, lambda: found.wait() and world.runner.finish(job).status_code) == ["running", 204]


def test_a_report_sent_twice_at_once_is_taken_both_times(world):
    world.merge()
    job = world.runner.claim()
    assert together(*[lambda: world.runner.finish(job).status_code] * 4) == [204] * 4


def test_a_head_and_its_baseline_that_end_at_once_need_no_sweep(world):
    shas = world.merge_all([{}] * 5)
    jobs = list(iter(world.runner.claim, None))
    together(*(partial(world.runner.finish, job) for job in jobs))
    assert world.verdicts(*shas) == ["unchanged"] * 5
