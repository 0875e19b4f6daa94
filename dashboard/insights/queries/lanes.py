"""Finding a branch's readings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard.insights.layouts import layout_of, statuses_of
from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import number_of, unpack_codes
from dashboard.models import Branch, Change, Repository
from opcheck.core.report import Status

_MOST_NARROWED = 20


@dataclass(frozen=True)
class Standing:
    """A variant's results as they stood at some change. Of `readings`, the first is newest and counts."""

    variant: str
    lanes: list[Lane]
    readings: list[Reading]

    @property
    def latest(self) -> Reading:
        return self.readings[0]

    @cached_property
    def statuses(self) -> dict[str, Status]:
        statuses: dict[str, Status] = {}
        for reading in reversed(self.readings):
            statuses |= statuses_of(reading)
        return statuses

    @cached_property
    def error_codes(self) -> dict[str, int]:
        codes: dict[str, int] = {}
        for reading in reversed(self.readings):
            codes.update(zip(layout_of(reading.cases_id).ids, unpack_codes(reading.errors), strict=True))
        return codes

    @cached_property
    def seconds(self) -> dict[str, float]:
        return {
            id: number_of(code) or 0
            for reading in reversed(self.readings)
            for id, code in zip(layout_of(reading.timed_id).ids, unpack_codes(reading.times), strict=True)
        }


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
    """Each lane's latest. Where that is of some cases only, earlier ones fill the gaps."""
    for lane in lanes:
        readings = lane.readings.select_related("placement").order_by("-position")
        if position is not None:
            readings = readings.filter(position__lte=position)
        latest = list(readings[:1])
        if latest and latest[0].narrowed:
            latest = newest_first(readings[:_MOST_NARROWED])
        for reading in latest:
            yield reading
            if not reading.narrowed:
                break
