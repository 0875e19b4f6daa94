"""Parts of the pages that have a row or a column for each op. Over hundreds, a template is too slow."""

from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote_plus

from django import template
from django.template.loader import get_template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from dashboard.insights.queries.grid import Cell
from dashboard.insights.queries.ops import OpState
from dashboard.models import OpSummary, Run

register = template.Library()

_INHERITED = SafeString(
    ' <span class="tag" title="It ran the code of the target that the adapter extends">inherited</span>'
)
_NOT_CHECKED = SafeString(' <span class="tag">not checked</span>')


@register.simple_tag
def op_headings(ops: Iterable[str], charts: str) -> SafeString:
    return SafeString("".join(f'<th scope="col">{_chart_link(charts, op, "{}")}</th>' for op in ops))


@register.simple_tag
def op_rows(ops: Iterable[OpState], charts: str) -> SafeString:
    shifts = get_template("insights/parts/shifts.html")
    steady = shifts.render()
    return SafeString(
        "".join(
            f"<tr><td>{_chart_link(charts, op.name, '<code>{}</code>')}{_INHERITED * op.inherited}</td>"
            f"{''.join(map(_badge, op.cells))}"
            f"{shifts.render({'op': op}) if op.slower or op.less_exact else steady}</tr>"
            for op in ops
        )
    )


@register.simple_tag
def summary_rows(run: Run, address: str) -> SafeString:
    columns = ("op", "passed", "imprecise", "failing", "unsupported", "skipped", "inherited")
    rows = OpSummary.objects.filter(run=run).values_list(*columns)
    start = f'<tr><td class="grow"><a href="{escape(address)}?op='
    return SafeString("".join(start + _summary(*row) for row in rows))


@lru_cache(maxsize=4096)
def _summary(
    op: str, passed: int, imprecise: int, failing: int, unsupported: int, skipped: int, inherited: bool
) -> str:
    tag = _INHERITED if inherited else "" if passed + imprecise + failing else _NOT_CHECKED
    counts = [(passed, ""), (imprecise, ""), (failing, " bad" * bool(failing))]
    counts += [(unsupported, " quiet"), (skipped, " quiet")]
    cells = "".join(f'<td class="number{style}">{count or "·"}</td>' for count, style in counts)
    return f'{quote_plus(op)}#cases"><code>{escape(op)}</code></a>{tag}</td>{cells}</tr>'


@lru_cache(maxsize=4096)
def _chart_link(charts: str, op: str, form: str) -> SafeString:
    address = f"{charts}{'&' if '?' in charts else '?'}op={quote_plus(op)}"
    return format_html('<a href="{}">{}</a>', address, format_html(form, op or "(none)"))


@lru_cache(maxsize=1024)
def _badge(cell: Cell) -> SafeString:
    words = f"{cell.count} {cell.state}" if cell.count else cell.state
    return format_html('<td><span class="badge" data-state="{}">{}</span></td>', cell.state, words)
