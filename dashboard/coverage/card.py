"""What a change's page says of its coverage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.coverage.grouping import MoveGroup, grouped
from dashboard.coverage.lines import Lines
from dashboard.coverage.models import Assessment
from dashboard.coverage.support import SupportMove, support_moves
from dashboard.models import Check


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
    checked, unchecked = _touched_ops(assessment)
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


def _touched_ops(assessment: Assessment) -> tuple[dict[str, list[str]], list[str]]:
    ops = {each.op: each.checked_by for each in assessment.ops.all()}
    if not (ops or assessment.functions):
        return {}, []
    results = Check.objects.filter(change=assessment.change, head__isnull=False).values_list(
        "variant",
        "head__run__ops__op",
        "head__run__ops__inherited",
        "head__run__ops__passed",
        "head__run__ops__imprecise",
        "head__run__ops__failing",
    )
    ran = defaultdict(set)
    for variant, op, inherited, *counts in results:
        if any(counts) and not inherited:  # an inherited op ran none of the library's code
            ran[op].add(variant)
    checked, unchecked = {}, []
    for op, checked_by in ops.items():
        variants = sorted({variant for name in checked_by for variant in ran[name]})
        # An op whose cases were all unsupported or left out is no more checked than one without cases.
        if variants or (checked_by and not results):
            checked[op] = variants
        else:
            unchecked.append(op)
    return checked, unchecked
