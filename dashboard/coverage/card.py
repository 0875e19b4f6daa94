"""What a change's page says of its coverage."""

from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.coverage.checked_ops import checked_and_not
from dashboard.coverage.grouping import MoveGroup, grouped
from dashboard.coverage.lines import Lines
from dashboard.coverage.models import Assessment
from dashboard.coverage.support import SupportMove, support_moves


@dataclass(frozen=True)
class Card:
    assessment: Assessment
    checked: dict[str, list[str]]
    """Touched ops, each with the variants that ran some of its cases, or none before there are results."""
    unchecked: list[str]
    groups: list[MoveGroup]
    added: int
    removed: int
    untested: int
    changed_lines: Lines | None
    """None without a report."""
    support: Sequence[SupportMove] = ()


def card_of(assessment: Assessment) -> Card:
    change, moves = assessment.change, list(assessment.moves.all())
    checked, unchecked = checked_and_not(assessment)
    reports = [each.get(change.base) for each in change.head.line_reports.values_list("changed", flat=True)]
    measured = [Lines.from_json(files) for files in reports if files is not None]
    return Card(
        assessment,
        checked,
        unchecked,
        grouped(moves),
        added=sum(move.added for move in moves),
        removed=sum(not move.added for move in moves),
        untested=sum(move.untested for move in moves),
        changed_lines=Lines.merged(measured) if measured else None,
        support=support_moves(change),
    )
