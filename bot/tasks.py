"""The bot's background work. Every task may run twice, and the sweep makes up for any that is lost."""

from collections.abc import Sequence

from celery import shared_task
from django.db.models import F, Q
from django.dispatch import receiver

from bot.conversations import locking
from bot.conversations.scheduling import poke, poked
from bot.github.errors import GitHubError
from bot.models import Conversation, Link, MergeGroup
from bot.sync import ci_schedule, deliveries, merge_queue, mergeability
from bot.sync.backfill import backfill
from bot.sync.polling import catch_up_on_strays, poll, poll_checks
from changes.git import GitError
from dashboard.models import Branch, Change, PullRequest
from dashboard.signals import branch_updated, change_judged
from dashboard.triage.signals import triage_changed
from opcheck.core.verdict import Verdict

SWEEP_BATCH = 20
"""A new link finds hundreds of open pull requests, which must leave the worker time for judging."""


@shared_task
def handle_delivery(delivery_id: int) -> None:
    deliveries.handle_from(delivery_id)


@shared_task
def attend(conversation_id: int) -> None:
    from bot.conversations import (
        reconcile,  # loads NumPy and the scanners, which would slow every command's start
    )

    reconcile.attend(conversation_id)


@shared_task
def sweep() -> None:
    deliveries.handle_from(0)
    mergeability.release_due()
    ci_schedule.release_due()
    for conversation_id in list(locking.due().order_by("-number").values_list("pk", flat=True)[:SWEEP_BATCH]):
        attend.delay(conversation_id)


@shared_task
def poll_link(link_id: int) -> None:
    if link := Link.objects.filter(pk=link_id).select_related("repository").first():
        try:
            poll(link)
            catch_up_on_strays(link)
            poll_checks(link)
            backfill(link)
            merge_queue.poll(link)
        except (GitHubError, GitError) as error:
            link.update(problem=str(error))
        else:
            link.update(problem="")


@shared_task
def poll_all() -> None:
    for link_id in Link.objects.filter(repository__watched=True).values_list("pk", flat=True):
        poll_link.delay(link_id)


@receiver(poked)
def _attend_soon(conversation_id: int, **_: object) -> None:
    attend.delay(conversation_id)


@receiver(change_judged)
def _tell_the_pull_request(change: Change, **_: object) -> None:
    if link := Link.objects.filter(repository=change.repository_id).first():
        concerned = Conversation.objects.filter(Q(pull__current=change) | Q(pull__changes=change), link=link)
        numbers = set(concerned.values_list("number", flat=True))
        if change.pull_request and change.pull_request.changes.filter(verdict=Verdict.REGRESSION).exists():
            numbers.add(change.pull_request.number)
        for number in numbers:
            poke(link, number, refresh=False)
        if change.in_merge_queue:
            merge_queue.put_first(change)
        queued = MergeGroup.objects.filter(change=change, done=False)
        for number in queued.values_list("conversation__number", flat=True):
            merge_queue.hurry(link, number)


@receiver(branch_updated)
def _tell_those_that_landed(branch: Branch, news: Sequence[int], **_: object) -> None:
    """A merge bot may close a pull request before it pushes, and may land one again without reopening it."""
    if news and (link := Link.objects.filter(repository=branch.repository_id).first()):
        steps = Change.objects.filter(
            placements__branch=branch, placements__position__gte=branch.length - len(news)
        )
        # Only GitHub gives a time of the last update, and of the others no word has come that needs mending.
        ended = steps.filter(pull_request__updated_at__isnull=False).exclude(
            pull_request__state=PullRequest.State.OPEN
        )
        unknown = ended.exclude(pull_request__merge_sha=F("head__sha"))
        for number in set(unknown.values_list("pull_request__number", flat=True)):
            poke(link, number, refresh=True)


@receiver(triage_changed)
def _edit_its_comment(pull: PullRequest, **_: object) -> None:
    if conversation := Conversation.objects.filter(pull=pull).select_related("link").first():
        poke(conversation.link, pull.number, refresh=False)
