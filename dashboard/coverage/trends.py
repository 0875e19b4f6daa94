"""How many cells each device had over time: those of one commit, less what each change before it added."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max

from dashboard.coverage.models import CellMove
from dashboard.coverage.snapshots import Square
from dashboard.models import Branch, Placement
from opcheck.registry.cells import Registry, devices

_COLUMNS = 400


@dataclass(frozen=True)
class History:
    """`steps` are newest first: when a change was merged, and the cells that it added less those removed."""

    first: Placement
    last: Placement
    steps: Sequence[tuple[datetime, Counter[Square]]]


@dataclass(frozen=True)
class Trend:
    label: str
    counts: Sequence[tuple[datetime, int]]
    """Oldest first."""

    @property
    def now(self) -> int:
        return self.counts[-1][1]

    @property
    def gain(self) -> int:
        return self.now - self.counts[0][1]

    @property
    def highest(self) -> int:
        return max(count for _, count in self.counts)

    @property
    def lowest(self) -> int:
        return min(count for _, count in self.counts)

    @property
    def path(self) -> str:
        """For an SVG of 100 by 100, from the lowest count to the highest."""
        start, lowest = self.counts[0][0], self.lowest
        seconds, spread = max((self.counts[-1][0] - start).total_seconds(), 1), self.highest - lowest
        heights = {}  # one for each column, however long the history
        for moment, count in self.counts:
            column = min(max(round(_COLUMNS * (moment - start).total_seconds() / seconds), 0), _COLUMNS)
            heights[100 * column / _COLUMNS] = 100 * (1 - (count - lowest) / spread) if spread else 50
        steps = "".join(f"H{x:g}V{y:.1f}" for x, y in sorted(heights.items()))
        return f"M0 {heights[0]:.1f}{steps}H100"


def history_of(branch: Branch) -> History | None:
    """The latest stretch of the branch in which every change has been assessed."""
    placed = branch.placements.select_related("change__head").order_by("position")
    last = placed.filter(change__assessment__isnull=False).last()
    if last is None:
        return None
    gap = placed.filter(position__lt=last.position, change__assessment=None).aggregate(at=Max("position"))[
        "at"
    ]
    first = placed.get(position=0 if gap is None else gap + 1)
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
    return History(first, last, [(moment, gains) for (_, moment), gains in steps.items()])


def count_cells(registry: Registry) -> Counter[Square]:
    return Counter(
        (device, cell.dtype)
        for cell, site in registry.cells.items()
        for device in _counted_on(cell.backend, site.profiles)
    )


def trend(label: str, squares: Iterable[Square], now: Counter[Square], history: History) -> Trend:
    wanted = set(squares)
    count = sum(now[square] for square in wanted)
    counts = [(history.last.change.head.committed_at, count)]
    for moment, gains in history.steps:
        if gain := sum(gains[square] for square in wanted.intersection(gains)):
            counts.append((moment, count))
            count -= gain
    return Trend(label, [(history.first.change.head.committed_at, count), *reversed(counts)])


def _counted_on(backend: str, profiles: frozenset[str]) -> Iterator[str]:
    """Every build has the CPU's kernels. Counting those of one build keeps the sums of moves exact."""
    return (each for each in devices(backend, profiles) if ("cpu" if each == "onednn" else each) in profiles)
