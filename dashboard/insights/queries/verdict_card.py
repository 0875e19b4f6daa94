"""What the overview says of verdicts: those of open pull requests, and the branch's latest regressions."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from operator import countOf

from django.db.models import Case, F, When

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
    harmless = Case(When(current__verdict=Verdict.REGRESSION, then=0), default=1)
    in_order = still_open.order_by(harmless, "draft", F("updated_at").desc(nulls_last=True), "-id")
    verdicts = dict(in_order.values_list("pk", "current__verdict"))
    shown = list(verdicts)[:ROWS]
    pulls = repository.pull_requests.select_related("current").defer("body").in_bulk(shown)
    return VerdictCard(
        open=len(verdicts),
        regressing=countOf(verdicts.values(), Verdict.REGRESSION),
        pulls=[pulls[pk] for pk in shown],
        merged=_latest_regressions(branch, ROWS - len(shown)) if len(shown) < ROWS else [],
        tags=_newest_tags(repository, repository.fetched_at),
    )


def _latest_regressions(branch: Branch, most: int) -> list[ChangeRef]:
    latest = branch.verdicts.filter(verdict=Verdict.REGRESSION).order_by("-position")
    changes = Change.objects.filter(pk__in=latest.values("placement__change")[:most])
    return refs(branch.repository, changes.order_by("-id"))


@lru_cache(maxsize=64)
def _newest_tags(repository: Repository, fetched_at: datetime | None) -> tuple[str, ...]:
    """Git is asked once a fetch, and not at each refresh of the page."""
    return tuple(tags_of(repository, 2))
