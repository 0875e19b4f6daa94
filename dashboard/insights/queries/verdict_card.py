"""What the overview says of verdicts: those of open pull requests, and the branch's latest regressions."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Case, Count, F, Q, When

from dashboard.insights.queries.points import tags_of
from dashboard.insights.queries.refs import ChangeRef, refs
from dashboard.models import Branch, Change, PullRequest, Repository
from opcheck.core.verdict import Verdict

ROWS = 3


@dataclass(frozen=True)
class VerdictCard:
    open: int
    regressing: int
    pulls: list[PullRequest]
    """Those that regress first, drafts last, and otherwise the latest."""
    merged: list[ChangeRef]
    """The latest regressions on the branch, in the rows that pull requests leave free."""
    tags: tuple[str, ...]
    """The two newest, the newer first."""


def verdict_card(branch: Branch) -> VerdictCard:
    repository = branch.repository
    still_open = repository.pull_requests.filter(state=PullRequest.State.OPEN)
    regresses = Q(current__verdict=Verdict.REGRESSION)
    counts = still_open.aggregate(open=Count("pk"), regressing=Count("pk", filter=regresses))
    first = still_open.order_by(
        Case(When(regresses, then=0), default=1), "draft", F("updated_at").desc(nulls_last=True), "-id"
    )
    pulls = list(first.select_related("current").defer("body")[:ROWS]) if counts["open"] else []
    latest = branch.verdicts.filter(verdict=Verdict.REGRESSION).order_by("-position")
    merged = Change.objects.filter(pk__in=latest.values("placement__change")[: ROWS - len(pulls)])
    return VerdictCard(
        **counts,
        pulls=pulls,
        merged=refs(repository, merged.order_by("-id")) if len(pulls) < ROWS else [],
        tags=_newest_tags(repository, repository.fetched_at),
    )


@lru_cache(maxsize=64)
def _newest_tags(repository: Repository, fetched_at: datetime | None) -> tuple[str, ...]:
    """Git is asked once a fetch, and not at each refresh of the page."""
    return tuple(tags_of(repository, 2))
