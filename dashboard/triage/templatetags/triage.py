from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from changes.reviews.checks import Mark
from changes.reviews.drift import Drift
from changes.reviews.waiting import Party, Reason
from dashboard.models import Change
from dashboard.splits.models import Part, parts_of
from dashboard.triage.bases import basis_of
from dashboard.triage.briefs import Brief, brief_of
from dashboard.triage.models import Standing
from dashboard.triage.overview_card import triage_card
from dashboard.triage.wording import DRIFTS, MARKS

register = template.Library()
register.simple_tag(triage_card)

# The stylesheet's states that have the right colour and sign.
_LOOKS: dict[str, str] = {
    Mark.NEW: "failed",
    Mark.GATE: "inconclusive",
    Mark.RUNNING: "pending",
    Mark.PASSED: "pass",
    Drift.NONE: "pass",
    Drift.REBASED: "pass",
    Drift.EDITED: "imprecise",
    Drift.UNKNOWN: "inconclusive",
    Party.REVIEWER: "running",
    Party.MERGE: "pass",
    Party.CI: "pending",
}


@register.simple_tag
def stored_brief(change: Change) -> Brief:
    return brief_of(change)


@register.filter
def is_stale(brief: Brief) -> bool:
    return not (brief.reading and basis_of(brief.change).holds_for(brief.reading))


@register.filter
def parts_with_reviewers(brief: Brief) -> list[tuple[Part, object]]:
    reviewers = brief.routing.part_reviewers if brief.routing else ()
    parts = parts_of(brief.change).only("split", "number", "title") if reviewers else ()
    return list(zip(parts, reviewers, strict=False))


@register.simple_tag
def triage_badge(state: str) -> SafeString:
    """For a check's mark, a review's drift, or whom a pull request waits for."""
    words = MARKS.get(state) or DRIFTS.get(state) or party_name(state)
    return format_html('<span class="badge" data-state="{}">{}</span>', _LOOKS.get(state, ""), words)


@register.filter
def look(standing: Standing) -> str:
    return "" if standing.reason == Reason.UNCHECKED else _LOOKS.get(standing.waits_for, "")


@register.filter
def party_name(party: str) -> str:
    return "CI" if party == Party.CI else party.capitalize()


@register.filter
def with_code(message: str) -> SafeString:
    """A finding's message, which quotes code between backticks."""
    pieces = enumerate(map(escape, message.split("`")))
    return mark_safe("".join(f"<code>{piece}</code>" if index % 2 else piece for index, piece in pieces))


@register.filter
def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each with its CSS class."""
    classes = {"+": "added", "-": "deleted", "@": "quiet", "d": "quiet"}
    lines = (line for line in diff.split("\n") if not line.startswith("index "))
    return [(classes.get(line[:1], ""), line) for line in lines]
