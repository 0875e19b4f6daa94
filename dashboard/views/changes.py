import re

from django.core.paginator import Paginator
from django.db.models import Count, Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.history import Kind
from dashboard.judging.findings import findings
from dashboard.models import Attempt, Change, Check, Commit, Diff, Repository, Run
from opcheck.verdict import Move, Verdict

CASES_SHOWN = 20
CASES_A_PAGE = 100
FILES_A_PAGE = 300
COMMITS_A_PAGE = 100


@require_safe
def change_detail(request: HttpRequest, name: str, sha: str) -> HttpResponse:
    repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
    if not re.fullmatch("[0-9a-f]{7,64}", sha := sha.lower()):
        raise Http404
    # A range of shas can use the index, where a prefix match would not.
    heads = repository.commits.filter(sha__gte=sha, sha__lt=f"{sha}g")
    headed = Change.objects.filter(head__in=heads).select_related("head", "pull_request").order_by("base")
    base = request.GET.get("base")
    change = (headed.filter(base=base) if base else headed.exclude(kind=Kind.RANGE)).last() or headed.last()
    if change is None:
        raise Http404
    change.repository = repository

    attempts = Prefetch("attempts", Attempt.objects.light())
    checks = change.checks.select_related(
        "setup", "timed", "head__run", "base__run__commit"
    ).prefetch_related(
        "moves",
        "head__run__ops",
        Prefetch(
            "passed_over", Change.objects.select_related("repository", "head", "pull_request").order_by("id")
        ),
        Prefetch("runs", Run.objects.select_related("commit").prefetch_related(attempts).order_by("id")),
    )
    blamed_with = repository.changes.filter(checks__passed_over=change, checks__verdict=Verdict.REGRESSION)
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first() or []
    pull = change.pull_request
    # A squash or a rebase makes new commits; the pull request keeps those that were reviewed.
    sources = [change, pull.current] if pull and pull.current and change.placements.exists() else [change]
    commits = Commit.objects.filter(changes__in=sources).distinct().order_by("committed_at", "id")
    context = {
        "repository": repository,
        "change": change,
        "pull": pull,
        "heads": pull
        and pull.changes.select_related("repository", "head")
        .annotate(placed=Count("placements"))
        .order_by("-id"),
        "branches": [placement.branch for placement in change.placements.select_related("branch")],
        "checks": [(check, findings(check)) for check in checks],
        "cases_shown": CASES_SHOWN,
        "blamed_with": blamed_with.select_related("head", "pull_request").distinct(),
        "commits": Paginator(commits, COMMITS_A_PAGE).get_page(request.GET.get("commits")),
        "files": Paginator(files, FILES_A_PAGE).get_page(request.GET.get("files")),
        "live": change.verdict == Verdict.PENDING,
    }
    return render(request, "dashboard/change.html", context)


@require_safe
def moved_cases(request: HttpRequest, pk: int, move: str) -> HttpResponse:
    visible = Check.objects.filter(change__repository__in=Repository.objects.visible_to(request.user))
    check = get_object_or_404(
        visible.select_related("change__repository", "change__head", "head", "base"), pk=pk
    )
    if move not in set(Move):
        raise Http404
    page = Paginator(findings(check).get(Move(move), []), CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {"repository": check.change.repository, "check": check, "move": move, "page": page}
    return render(request, "dashboard/moved_cases.html", context)
