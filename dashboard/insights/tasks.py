"""Indexing what is new at once, and what is left over in the time between."""

import time
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from celery import current_app, shared_task, signature
from django.db import connection, transaction
from django.dispatch import receiver

from dashboard.insights import indexing, planning, rechecking, recording
from dashboard.insights.models import Unread
from dashboard.models import Branch, Change, Repository, Run
from dashboard.signals import branch_updated, change_judged, run_finished

PERIOD_SECONDS = 10
WORK_SECONDS = 5


@shared_task
def catch_up() -> None:
    deadline, worked = time.monotonic() + WORK_SECONDS, False
    for _ in backlog():
        worked = True
        if time.monotonic() > deadline:
            break
    if worked:
        planning.refresh_statistics()


def backlog() -> Iterator[None]:
    """Do what is left, a little at each step: the newest results, a batch of words and a recheck."""
    return (None for _ in zip_longest(_results(), _words(), rechecking.read_ended()))


def _results() -> Iterator[None]:
    while newest := list(Unread.objects.order_by("-pk").values_list("pk", flat=True)[:5]):
        for change_id in newest:
            _read(change_id)
        yield


def _read(change_id: int) -> None:
    rechecking.ask_after(recording.read_change(change_id))


def _words() -> Iterator[None]:
    for repository_id in list(Repository.objects.values_list("pk", flat=True)):
        while indexing.index_words(repository_id):
            yield


def begin_after_upgrade(plan: Sequence[tuple[Any, bool]] = (), **_: object) -> None:
    """So that the first pages after an upgrade have the newest results. The worker does the rest."""
    from django.db.migrations.executor import MigrationExecutor

    if any(migration.app_label == "insights" for migration, _ in plan):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            catch_up()


@receiver(change_judged)
def _read_soon(change: Change, **_: object) -> None:
    recording.note_verdict(change)
    # Reading locks lanes, which must never be held along with a change.
    transaction.on_commit(lambda: _read(change.pk), robust=True)


@receiver(run_finished)
def _read_recheck_soon(run: Run, **_: object) -> None:
    if rechecking.reopen(run):
        catch_up.delay()


@receiver(branch_updated)
def _index_soon(branch: Branch, news: Sequence[int], **_: object) -> None:
    recording.note_placements(branch)
    if news:
        indexing.rewind_words(branch.repository_id, min(news))
    catch_up.delay()


current_app.add_periodic_task(PERIOD_SECONDS, signature(f"{__name__}.catch_up"), expires=PERIOD_SECONDS)
