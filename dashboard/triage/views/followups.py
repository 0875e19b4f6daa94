from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.access.audit import record
from dashboard.models import PullRequest
from dashboard.pages import visible_repository
from dashboard.triage import actions
from dashboard.triage.models import FollowUp

PAGE_SIZE = 30
TABS = {
    "owed": Q(closed_at=None, pull__state=PullRequest.State.MERGED),
    "unmerged": Q(closed_at=None, pull__state=PullRequest.State.OPEN),
    "closed": Q(closed_at__isnull=False),
}


@require_safe
def followup_list(request: HttpRequest, name: str) -> HttpResponse:
    repository = visible_repository(request, name)
    followups = FollowUp.objects.filter(pull__repository=repository)
    typed = request.GET.get("state", "").lower()
    state = typed if typed in TABS else "owed"
    listed = followups.filter(TABS[state]).with_kin().order_by("-made_at", "-id")
    context = {
        "repository": repository,
        "state": state,
        "counts": followups.aggregate(**{tab: Count("pk", filter=which) for tab, which in TABS.items()}),
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "triage/followups.html", context)


@require_safe
def followup_detail(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    followup = _visible(request, name, pk)
    reminded = PullRequest.objects.filter(reminders__followup=followup).select_related("repository")
    context = {
        "repository": followup.pull.repository,
        "followup": followup,
        "reminded": reminded.order_by("number"),
    }
    return render(request, "triage/followup.html", context)


@require_POST
@permission_required(actions.PERMISSION, raise_exception=True)
def close_followup(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    followup = _visible(request, name, pk)
    if "reopen" in request.POST:
        actions.reopen(followup)
    else:
        actions.close(followup, request.user.get_username())
    done = "Reopened" if "reopen" in request.POST else "Closed"
    record(request, followup.pull, f"{done} follow-up {followup.pk}")
    messages.success(request, f"{done} the follow-up of {followup.pull}.")
    return redirect("followups", name)


def _visible(request: HttpRequest, name: str, pk: int) -> FollowUp:
    repository = visible_repository(request, name)
    return get_object_or_404(FollowUp.objects.with_kin(), pull__repository=repository, pk=pk)
