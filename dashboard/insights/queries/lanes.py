"""Finding a branch's readings."""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import chain
from operator import or_
from typing import Any

from django.db.models import Q

from dashboard.insights.layouts import layout_of, shared_places, union_of
from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import LETTERS, STATUSES, Layout, places_of, worst_status
from dashboard.models import Branch, Change, Repository
from dashboard.models.packed_numbers import number_of, unpack_codes
from opcheck.core.report import Status

_MOST_NARROWED = 20
_COMPARED_AT_ONCE = 512
_PASSES = LETTERS[Status.PASS]


@dataclass(frozen=True)
class Standing:
    """A variant's results as they stood at some change. The first reading that has a case counts."""

    variant: str
    lanes: list[Lane]
    readings: list[Reading]
    only: Sequence[int] | None = None
    """The places in `layout` that `statuses` and `error_codes` are kept to."""

    @property
    def latest(self) -> Reading:
        return self.readings[0]

    @cached_property
    def case_lists(self) -> frozenset[str]:
        return frozenset(reading.cases_id for reading in self.readings)

    @property
    def layout(self) -> Layout:
        return union_of(self.case_lists)

    @cached_property
    def letters(self) -> str:
        """The statuses in the order of `layout`. A page that reads these builds nothing for each case."""
        return self._merged([array("B", each.statuses.encode()) for each in self.readings]).tobytes().decode()

    @cached_property
    def codes(self) -> "array[int]":
        """The errors, likewise."""
        codes = self._merged([array("H", bytes(each.errors)) for each in self.readings])
        if sys.byteorder == "little":
            codes.byteswap()
        return codes

    @cached_property
    def sources(self) -> bytes:
        """Likewise, the number of the reading that each result is from."""
        columns = [array("B", [number]) * len(each.statuses) for number, each in enumerate(self.readings)]
        return self._merged(columns).tobytes()

    def source_of(self, id: str) -> Reading:
        place: int = self.layout.only(id).start
        return self.readings[self.sources[place]]

    def last_run(self, id: str) -> int:
        """The position at which the case got its status in `last_unwell`."""
        return self.unsettled[id][1] if id in self.unsettled else self.source_of(id).position

    @cached_property
    def unsettled(self) -> dict[str, tuple[Status, int]]:
        """The cases that are skipped, and did not pass when they last ran: how they ended, and where."""
        return {
            id: (Status(status), position)
            for reading in reversed(self.readings)
            for id, (status, position) in reading.unsettled.items()
            if self.unwell.get(id) is Status.SKIPPED
        }

    @cached_property
    def last_unwell(self) -> Mapping[str, Status]:
        """As `unwell`, but to skip a case does not end its failure."""
        earlier = {id: status for id, (status, _) in self.unsettled.items()}
        return {**self.unwell, **earlier} if earlier else self.unwell

    @cached_property
    def statuses(self) -> dict[str, Status]:
        ids, letters = self.layout.ids, self.letters
        return {ids[at]: STATUSES[letters[at]] for at in self._places}

    @cached_property
    def error_codes(self) -> dict[str, int]:
        ids, codes = self.layout.ids, self.codes
        return {ids[at]: codes[at] for at in self._places}

    @property
    def unwell(self) -> Mapping[str, Status]:
        """The cases that do not pass."""
        return _Unwell(self.layout, self.letters)

    @cached_property
    def inherited(self) -> set[str]:
        """The ops that ran the code of the target that the adapter extends, and so checked nothing."""
        return {
            op
            for reading in self.readings
            for op in reading.inherited.splitlines()
            if reading is next((each for each in self.readings if op in layout_of(each.cases_id).ops), None)
        }

    def checked_kinds(self) -> Iterator[tuple[str, Status]]:
        """Each op, direction and dtype with the worst status of its cases, but for inherited ops."""
        inherited = self.inherited
        for kind, status in _worst_by_kind(self.case_lists, self.letters):
            if not inherited or kind.partition("/")[0] not in inherited:
                yield kind, status

    @property
    def _places(self) -> Sequence[int]:
        return range(len(self.letters)) if self.only is None else self.only

    def _merged(self, columns: list["array[int]"]) -> "array[int]":
        import numpy as np  # most commands never need it

        merged = array(columns[0].typecode, [0]) * len(self.layout.ids)
        for reading, column in zip(self.readings[::-1], columns[::-1], strict=True):
            if len(column) == len(merged):
                merged = column
                continue
            _, places = shared_places(frozenset([reading.cases_id]), self.case_lists)
            np.asarray(memoryview(merged))[np.asarray(places, np.intp)] = column
        return merged

    @cached_property
    def seconds(self) -> dict[str, float]:
        return {
            id: number_of(code) or 0
            for reading in reversed(self.readings)
            for id, code in zip(layout_of(reading.timed_id).ids, unpack_codes(reading.times), strict=True)
        }


@lru_cache(maxsize=8)
def _worst_by_kind(case_lists: frozenset[str], letters: str) -> list[tuple[str, Status]]:
    """Most changes repeat the statuses of the one before."""
    return [(kind, worst_status(letters[part])) for kind, part in union_of(case_lists).kinds.items()]


class _Unwell(Mapping[str, Status]):
    def __init__(self, layout: Layout, letters: str) -> None:
        self._layout, self._letters = layout, letters

    def __len__(self) -> int:
        return len(self._letters) - self._letters.count(_PASSES)

    def __iter__(self) -> Iterator[str]:
        return (id for id, _ in self.items())

    def items(self) -> Any:
        ids, letters = self._layout.ids, self._letters
        places = places_of(letters, "".join(STATUSES).replace(_PASSES, ""))
        return {ids[at]: STATUSES[letters[at]] for at in places}.items()

    def __getitem__(self, id: str) -> Status:
        status: Status | None = self.get(id)
        if status is None:
            raise KeyError(id)
        return status

    def get(self, id: str, default: Any = None) -> Any:
        ids = self._layout.ids
        at = bisect_left(ids, id)
        is_unwell = at < len(ids) and ids[at] == id and self._letters[at] != _PASSES
        return STATUSES[self._letters[at]] if is_unwell else default


def differing(old: Standing, new: Standing) -> tuple[Standing, Standing]:
    """The two, kept to the shared cases whose status or error differs."""
    places = shared_places(old.case_lists, new.case_lists)

    def aligned(columns: Iterable[Sequence[object]]) -> list[Sequence[object]]:
        pairs = zip(columns, places, strict=True)
        if all(isinstance(each, range) for each in places):
            return [column for column, _ in pairs]
        return [
            list(column) if isinstance(own, range) else [column[at] for at in own] for column, own in pairs
        ]

    found = set()
    for before, after in (aligned([old.letters, new.letters]), aligned([old.codes, new.codes])):
        for start in range(0, len(before), _COMPARED_AT_ONCE):
            part = slice(start, start + _COMPARED_AT_ONCE)
            if before[part] != after[part]:
                found |= {at for at in range(len(before))[part] if before[at] != after[at]}
    first, second = (
        replace(side, only=[own[at] for at in sorted(found)])
        for side, own in zip((old, new), places, strict=True)
    )
    return first, second


def branch_named(repository: Repository, name: str = "") -> Branch | None:
    """The first branch, if no name is given."""
    return next((each for each in repository.branches.all() if name in ("", each.name)), None)


def lanes_by_variant(branch: Branch) -> dict[str, list[Lane]]:
    """In the order of the settings. A variant that has been taken out of them says nothing of today."""
    order = [name for name, variant in branch.repository.config.variants.items() if variant.enabled]
    lanes = defaultdict(list)
    for lane in branch.lanes.order_by("id"):
        lanes[lane.variant].append(lane)
    return {name: lanes[name] for name in order if name in lanes}


def standings(lanes: dict[str, list[Lane]], position: int | None = None) -> list[Standing]:
    """At `position` or the nearest before it, by default the latest. Only variants with results."""
    found = (Standing(name, own, newest_first(_readings(own, position))) for name, own in lanes.items())
    return [each for each in found if each.readings]


def exact_standings(lanes: dict[str, list[Lane]], position: int) -> list[Standing]:
    """Of what was run at `position` itself."""
    readings = Reading.objects.filter(lane__in=[*chain(*lanes.values())], position=position)
    own = defaultdict(list)
    for reading in newest_first(readings.select_related("lane", "placement")):
        own[reading.lane.variant].append(reading)
    return [Standing(name, lanes[name], own[name]) for name in lanes if name in own]


def own_standings(change: Change) -> list[Standing]:
    """Of the change's own checks, whether or not it is on a branch."""
    readings = Reading.objects.filter(of__change=change, baseline=False).select_related("lane", "placement")
    own = defaultdict(list)
    for reading in newest_first(readings):
        own[reading.lane.variant].append(reading)
    return [Standing(name, [], own[name]) for name in sorted(own)]


def newest_first(readings: Iterable[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda each: (-each.position, each.narrowed, -each.pk))


def _readings(lanes: list[Lane], position: int | None) -> Iterable[Reading]:
    """Each lane's latest. Where that is of some cases only, or did not import, earlier ones fill the gaps."""
    for lane in lanes:
        readings = lane.readings.select_related("placement").order_by("-position")
        if position is not None:
            readings = readings.filter(position__lte=position)
        latest = list(readings[:1])
        if latest and not _is_whole(latest[0]):
            # A day's touched ops must push out neither the night's whole tier, nor the end of its failures.
            kept = (
                readings[:1],
                readings.filter(imports=True)[:_MOST_NARROWED],
                readings.filter(mends=True)[:_MOST_NARROWED],
                readings.filter(imports=True, narrowed=False)[:1],
            )
            latest = newest_first(
                readings.filter(reduce(or_, (Q(pk__in=each.values("pk")) for each in kept)))
            )
        for reading in latest:
            yield reading
            if _is_whole(reading):
                break


def _is_whole(reading: Reading) -> bool:
    return reading.imports and not reading.narrowed
