from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from dashboard.judging.verdicts import overall
from dashboard.models import Branch, Change, Check, Placement, Repository
from opcheck.verdict import Verdict

PAGE_SIZE = 50
STRIP_LENGTH = 40
SIZES = {"small": "Within the review limit", "huge": "Over it"}


@dataclass(frozen=True)
class Overview:
    repository: Repository
    branch: Branch | None
    recent: list[Change]
    """Oldest first."""
    last_regression: Change | None


@dataclass(frozen=True)
class Row:
    change: Change
    checks: list[Check]
    by_variant: list[Verdict]

    @property
    def regressed(self) -> int:
        return max((check.counts.get("regressed", 0) for check in self.checks), default=0)

    @property
    def narrowed(self) -> bool:
        """Whether only some of a tier's cases were run."""
        return bool(self.checks) and all(check.keyword for check in self.checks)


@require_safe
def repository_list(request: HttpRequest) -> HttpResponse:
    repositories = Repository.objects.visible_to(request.user).prefetch_related("branches")
    return render(
        request, "dashboard/repositories.html", {"overviews": [_overview(each) for each in repositories]}
    )


def _overview(repository: Repository) -> Overview:
    branch = next(iter(repository.branches.all()), None)
    placed = Placement.objects.filter(branch=branch).order_by("-position")
    placed = placed.select_related("change__repository", "change__head", "change__pull_request")
    regressions = repository.changes.filter(verdict=Verdict.REGRESSION)
    regression = placed.filter(change__in=regressions).first()
    recent = [placement.change for placement in placed[:STRIP_LENGTH]]
    return Overview(repository, branch, recent[::-1], regression.change if regression else None)


@require_safe
def change_list(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
    branches = list(repository.branches.all())
    wanted = request.GET.get("branch")
    branch = next((each for each in branches if wanted in (None, each.name)), None)
    if wanted and branch is None:
        raise Http404

    placed = Placement.objects.filter(branch=branch).order_by("-position")
    judged = repository.changes.filter(
        verdict__in=set(Verdict) - {Verdict.NOT_RUN}, placements__branch=branch
    )
    counts = dict(judged.values_list("verdict").annotate(Count("id")))
    verdict = request.GET.get("verdict", "")
    if verdict in set(Verdict):
        placed = placed.filter(change__in=repository.changes.filter(verdict=verdict))
    size = request.GET.get("size", "")
    if size in SIZES:
        limits = repository.config.split
        huge = Q(change__file_count__gte=limits.files) | Q(change__added__gte=limits.added_lines)
        placed = placed.filter(huge if size == "huge" else ~huge)
    page = Paginator(placed.values_list("change", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    changes = (
        repository.changes.select_related("head", "pull_request")
        .prefetch_related("checks")
        .in_bulk(list(page))
    )

    variants = list(repository.recipes)
    context = {
        "repository": repository,
        "branches": branches,
        "branch": branch,
        "verdict": verdict,
        "size": size,
        "sizes": SIZES,
        "counts": [(each, counts[each]) for each in Verdict if each in counts],
        "variants": variants,
        "page": page,
        "rows": [_row(changes[pk], variants) for pk in page],
        "live": Verdict.PENDING in counts or not (repository.fetched_at or repository.fetch_error),
    }
    return render(request, "dashboard/changes.html", context)


def _row(change: Change, variants: list[str]) -> Row:
    checks = list(change.checks.all())
    return Row(
        change,
        checks,
        [overall(each.verdict for each in checks if each.variant == name) for name in variants],
    )
