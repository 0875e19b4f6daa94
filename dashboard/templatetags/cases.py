"""How a case's result reads on the pages."""

import math

from django import template

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.repro import command_for, log_tail
from dashboard.models import Check
from opcheck.core.report import Mismatch
from opcheck.core.timing import Timing

register = template.Library()

_HEADINGS = {
    "regressed": "Regressed",
    "fixed": "Fixed",
    "flaky": "Flaky",
    "muted": "Muted",
    "not_checked": "Not checked",
    "fails_otherwise": "Failed before too, and now in another way",
    "already_failing": "Already failing before this change",
    "newly_supported": "Newly supported",
    "more_precise": "More precise",
    "results_changed": "Results changed",
    "bits_changed": "Output bits changed, still within the bound",
}


@register.filter
def op_of(case_id: str) -> str:
    return case_id.partition("/")[0]


@register.filter
def heading(move: str) -> str:
    return _HEADINGS[move]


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


@register.filter
def axes(mismatch: Mismatch) -> list[tuple[int, int, str, str]]:
    """For each axis: the worst element's index, the length, and where its mark starts and how wide it is."""
    marks = []
    for index, length in zip(mismatch.index, mismatch.shape, strict=False):
        width = max(100 / max(length, 1), 1)
        marks.append((index, length, f"{(100 - width) * index / max(length - 1, 1):.2f}%", f"{width:.2f}%"))
    return marks


@register.filter
def last_lines(text: str, count: int) -> str:
    return log_tail(text, count)


@register.simple_tag
def repro_command(check: Check, case_id: str) -> str:
    reported = StoredReport(check.head).about.target if check.setup.uploaded else ""
    return command_for(check, case_id, reported)


@register.filter
def time_change(timing: Timing) -> str:
    return f"{timing.head_seconds / timing.base_seconds - 1:+.0%}" if timing.base_seconds else ""
