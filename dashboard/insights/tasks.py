"""Indexing what is new at once, and what is left over in the time between."""

import time
from collections.abc import Iterator, Sequence

from celery import current_app, shared_task, signature
from django.db import transaction
from django.dispatch import receiver

from dashboard.insights import indexing, recording
from dashboard.insights.models import Unread
from dashboard.models import Branch, Change, Repository
from dashboard.signals import branch_updated, change_judged

PERIOD_SECONDS = 10
WORK_SECONDS = 5


@shared_task
def catch_up() -> None:
    deadline = time.monotonic() + WORK_SECONDS
    for _ in backlog():
        if time.monotonic() > deadline:
            break


def backlog() -> Iterator[None]:
    """Do what is left, a little at each step. Words go first, as they are soon done; then the newest results."""
    for repository_id in list(Repository.objects.values_list("pk", flat=True)):
        while indexing.index_words(repository_id):
            yield
    while change_id := Unread.objects.order_by("-pk").values_list("pk", flat=True).first():
        recording.read_change(change_id)
        yield


@receiver(change_judged)
def _read_soon(change: Change, **_: object) -> None:
    recording.note_verdict(change)
    # Reading locks lanes, which must never be held along with a change.
    transaction.on_commit(lambda: recording.read_change(change.pk), robust=True)


@receiver(branch_updated)
def _index_soon(branch: Branch, news: Sequence[int], **_: object) -> None:
    recording.note_placements(branch)
    if news:
        indexing.rewind_words(branch.repository_id, min(news))
    catch_up.delay()


current_app.add_periodic_task(PERIOD_SECONDS, signature(f"{__name__}.catch_up"), expires=PERIOD_SECONDS)
