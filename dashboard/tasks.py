"""The server's background work. Every task may run twice, and the sweep makes up for any that is lost."""

import operator
from functools import partial

from celery import shared_task
from django.conf import settings
from django.db.models import Q
from django.dispatch import receiver

from dashboard.ingest.updating import fetch_branches
from dashboard.judging import batching, bisecting, recordings, requests, settings_changes, verdicts
from dashboard.judging.backlog import work_through
from dashboard.judging.nightly import run_due
from dashboard.models import Repository, Run
from dashboard.queue import leases, wakeups
from dashboard.signals import run_finished, run_queued
from opcheck.core.verdict import Verdict
from runner.locks import try_lock


@shared_task
def judge(run_id: int) -> None:
    if (run := Run.objects.select_related("commit").filter(pk=run_id).first()) is None:
        return
    if run.fuzz_seconds:
        run_due()  # the night's full tier has waited for this
    result = run.result_id or 0
    judged_by_it = ~Q(verdict=Verdict.PENDING) & (Q(head=result) | Q(base=result) | Q(timed=result))
    concerned = (
        checks.exclude(judged_by_it) for checks in (verdicts.concerned_with(run), batching.batch_mates(run))
    )
    check_ids = {pk for checks in concerned for pk in checks.values_list("pk", flat=True)}
    work_through(sorted(check_ids), partial(verdicts.advance_after, run))
    work_through(run.bisections.values_list("pk", flat=True), bisecting.advance)


@shared_task
def sweep() -> None:
    leases.requeue_expired()
    wakeups.wake_idle_runners()
    wakeups.prune_consumed()
    with (settings.OPWATCH_HOME / "sweep.lock").open("w") as lock:
        if try_lock(lock):  # else an earlier sweep is still at work on the same backlog
            steps = (
                settings_changes.follow_all,
                requests.replace_unoffered,
                batching.catch_up,
                bisecting.advance_all,
                verdicts.advance_stalled,
            )
            work_through(steps, operator.call)


@shared_task
def nightly() -> None:
    run_due()


@shared_task
def fetch(repository_id: int) -> None:
    if repository := Repository.objects.filter(pk=repository_id).first():
        fetch_branches(repository)
        recordings.record(repository)


@shared_task
def fetch_watched() -> None:
    for repository in Repository.objects.filter(watched=True):
        fetch.delay(repository.pk)


@receiver(run_finished)
def _judge_soon(run: Run, **_: object) -> None:
    judge.delay(run.pk)


@receiver(run_queued)
def _wake_a_runner(backend: str, **_: object) -> None:
    wakeups.wake(backend)
