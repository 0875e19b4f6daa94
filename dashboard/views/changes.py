import re

from django.core.paginator import Paginator
from django.db.models import Count, Prefetch, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.history import Kind
from dashboard.exercised.storing import exercised
from dashboard.insights.queries.findings import MovedCases, check_card
from dashboard.insights.queries.refs import refs
from dashboard.insights.queries.waiting import places_of
from dashboard.judging import recordings
from dashboard.judging.new_apis import added_by
from dashboard.models import Attempt, Change, Check, Commit, Diff, Repository, Run
from dashboard.pages import as_asked, visible_repository
from dashboard.views.changed_code import changed_files
from opcheck.core.verdict import Move, Verdict

CASES_SHOWN = 5
"""Of each kind, shared among the checks that have any."""
CASES_A_PAGE = 30
FILES_A_PAGE = 100
COMMITS_A_PAGE = 30
HEADS_SHOWN = 30


@require_safe
def change_detail(request: HttpRequest, name: str, sha: str) -> HttpResponse:
    repository = visible_repository(request, name)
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
    change = as_asked(request, change)

    checks = _checks_of(change)
    shown = max(2, CASES_SHOWN // max(1, sum(bool(check.moves.all()) for check in checks)))
    regressed = {row.case_id for check in checks for row in check.moves.all() if row.move == Move.REGRESSED}
    runs = [run for check in checks for run in check.runs.all()]
    active = {run.pk for run in runs if run.latest_attempt and run.latest_attempt.state in Attempt.ACTIVE}
    blaming = change.passed_over_by.values_list("verdict", "change")
    blamed_with = Change.objects.filter(
        pk__in=[pk for verdict, pk in blaming if verdict == Verdict.REGRESSION]
    )
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first() or []
    pull = change.pull_request
    branches = [placement.branch for placement in change.placements.select_related("branch")]
    # A squash or a rebase makes new commits; the pull request keeps those that were reviewed.
    sources = [change, pull.current] if pull and pull.current and branches else [change]
    commits = Commit.objects.filter(changes__in=sources).distinct().order_by("committed_at", "id")
    outcome = None if change.verdict in (Verdict.PENDING, Verdict.NOT_RUN) else exercised(change)
    context = {
        "repository": repository,
        "change": change,
        "exercised": outcome,
        "changed_files": outcome and changed_files(change, outcome, files),
        "pull": pull,
        "heads": pull
        and Change.objects.filter(Q(pull_request=pull) | Q(pk=pull.current_id))
        .select_related("repository", "head")
        .annotate(placed=Count("placements"))
        .order_by("-id")[:HEADS_SHOWN],
        "branches": branches,
        "checks": [(check, check_card(check, shown)) for check in checks],
        "records": (records := recordings.is_on(repository)),
        "recording": recordings.tries(repository).select_related("run").last() if records else None,
        "replays": any(check.setup.recipe.calls for check in checks),
        "added": added_by(checks),
        "changed_ops": sorted(
            {
                row.case_id.partition("/")[0]
                for check in checks
                for row in check.moves.all()
                if row.move == Move.RESULTS_CHANGED
            }
        ),
        "regressed": len(regressed),
        "regressed_ops": sorted({id.partition("/")[0] for id in regressed}),
        "places": places_of(repository, active),
        "blamed_with": refs(repository, blamed_with),
        "commits": Paginator(commits, COMMITS_A_PAGE).get_page(request.GET.get("commits")),
        "files": Paginator(files, FILES_A_PAGE).get_page(request.GET.get("files")),
        "pending": change.verdict == Verdict.PENDING,
        "live": change.verdict == Verdict.PENDING or bool(active),
    }
    return render(request, "dashboard/change.html", context)


def _checks_of(change: Change) -> list[Check]:
    """With all that their cards show. One query with a dozen joins would take longer to plan than these."""
    attempts = Prefetch("attempts", Attempt.objects.light())
    checks = list(
        change.checks.select_related("setup", "excerpt").prefetch_related(
            "moves",
            Prefetch("passed_over", Change.objects.order_by("id")),
            *(f"passed_over__{each}" for each in ("repository", "head", "pull_request")),
            Prefetch("runs", Run.objects.select_related("commit").prefetch_related(attempts).order_by("id")),
        )
    )
    for check in checks:
        read = {each.pk: each for run in check.runs.all() for each in run.attempts.all()}
        for side in ("head", "base", "timed"):
            if attempt := read.get(getattr(check, f"{side}_id")):
                setattr(check, side, attempt)
    return checks


@require_safe
def moved_cases(request: HttpRequest, pk: int, move: str) -> HttpResponse:
    visible = Check.objects.filter(change__repository__in=Repository.objects.visible_to(request.user))
    check = get_object_or_404(visible.select_related("change__repository", "change__head", "excerpt"), pk=pk)
    if move not in set(Move):
        raise Http404
    moved = MovedCases(check, Move(move))
    page = Paginator(moved.ids, CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "repository": check.change.repository,
        "change": check.change,
        "check": check,
        "move": move,
        "page": page,
        "cases": moved.in_full(page.object_list),
    }
    return render(request, "dashboard/moved_cases.html", context)
