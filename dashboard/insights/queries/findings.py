"""A check's moved cases, reading no more of its reports than is shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from dashboard.insights.check_excerpts import excerpt_of
from dashboard.insights.excerpts import Lazily, StoredReport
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
        # A change of the compiler can move the bits of every case, so an excerpt leaves those out.
        self._excerpt = None if move is Move.BITS_CHANGED else excerpt_of(check)
        self._given = head

    @cached_property
    def ids(self) -> Sequence[str]:
        if not self._check.counts.get(self._move):
            return []
        if self._move not in SAME_STATUS:
            return [id for id, row in self._rows.items() if row.move == self._move]
        found: list[str] = []
        search = filter(self._made_the_move, self._head.ids(failing=self._move is Move.ALREADY_FAILING))

        def id_at(number: int) -> str:
            found.extend(islice(search, max(0, number + 1 - len(found))))
            return found[number] if number < len(found) else ""

        return Lazily(self._check.counts[self._move], id_at)

    def _made_the_move(self, id: str) -> bool:
        before, after = self._base.brief(id), self._head.brief(id)
        return bool(before and after and id not in self._rows and self._move is move_of(before, after))

    def in_full(self, ids: Iterable[str]) -> list[MovedCase]:
        """Of each case's state before, little more than the status is given."""
        cases = []
        for id, result in self._head.cases(ids).items():
            row = self._rows.get(id)
            before = CaseResult(id, Status(row.before)) if row else self._base.brief(id) or result
            cases.append(MovedCase(self._move, before, result, row.note if row else ""))
        return cases

    @cached_property
    def _rows(self) -> dict[str, CaseMove]:
        return {row.case_id: row for row in self._check.moves.all()}

    @cached_property
    def _head(self) -> StoredReport:
        if self._given is not None:
            return self._given
        return self._excerpt.head if self._excerpt else StoredReport(self._check.head)

    @cached_property
    def _base(self) -> StoredReport:
        return self._excerpt.base if self._excerpt else StoredReport(self._check.base)


def check_card(check: Check, most: int) -> CheckCard:
    excerpt, groups = excerpt_of(check), []
    head = excerpt.head if excerpt else StoredReport(check.head)
    for move in filter(check.counts.get, Move):
        moved = MovedCases(check, move, head)
        cases = moved.in_full(moved.ids[:most]) if move not in SAME_STATUS else []
        groups.append(Group(move, check.counts[move], cases))
    return CheckCard(groups, head.about.import_error, excerpt.case_count if excerpt else len(head))
