"""Case lists, stored once and kept in memory."""

from collections.abc import Iterable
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


def statuses_of(reading: Reading) -> dict[str, Status]:
    ids = layout_of(reading.cases_id).ids
    return dict(zip(ids, map(STATUSES.__getitem__, reading.statuses), strict=True))
