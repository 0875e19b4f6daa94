"""Links between the pages."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.insights.queries.refs import ChangeRef
from dashboard.models import Change, Repository
from dashboard.pages import side_branch
from dashboard.templatetags.display import capped

register = template.Library()


@register.simple_tag
def change_link(change: ChangeRef, length: int = 140) -> SafeString:
    """Its number and title. A list has many, and an included template costs several times as much."""
    title = change.title if len(change.title) <= length else f"{change.title[: length - 1]}…"
    return format_html(
        '<a class="title" href="{}"><span class="ref">{}</span> {}</a>', change.url, change, title
    )


@register.simple_tag
def change_square(change: ChangeRef) -> SafeString:
    words = f"{change} {change.title[:140]}: {change.state.replace('_', ' ')}"
    return format_html('<a href="{}" data-state="{}" title="{}"></a>', change.url, change.state, words)


@register.simple_tag(takes_context=True)
def link(context: template.RequestContext, name: str, **query: object) -> str:
    """The address of a page of this repository, on this branch. Empty parameters are left out."""
    return address_of(name, context["repository"], {"branch": branch_in(context), **query})


def address_of(route: str, repository: Repository, query: Mapping[str, object]) -> str:
    given = {key: str(value) for key, value in query.items() if value}
    return f"{_address(route, repository.name)}?{urlencode(given)}".removesuffix("?")


@register.simple_tag
def side_branch_of(change: Change) -> str:
    """The branch that it is on or bound for, unless that goes without saying."""
    if change.repository.branches.count() < 2:
        return ""
    bound_for = [change.pull_request.base_branch] if change.pull_request else []
    placed = list(change.placements.values_list("branch__name", flat=True))
    return side_branch(change.repository, placed or bound_for)


def branch_in(context: template.RequestContext) -> str:
    """The branch that the page is about, unless that goes without saying."""
    return str(context.get("side_branch") or context.request.GET.get("branch", ""))


@lru_cache(maxsize=1024)
def _address(route: str, repository: str) -> str:
    return reverse(route, args=[repository])


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, key: str, number: int) -> str:
    """This address at another page of one list. `key` is the list's parameter, where a page has several."""
    query = context.request.GET.copy()
    query[key or "page"] = str(number)
    return f"?{query.urlencode()}{f'#{key}' if key else ''}"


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
