"""The bot's background work. Every task may run twice, and the sweep makes up for any that is lost."""

from celery import shared_task
from django.db.models import Q
from django.dispatch import receiver

from bot.conversations import locking
from bot.conversations.scheduling import poke, poked
from bot.github.errors import GitHubError
from bot.models import Conversation, Link
from bot.sync import deliveries
from bot.sync.backfill import backfill
from bot.sync.polling import poll, poll_checks
from dashboard.models import Change, PullRequest
from dashboard.signals import change_judged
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
    for conversation_id in list(locking.due().order_by("-number").values_list("pk", flat=True)[:SWEEP_BATCH]):
        attend.delay(conversation_id)


@shared_task
def poll_link(link_id: int) -> None:
    if link := Link.objects.filter(pk=link_id).select_related("repository").first():
        try:
            poll(link)
            poll_checks(link)
            backfill(link)
        except GitHubError as error:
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


@receiver(triage_changed)
def _edit_its_comment(pull: PullRequest, **_: object) -> None:
    if conversation := Conversation.objects.filter(pull=pull).select_related("link").first():
        poke(conversation.link, pull.number, refresh=False)
