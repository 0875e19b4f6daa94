"""One figure along a branch, read from slices of the readings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import BinaryField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Substr

from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import Layout
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch
from dashboard.models.lookups import Encoded
from dashboard.models.packed_numbers import NUMBER_BYTES

SPANS = (100, 300, 1000)
"""How many changes a chart may cover."""
MOST_POINTS = 120
"""For all of a page's lines together."""


class Sample(NamedTuple):
    position: int
    value: float | None
    status: str = ""


@dataclass(frozen=True)
class Point:
    """A figure holds until the next point. `value` is None where none was taken, or it is not finite."""

    position: int
    value: float | None
    status: str
    change: ChangeRef


@dataclass(frozen=True)
class Line:
    name: str
    points: list[Point]


@dataclass(frozen=True)
class Window:
    """Positions, both included. `older` and `newer` are the values of `before` for the windows beside it."""

    first: int
    last: int
    older: int | None
    newer: int | None


def window(lanes: Sequence[Lane], span: int, before: int | None = None) -> Window | None:
    """It ends at a result, as a branch may have gone on for long without any."""
    latest = Reading.objects.filter(lane=OuterRef("pk")).order_by("-position").values("position")
    earlier = latest if before is None else latest.filter(position__lt=before)
    own = Lane.objects.filter(pk__in=[lane.pk for lane in lanes])
    ends = list(
        own.annotate(newest=Subquery(latest[:1]), last=Subquery(earlier[:1])).values_list("newest", "last")
    )
    newest = max((at for at, _ in ends if at is not None), default=None)
    last = max((at for _, at in ends if at is not None), default=newest)
    if newest is None or last is None:
        return None
    first = max(0, last + 1 - span)
    older = Reading.objects.filter(lane__in=lanes, position__lt=first).exists()
    return Window(first, last, first if older else None, last + 1 + span if last < newest else None)


def within(lanes: Sequence[Lane], span: Window) -> QuerySet[Reading]:
    """Those of real runs."""
    return Reading.objects.filter(lane__in=lanes, position__range=(span.first, span.last), inferred=False)


def slices(
    readings: QuerySet[Reading], pick: Callable[[Layout], slice], *, timed: bool = False
) -> Iterator[tuple[Layout, list[tuple[Any, ...]]]]:
    """For each case list, the picked ids and rows of lane, position, their numbers, and their statuses."""
    key = "timed" if timed else "cases"
    for digest in readings.order_by(key).values_list(key, flat=True).distinct():
        layout = layout_of(digest)
        part = pick(layout)
        if count := part.stop - part.start:
            numbers = Substr(
                "times" if timed else "errors",
                1 + part.start * NUMBER_BYTES,
                count * NUMBER_BYTES,
                output_field=BinaryField(),
            )
            letters = Substr(Encoded("statuses"), 1 + part.start, count, output_field=BinaryField())
            own, columns = readings.filter(**{key: digest}), ("lane", "position", numbers)
            if timed:
                rows = list(own.values_list(*columns))
            else:
                rows = [(*row, bytes(text).decode()) for *row, text in own.values_list(*columns, letters)]
            yield Layout(layout.ids[part]), rows


def simplified(samples: Sequence[Sample], most: int) -> list[Sample]:
    """The ends, and the samples at which the figure moved. Small moves are dropped, then old ones."""
    for factor in (1, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 10):
        samples = steps(samples, factor)
        if len(samples) <= most:
            break
    return list(samples[-most:])


def in_order(samples: Sequence[Sample]) -> list[Sample]:
    return sorted(samples, key=lambda each: each.position)


def steps(samples: Sequence[Sample], factor: float) -> list[Sample]:
    """The ends, and each sample that is more than `factor` from the last one kept."""
    kept = list(samples[:1])
    for sample in samples[1:-1]:
        if _differs(sample, kept[-1], factor):
            kept.append(sample)
    return [*kept, *samples[1:][-1:]]


def lines(
    branch: Branch, groups: Sequence[dict[str, list[Sample]]], most: int = MOST_POINTS
) -> list[list[Line]]:
    """For each chart, its lines. The points are shared out, and short lines leave theirs to the rest."""
    todo = sorted(
        (
            (steps(in_order(samples), 1), chart, name)
            for chart, group in enumerate(groups)
            for name, samples in group.items()
        ),
        key=lambda each: len(each[0]),
    )
    kept, left = {}, most
    for done, (samples, chart, name) in enumerate(todo):
        kept[chart, name] = simplified(samples, max(4, left // (len(todo) - done)))
        left -= len(kept[chart, name])
    changes = refs_at(branch, (sample.position for samples in kept.values() for sample in samples))
    return [
        [
            Line(
                name,
                [Point(at, _finite(value), status, changes[at]) for at, value, status in kept[chart, name]],
            )
            for name in group
        ]
        for chart, group in enumerate(groups)
    ]


def _differs(one: Sample, other: Sample, factor: float) -> bool:
    if one.status != other.status or one.value is None or other.value is None:
        return one[1:] != other[1:]
    return one.value > other.value * factor or other.value > one.value * factor


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
