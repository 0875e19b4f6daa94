"""How numbers, times and names read on the pages."""

import math
import shlex
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.models import Check
from opcheck.report import Mismatch
from opcheck.selection import Tier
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
    return "\n".join(line[:500] for line in text.splitlines()[-count:])


@register.simple_tag
def repro_command(check: Check, case_id: str) -> str:
    recipe = check.setup.recipe
    uploaded_target = check.head.report.target if recipe.upload and check.head and check.head.report else ""
    # No script can hold a large case's tensors.
    command = ["run", "--tier", "large", "-k"] if check.tier == Tier.LARGE else ["repro"]
    words = ["opcheck", *command, case_id, "--target", recipe.target or uploaded_target or "ADAPTER.py"]
    if recipe.backend != "cpu":
        words += ["--device", recipe.backend]
    if recipe.mode != "eager":
        words += ["--mode", recipe.mode]
    if not (recipe.wheel or recipe.build or recipe.upload):
        words += ["--path", recipe.import_from]
    return shlex.join(words)


@register.filter
def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs"


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


@register.filter
def time_change(timing: Timing) -> str:
    return f"{timing.head_seconds / timing.base_seconds - 1:+.0%}" if timing.base_seconds else ""
