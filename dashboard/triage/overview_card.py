"""What the overview says of triage."""

from dataclasses import dataclass

from django.db.models import Sum

from dashboard.models import PullRequest, Repository
from dashboard.triage.inbox import needing_attention, open_pulls
from dashboard.triage.models import FollowUp

ROWS = 3


@dataclass(frozen=True)
class TriageCard:
    waiting: int
    """Open pull requests on which it is a maintainer's move."""
    findings: int
    """That stand on any open pull request."""
    owed: int
    pulls: list[PullRequest]
    """The top of the inbox."""


def triage_card(repository: Repository) -> TriageCard:
    pulls = open_pulls(repository).filter(standing__isnull=False)
    top = list(pulls[:ROWS])
    return TriageCard(
        waiting=needing_attention(repository).count() if top else 0,
        findings=pulls.aggregate(sum=Sum("standing__findings", default=0))["sum"] if top else 0,
        owed=FollowUp.objects.owed(repository).count(),
        pulls=top,
    )
