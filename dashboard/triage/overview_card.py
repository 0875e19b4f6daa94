"""What the overview says of triage."""

from dataclasses import dataclass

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
    findings = dict(
        open_pulls(repository).filter(standing__isnull=False).values_list("pk", "standing__findings")
    )
    shown = list(findings)[:ROWS]
    pulls = (
        repository.pull_requests.select_related("standing").defer("body", "standing__checks").in_bulk(shown)
    )
    return TriageCard(
        waiting=needing_attention(repository).count() if shown else 0,
        findings=sum(findings.values()),
        owed=FollowUp.objects.owed(repository).count(),
        pulls=[pulls[pk] for pk in shown],
    )
