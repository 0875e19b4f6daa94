"""Open pull requests, in the order in which they need attention."""

from datetime import timedelta

from django.db.models import Case, F, Q, QuerySet, When
from django.utils import timezone

from changes.reviews.waiting import Party
from dashboard.models import PullRequest, Repository
from dashboard.triage.models import Facet

DORMANT_AFTER = timedelta(days=60)
"""Most of a large project's open pull requests are abandoned, and must not lead for having waited longest."""


def open_pulls(
    repository: Repository, *, reviewer: str = "", area: str = "", state: str = "", age: int | None = None
) -> QuerySet[PullRequest]:
    """`state` is whom they wait for. `age` is in days: at least so many, or if negative, fewer.

    One that the bot has yet to read has no `standing`, and comes last.
    """
    now = timezone.now()
    pulls = repository.pull_requests.filter(state=PullRequest.State.OPEN)
    for kind, typed in ((Facet.Kind.REVIEWER, reviewer), (Facet.Kind.AREA, area)):
        if value := typed.strip().lower().removeprefix("@").removeprefix("area/"):
            pulls = pulls.filter(pk__in=Facet.objects.filter(kind=kind, value=value).values("standing"))
    if state:
        pulls = pulls.filter(standing__waits_for=state)
    if age:
        opened = now - timedelta(days=abs(age))
        pulls = pulls.filter(
            Q(standing__opened_at__lte=opened) if age > 0 else Q(standing__opened_at__gt=opened)
        )
    return (
        pulls.select_related("standing", "current")
        .defer("body", "standing__checks")
        .order_by(
            Case(When(standing__active_at__gt=now - DORMANT_AFTER, then=0), default=1),
            F("standing__rank").asc(nulls_last=True),
            Case(When(standing__findings__gt=0, then=0), default=1),
            "standing__since",
            "number",
        )
    )


def needing_attention(repository: Repository) -> QuerySet[PullRequest]:
    """Those on which it is a maintainer's move."""
    theirs = Q(standing__waits_for__in=[Party.REVIEWER, Party.MERGE]) | Q(standing__rank=0)
    return open_pulls(repository).filter(theirs, standing__active_at__gt=timezone.now() - DORMANT_AFTER)
