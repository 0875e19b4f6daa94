"""Finding out what changed without webhooks, and catching up after they were missed."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, takewhile

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, Link, Silence
from bot.sync import ci, mergeability
from bot.sync.allowances import OTHER_CI, ROTATION, Allowance
from changes.reviews.checks import Mark
from changes.reviews.waiting import Reason
from dashboard.lineage.tracing import lineage_of
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository

CI_BATCH = 20
CI_ACTIVE_FOR = timedelta(days=3)
CI_LIVELY_FOR = timedelta(hours=1)
"""Checks that are running and have not moved for longer may never end."""
_NEAR_A_MERGE = (Reason.READY, Reason.UNCHECKED, Reason.MORE_REVIEWS, Reason.UNDECIDED, Reason.CONFLICTS)


def poll(link: Link) -> None:
    github = GitHub(link)
    page = github.page("pulls", replies.Pull, link.poll_etag, state="all", sort="updated", direction="desc")
    if page is None:
        return
    if link.github_id is None or page.items:
        github.note_name(page.items[0].base.repo if page.items else github.identify())
    since = link.polled_up_to
    if since is None:
        changed = list(github.all("pulls", replies.Pull, state="open"))
    else:
        later = github.all("pulls", replies.Pull, **page.links["next"]) if "next" in page.links else []
        # Times are whole seconds, so what was updated in the last second seen may have changed again.
        changed = list(takewhile(lambda pull: pull.updated_at >= since, chain(page.items, later)))

    seen = dict(
        link.conversations.filter(number__in=[each.number for each in changed]).values_list(
            "number", "pull__updated_at"
        )
    )
    newest: datetime = page.items[0].updated_at if page.items else link.linked_at
    with transaction.atomic():
        lock_repository(link.repository_id)
        for pull in changed:
            if seen.get(pull.number) != pull.updated_at or pull.updated_at == since:
                poke(link, pull.number, refresh=True, at_once=since is not None)
        link.update(poll_etag=page.etag, polled_up_to=newest)


def catch_up_on_strays(link: Link) -> None:
    """Those that are open here from an earlier link, and may have closed while there was none."""
    followed = link.conversations.values("number")
    strays = link.repository.pull_requests.filter(state=PullRequest.State.OPEN).exclude(number__in=followed)
    for number in strays.values_list("number", flat=True):
        poke(link, number, refresh=True, at_once=False)


def poll_checks(link: Link) -> None:
    """Looks, in rotation, at what moves without an update of the pull request, such as a check that ends."""
    github = GitHub(link)
    now = timezone.now()
    active = (
        link.conversations.filter(
            pull__state=PullRequest.State.OPEN,
            pull__updated_at__gt=now - CI_ACTIVE_FOR,
            answered=F("asked"),
            ci_due_at=None,
        )
        .exclude(pull__standing=None)
        .exclude(obstacle=Silence.GONE)
        .select_related("pull__repository", "pull__standing", "pull__current")
        .order_by(F("ci_polled_at").asc(nulls_first=True), "pk")
    )
    lively = active.filter(ci_moved_at__gt=now - CI_LIVELY_FOR)
    for conversation, pull in _batch(link, lively, OTHER_CI):
        known = pull.standing.other_checks
        awaited = not known or any(each.mark == Mark.RUNNING for each in known)
        if awaited and ci.read(conversation, pull, github) != known:
            poke(link, pull.number, refresh=False, checks=True)
    for conversation, pull in _batch(link, active, ROTATION):
        if pull.standing.reason in _NEAR_A_MERGE and mergeability.has_moved(conversation, pull, github):
            poke(link, pull.number, refresh=True)
        elif ci.read(conversation, pull, github, ROTATION) != pull.standing.other_checks or _hazard_moved(
            pull
        ):
            poke(link, pull.number, refresh=False, checks=True)


def _batch(
    link: Link, conversations: QuerySet[Conversation], allowance: Allowance
) -> Iterator[tuple[Conversation, PullRequest]]:
    """Those that were looked at longest ago, while the allowance lasts."""
    for pk in list(conversations.values_list("pk", flat=True)[:CI_BATCH]):
        if not (allowance.is_open(link) and OTHER_CI.is_open(link)):
            return
        if (conversation := conversations.filter(pk=pk).first()) and conversation.pull:
            conversation.update(ci_polled_at=timezone.now())
            yield conversation, conversation.pull


def _hazard_moved(pull: PullRequest) -> bool:
    """A backport's original has since gone wrong, or its fix has reached the branch."""
    if not (pull.current and pull.current.origins.exists()):
        return False
    return bool(lineage_of(pull.current).hazards) != pull.standing.lacks_fix
