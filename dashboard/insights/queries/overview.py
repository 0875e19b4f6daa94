"""What a maintainer wants to know of a branch at a glance."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from django.db.models import Count, Exists, Model, OuterRef, Q, QuerySet, Subquery

from dashboard.insights.models import Unread
from dashboard.insights.queries import series
from dashboard.insights.queries.health import Health, health
from dashboard.insights.queries.lanes import lanes_by_variant
from dashboard.insights.queries.mutes import Muting, mutes_in_force
from dashboard.insights.queries.refs import ChangeRef, counted, refs_at, refs_by_id
from dashboard.insights.queries.waiting import Unserved, unserved
from dashboard.models import Attempt, Branch, Change, Placement, PullRequest, Repository
from opcheck.core.selection import Tier
from opcheck.core.verdict import Verdict

STRIP_LENGTH = 40
TREND_SPAN = 300
EXPIRY_WARNING = timedelta(days=7)
_LISTED = 5

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Attention:
    unserved: list[Unserved]
    inconclusive: list[ChangeRef]
    """Among the branch's latest hundred verdicts."""
    regressing_pulls: list[ChangeRef]
    untrusted_pulls: list[ChangeRef]
    expiring: list[Muting]

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Overview:
    health: Health
    recent: list[ChangeRef]
    failing: list[series.Line]
    """Failing cases of the quick tier, by variant."""
    running: int
    queued: int
    attention: Attention
    unread: int
    """Changes whose results are not in these figures yet."""


def overview(branch: Branch) -> Overview:
    repository = branch.repository
    active = Attempt.objects.active().filter(run__setup__repository=repository).order_by()
    states = dict(active.values_list("state").annotate(Count("id")))
    found = health(branch)
    return Overview(
        found,
        recent_changes(branch),
        _failing(branch, branch.length - 1 - found.newest.behind) if found.newest else [],
        states.get(Attempt.State.RUNNING, 0),
        states.get(Attempt.State.QUEUED, 0),
        _attention(repository, branch),
        counted(Unread.objects.filter(Exists(repository.changes.filter(pk=OuterRef("change"))))),
    )


def recent_changes(branch: Branch) -> list[ChangeRef]:
    """Oldest first, up to the latest with a verdict."""
    end = 1 + (last_judged(branch) or branch.length - 1)
    changes = refs_at(branch, range(max(0, end - STRIP_LENGTH), end))
    return [changes[position] for position in sorted(changes)]


def recent_placements(branch: Branch) -> QuerySet[Placement]:
    return branch.placements.filter(position__gte=branch.length - TREND_SPAN)


def whose_change(rows: QuerySet[Row], field: str, changes: QuerySet[Change]) -> QuerySet[Row]:
    """Those whose `field` is among `changes`. Each is looked up, as a join would read all history."""
    own = Subquery(changes.filter(pk=OuterRef(field)).values("pk"))
    found: QuerySet[Row] = rows.alias(among=own).filter(among__isnull=False)
    return found


def last_judged(branch: Branch) -> int | None:
    return branch.verdicts.order_by("-position").values_list("position", flat=True).first()


def _failing(branch: Branch, last: int) -> list[series.Line]:
    lanes = [lane for own in lanes_by_variant(branch).values() for lane in own if lane.tier == Tier.QUICK]
    span = series.Window(last + 1 - TREND_SPAN, last, older=None, newer=None)
    samples: dict[int, list[series.Sample]] = {lane.pk: [] for lane in lanes}
    whole = series.within(lanes, span).filter(narrowed=False, imports=True)
    for lane_id, position, failing in whole.values_list("lane", "position", "failing"):
        samples[lane_id].append(series.Sample(position, failing))
    return series.lines(branch, [{lane.variant: samples[lane.pk] for lane in lanes}], most=60)[0]


def _attention(repository: Repository, branch: Branch) -> Attention:
    latest = branch.verdicts.order_by("-position").values_list("position", "verdict")[:100]
    unanswered = [position for position, verdict in latest if verdict == Verdict.INCONCLUSIVE][:_LISTED]
    changes = refs_at(branch, unanswered)
    open_pulls = repository.pull_requests.filter(state=PullRequest.State.OPEN)
    untrusted = Q(verdict=Verdict.NOT_RUN, not_run=Change.NotRun.UNTRUSTED)
    heads = whose_change(
        open_pulls, "current", Change.objects.filter(Q(verdict=Verdict.REGRESSION) | untrusted)
    )
    listed: dict[str, list[int]] = {Verdict.REGRESSION: [], Verdict.NOT_RUN: []}
    for pk, verdict in sorted(set(heads.values_list("current", "current__verdict")), reverse=True):
        listed[verdict].append(pk)
    pulls = refs_by_id(repository, (pk for own in listed.values() for pk in own[:_LISTED]))
    return Attention(
        unserved([repository]),
        [changes[position] for position in unanswered],
        [pulls[pk] for pk in listed[Verdict.REGRESSION][:_LISTED]],
        [pulls[pk] for pk in listed[Verdict.NOT_RUN][:_LISTED]],
        mutes_in_force(repository, ending_within=EXPIRY_WARNING),
    )
