"""Parts of the pages that have a row or a column for each op. Over hundreds, a template is too slow."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote_plus

from django import template
from django.template.loader import get_template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

from dashboard.insights.queries.ops import OpState
from dashboard.models import OpSummary, Run
from opcheck.grouping import by_family

register = template.Library()

_INHERITED = SafeString(
    ' <span class="tag" title="It ran the code of the target that the adapter extends">inherited</span>'
)
_NOT_CHECKED = SafeString(' <span class="tag">not checked</span>')
_STATES = ("failing", "imprecise", "pass", "unchecked")


class _Row(NamedTuple):
    op: str
    html: str
    states: Sequence[str]
    """One for each variant."""
    moved: bool = False


@dataclass(frozen=True)
class Family:
    """Its ops' rows in three parts, each with their number."""

    title: str
    tally: SafeString
    notable: tuple[SafeString, int]
    working: tuple[SafeString, int]
    unchecked: tuple[SafeString, int]

    @property
    def size(self) -> int:
        return self.notable[1] + self.working[1] + self.unchecked[1]


@register.simple_tag
def op_headings(ops: Iterable[str], charts: str) -> SafeString:
    return SafeString("".join(f'<th scope="col">{_chart_link(charts, op, "{}")}</th>' for op in ops))


@register.simple_tag
def table_head(first: str, *others: str | Sequence[str], numbers: bool = False) -> SafeString:
    """Every family's tables repeat it. A list stands for its items."""
    titles = (title for each in others for title in ([each] if isinstance(each, str) else each))
    cell = '<th class="number">{}</th>' if numbers else "<th>{}</th>"
    return format_html(
        "<thead><tr><th>{}</th>{}</tr></thead>", first, format_html_join("", cell, zip(titles))
    )


@register.simple_tag
def op_families(ops: Iterable[OpState], variants: Sequence[str], charts: str) -> list[Family]:
    shifts = get_template("insights/parts/shifts.html")
    steady = shifts.render()

    def row(op: OpState) -> _Row:
        shifted = bool(op.slower or op.less_exact)
        worse = f' <strong class="bad small">{op.worse} got worse</strong>' if op.worse else ""
        html = (
            f"<tr><td>{_chart_link(charts, op.name, '<code>{}</code>')}{_INHERITED * op.inherited}"
            f"{worse}{_outdated(op)}</td>"
            f"{''.join([_badge(cell.state, cell.count) for cell in op.cells])}"
            f"{shifts.render({'op': op}) if shifted else steady}</tr>"
        )
        return _Row(op.name, html, [cell.state for cell in op.cells], shifted or bool(op.worse))

    return _families(map(row, ops), variants)


@register.simple_tag
def summary_families(run: Run, address: str) -> list[Family]:
    columns = ("op", "passed", "imprecise", "failing", "unsupported", "skipped", "inherited")
    rows = OpSummary.objects.filter(run=run).values_list(*columns)
    start = f'<tr><td class="grow"><a href="{escape(address)}?op='
    summaries = ((row[0], *_summary(*row)) for row in rows)
    return _families((_Row(op, start + html, [state]) for op, html, state in summaries), [""])


def _outdated(op: OpState) -> str:
    if not op.last_run:
        return ""
    return format_html(
        ' <span class="tag">{} not run since <a href="{}">{}</a></span>',
        op.outdated,
        op.last_run.url,
        op.last_run,
    )


def _families(rows: Iterable[_Row], variants: Sequence[str]) -> list[Family]:
    families = []
    for title, own in by_family(rows, attrgetter("op")).items():
        parts: tuple[list[str], ...] = [], [], []
        for row in sorted(own, key=lambda row: not row.moved):
            idle = row.states.count("unchecked") == len(variants)
            parts[0 if row.moved or "failing" in row.states else 2 if idle else 1].append(row.html)
        columns = zip(*(row.states for row in own), strict=True)
        tally = "".join(map(_tally, variants if len(variants) > 1 else [""], columns))
        notable, working, unchecked = ((SafeString("".join(part)), len(part)) for part in parts)
        families.append(Family(title, SafeString(tally), notable, working, unchecked))
    return families


def _tally(variant: str, states: Sequence[str]) -> str:
    counts = Counter(states)
    badges = " ".join(_counted(state, counts[state]) for state in _STATES if counts[state])
    return f'<span class="tally">{escape(variant)} {badges}</span>'


@lru_cache(maxsize=4096)
def _summary(
    op: str, passed: int, imprecise: int, failing: int, unsupported: int, skipped: int, inherited: bool
) -> tuple[str, str]:
    """With the op's state."""
    tag = _INHERITED if inherited else "" if passed + imprecise + failing else _NOT_CHECKED
    counts = [(passed, ""), (imprecise, ""), (failing, " bad" * bool(failing))]
    counts += [(unsupported, " quiet"), (skipped, " quiet")]
    cells = "".join(f'<td class="number{style}">{count or "·"}</td>' for count, style in counts)
    state = "failing" if failing else "unchecked" if tag else "imprecise" if imprecise else "pass"
    return f'{quote_plus(op)}#cases"><code>{escape(op)}</code></a>{tag}</td>{cells}</tr>', state


@lru_cache(maxsize=4096)
def _chart_link(charts: str, op: str, form: str) -> SafeString:
    address = f"{charts}{'&' if '?' in charts else '?'}op={quote_plus(op)}"
    return format_html('<a href="{}">{}</a>', address, format_html(form, op or "(none)"))


@lru_cache(maxsize=1024)
def _badge(state: str, count: int) -> str:
    return f"<td>{_counted(state, count)}</td>"


@lru_cache(maxsize=1024)
def _counted(state: str, count: int) -> SafeString:
    words = f"{count or ''} {'not checked' if state == 'unchecked' else state}".strip()
    return format_html('<span class="badge" data-state="{}">{}</span>', state, words)
