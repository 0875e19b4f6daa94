"""Case lists, stored once and kept in memory."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache

from dashboard.insights.models import CaseList, Reading
from dashboard.insights.packing import STATUSES, Layout
from opcheck.core.report import Status


def store_layout(ids: Iterable[str]) -> Layout:
    layout = Layout(tuple(sorted(ids)))
    if not CaseList.objects.filter(pk=layout.digest).exists():
        CaseList.objects.bulk_create([CaseList(layout.digest, "\n".join(layout.ids))], ignore_conflicts=True)
    return layout


@lru_cache(maxsize=64)
def layout_of(digest: str) -> Layout:
    ids = CaseList.objects.get(pk=digest).ids
    return Layout(tuple(ids.split("\n") if ids else ()))


@lru_cache(maxsize=16)
def union_of(digests: frozenset[str]) -> Layout:
    layouts = [layout_of(digest) for digest in digests]
    largest = max(layouts, key=lambda each: len(each.ids))
    ids = set(largest.ids).union(*(each.ids for each in layouts)) if len(layouts) > 1 else largest.ids
    return largest if len(ids) == len(largest.ids) else Layout(tuple(sorted(ids)))


@lru_cache(maxsize=64)
def shared_places(one: frozenset[str], other: frozenset[str]) -> tuple[Sequence[int], Sequence[int]]:
    """Where the ids that two unions share stand in each. A range stands for all of a union."""
    layouts = union_of(one), union_of(other)
    shared = set(layouts[0].ids).intersection(layouts[1].ids)
    first, second = (
        range(len(shared))
        if len(shared) == len(each.ids)
        else array("L", (place for place, id in enumerate(each.ids) if id in shared))
        for each in layouts
    )
    return first, second


def statuses_of(reading: Reading) -> dict[str, Status]:
    ids = layout_of(reading.cases_id).ids
    return dict(zip(ids, map(STATUSES.__getitem__, reading.statuses), strict=True))
