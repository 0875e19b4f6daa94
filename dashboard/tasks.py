"""The server's background work. Every task may run twice, and the sweep makes up for any that is lost."""

from celery import shared_task
from django.dispatch import receiver

from dashboard.ingest.updating import fetch_branches
from dashboard.judging import verdicts
from dashboard.models import Check, Repository, Run, bisections  # noqa: F401
from dashboard.queue import leases, wakeups
from dashboard.signals import run_finished, run_queued


@shared_task
def judge(run_id: int) -> None:
    for check_id in list(Check.objects.filter(runs=run_id).values_list("pk", flat=True)):
        verdicts.advance(check_id)


@shared_task
def sweep() -> None:
    leases.requeue_expired()
    verdicts.advance_stalled()
    wakeups.wake_idle_runners()
    wakeups.prune_consumed()


@shared_task
def fetch(repository_id: int) -> None:
    if repository := Repository.objects.filter(pk=repository_id).first():
        fetch_branches(repository)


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
