"""The dtypes that a change lets ops run in, or no longer does. This is read from results, with no scanner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q

from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.insights.check_excerpts import excerpt_of
from dashboard.insights.excerpts import StoredReport
from dashboard.models import CaseMove, Change
from opcheck.core.report import Status
from opcheck.core.verdict import Move


class MovedCell(NamedTuple):
    added: bool
    variant: str
    op: str
    backward: bool
    dtype: str


@dataclass(frozen=True)
class SupportMove:
    """One sentence: "adds bfloat16 to sum and mean". `backward` is set where only the gradients moved."""

    added: bool
    backward: bool
    dtypes: tuple[str, ...]
    variants: tuple[str, ...]
    ops: tuple[str, ...]


def support_moves(change: Change) -> list[SupportMove]:
    rows = CaseMove.objects.filter(
        Q(before=Status.UNSUPPORTED) | Q(after=Status.UNSUPPORTED), found_by__change=change
    ).exclude(move=Move.FLAKY)
    before: dict[str, dict[str, Status]] = defaultdict(dict)
    for variant, case_id, status in rows.values_list("found_by__variant", "case_id", "before"):
        before[variant][case_id] = Status(status)
    return in_sentences(cell for each in before for cell in _moved_cells(change, each, before[each]))


def _moved_cells(change: Change, variant: str, before: Mapping[str, Status]) -> Iterator[MovedCell]:
    """`before` has the cases that moved. One more shape that works is no new dtype, so the rest count too."""
    ops = {id.partition("/")[0] for id in before}
    sides: dict[tuple[str, ...], tuple[set[Status], set[Status]]] = defaultdict(lambda: (set(), set()))
    # The excerpt may be written after the change's comment is.
    for check in change.checks.filter(variant=variant, head__isnull=False).select_related("excerpt"):
        report = excerpt.head if (excerpt := excerpt_of(check)) else StoredReport(check.head)
        for case in filter(None, (report.brief(id) for op in ops for id in report.listed(op=op))):
            was, now = sides[tuple(case.id.split("/")[:3])]
            was.add(before.get(case.id, case.status))
            now.add(case.status)
    for (op, *kind), (was, now) in sides.items():
        for added, refusing, working in ((True, was, now), (False, now, was)):
            is_refused = refusing - {Status.SKIPPED} == {Status.UNSUPPORTED}
            if is_refused and any(each.works for each in working) and len(kind) == 2:
                yield MovedCell(added, variant, op, kind[0] == "backward", kind[1])


def in_sentences(cells: Iterable[MovedCell]) -> list[SupportMove]:
    """Losses first, and then those of the most ops."""
    moved = set(cells)
    variants, dtypes, ops = defaultdict(list), defaultdict(list), defaultdict(list)
    for cell in sorted(moved, key=lambda each: (each.op, rank(each.dtype, DTYPES), each.variant)):
        if not (cell.backward and cell._replace(backward=False) in moved):
            variants[cell.added, cell.backward, cell.op, cell.dtype].append(cell.variant)
    for (added, backward, op, dtype), where in variants.items():
        dtypes[added, backward, op, tuple(where)].append(dtype)
    for (added, backward, op, on), own in dtypes.items():
        ops[added, backward, tuple(own), on].append(op)
    sentences = (SupportMove(*key, tuple(own)) for key, own in ops.items())
    return sorted(sentences, key=lambda each: (each.added, -len(each.ops)))
