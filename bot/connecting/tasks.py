"""Background work on links. Every task may run twice."""

from contextlib import suppress

from celery import current_app, shared_task, signature
from django.conf import settings

from bot import tasks
from bot.connecting import going_live
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Link
from dashboard.ingest.updating import fetch_branches
from dashboard.models import Repository


@shared_task
def link_repository(repository_id: int, full_name: str) -> None:
    """The history comes first: until it is there, every open pull request would be read in vain."""
    if (repository := Repository.objects.filter(pk=repository_id).first()) is None:
        return
    fetch_branches(repository, wait=True)
    if repository.fetched_at:
        link, _ = Link.objects.get_or_create(repository=repository, defaults={"full_name": full_name})
        start_link(link.pk)


@shared_task
def start_link(link_id: int) -> None:
    _identify(link_id)
    tasks.poll_link(link_id)


@shared_task
def identify_all() -> None:
    """A repository may be made private at any time."""
    for link_id in Link.objects.values_list("pk", flat=True):
        _identify(link_id)


@shared_task
def catch_up() -> None:
    for link in Link.objects.exclude(catch_up_from=None):
        going_live.catch_up(link)


def _identify(link_id: int) -> None:
    if link := Link.objects.filter(pk=link_id).first():
        with suppress(GitHubError):  # the poll meets the same trouble, and records it
            GitHub(link).identify()


for _task, _seconds in (
    ("identify_all", 5 * settings.OPWATCH_POLL_SECONDS),
    ("catch_up", settings.OPWATCH_POLL_SECONDS),
):
    current_app.add_periodic_task(_seconds, signature(f"{__name__}.{_task}"), expires=_seconds)
