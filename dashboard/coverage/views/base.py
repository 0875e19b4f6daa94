from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.git import GitError
from dashboard.coverage.matrix import Matrix
from dashboard.coverage.observed import line_reports_at, lines_by_op, verified_at
from dashboard.coverage.on_demand import snapshot_for
from dashboard.coverage.recorded import replayed_by
from dashboard.insights.queries.points import Point, find_point
from dashboard.models import Repository
from dashboard.on_demand.asking import RETRY_SECONDS, NotReady
from dashboard.pages import side_branch

View = Callable[..., HttpResponse]


class NoSuchPoint(Exception):
    pass


def repository_page(view: View) -> View:
    """Hands the view its repository, and answers for it where there is no commit or no source to show."""

    @require_safe
    @wraps(view)
    def page(request: HttpRequest, name: str, **arguments: Any) -> HttpResponse:
        repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
        try:
            return view(request, repository, **arguments)
        except NotReady as waiting:
            return _waiting_page(request, repository, waiting)
        except NoSuchPoint as error:
            problem, status = str(error), 404
        except GitError as error:
            cause = f": {error}" if getattr(request.user, "is_staff", False) else ""
            problem, status = f"The repository's source cannot be read{cause}.", 503
        return render(
            request, "coverage/problem.html", {"repository": repository, "problem": problem}, status=status
        )

    return page


def _waiting_page(request: HttpRequest, repository: Repository, waiting: NotReady) -> HttpResponse:
    """In the place of a file it must not look like a success."""
    is_page = not (request.path.endswith(".csv") or request.GET.get("format") == "checklist")
    context = {"repository": repository, "waiting": waiting, "live": is_page}
    response = render(request, "coverage/waiting.html", context, status=202 if is_page else 429)
    response["Retry-After"] = RETRY_SECONDS
    return response


def point_named(repository: Repository, typed: str) -> Point:
    if point := find_point(repository, typed):
        return point
    if typed.strip():
        raise NoSuchPoint(f"“{typed[:100]}” is not a watched branch, a pull request or the head of a change.")
    raise NoSuchPoint("The history has not been read yet.")


def layers_at(request: HttpRequest, repository: Repository) -> tuple[Matrix, Point, dict[str, Any]]:
    """At the commit that `?at=` names, with the context that every such page needs."""
    point = point_named(repository, request.GET.get("at", ""))
    reports = line_reports_at(point)
    snapshot, verified = snapshot_for(request, repository, point.sha), verified_at(point)
    matrix = Matrix(snapshot, verified, lines_by_op(reports), replayed_by(verified.checks)).as_kept()
    context = {"repository": repository, "point": point, "matrix": matrix, "line_reports": reports}
    if request.GET.get("at") and point.place:
        context["side_branch"] = side_branch(repository, [point.place.branch.name])
    return matrix, point, context
