"""How numbers, times and names read on the pages."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.queries.refs import MOST_COUNTED, ChangeRef
from dashboard.insights.repro import command_for, log_tail
from dashboard.models import Check
from opcheck.report import Mismatch
from opcheck.timing import Timing

register = template.Library()

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))
_HEADINGS = {
    "regressed": "Regressed",
    "fixed": "Fixed",
    "flaky": "Flaky",
    "muted": "Muted",
    "already_failing": "Already failing before this change",
    "newly_supported": "Newly supported",
    "more_precise": "More precise",
    "bits_changed": "Output bits changed, still within the bound",
}


@register.simple_tag
def badge(state: str) -> SafeString:
    """A verdict, a status or a state. The stylesheet adds a sign, so that colour is never the only cue."""
    return format_html('<span class="badge" data-state="{}">{}</span>', state, state.replace("_", " "))


@register.simple_tag
def sign(state: str) -> SafeString:
    """A badge without its word, where there is no room for one."""
    words = state.replace("_", " ")
    return format_html(
        '<span class="sign" data-state="{0}" role="img" title="{1}" aria-label="{1}"></span>', state, words
    )


@register.simple_tag
def change_square(change: ChangeRef) -> SafeString:
    words = f"{change} {change.title[:140]}: {change.verdict.replace('_', ' ')}"
    return format_html('<a href="{}" data-state="{}" title="{}"></a>', change.url, change.verdict, words)


@register.filter
def op_of(case_id: str) -> str:
    return case_id.partition("/")[0]


@register.filter
def gain(factor: float) -> str:
    return f"{factor - 1:+.0%}" if factor < 3 else f"{factor:.3g}×"


@register.filter
def heading(move: str) -> str:
    return _HEADINGS[move]


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for length, unit in _UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    age = timezone.now() - moment
    words = f"{moment:%Y-%m-%d}"
    if timedelta(0) <= age < timedelta(days=14):
        words = "just now" if age.total_seconds() < 10 else f"{duration(age.total_seconds())} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%F %T %Z}", words
    )


@register.filter
def digits(number: float, count: int = 9) -> str:
    return f"{number:.{count}g}"


@register.filter
def times_the_bound(mismatch: Mismatch) -> str:
    """Empty where a ratio says nothing: the result had to be exact, or is not a number."""
    ratio = mismatch.error / mismatch.bound if mismatch.bound > 0 else math.inf
    if not math.isfinite(ratio):
        return ""
    return f"{ratio:,.0f}×" if 100 <= ratio < 1e6 else f"{ratio:.3g}×"


@register.filter
def size(mismatch: Mismatch) -> int:
    return math.prod(mismatch.shape)


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, key: str, number: int) -> str:
    """This address at another page of one list. `key` is the list's parameter, where a page has several."""
    query = context.request.GET.copy()
    query[key or "page"] = str(number)
    return f"?{query.urlencode()}{f'#{key}' if key else ''}"


@register.filter
def last_lines(text: str, count: int) -> str:
    return log_tail(text, count)


@register.simple_tag
def repro_command(check: Check, case_id: str) -> str:
    reported = StoredReport(check.head).about.target if check.setup.uploaded else ""
    return command_for(check, case_id, reported)


@register.filter
def capped(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"


@register.filter
def of(mapping: Mapping[object, object], key: object) -> object:
    return mapping.get(key)


@register.simple_tag
def change_link(change: ChangeRef, length: int = 140) -> SafeString:
    """Its number and title. A list has many, and an included template costs several times as much."""
    title = change.title if len(change.title) <= length else f"{change.title[: length - 1]}…"
    return format_html(
        '<a class="title" href="{}"><span class="ref">{}</span> {}</a>', change.url, change, title
    )


@register.simple_tag
def line_counts(added: int, deleted: int) -> SafeString:
    return format_html(
        '<span class="added">+{}</span> <span class="deleted">−{}</span>', f"{added:,}", f"{deleted:,}"
    )


@register.simple_tag(takes_context=True)
def link(context: template.RequestContext, name: str, **query: object) -> str:
    """The address of a page of this repository, on this branch. Empty parameters are left out."""
    query = {"branch": context.request.GET.get("branch"), **query}
    given = {key: str(value) for key, value in query.items() if value}
    return f"{_address(name, context['repository'].name)}?{urlencode(given)}".removesuffix("?")


@lru_cache(maxsize=1024)
def _address(route: str, repository: str) -> str:
    return reverse(route, args=[repository])


@register.simple_tag(takes_context=True)
def tab(
    context: template.RequestContext,
    key: str,
    value: object,
    chosen: object,
    label: object = "",
    count: int | None = None,
    keep: str = "",
) -> SafeString:
    """A link that sets one filter in the address, and goes back to the first page."""
    query = context.request.GET.copy()
    for name in {key, "page", "before", "cases"} - {keep}:
        query.pop(name, None)
    if value:
        query[key] = str(value)
    return format_html(
        '<a href="{}"{}>{}{}</a>',
        f"{context.request.path}?{query.urlencode()}".removesuffix("?"),
        SafeString(' aria-current="true"' if value == chosen else ""),
        label or value,
        "" if count is None else format_html(' <span class="count">{}</span>', capped(count)),
    )


@register.filter
def in_words(state: str) -> str:
    return state.replace("_", " ").capitalize()


@register.filter
def axes(mismatch: Mismatch) -> list[tuple[int, int, str, str]]:
    """For each axis: the worst element's index, the length, and where its mark starts and how wide it is."""
    marks = []
    for index, length in zip(mismatch.index, mismatch.shape, strict=False):
        width = max(100 / max(length, 1), 1)
        marks.append((index, length, f"{(100 - width) * index / max(length - 1, 1):.2f}%", f"{width:.2f}%"))
    return marks


@register.filter
def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs"


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "" if share is None else f"{share:.{decimals}%}"


@register.filter
def ends(items: list[object], most: int) -> list[object]:
    return items if len(items) <= most else items[: most // 2] + items[-most // 2 :]


@register.filter
def time_change(timing: Timing) -> str:
    return f"{timing.head_seconds / timing.base_seconds - 1:+.0%}" if timing.base_seconds else ""
