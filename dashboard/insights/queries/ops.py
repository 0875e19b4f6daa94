"""Did this op get slower or less exact?"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from dashboard.insights.packing import Layout, number_of, pack_statuses, unpack_codes, worst_status
from dashboard.insights.queries import series
from dashboard.insights.queries.comparing import Shift, error_shifts, speed_shifts
from dashboard.insights.queries.grid import Cell, cell_of
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, standings
from dashboard.insights.queries.series import Line, Sample, Window
from dashboard.models import Branch
from opcheck.selection import Tier

LOOKBACK = 100
"""The list of ops tells what moved over this many changes."""

Samples = dict[tuple[str, str], dict[str, list[Sample]]]


@dataclass(frozen=True)
class OpState:
    name: str
    cells: list[Cell]
    """One for each variant."""
    slower: Shift | None
    less_exact: Shift | None


@dataclass(frozen=True)
class OpList:
    variants: list[str]
    ops: list[OpState]


@dataclass(frozen=True)
class Plot:
    dtype: str
    label: str
    lines: list[Line]


@dataclass(frozen=True)
class OpCase:
    id: str
    variant: str
    status: str


@dataclass(frozen=True)
class OpHistory:
    op: str
    window: Window
    variants: list[str]
    dtypes: list[str]
    errors: list[Plot]
    """The largest error over its bound, among the quick tier's cases."""
    times: list[Plot]
    """Seconds."""
    unwell: list[OpCase]
    """The cases that fail or are imprecise at the window's end."""


def op_list(branch: Branch) -> OpList:
    lanes = lanes_by_variant(branch)
    current = standings(lanes)
    slower, less_exact = [], []
    for now in current:
        own = {now.variant: now.lanes}
        earlier = standings(own, now.latest.position - LOOKBACK) or standings(own, _first_position(now))
        slower += speed_shifts(earlier[0], now)
        less_exact += error_shifts(earlier[0], now)
    letters = [_letters_by_op(each) for each in current]
    return OpList(
        [each.variant for each in current],
        [
            OpState(
                op,
                [cell_of(each.get(op, "")) for each in letters],
                _worst(slower, op),
                _worst(less_exact, op),
            )
            for op in sorted(set().union(*letters))
        ],
    )


def op_history(
    branch: Branch, op: str, dtype: str = "", variant: str = "", span: int = 300, before: int | None = None
) -> OpHistory | None:
    """None if the branch has no results of this op. With a dtype, forward and backward are told apart."""
    by_variant = lanes_by_variant(branch)
    chosen = {variant: by_variant[variant]} if variant in by_variant else by_variant
    names = {lane.pk: name for name, own in chosen.items() for lane in own}
    lanes = [lane for own in chosen.values() for lane in own if lane.tier == Tier.QUICK]
    lanes = lanes or [lane for own in chosen.values() for lane in own]
    if (window := series.window(lanes, min(span, series.SPANS[-1]), before)) is None:
        return None
    readings, prefix = series.within(lanes, window), f"{op}/"
    errors: Samples = defaultdict(lambda: {name: [] for name in chosen})
    times: Samples = defaultdict(lambda: {name: [] for name in chosen})
    dtypes: set[str] = set()

    # A run of some cases only would show as a dip, where it left out the worst.
    whole = readings.filter(narrowed=False)
    for layout, rows in series.slices(whole if whole.exists() else readings, lambda each: each.under(prefix)):
        dtypes.update(_facets(id)[1] for id in layout.ids)
        groups, figures = _groups(layout, dtype), {}
        for lane, position, packed, letters in rows:
            if (key := (bytes(packed), letters)) not in figures:
                figures[key] = _figures(groups, *key)
            for group, figure in figures[key]:
                errors[group][names[lane]].append(Sample(position, *figure))
    for layout, rows in series.slices(readings, lambda each: each.under(prefix), timed=True):
        for index, id in enumerate(layout.ids):
            direction, its_dtype, shape = _facets(id)
            if rows and dtype in ("", its_dtype):
                own = times[its_dtype, f"{direction}, {shape}"]
                for lane, position, packed in rows:
                    own[names[lane]].append(Sample(position, number_of(unpack_codes(packed)[index])))
    if not (dtypes or times):
        return None

    keys = [*sorted(errors, key=_in_order), *sorted(times, key=_in_order)]
    drawn = series.lines(
        branch, [(errors if at < len(errors) else times)[key] for at, key in enumerate(keys)]
    )
    plots = [Plot(*key, lines) for key, lines in zip(keys, drawn, strict=True)]
    unwell = [
        OpCase(id, each.variant, status)
        for each in standings(chosen, window.last)
        for id, status in each.statuses.items()
        if id.startswith(prefix) and dtype in ("", _facets(id)[1]) and (status.fails or status == "imprecise")
    ]
    unwell.sort(key=lambda case: (case.status == "imprecise", case.id))
    return OpHistory(
        op, window, list(by_variant), sorted(dtypes), plots[: len(errors)], plots[len(errors) :], unwell
    )


def _facets(id: str) -> tuple[str, str, str]:
    """Its direction, dtype and name. An uploaded report's ids need not have them."""
    _, direction, dtype, name = [*id.split("/", 3), "", "", ""][:4]
    return direction, dtype, name


def _in_order(key: tuple[str, str]) -> tuple[str, bool, str]:
    return key[0], key[1].startswith("backward"), key[1]


def _groups(layout: Layout, wanted: str) -> dict[tuple[str, str], list[slice]]:
    groups, start = defaultdict(list), 0
    for (direction, dtype), ids in groupby(layout.ids, lambda id: _facets(id)[:2]):
        part = slice(start, start := start + len(list(ids)))
        if wanted in ("", dtype):
            groups[dtype, direction if wanted else ""].append(part)
    return groups


def _figures(
    groups: dict[tuple[str, str], list[slice]], packed: bytes, letters: str
) -> list[tuple[tuple[str, str], tuple[float | None, str]]]:
    codes, found = unpack_codes(packed), []
    for group, parts in groups.items():
        status = worst_status("".join(letters[part] for part in parts))
        if status.works or status.fails:
            found.append((group, (number_of(max(max(codes[part]) for part in parts)), status.value)))
    return found


def _letters_by_op(standing: Standing) -> dict[str, str]:
    by_op = defaultdict(list)
    for id, status in standing.statuses.items():
        by_op[id.partition("/")[0]].append(status)
    return {op: pack_statuses(statuses) for op, statuses in by_op.items()}


def _first_position(standing: Standing) -> int:
    return standing.latest.lane.readings.order_by("position").values_list("position", flat=True)[0]


def _worst(shifts: list[Shift], op: str) -> Shift | None:
    own = [each for each in shifts if each.factor > 1 and each.id.startswith(f"{op}/")]
    return max(own, key=lambda each: each.factor, default=None)
