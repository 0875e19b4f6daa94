from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.actions import CHANGE_ACTIONS, PERMISSION, RUN_ACTIONS
from dashboard.models import Change, Run


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def act_on_change(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    if action not in CHANGE_ACTIONS:
        raise Http404
    change = get_object_or_404(Change, pk=pk)
    CHANGE_ACTIONS[action].apply(request, [change])
    return redirect(change)


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def act_on_run(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    if action not in RUN_ACTIONS:
        raise Http404
    run = get_object_or_404(Run, pk=pk)
    RUN_ACTIONS[action].apply(request, [run])
    return redirect(run)
