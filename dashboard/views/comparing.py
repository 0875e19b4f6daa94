from collections import Counter
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from dashboard.insights.queries.comparing import SPEED_FACTOR, Ambiguity, Difference, Meaning, difference
from dashboard.insights.queries.obstacles import Cause
from dashboard.insights.queries.overview import last_judged
from dashboard.insights.queries.points import TAGS, find_point, tags_of
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch
from dashboard.pages import branch_page, render_branch

CASES_A_PAGE = 50
TAGS_OFFERED = 30
SPANS_OFFERED = (10, 100, 1000)


@branch_page
def compare_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    repository = branch.repository
    typed = [request.GET.get("base", "").strip(), request.GET.get("head", "").strip() or branch.name]
    if not typed[0]:
        return render_branch(request, branch, "insights/compare.html", **_suggestions(branch))
    base, head = (find_point(repository, each) for each in typed)
    if base is None or head is None:
        return render_branch(request, branch, "insights/compare.html", 404, unknown=typed[base is not None])
    found = difference(repository, base, head)
    counts, move = Counter(case.move for case in found.cases), request.GET.get("move", "")
    cases = [case for case in found.cases if move not in counts or case.move == move]
    return render_branch(
        request,
        branch,
        "insights/compare.html",
        found=found,
        nearest=_nearest(found),
        choices=[(each, _choices(request, each)) for each in found.ambiguities],
        live=any(each.cause is Cause.PENDING for each in found.obstacles),
        counts=dict(counts),
        move=move if move in counts else "",
        page=Paginator(cases, CASES_A_PAGE).get_page(request.GET.get("page")),
        speed_noise=SPEED_FACTOR - 1,
    )


def _choices(request: HttpRequest, ambiguity: Ambiguity) -> list[tuple[Meaning, str]]:
    """Each other meaning, with the query that compares it instead."""
    query = request.GET.dict()
    return [(each, urlencode(query | {ambiguity.side: each.name})) for each in ambiguity.others]


def _nearest(found: Difference) -> list[ChangeRef]:
    """Two changes with results to offer instead, where the two that were named cannot be compared."""
    stand_ins = {each.change: each.nearest for each in found.obstacles if each.change}
    base, head = (stand_ins.get(each, each) for each in (found.base, found.head))
    return [base, head] if stand_ins and not found.sides and base and head and base != head else []


def _suggestions(branch: Branch) -> dict[str, Any]:
    tags, end = tags_of(branch.repository, TAGS_OFFERED), last_judged(branch) or branch.length - 1
    first = branch.verdicts.order_by("position").values_list("position", flat=True).first() or 0
    starts = sorted({max(first, end - span) for span in SPANS_OFFERED} - {end}, reverse=True)
    changes = refs_at(branch, [end, *starts])
    offers = [(f"{older} → {newer}", TAGS + older, TAGS + newer) for newer, older in pairwise(tags[:4])]
    offers += [(f"The last {end - at:,} changes", changes[at].sha, changes[end].sha) for at in starts]
    return {"tags": tags, "offers": offers}
