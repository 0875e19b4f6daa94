from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from dashboard.insights.charts import error_chart
from dashboard.insights.queries.cases import CaseStory, case_story
from dashboard.insights.queries.points import find_point
from dashboard.insights.queries.series import SPANS
from dashboard.insights.repro import script_for
from dashboard.models import Branch, Check
from dashboard.pages import branch_page, number_in, render_branch, side_branch
from dashboard.views.ops import span_in
from opcheck.core.errors import BadInput


@branch_page
def case_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    story, branch = _story(request, branch)
    if story is None:
        return render_branch(
            request, branch, "insights/missing.html", 404, what="case", name=request.GET.get("id")
        )
    drawn = any(line.points for line in story.errors)
    return render_branch(
        request,
        branch,
        "insights/case.html",
        side_branch=side_branch(branch.repository, [branch.name]),
        story=story,
        result=story.result,
        chart=error_chart("Error against the bound", story.errors, wide=True) if drawn else None,
        span=span_in(request),
        spans=SPANS,
        live=any(each.state == "searching" for each in story.bisections),
    )


@branch_page
def case_script(request: HttpRequest, branch: Branch) -> HttpResponse:
    story, _ = _story(request, branch)
    if story is None or not story.has_script:
        raise Http404
    try:
        script = script_for(Check.objects.select_related("setup").get(pk=story.check), story.result)
    except BadInput as error:
        return HttpResponse(f"{error}\n", content_type="text/plain; charset=utf-8", status=404)
    headers = {"Content-Disposition": content_disposition_header(True, "repro.py")}
    return HttpResponse(script, content_type="text/x-python; charset=utf-8", headers=headers)


def _story(request: HttpRequest, branch: Branch) -> tuple[CaseStory | None, Branch]:
    """With its branch, which is that of the change that `?at=` names."""
    id, variant, at = (request.GET.get(key, "").strip() for key in ("id", "variant", "at"))
    point = find_point(branch.repository, at) if at else None
    if at and point is None:
        return None, branch
    if point and point.place:
        branch = point.place.branch
    return case_story(branch, id, variant, point, span_in(request), number_in(request, "before")), branch
