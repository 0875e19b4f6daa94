"""How a case's trouble began, where that is not how it looks now."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from dashboard.insights.models import Breakage, Lane
from dashboard.insights.packing import STATUSES
from dashboard.insights.queries import series
from dashboard.insights.queries.culprits import Onset
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch
from opcheck.core.report import Status


@dataclass(frozen=True)
class Beginning:
    before: str
    """Its status before the first bad change, if that is known."""
    first: str
    """Its status at that change."""
    turned_at: ChangeRef | None = None
    """The first change seen with its present status, where that is another."""


def beginning(
    branch: Branch, lanes: Sequence[Lane], id: str, onset: Onset, now: Status, position: int
) -> Beginning:
    breakages = Breakage.objects.filter(lane__in=lanes, case_id=id, position=onset.position)
    before, first = breakages.order_by("-blamed").values_list("was", "status").first() or ("", now)
    if first == now:
        return Beginning(before, first)
    window = series.Window(max(onset.position, position - series.SPANS[-1]), position, None, None)
    parts = series.slices(series.within(lanes, window), lambda layout: layout.only(id))
    seen = sorted((at, STATUSES[letter]) for _, rows in parts for _, at, _, letter in rows if letter != "s")
    run = list(takewhile(lambda each: each[1] is now, reversed(seen)))
    if len(run) in (0, len(seen)):
        return Beginning(before, first)
    turned = run[-1][0]
    return Beginning(before, first, refs_at(branch, [turned])[turned])
