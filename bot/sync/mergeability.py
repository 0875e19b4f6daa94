"""Whether a pull request can be merged. GitHub works that out when asked, and meanwhile answers null."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation
from bot.sync.allowances import ROTATION, is_short
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository

FIRST_PAUSE = timedelta(seconds=5)
MOST_ASKS = 6
"""With pauses that double. After those it is left to the poll's rotation."""
RELEASED_A_SWEEP = 20
_REFRESH_REQUESTS = 4


def facts(conversation: Conversation, pull: PullRequest, reply: replies.Pull) -> dict[str, bool]:
    """For its standing."""
    is_open = pull.state == PullRequest.State.OPEN
    if is_open and reply.mergeable is None:
        if conversation.mergeable_asks < MOST_ASKS:
            ask_again(conversation)
    else:
        conversation.update(mergeable_asks=0, mergeable_due_at=None)
    if not (is_open and reply.undecided):
        conversation.update(mergeable_sha=pull.head_sha)
    elif conversation.mergeable_sha == pull.head_sha:
        return {}  # the branch has moved; the last answer holds, or each merge would edit the comment
    return {
        "conflicts": reply.mergeable is False,
        "blocked": reply.blocked,
        "undecided": is_open and reply.undecided,
    }


def ask_again(conversation: Conversation) -> None:
    if conversation.mergeable_due_at is None:
        due_at = timezone.now() + FIRST_PAUSE * 2 ** min(conversation.mergeable_asks, MOST_ASKS)
        conversation.update(mergeable_due_at=due_at, mergeable_asks=conversation.mergeable_asks + 1)


def release_due() -> None:
    due = Conversation.objects.filter(mergeable_due_at__lte=timezone.now()).select_related("link")
    listed = due.only("number", "link").order_by("mergeable_due_at")
    for each in [each for each in listed if not is_short(each.link)][:RELEASED_A_SWEEP]:
        with transaction.atomic():
            lock_repository(each.link.repository_id)
            due.filter(pk=each.pk).update(mergeable_due_at=None)
            poke(each.link, each.number, refresh=True)


def has_moved(conversation: Conversation, pull: PullRequest, github: GitHub) -> bool:
    """A conflict, or the end of a block, comes with no webhook and no update of the pull request."""
    fresh = github.if_changed(f"pulls/{pull.number}", replies.Pull, conversation.pull_etag)
    if fresh is None:
        return False
    reply, etag = fresh
    standing = pull.standing
    known = (standing.conflicts, standing.blocked, standing.undecided)
    moved = known != (reply.mergeable is False, reply.blocked, reply.undecided)
    ROTATION.charge(conversation.link, 1 + moved * _REFRESH_REQUESTS)
    conversation.update(pull_etag="" if moved else etag)
    return moved
