from django import template
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.models import Change
from dashboard.splits.asking import is_huge, limits_of
from dashboard.splits.models import Split
from dashboard.splits.on_demand import split_for
from dashboard.splits.outcomes import Culprit, StepState, count_proven, culprits_of, proof_of
from dashboard.splits.overview_card import split_card

register = template.Library()
register.simple_tag(split_card)

# The stylesheet's state that has the right colour and sign, and the words.
_LOOKS = {
    StepState.PROVEN: ("pass", "proven"),
    StepState.REGRESSES: ("warning", "regresses"),
    StepState.FAILS: ("failed", "fails"),
    StepState.UNKNOWN: ("inconclusive", "no answer"),
    StepState.PENDING: ("pending", "being proven"),
    StepState.NOT_RUN: ("not_run", "not proven"),
}


@register.simple_tag
def split_if_huge(change: Change, request: HttpRequest | None = None) -> Split | None:
    """Old history is split the first time that somebody looks."""
    if not is_huge(change, limits_of(change.repository)):
        return None
    return split_for(request, change)


@register.simple_tag
def culprits(change: Change) -> list[Culprit]:
    return culprits_of(change)


@register.filter
def proven_parts(split: Split) -> int:
    proof = proof_of(split)
    return count_proven(split.parts.only("split", "tree"), proof) if proof else 0


@register.simple_tag
def proof_badge(state: StepState) -> SafeString:
    return format_html('<span class="badge" data-state="{}">{}</span>', *_LOOKS[state])


@register.filter
def look(state: StepState) -> str:
    return _LOOKS[state][0]


@register.filter
def in_words(state: StepState) -> str:
    return _LOOKS[state][1]


@register.filter
def hue(topic: int) -> int:
    """Steps of the golden angle keep neighbouring topics far apart, however many there are."""
    return round(250 + 137.5 * topic) % 360
