from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from changes.git import GitError
from dashboard.access.audit import record
from dashboard.models import Change
from dashboard.on_demand.asking import NotReady
from dashboard.pages import as_asked, visible_repository
from dashboard.triage import actions
from dashboard.triage.briefs import brief_of, pull_with_finding
from dashboard.triage.on_demand import have_read
from dashboard.triage.review_status import restate


@require_safe
def change_triage(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    """The cards in full. A change's own page loads them from here while they are missing or out of date."""
    change = _visible(request, name, pk)
    unreadable, waiting = False, None
    try:
        have_read(request, change)
    except GitError:
        unreadable = True
    except NotReady as error:
        waiting = error
    for pull in change.current_of.all():
        restate(pull.pk)
    context = {
        "repository": change.repository,
        "change": change,
        "brief": brief_of(change),
        "unreadable": unreadable,
        "waiting": waiting,
        "whole": "HX-Request" not in request.headers,
    }
    return render(request, "triage/change.html", context, status=202 if waiting else 200)


@require_POST
@permission_required(actions.PERMISSION, raise_exception=True)
def dismiss_finding(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    change = _visible(request, name, pk)
    key = request.POST.get("dismiss") or request.POST.get("restore", "")
    if (pull := pull_with_finding(change, key)) is None:
        raise Http404
    if "dismiss" in request.POST:
        actions.dismiss(pull, [key], request.user.get_username())
        record(request, pull, f"Dismissed finding {key}")
    else:
        actions.restore(pull, key)
        record(request, pull, f"Restored finding {key}")
    return redirect(f"{change.get_absolute_url()}#triage")


def _visible(request: HttpRequest, name: str, pk: int) -> Change:
    repository = visible_repository(request, name)
    changes = repository.changes.select_related("head", "pull_request")
    return as_asked(request, get_object_or_404(changes, pk=pk))
