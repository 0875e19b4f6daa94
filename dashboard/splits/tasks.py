from collections.abc import Iterable
from functools import partial

from celery import current_app, shared_task, signature
from django.db import transaction
from django.dispatch import receiver

from dashboard.judging.backlog import work_through
from dashboard.models import Branch, Change, Repository, Run
from dashboard.queue.locks import lock_repository
from dashboard.signals import branch_updated, change_judged, run_finished
from dashboard.splits import searches
from dashboard.splits.asking import ask, ask_for_plan, is_huge, limits_of
from dashboard.splits.models import Split

SWEEP_SECONDS = 60


@shared_task
def split_changes(change_ids: list[int]) -> None:
    """One after another, so that a fetch full of huge changes takes one of the worker's threads."""
    from dashboard.splits.making import make  # loads the parsers and SciPy, which no other command needs

    for change_id in change_ids:
        make(change_id)
        advance_searches.delay(change_id)


def split_soon(repository: Repository, changes: Iterable[Change]) -> list[Split]:
    """Their splits as they stand. Those that are missing or out of date are queued."""
    asked = [ask(change, limits_of(repository)) for change in changes]
    if ours := [split.pk for split, is_ours in asked if is_ours]:
        transaction.on_commit(partial(split_changes.delay, ours))
    return [split for split, _ in asked]


def search_soon(change: Change, kinds: Iterable[searches.Kind], asked_by: str = "") -> bool:
    """Begin these, splitting the change first where that is needed. False if all were under way."""
    with transaction.atomic():
        lock_repository(change.repository_id)
        split, ours = ask(change, limits_of(change.repository))
        begun = [kind for kind in kinds if searches.begin(kind, split, asked_by)]
        if ours or (begun and ask_for_plan(change)):
            transaction.on_commit(partial(split_changes.delay, [change.pk]))
        else:
            transaction.on_commit(partial(advance_searches.delay, change.pk))
    return bool(begun)


@shared_task
def start_searches(change_id: int) -> None:
    change = Change.objects.filter(pk=change_id).first()
    if change and (kinds := searches.automatic(change)):
        search_soon(change, kinds)


@shared_task
def advance_searches(change_id: int) -> None:
    versions = Split.objects.filter(pk=change_id).values_list("version", flat=True)
    before = versions.first()
    work_through(searches.KINDS, partial(searches.advance, change_id=change_id))
    if versions.first() != before:  # the proof has mended the stack
        advance_searches.delay(change_id)


@shared_task
def sweep() -> None:
    """Makes up for a task that was lost, and ends the searches that are overdue or no longer wanted."""
    for change in Change.objects.filter(pk__in=searches.stalled()):
        search_soon(change, ())


@receiver(change_judged)
def _search_soon(change: Change, **_: object) -> None:
    if searches.may_start(change):
        transaction.on_commit(partial(start_searches.delay, change.pk), robust=True)


@receiver(run_finished)
def _advance_soon(run: Run, **_: object) -> None:
    for change_id in searches.waiting_for(run):
        advance_searches.delay(change_id)


@receiver(branch_updated)
def _split_huge_news(branch: Branch, news: list[int], **_: object) -> None:
    repository = branch.repository
    latest = repository.changes.in_bulk(news[::-1][: repository.config.catch_up]).values()
    split_soon(repository, (change for change in latest if is_huge(change, limits_of(repository))))


current_app.add_periodic_task(SWEEP_SECONDS, signature(f"{__name__}.sweep"), expires=SWEEP_SECONDS)
