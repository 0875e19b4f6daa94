"""What the pages have in common."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from dashboard.insights.queries.lanes import branch_named
from dashboard.models import Branch, Change, Repository

View = Callable[..., HttpResponse]


def visible_repository(request: HttpRequest, name: str) -> Repository:
    return get_object_or_404(Repository.objects.visible_to(request.user), name=name)


def as_asked(request: HttpRequest, change: Change) -> Change:
    """As the change of the pull request that `?pull=` names, where several propose it."""
    number = number_in(request, "pull")
    pull = change.current_of.filter(number=number).first() if number else None
    return change.as_proposed_by(pull) if pull else change


def branch_page(view: View) -> View:
    """Hands the view the branch that `?branch=` names, and answers for it before there is any."""

    @require_safe
    @wraps(view)
    def page(request: HttpRequest, name: str) -> HttpResponse:
        repository = get_object_or_404(
            Repository.objects.visible_to(request.user).prefetch_related("branches"), name=name
        )
        wanted = request.GET.get("branch", "")
        branch = branch_named(repository, wanted)
        if branch and branch.length:
            return view(request, branch)
        if wanted and not branch:
            raise Http404
        context = {"repository": repository, "live": not repository.fetch_error}
        return render(request, "dashboard/unread.html", context)

    return page


def render_branch(
    request: HttpRequest, branch: Branch, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    return render(
        request, template, {"repository": branch.repository, "branch": branch, **context}, status=status
    )


def side_branch(repository: Repository, own: Collection[str]) -> str:
    """For the context of a page about a change of these branches, whose links then stay on one of them.

    Empty where that is the first branch, which needs no naming.
    """
    watched = [each.name for each in repository.branches.all()] if own else []
    name = next((each for each in watched if each in own), "")
    return name if name in watched[1:] else ""


def number_in(request: HttpRequest, key: str) -> int | None:
    """None for anything but a positive number that a database can hold."""
    typed = request.GET.get(key, "").strip()
    return int(typed) or None if typed.isascii() and typed.isdigit() and len(typed) < 10 else None
