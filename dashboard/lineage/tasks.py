"""Tracing what an ingest brings at once, and now and then whatever else is untraced."""

from celery import current_app, shared_task, signature
from django.dispatch import receiver

from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.updating import catch_up
from dashboard.models import Branch, PullRequest, Repository
from dashboard.signals import branch_updated

PERIOD_SECONDS = 300


@shared_task
def trace_untraced() -> None:
    """Histories that were stored before lineage was, and open pull requests that nobody has looked at."""
    for repository in Repository.objects.all():
        unread = repository.pull_requests.filter(
            state=PullRequest.State.OPEN, current__isnull=False, current__traced=None
        )
        catch_up(StoredArchive(repository), list(unread.values_list("current", flat=True)))


@receiver(branch_updated)
def _trace_now(branch: Branch, **_: object) -> None:
    """Not in a task: `opwatch ingest` needs no worker."""
    catch_up(StoredArchive(branch.repository))


current_app.add_periodic_task(PERIOD_SECONDS, signature(f"{__name__}.trace_untraced"), expires=PERIOD_SECONDS)
