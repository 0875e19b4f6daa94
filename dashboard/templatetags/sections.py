"""A repository's row of tabs."""

from django import template
from django.urls import reverse

from dashboard.models import Repository
from dashboard.templatetags.links import branch_in

register = template.Library()

# Each tab's label, and the names of the routes under it. The first is where it leads.
_SECTIONS = {
    "Overview": ["overview"],
    "Grid": ["grid"],
    "Changes": [
        "changes",
        "change",
        "file_diff",
        "moved_cases",
        "run",
        "split",
        "split_part",
        "part_notes",
        "change_triage",
    ],
    "Open PRs": ["pull_requests", "pull_request"],
    "Inbox": ["inbox"],
    "Ops": ["ops", "op_charts", "case"],
    "Coverage": ["coverage", "coverage_trends", "coverage_compare", "coverage_unresolved", "op"],
    "Compare": ["compare"],
    "Flaky": ["flaky", "mute_case"],
    "Follow-ups": ["followups", "followup"],
    "Lineage": ["lineage"],
}
_BY_BRANCH = {"overview", "grid", "changes", "ops", "compare"}


@register.simple_tag(takes_context=True)
def sections(context: template.RequestContext, repository: Repository) -> list[tuple[str, str, bool]]:
    """Each one's label, its address, and whether this page is in it."""
    request = context.request
    here = request.resolver_match.url_name if request.resolver_match else None
    query = {"branch": branch} if (branch := branch_in(context)) else None
    return [
        (
            label,
            reverse(to, args=[repository.name], query=query if to in _BY_BRANCH else None),
            here in (to, *more),
        )
        for label, (to, *more) in _SECTIONS.items()
    ]
