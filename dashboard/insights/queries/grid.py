"""What happened across the last hundred changes?"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache

from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import count_failing
from dashboard.insights.queries.lanes import lanes_by_variant
from dashboard.insights.queries.overview import last_judged
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.judging.verdicts import overall
from dashboard.models import Branch, CaseMove, Check
from dashboard.models.history import state_of
from opcheck.core.selection import Tier
from opcheck.core.verdict import Move, Verdict

ROWS = 100
NEWS = (Move.REGRESSED, Move.FIXED, Move.RESULTS_CHANGED, Move.FLAKY, Move.MUTED)


@dataclass(frozen=True)
class Cell:
    """`state` is a move that `count` cases made here, or else failing, imprecise, pass or unchecked."""

    state: str
    count: int = 0


@dataclass(frozen=True)
class GridRow:
    change: ChangeRef
    verdict: str
    """Of this variant and tier."""
    inferred: bool
    cells: list[Cell]
    """One for each op, or none without results."""

    @property
    def state(self) -> str:
        return state_of(self.verdict, self.change.results_changed, self.change.warned, self.change.unreached)


@dataclass(frozen=True)
class Grid:
    variant: str
    tier: str
    variants: list[str]
    tiers: list[str]
    ops: list[str]
    rows: list[GridRow]
    """Newest first."""
    older: int | None
    newer: int | None


def grid(branch: Branch, variant: str = "", tier: str = "", before: int | None = None) -> Grid | None:
    """None before there are results. A variant or a tier that has none gives way to the first that has."""
    lanes, newest = lanes_by_variant(branch), last_judged(branch)
    if not lanes or newest is None:
        return None
    variant = variant if variant in lanes else next(iter(lanes))
    tiers = {each.value: lane for each in Tier for lane in lanes[variant] if lane.tier == each}
    lane = tiers.get(tier) or next(iter(tiers.values()))
    end = min(before or newest + 1, newest + 1)
    positions = range(end - 1, max(0, end - ROWS) - 1, -1)
    ops, rows = _rows(branch, lane, positions)
    older = positions[-1] if branch.verdicts.filter(position__lt=positions[-1]).exists() else None
    newer = end + ROWS if end <= newest else None
    return Grid(variant, lane.tier, list(lanes), list(tiers), ops, rows, older, newer)


def _rows(branch: Branch, lane: Lane, positions: range) -> tuple[list[str], list[GridRow]]:
    changes = refs_at(branch, positions)
    verdicts = defaultdict(list)
    checks = Check.objects.filter(change__in=[each.id for each in changes.values()])
    for change, verdict in checks.filter(variant=lane.variant, tier=lane.tier).values_list(
        "change", "verdict"
    ):
        verdicts[change].append(verdict)

    found = Reading.objects.filter(lane=lane, position__range=(positions[-1], positions[0]), recheck=None)
    moves = CaseMove.objects.filter(found_by__in=found.filter(baseline=False).values("of")).values_list(
        "found_by", "case_id", "move"
    )
    news = Counter((check, id.partition("/")[0], move) for check, id, move in moves if move in NEWS)
    eventful = {check for check, _, _ in news}
    columns = ("position", "of", "baseline", "of__inferred_from", "inherited", "cases", "statuses")
    readings = {at: rest for at, *rest in found.order_by("-narrowed", "id").values_list(*columns)}
    digests = {digest for *_, digest, _ in readings.values()}
    ops = sorted({op for digest in digests for op in layout_of(digest).ops})

    quiet: dict[tuple[str, ...], list[Cell]] = {}  # most changes repeat the statuses of the one before
    rows = []
    for position in positions:
        ref, inferred, cells = changes[position], False, []
        if position in readings:
            check, baseline, batch, inherited, digest, statuses = readings[position]
            inferred = bool(batch) and not baseline
            if statuses and (digest, statuses, inherited) not in quiet:
                layout, foreign = layout_of(digest), set(inherited.splitlines())
                own = [cell_of(statuses[layout.of_op(op)], op in foreign) for op in ops]
                quiet[digest, statuses, inherited] = own
            cells = quiet.get((digest, statuses, inherited), [])
            if cells and check in eventful and not baseline:
                cells = [
                    next((Cell(move, news[check, op, move]) for move in NEWS if news[check, op, move]), cell)
                    for op, cell in zip(ops, cells, strict=True)
                ]
        rows.append(GridRow(ref, overall(verdicts[ref.id]), inferred, cells))
    while len(rows) > 1 and rows[-1].verdict == Verdict.NOT_RUN and not rows[-1].cells:
        rows.pop()
    return ops, rows


@lru_cache(maxsize=4096)
def cell_of(letters: str, inherited: bool = False) -> Cell:
    if failing := count_failing(letters):
        return Cell("failing", failing)
    if inherited:
        return Cell("unchecked")
    if imprecise := letters.count("i"):
        return Cell("imprecise", imprecise)
    return Cell("pass" if "p" in letters else "unchecked")
