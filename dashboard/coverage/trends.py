"""How many cells each device had over time: those of one commit, less what each change before it added."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Count

from dashboard.coverage.models import CellMove
from dashboard.coverage.snapshots import Square
from dashboard.models import Branch, Placement
from opcheck.registry.cells import Registry, devices


@dataclass(frozen=True, eq=False)
class History:
    """`steps` are newest first: when a change was merged, and the cells that it added less those removed."""

    first: Placement
    last: Placement
    steps: Sequence[tuple[datetime, Counter[Square]]]
    positions: Sequence[int] = ()
    """Of the steps."""


@dataclass(frozen=True)
class Trend:
    label: str
    counts: Sequence[tuple[datetime, int]]
    """Oldest first."""
    positions: Sequence[int] = ()
    """Of the counts."""

    @property
    def now(self) -> int:
        return self.counts[-1][1]

    @property
    def gain(self) -> int:
        return self.now - self.counts[0][1]


def history_of(branch: Branch) -> History | None:
    """The latest stretch of the branch in which every change has been assessed."""
    placed = branch.placements.select_related("change__head").order_by("position")
    last = placed.filter(change__assessment__isnull=False).last()
    if last is None:
        return None
    unassessed = placed.filter(position__lt=last.position, change__assessment=None)
    gap = unassessed.values_list("position", flat=True).last()
    return _history(
        branch, placed.get(position=0 if gap is None else gap + 1), last, str(branch.repository.source)
    )


@lru_cache(maxsize=8)
def _history(branch: Branch, first: Placement, last: Placement, source: str) -> History:
    """Kept, since an assessment never changes, and a rewritten branch gets new placements."""
    position = "assessment__change__placements__position"
    within = {
        "assessment__change__placements__branch": branch,
        f"{position}__range": (first.position, last.position),
    }
    rows = (
        CellMove.objects.filter(**within)
        .values_list(
            position, "assessment__change__head__committed_at", "added", "backend", "dtype", "profiles"
        )
        .annotate(Count("id"))
        .order_by(f"-{position}")
    )
    steps: dict[tuple[int, datetime], Counter[Square]] = {}
    for at, moment, added, backend, dtype, profiles, count in rows:
        for device in _counted_on(backend, frozenset(profiles.split())):
            steps.setdefault((at, moment), Counter())[device, dtype] += count if added else -count
    return History(
        first, last, [(moment, gains) for (_, moment), gains in steps.items()], [at for at, _ in steps]
    )


def count_cells(registry: Registry) -> Counter[Square]:
    return Counter(
        (device, cell.dtype)
        for cell, site in registry.cells.items()
        for device in _counted_on(cell.backend, site.profiles)
    )


def trend(label: str, squares: Iterable[Square], now: Counter[Square], history: History) -> Trend:
    wanted = set(squares)
    count = sum(now[square] for square in wanted)
    marks = [(history.last.position, history.last.change.head.committed_at, count)]
    for position, (moment, gains) in zip(history.positions, history.steps, strict=True):
        if not wanted.isdisjoint(gains) and (gain := sum(gains[each] for each in wanted.intersection(gains))):
            marks.append((position, moment, count))
            count -= gain
    marks.append((history.first.position, history.first.change.head.committed_at, count))
    return Trend(label, [mark[1:] for mark in reversed(marks)], [mark[0] for mark in reversed(marks)])


def _counted_on(backend: str, profiles: frozenset[str]) -> Iterator[str]:
    """Every build has the CPU's kernels. Counting those of one build keeps the sums of moves exact."""
    return (each for each in devices(backend, profiles) if ("cpu" if each == "onednn" else each) in profiles)
