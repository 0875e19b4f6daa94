"""A judged check's cases in full, put together from its rows and the two reports."""

from collections import defaultdict

from dashboard.judging.verdicts import SAME_STATUS
from dashboard.models import Check
from opcheck.core.confirm import with_status
from opcheck.core.report import Status
from opcheck.core.verdict import Move, MovedCase, compare


def findings(check: Check) -> dict[Move, list[MovedCase]]:
    """In the order of `Move`, without the moves that no case made."""
    base, head = (side.report if side else None for side in (check.base, check.head))
    if base is None or head is None or not check.counts:
        return {}
    before, after = ({case.id: case for case in report.cases} for report in (base, head))
    cases = {
        case.id: case
        for case in compare(base, head).cases
        if case.move in SAME_STATUS and case.move in check.counts
    }
    for row in check.moves.all():
        result = after[row.case_id]
        was = with_status(before.get(row.case_id, result), Status(row.before))
        cases[row.case_id] = MovedCase(Move(row.move), was, with_status(result, Status(row.after)), row.note)
    by_move = defaultdict(list)
    for case in cases.values():
        by_move[case.move].append(case)
    return {move: by_move[move] for move in Move if move in by_move}
