from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from dashboard.insights.charts import error_chart, time_chart
from dashboard.insights.queries.ops import LOOKBACK, op_history, op_list
from dashboard.insights.queries.series import SPANS
from dashboard.models import Branch
from dashboard.pages import branch_page, number_in, render_branch

CASES_A_PAGE = 30


def span_in(request: HttpRequest) -> int:
    return span if (span := number_in(request, "span")) in SPANS else SPANS[1]


@branch_page
def op_list_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    return render_branch(request, branch, "insights/ops.html", found=op_list(branch), lookback=LOOKBACK)


@branch_page
def op_charts(request: HttpRequest, branch: Branch) -> HttpResponse:
    op, dtype, variant = (request.GET.get(key, "").strip() for key in ("op", "dtype", "variant"))
    span = span_in(request)
    found = op_history(branch, op, dtype, variant, span, number_in(request, "before"))
    if found is None:
        return render_branch(request, branch, "insights/missing.html", 404, what="op", name=op)
    return render_branch(
        request,
        branch,
        "insights/op.html",
        found=found,
        dtype=dtype,
        variant=variant if variant in found.variants else "",
        span=span,
        spans=SPANS,
        page=Paginator(found.unwell, CASES_A_PAGE).get_page(request.GET.get("cases")),
        errors=[error_chart(f"{plot.dtype} {plot.label}".strip(), plot.lines) for plot in found.errors],
        times=[time_chart(f"{plot.dtype} {plot.label}", plot.lines) for plot in found.times],
    )
