"""The dtypes that a change lets ops run in, or no longer does. This is read from results, with no scanner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q

from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.insights.packing import LETTERS, WORKING, worst_status
from dashboard.insights.queries.lanes import Standing, own_standings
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
    before: dict[str, dict[str, str]] = defaultdict(dict)
    for variant, case_id, status in rows.values_list("found_by__variant", "case_id", "before"):
        before[variant][case_id] = LETTERS[Status(status)]
    sides = own_standings(change) if before else []
    return in_sentences(cell for side in sides for cell in _moved_cells(side, before[side.variant]))


def _moved_cells(head: Standing, before: Mapping[str, str]) -> Iterator[MovedCell]:
    """`before` has the letters of the cases that moved. One more shape that works is no new dtype."""
    for kind in {"/".join(id.split("/", 3)[:3]) for id in before} & head.layout.kinds.keys():
        part = head.layout.kinds[kind]
        now = head.letters[part]
        was = "".join(map(before.get, head.layout.ids[part], now))
        for added, refusing, working in ((True, was, now), (False, now, was)):
            if worst_status(refusing) is Status.UNSUPPORTED and not set(WORKING).isdisjoint(working):
                op, direction, dtype = kind.split("/")
                yield MovedCell(added, head.variant, op, direction == "backward", dtype)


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
