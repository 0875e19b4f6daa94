"""A repository's four tabs, and the row of pages under each."""

from dataclasses import dataclass

from django import template

from dashboard.models import Change, PullRequest, Repository
from dashboard.templatetags.links import address_of, branch_in

register = template.Library()

Link = tuple[str, str, bool]
"""A label, an address, and whether the reader is there."""


@dataclass(frozen=True)
class Page:
    label: str
    route: str
    branch_key: str = ""
    """The parameter that keeps it on a branch, if it has one."""
    below: tuple[str, ...] = ()
    """The routes of the pages that it leads to."""

    def address(self, repository: Repository, branch: str) -> str:
        return address_of(self.route, repository, {self.branch_key: branch} if self.branch_key else {})


_OPEN_PULLS = Page("Open PRs", "pull_requests", below=("pull_request",))
_CHANGES = Page("Changes", "changes", "branch", below=("run",))
# A tab leads to its first page.
_SECTIONS = {
    "Results": (
        Page("Overview", "overview", "branch", below=("setup",)),
        Page("Grid", "grid", "branch"),
        Page("Flaky", "flaky", below=("mute_case",)),
    ),
    "Pull requests": (
        _OPEN_PULLS,
        Page("Inbox", "inbox"),
        Page("Follow-ups", "followups", below=("followup",)),
    ),
    "Ops and coverage": (
        Page("Ops", "ops", "branch", below=("op_charts", "case")),
        Page(
            "Coverage", "coverage", "at", ("coverage_trends", "coverage_compare", "coverage_unresolved", "op")
        ),
    ),
    "History": (_CHANGES, Page("Compare", "compare", "branch"), Page("Lineage", "lineage")),
}


@register.simple_tag(takes_context=True)
def sections(context: template.RequestContext, repository: Repository) -> list[Link]:
    here, branch = _page_of(context), branch_in(context)
    return [(label, own[0].address(repository, branch), here in own) for label, own in _SECTIONS.items()]


@register.simple_tag(takes_context=True)
def pages_under(context: template.RequestContext, repository: Repository, section: str) -> list[Link]:
    here, branch = _page_of(context), branch_in(context)
    return [(each.label, each.address(repository, branch), each is here) for each in _SECTIONS[section]]


def _page_of(context: template.RequestContext) -> Page | None:
    """Whatever is about one change stands under the list that has that change."""
    if isinstance(change := context.get("change"), Change):
        pull = change.pull_request
        return _OPEN_PULLS if pull and pull.state == PullRequest.State.OPEN else _CHANGES
    route = context.request.resolver_match.url_name if context.request.resolver_match else None
    pages = (each for own in _SECTIONS.values() for each in own)
    return next((each for each in pages if route in (each.route, *each.below)), None)
