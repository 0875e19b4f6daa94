"""How numbers, times and names read on the pages."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.insights.queries.refs import MOST_COUNTED

register = template.Library()

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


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


@register.filter
def gain(factor: float) -> str:
    return f"{factor - 1:+.0%}" if factor < 3 else f"{factor:.3g}×"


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
def capped(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"


@register.filter
def of(mapping: Mapping[object, object], key: object) -> object:
    return mapping.get(key)


@register.simple_tag
def line_counts(added: int, deleted: int) -> SafeString:
    return format_html(
        '<span class="added">+{}</span> <span class="deleted">−{}</span>', f"{added:,}", f"{deleted:,}"
    )


@register.filter
def in_words(state: str) -> str:
    return state.replace("_", " ").capitalize()


@register.filter
def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs"


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "" if share is None else f"{share:.{decimals}%}"


@register.filter
def ends(items: list[object], most: int) -> list[object]:
    return items if len(items) <= most else items[: most // 2] + items[-most // 2 :]
