"""A check's moved cases, reading no more of its reports than is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard.insights.excerpts import StoredReport
from dashboard.judging.verdicts import SAME_STATUS
from dashboard.models import CaseMove, Check
from opcheck.core.report import CaseResult, Status
from opcheck.core.verdict import Move, MovedCase, move_of


@dataclass(frozen=True)
class Group:
    """`cases` are the first few of `count`, and none where listing them takes the baseline's report."""

    move: str
    count: int
    cases: list[MovedCase]


@dataclass(frozen=True)
class CheckCard:
    groups: list[Group]
    import_error: str
    case_count: int


class MovedCases:
    def __init__(self, check: Check, move: Move, head: StoredReport | None = None) -> None:
        self._check, self._move = check, move
        self._head = StoredReport(check.head) if head is None else head

    @cached_property
    def ids(self) -> list[str]:
        if not self._check.counts.get(self._move):
            return []
        if self._move not in SAME_STATUS:
            return [id for id, row in self._rows.items() if row.move == self._move]
        base, head = self._base, self._head
        return [
            id
            for id, status in head.statuses.items()
            if id in base.statuses
            and id not in self._rows
            and (status.fails or base.digest(id) != head.digest(id))
            and self._move
            is move_of(*(CaseResult(id, each.statuses[id], digest=each.digest(id)) for each in (base, head)))
        ]

    def in_full(self, ids: Iterable[str]) -> list[MovedCase]:
        """Of each case's state before, only the status is given."""
        cases = []
        for id, result in self._head.cases(ids).items():
            row = self._rows.get(id)
            before = Status(row.before) if row else self._base.statuses[id]
            cases.append(MovedCase(self._move, CaseResult(id, before), result, row.note if row else ""))
        return cases

    @cached_property
    def _rows(self) -> dict[str, CaseMove]:
        return {row.case_id: row for row in self._check.moves.all()}

    @cached_property
    def _base(self) -> StoredReport:
        return StoredReport(self._check.base)


def check_card(check: Check, most: int) -> CheckCard:
    head, groups = StoredReport(check.head), []
    for move in filter(check.counts.get, Move):
        moved = MovedCases(check, move, head)
        cases = moved.in_full(moved.ids[:most]) if move not in SAME_STATUS else []
        groups.append(Group(move, check.counts[move], cases))
    return CheckCard(groups, head.about.import_error, len(head))
