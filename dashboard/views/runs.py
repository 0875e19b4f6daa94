from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.queries.refs import refs
from dashboard.insights.queries.waiting import places_of
from dashboard.models import Attempt, Change, Repository, Run
from opcheck.core import report_json
from opcheck.core.report import Status

CASES_A_PAGE = 30
LOG_TAIL = 20_000


@require_safe
def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    visible = Run.objects.filter(setup__repository__in=Repository.objects.visible_to(request.user))
    run = get_object_or_404(visible.select_related("setup__repository", "commit"), pk=pk)
    attempts = list(run.attempts.light().select_related("runner"))
    chosen = next((each.pk for each in attempts if str(each.pk) == request.GET.get("attempt")), run.result_id)
    shown = (run.attempts.filter(pk=chosen) if chosen else run.attempts).last() or Attempt()

    report = StoredReport(shown)
    counts = report.counts
    status, op = request.GET.get("status", ""), request.GET.get("op", "")
    page = Paginator(report.listed(status, op), CASES_A_PAGE).get_page(request.GET.get("page"))
    live = any(attempt.state in Attempt.ACTIVE for attempt in attempts)
    log = shown.log
    context = {
        "repository": run.setup.repository,
        "change": _change_of(run),
        "run": run,
        "attempts": attempts,
        "shown": shown,
        "changes": refs(run.setup.repository, Change.objects.filter(pk__in=run.checks.values("change"))[:20]),
        "judged": run.checks.filter(head=shown.pk).select_related("change__head").first()
        if shown.pk
        else None,
        "place": places_of(run.setup.repository, [run.pk] if live else []).get(run.pk),
        "counts": [(each, counts[each]) for each in Status if counts[each]],
        "status": status,
        "op": op,
        "page": page,
        "cases": report.cases(page).values(),
        "log": log[-LOG_TAIL:],
        "log_is_cut": len(log) > LOG_TAIL,
        "live": live,
    }
    return render(request, "dashboard/run.html", context)


@require_safe
def attempt_log(request: HttpRequest, pk: int) -> HttpResponse:
    return HttpResponse(_attempt(request, pk).log, content_type="text/plain; charset=utf-8")


@require_safe
def attempt_report(request: HttpRequest, pk: int) -> HttpResponse:
    if (report := _attempt(request, pk).report) is None:
        raise Http404
    return HttpResponse(report_json.dumps(report), content_type="application/json")


def _change_of(run: Run) -> Change | None:
    """The one whose head it ran, or one of whose parts."""
    changes = Change.objects.select_related("repository", "pull_request")
    ways = (Q(head=run.commit_id), Q(split__proof__runs=run), Q(split__trace__runs=run))
    return next(filter(None, (changes.filter(way).first() for way in ways)), None)


def _attempt(request: HttpRequest, pk: int) -> Attempt:
    return get_object_or_404(
        Attempt, pk=pk, run__setup__repository__in=Repository.objects.visible_to(request.user)
    )
