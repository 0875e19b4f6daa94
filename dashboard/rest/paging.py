"""Lists, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Field, Schema

MOST_ITEMS = 200
Item = TypeVar("Item")
Answer = TypeVar("Answer", bound=Any)
Row = TypeVar("Row", bound=Model)


class Page(Schema, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The address of the next page, if there is one.")


@dataclass(frozen=True)
class Slice(Generic[Item]):
    """What a view returns for a `Page`."""

    items: Sequence[Item]
    next: str | None

    def shaped(self, shape: Callable[[Item], Any]) -> "Slice[Any]":
        return Slice([shape(item) for item in self.items], self.next)


class Paging(Schema):
    limit: int = Field(50, ge=1, le=MOST_ITEMS)
    cursor: int | None = Field(None, ge=0, lt=2**62, description="Comes with `next`.")

    def newest_first(self, request: HttpRequest, rows: QuerySet[Row], key: str = "pk") -> Slice[Row]:
        """By a unique, rising key: a late page costs no more than the first, and new rows shift nothing."""
        if self.cursor is not None:
            rows = rows.filter(**{f"{key}__lt": self.cursor})
        found = list(rows.order_by(f"-{key}")[: self.limit + 1])
        return self._slice(request, found, lambda last: getattr(last, key))

    def in_order(self, request: HttpRequest, items: Sequence[Item] | QuerySet[Any, Item]) -> Slice[Item]:
        start = self.cursor or 0
        return self._slice(request, list(items[start : start + self.limit + 1]), lambda _: start + self.limit)

    def _slice(self, request: HttpRequest, found: list[Item], cursor: Callable[[Item], int]) -> Slice[Item]:
        if len(found) <= self.limit:
            return Slice(found, None)
        return Slice(found[:-1], _address_at(request, cursor(found[-2])))


class PagingOnRequest(Schema):
    """For a reply that is whole by default. It keeps its form, so the next page is named in a header."""

    limit: int | None = Field(None, ge=1, le=MOST_ITEMS, description="Cuts each long list to a page.")
    cursor: int = Field(0, ge=0, lt=2**62, description="Comes with the header `Link`.")

    def cut(self, request: HttpRequest, response: HttpResponse, answer: Answer, *lists: str) -> Answer:
        """`answer` is a dataclass, and `lists` name its fields."""
        if self.limit is None:
            return answer
        stop = self.cursor + self.limit
        if any(len(getattr(answer, name)) > stop for name in lists):
            response["Link"] = f'<{_address_at(request, stop)}>; rel="next"'
        return replace(answer, **{name: getattr(answer, name)[self.cursor : stop] for name in lists})


def _address_at(request: HttpRequest, cursor: int) -> str:
    query = request.GET.copy()
    query["cursor"] = str(cursor)
    return request.build_absolute_uri(f"?{query.urlencode()}")
