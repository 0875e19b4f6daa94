from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.coverage.card import Card, card_of
from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.coverage.models import Assessment
from dashboard.coverage.overview_card import coverage_card
from dashboard.coverage.snapshots import Square
from dashboard.models import Change, Repository
from opcheck.registry.cells import DEVICES

register = template.Library()
register.simple_tag(coverage_card)

_WORDS = {
    "loosened": "tested, with a wider tolerance",
    "skipped": "its tests are skipped",
    "unchecked": "not tried",
}


@register.simple_tag
def stored_card(change: Change) -> Card | None:
    if assessment := Assessment.objects.filter(change=change).first():
        assessment.change = change
        return card_of(assessment)
    return None


@register.simple_tag
def source_link(repository: Repository, sha: str, path: str, line: int = 0) -> SafeString:
    text = format_html("<code>{}</code>", f"{path}:{line}" if line else path)
    if not (url := repository.github_url):
        return text
    return format_html('<a href="{}/blob/{}/{}#L{}">{}</a>', url, sha, quote(path), line or 1, text)


@register.filter
def short(dtype: str) -> str:
    for long, brief in (("float8_", ""), ("float", "f"), ("complex", "c"), ("uint", "u"), ("int", "i")):
        dtype = dtype.replace(long, brief)
    return dtype


@register.filter
def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: rank(name, (*DEVICES, *DTYPES)))


@register.filter
def in_words(state: str) -> str:
    return _WORDS.get(state, state)


@register.filter
def as_cells(squares: Iterable[tuple[Square, str, bool]]) -> SafeString:
    """A row of the map. A template would take a fifth of a second over a page of them."""
    cells, last_device = [], ""
    for square, state, marked in squares:
        cells.append(_cell(square, state, marked, first=square[0] != last_device))
        last_device = square[0]
    return SafeString("".join(cells))


@lru_cache(maxsize=4096)
def _cell(square: Square, state: str, marked: bool, first: bool) -> SafeString:
    classes = f"{state}{' first' * first}{' marked' * marked}"
    title = format_html(' title="{} {}: {}"', *square, in_words(state)) if state else ""
    return format_html('<td class="{}"{}></td>', classes, title)
