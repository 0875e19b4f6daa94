"""When a head's other checks are read. All the events of a while lead to one reading."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.models import Conversation, Link
from bot.sync.allowances import OTHER_CI, is_short
from changes.reviews.checks import Mark, Result
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository
from dashboard.triage.models import Standing

DELAY_A_CHECK = timedelta(seconds=0.5)
"""The more checks a head has, the more a reading costs and the less one event tells."""
FEW_CHECKS = 10
RELEASED_A_SWEEP = 5
"""What they cost is known only afterwards."""


def note_event(link: Link, sha: str, result: Result) -> bool:
    """A check on this commit now has `result`. False if it is no open pull request's head."""
    heads = link.repository.pull_requests.filter(state=PullRequest.State.OPEN, head_sha=sha)
    concerned = list(
        link.conversations.filter(pull__in=heads).values_list("pk", "number", "pull", "ci_due_at")
    )
    for pk, number, pull_id, due_at in concerned:
        if due_at and result == Result.PASSED:
            continue
        as_read = Standing.objects.filter(pk=pull_id, checked_sha=sha)
        checks = as_read.values_list("checks", flat=True).first()
        if (
            checks is not None
            and result != Result.PASSED
            and all(each["mark"] == Mark.PASSED for each in checks)
        ):
            as_read.update(checked_sha="")  # it must not go on looking ready, even while requests are short
            poke(link, number, refresh=False, checks=True)
        elif due_at is None and len(checks or ()) <= FEW_CHECKS and OTHER_CI.is_open(link):
            poke(link, number, refresh=False, checks=True)
        elif due_at is None:
            _read_after(pk, len(checks or ()) * DELAY_A_CHECK)
    return bool(concerned)


def reads_now(conversation: Conversation, pull: PullRequest) -> bool:
    """For a worker that has been told of a change. If not now, the reading is put in line."""
    link = conversation.link
    if pull.state != PullRequest.State.OPEN:
        return True  # which takes no request
    unread = not Standing.objects.filter(pk=pull.pk, checked_sha=pull.head_sha).exists()
    if unread or conversation.checks_asked > conversation.answered:
        now = not is_short(link)
    else:
        now = conversation.ci_due_at is None and OTHER_CI.is_open(link)
    if not now:
        _read_after(conversation.pk, timedelta())
    return now


def release_due() -> None:
    """Those that have waited longest, as far as their link's allowance goes."""
    due = Conversation.objects.filter(ci_due_at__lte=timezone.now())
    for link in filter(OTHER_CI.is_open, Link.objects.filter(pk__in=due.values("link"))):
        for number in list(
            due.filter(link=link).order_by("ci_due_at").values_list("number", flat=True)[:RELEASED_A_SWEEP]
        ):
            with transaction.atomic():
                lock_repository(link.repository_id)
                link.conversations.filter(number=number).update(ci_due_at=None)
                poke(link, number, refresh=False, checks=True)


def _read_after(conversation_id: int, delay: timedelta) -> None:
    """One that is in line keeps its place."""
    Conversation.objects.filter(pk=conversation_id, ci_due_at=None).update(ci_due_at=timezone.now() + delay)
