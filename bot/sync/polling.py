"""Finding out what changed without webhooks, and catching up after they were missed."""

from datetime import datetime, timedelta
from itertools import chain, takewhile

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Link, Silence
from bot.sync import ci
from bot.sync.backfill import RESERVE
from changes.reviews.waiting import Reason
from dashboard.lineage.tracing import lineage_of
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository

CI_BATCH = 20
CI_ACTIVE_FOR = timedelta(days=3)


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


def poll_checks(link: Link) -> None:
    """Looks, in rotation, at what moves without an update of the pull request, such as a check that ends."""
    github = GitHub(link)
    now = timezone.now()
    active = (
        link.conversations.filter(
            pull__state=PullRequest.State.OPEN, pull__updated_at__gt=now - CI_ACTIVE_FOR, answered=F("asked")
        )
        .exclude(pull__standing=None)
        .exclude(obstacle=Silence.GONE)
    )
    longest_ago = active.order_by(F("ci_polled_at").asc(nulls_first=True), "pk")
    batch = list(longest_ago.select_related("pull__repository", "pull__standing", "pull__current")[:CI_BATCH])
    link.conversations.filter(pk__in=[each.pk for each in batch]).update(ci_polled_at=now)
    for conversation in batch:
        if link.rate_limit_left is not None and link.rate_limit_left < RESERVE:
            return
        pull = conversation.pull
        assert pull
        if _is_unblocked(pull, github):
            poke(link, pull.number, refresh=True)
        elif ci.read(conversation, pull, github) != pull.standing.other_checks or _hazard_moved(pull):
            poke(link, pull.number, refresh=False, checks=True)


def _is_unblocked(pull: PullRequest, github: GitHub) -> bool:
    """GitHub also says "blocked" while required checks run, and sends no word when that ends."""
    if pull.standing.reason != Reason.MORE_REVIEWS:
        return False
    return not github.get(f"pulls/{pull.number}", replies.Pull).blocked


def _hazard_moved(pull: PullRequest) -> bool:
    """A backport's original has since gone wrong, or its fix has reached the branch."""
    if not (pull.current and pull.current.origins.exists()):
        return False
    return bool(lineage_of(pull.current).hazards) != pull.standing.lacks_fix
