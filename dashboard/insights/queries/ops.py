"""Did this op get slower or less exact?"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import QuerySet

from dashboard.insights.models import Reading
from dashboard.insights.packing import FAILING, STATUSES, Layout, places_of, worst_status
from dashboard.insights.queries import series
from dashboard.insights.queries.comparing import Shift, error_shifts, speed_shifts
from dashboard.insights.queries.grid import Cell, cell_of
from dashboard.insights.queries.lanes import Standing, differing, lanes_by_variant, standings
from dashboard.insights.queries.provenance import Dating, Provenance
from dashboard.insights.queries.refs import ChangeRef
from dashboard.insights.queries.series import Line, Sample, Window
from dashboard.models import Branch
from dashboard.models.packed_numbers import number_of, unpack_codes
from opcheck.core.report import Status
from opcheck.core.selection import Tier
from opcheck.core.verdict import got_worse

LOOKBACK = 100
"""The list of ops tells what moved over this many changes."""
LEAST_SHIFT = 1.05
"""A smaller change of a time is noise."""

Samples = dict[tuple[str, str], dict[str, list[Sample]]]


@dataclass(frozen=True)
class OpState:
    name: str
    cells: list[Cell]
    """One for each variant."""
    slower: Shift | None
    less_exact: Shift | None
    inherited: bool = False
    """On some variant it ran the code of the target that the adapter extends."""
    worse: int = 0
    """How many of its cases have a worse status than they had `LOOKBACK` changes ago."""
    outdated: int = 0
    """How many of its failing or imprecise results are older than their variant's latest."""
    last_run: ChangeRef | None = None
    """Where the newest of those is from."""


@dataclass(frozen=True)
class OpList:
    variants: list[str]
    ops: list[OpState]
    provenance: list[Provenance] = field(default_factory=list)
    """One for each variant."""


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
    last_run: ChangeRef | None = None
    """Where it was last run, unless that is the tip."""


@dataclass(frozen=True)
class OpHistory:
    op: str
    window: Window
    variants: list[str]
    dtypes: list[str]
    errors: list[Plot]
    """The largest error over its bound, among the quick tier's cases that ever work in the window."""
    times: list[Plot]
    """Seconds."""
    unwell: list[OpCase]
    """The cases that fail or are imprecise at the window's end."""


def op_list(branch: Branch) -> OpList:
    lanes = lanes_by_variant(branch)
    current = standings(lanes)
    slower, less_exact, worse = [], [], set[str]()
    for now in current:
        own = {now.variant: now.lanes}
        earlier = standings(own, now.latest.position - LOOKBACK) or standings(own, _first_position(now))
        slower += speed_shifts(earlier[0], now)
        before, after = differing(earlier[0], now)
        less_exact += error_shifts(before, after)
        worse.update(id for id, status in after.statuses.items() if got_worse(before.statuses[id], status))
    worse_by_op = Counter(id.partition("/")[0] for id in worse)
    worst_speed, worst_error = _worst_by_op(slower), _worst_by_op(less_exact)
    dating, outdated = Dating(branch, current), _outdated(current)
    return OpList(
        [each.variant for each in current],
        [
            OpState(
                op,
                [cell_of(each.letters[each.layout.of_op(op)], op in each.inherited) for each in current],
                worst_speed.get(op),
                worst_error.get(op),
                any(op in each.inherited for each in current),
                worse_by_op[op],
                len(outdated[op]),
                dating.unless_tip(outdated[op]),
            )
            for op in sorted({op for each in current for op in each.layout.ops})
        ],
        [dating.provenance(each) for each in current],
    )


def _outdated(current: list[Standing]) -> defaultdict[str, list[int]]:
    """By op, where each failing or imprecise case last ran, if others of its variant have run since."""
    found = defaultdict(list)
    for standing in current:
        newest = max((each.position for each in standing.readings if each.imports), default=0)
        for at in places_of(standing.letters, f"{FAILING}i"):
            if (position := standing.readings[standing.sources[at]].position) < newest:
                found[standing.layout.ids[at].partition("/")[0]].append(position)
    return found


def op_history(
    branch: Branch, op: str, dtype: str = "", variant: str = "", span: int = 300, before: int | None = None
) -> OpHistory | None:
    """None if the branch has no results of this op. With a dtype, forward and backward are told apart."""
    by_variant = lanes_by_variant(branch)
    chosen = {variant: by_variant[variant]} if variant in by_variant else by_variant
    lanes = [lane for own in chosen.values() for lane in own]
    lanes = [lane for lane in lanes if lane.tier == Tier.QUICK] or lanes
    if (window := series.window(lanes, min(span, series.SPANS[-1]), before)) is None:
        return None
    readings, names = series.within(lanes, window), {lane.pk: lane.variant for lane in lanes}
    dtypes, errors = _errors(readings, names, op, dtype)
    times = _times(readings, names, op, dtype)
    if not (dtypes or times):
        return None

    figures = [(key, each[key]) for each in (errors, times) for key in sorted(each, key=_in_order)]
    # Every chart has every variant, so that each keeps its colour.
    drawn = series.lines(branch, [{name: own[name] for name in chosen} for _, own in figures])
    plots = [Plot(*key, lines) for (key, _), lines in zip(figures, drawn, strict=True)]
    last = standings(chosen, window.last)
    dating = Dating(branch, last)
    unwell = [
        OpCase(id, each.variant, status, dating.unless_tip([each.last_run(id)]))
        for each in last
        for id, status in _statuses_of(each, op)
        if dtype in ("", _facets(id)[1])
        if status.fails or status is Status.IMPRECISE
    ]
    unwell.sort(key=lambda case: (case.status == Status.IMPRECISE, case.id))
    return OpHistory(
        op, window, list(by_variant), sorted(dtypes), plots[: len(errors)], plots[len(errors) :], unwell
    )


def _errors(
    readings: QuerySet[Reading], names: dict[int, str], op: str, dtype: str
) -> tuple[set[str], Samples]:
    samples: Samples = defaultdict(lambda: defaultdict(list))
    dtypes: set[str] = set()
    # A run of some cases only would show as a dip, where it left out the worst.
    whole = readings.filter(narrowed=False)
    any_whole = bool(whole.order_by("lane", "position").values_list("pk")[:1])  # in order, to use the index
    for layout, rows in series.slices(whole if any_whole else readings, lambda each: each.of_op(op)):
        dtypes.update(_facets(id)[1] for id in layout.ids)
        for lane, name in names.items():
            alike = defaultdict(list)
            for own, position, packed, letters in rows:
                if own == lane:
                    alike[bytes(packed), letters].append(position)
            groups = _groups(layout, dtype, {letters for _, letters in alike})
            for (packed, letters), positions in alike.items():
                codes = unpack_codes(packed)
                for group, cases in groups.items():
                    status = worst_status("".join(letters[at] for at in cases))
                    if status.works or status.fails:
                        value = number_of(max(codes[at] for at in cases))
                        samples[group][name] += (Sample(at, value, status) for at in positions)
    return dtypes, samples


def _groups(layout: Layout, wanted: str, statuses: set[str]) -> dict[tuple[str, str], list[int]]:
    """The cases of each chart. One that fails throughout would hide all others, and counts only alone."""
    groups = defaultdict(list)
    for at, id in enumerate(layout.ids):
        direction, dtype, _ = _facets(id)
        if wanted in ("", dtype):
            groups[dtype, direction if wanted else ""].append(at)
    return {
        group: [at for at in cases if any(each[at] in "pi" for each in statuses)] or cases
        for group, cases in groups.items()
    }


def _times(readings: QuerySet[Reading], names: dict[int, str], op: str, wanted: str) -> Samples:
    samples: Samples = defaultdict(lambda: defaultdict(list))
    for layout, rows in series.slices(readings, lambda each: each.of_op(op), timed=True):
        facets = [(at, *_facets(id)) for at, id in enumerate(layout.ids)]
        keys = {
            at: (dtype, f"{direction}, {shape}")
            for at, direction, dtype, shape in facets
            if wanted in ("", dtype)
        }
        for lane, position, packed in rows:
            codes = unpack_codes(packed)
            for at, key in keys.items():
                samples[key][names[lane]].append(Sample(position, number_of(codes[at])))
    for lines in samples.values():
        lines.update({name: series.steps(series.in_order(own), LEAST_SHIFT) for name, own in lines.items()})
    return samples


def _facets(id: str) -> tuple[str, str, str]:
    """Its direction, dtype and name. An uploaded report's ids need not have them."""
    _, direction, dtype, name = [*id.split("/", 3), "", "", ""][:4]
    return direction, dtype, name


def _in_order(key: tuple[str, str]) -> tuple[str, bool, str]:
    return key[0], key[1].startswith("backward"), key[1]


def _statuses_of(standing: Standing, op: str) -> list[tuple[str, Status]]:
    part = standing.layout.of_op(op)
    return list(
        zip(standing.layout.ids[part], map(STATUSES.__getitem__, standing.letters[part]), strict=True)
    )


def _first_position(standing: Standing) -> int:
    return standing.latest.lane.readings.order_by("position").values_list("position", flat=True)[0]


def _worst_by_op(shifts: list[Shift]) -> dict[str, Shift]:
    rising = sorted((each for each in shifts if each.factor > 1), key=lambda each: each.factor)
    return {each.id.partition("/")[0]: each for each in rising}
