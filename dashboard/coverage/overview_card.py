"""What the overview says of coverage. It is all from stored rows, since a scan takes seconds."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q

from dashboard.coverage.heatmap import DTYPES
from dashboard.coverage.models import CellMove
from dashboard.coverage.observed import worst
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, standings
from dashboard.insights.queries.overview import recent_placements
from dashboard.insights.queries.refs import ChangeRef, refs_by_id
from dashboard.models import Branch
from opcheck.core.report import Status

FLOATS = DTYPES[:4]


@dataclass(frozen=True)
class Share:
    dtype: str
    works: int
    tried: int


@dataclass(frozen=True)
class Gain:
    change: ChangeRef
    added: int
    removed: int


@dataclass(frozen=True)
class CoverageCard:
    variant: str
    """The first that has results."""
    ops: int
    """Those that ran on it, recorded APIs among them."""
    failing: int
    shares: list[Share]
    gains: list[Gain]
    """The latest changes that moved cells of the kernel registry."""


def coverage_card(branch: Branch) -> CoverageCard:
    variants = (standings({name: own}) for name, own in lanes_by_variant(branch).items())
    standing = next((each for found in variants for each in found), None)
    ops = _ops_that_ran(standing) if standing else {}
    tried = {dtype: [own[dtype] for own in ops.values() if dtype in own] for dtype in FLOATS}
    shares = [Share(dtype, sum(each.works for each in own), len(own)) for dtype, own in tried.items() if own]
    return CoverageCard(
        standing.variant if standing else "",
        len(ops),
        sum(any(status.fails for status in own.values()) for own in ops.values()),
        shares,
        _gains(branch, most=1 if shares else 3),
    )


def _ops_that_ran(standing: Standing) -> dict[str, dict[str, Status]]:
    """Each with its worst status in each dtype. One that was refused in all of them is not there."""
    ops: dict[str, dict[str, Status]] = defaultdict(dict)
    for kind, status in standing.checked_kinds():
        if status is not Status.SKIPPED:
            op, _, dtype = kind.split("/")
            known = ops[op].setdefault(dtype, status)
            if known is not status:
                ops[op][dtype] = worst(known, status)
    return {op: own for op, own in ops.items() if set(own.values()) != {Status.UNSUPPORTED}}


def _gains(branch: Branch, most: int) -> list[Gain]:
    moves = CellMove.objects.filter(assessment__in=recent_placements(branch).values("change"))
    counts = moves.values_list("assessment").annotate(
        gained=Count("pk", filter=Q(added=True)), lost=Count("pk", filter=Q(added=False))
    )
    rows = list(counts.order_by("-assessment_id")[:most])
    changes = refs_by_id(branch.repository, (pk for pk, _, _ in rows))
    return [Gain(changes[pk], added, removed) for pk, added, removed in rows]
