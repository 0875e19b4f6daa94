"""Since when a case has been as bad as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from dashboard.insights.models import Breakage, Lane
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch, Check
from opcheck.core.report import Status
from opcheck.core.verdict import got_worse

_MOST_NAMED = 400
"""Past this many cases, naming them in a query costs more than it saves."""


class Onset(NamedTuple):
    position: int
    last_good: int | None
    """None where the change at `position` is to blame."""
    check_id: int


@dataclass(frozen=True)
class Origin:
    """With `last_good`, nobody is blamed: the cause is any change after that one, up to `first_bad`."""

    first_bad: ChangeRef
    last_good: ChangeRef | None
    suspects: int
    """More than one also where the changes before a blamed one could not run, and share its blame."""


def onsets(lanes: Sequence[Lane], statuses: Mapping[str, Status], position: int) -> dict[str, Onset]:
    """For those of the cases that got worse by `position`, and have not recovered."""
    breakages = Breakage.objects.filter(lane__in=lanes, position__lte=position).order_by()
    named = _of_cases(breakages, statuses)
    latest = {
        (id, blamed, at)
        for _, id, blamed, _, at in named.values_list("lane", "case_id", "blamed", "was").annotate(
            Max("position")
        )
        if statuses.get(id, Status.PASS) is not Status.PASS
    }
    if not latest:
        return {}
    rows = breakages.filter(
        case_id__in={id for id, _, _ in latest}, position__in={at for _, _, at in latest}
    ).values_list("case_id", "was", "status", "position", "last_good", "reading__of")
    found: dict[str, tuple[Status, Onset]] = {}
    for id, was, status, at, last_good, check in rows.order_by("position", "blamed"):
        if was and Status(was).fails and not got_worse(Status(was), statuses[id]):
            continue  # a failure that became a crash, and is its old self again
        onset = Onset(at, last_good, check)
        # A confirmed culprit within a stretch of suspects explains that stretch.
        if id not in found or onset.last_good is None or found[id][1].position <= onset.last_good:
            found[id] = Status(status), onset
    return {
        id: onset
        for id, (then, onset) in found.items()
        if (then.fails and statuses[id].fails) or (then is statuses[id] and onset.last_good is None)
    }


def _of_cases(breakages: QuerySet[Breakage], statuses: Mapping[str, Status]) -> QuerySet[Breakage]:
    """At least those that can give one of these cases an onset."""
    if len(statuses) <= _MOST_NAMED:
        return breakages.filter(case_id__in=list(statuses))
    failing = [id for id, status in statuses.items() if status.fails]
    if len(failing) > _MOST_NAMED:
        return breakages
    # Thousands are refused or imprecise, and have an onset only where a change was blamed for just that.
    blamed = breakages.filter(blamed=True, status__in=[each for each in Status if not each.fails])
    return breakages.filter(Q(case_id__in=failing) | Q(case_id__in=blamed.values("case_id")))


def origins(branch: Branch, found: set[Onset]) -> dict[Onset, Origin]:
    changes = refs_at(branch, (at for each in found for at in each[:2] if at is not None))
    passed_over = Check.passed_over.through.objects.filter(check__in={each.check_id for each in found})
    sharing = list(passed_over.values_list("check", flat=True))
    return {
        each: Origin(changes[each.position], None, 1 + sharing.count(each.check_id))
        if each.last_good is None
        else Origin(changes[each.position], changes[each.last_good], each.position - each.last_good)
        for each in found
    }
