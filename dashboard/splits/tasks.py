from collections.abc import Iterable
from functools import partial

from celery import shared_task
from django.db import transaction
from django.dispatch import receiver

from dashboard.models import Branch, Change, Repository
from dashboard.signals import branch_updated
from dashboard.splits.asking import ask, is_huge, limits_of
from dashboard.splits.models import Split


@shared_task
def split_changes(change_ids: list[int]) -> None:
    """One after another, so that a fetch full of huge changes takes one of the worker's threads."""
    from dashboard.splits.making import make  # loads the parsers and SciPy, which no other command needs

    for change_id in change_ids:
        make(change_id)


def split_soon(repository: Repository, changes: Iterable[Change]) -> list[Split]:
    """Their splits as they stand. Those that are missing or out of date are queued."""
    asked = [ask(change, limits_of(repository)) for change in changes]
    if ours := [split.pk for split, is_ours in asked if is_ours]:
        transaction.on_commit(partial(split_changes.delay, ours))
    return [split for split, _ in asked]


@receiver(branch_updated)
def _split_huge_news(branch: Branch, news: list[int], **_: object) -> None:
    repository = branch.repository
    latest = repository.changes.in_bulk(news[::-1][: repository.config.catch_up]).values()
    split_soon(repository, (change for change in latest if is_huge(change, limits_of(repository))))
