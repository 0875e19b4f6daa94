"""The pages' buttons. Each goes back to the page that its form names as `next`, or else to its subject's."""

from collections.abc import Mapping

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from dashboard import muting
from dashboard.access.returning import named_page, shown_page
from dashboard.actions import (
    BISECTION_ACTIONS,
    CHANGE_ACTIONS,
    PERMISSION,
    RUN_ACTIONS,
    RUNNER_ACTIONS,
    RUNNER_PERMISSION,
    Action,
    Subject,
    start_bisection,
)
from dashboard.models import Bisection, Change, Check, Mute, Repository, Run, Runner
from opcheck.core.errors import BadInput


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def act_on_change(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    change = _act(request, CHANGE_ACTIONS, action, get_object_or_404(Change, pk=pk))
    return _back(request, change.get_absolute_url())


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def act_on_run(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    run = _act(request, RUN_ACTIONS, action, get_object_or_404(Run, pk=pk))
    return _back(request, run.get_absolute_url())


@require_POST
@permission_required(RUNNER_PERMISSION, raise_exception=True)
def act_on_runner(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    _act(request, RUNNER_ACTIONS, action, get_object_or_404(Runner, pk=pk))
    return _back(request, reverse("runners"))


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def bisect(request: HttpRequest, pk: int) -> HttpResponse:
    check = get_object_or_404(Check, pk=pk)
    try:
        bisection = start_bisection(request, check, request.POST.get("case", ""))
    except BadInput as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, f"Bisecting {bisection}. {bisection.reason}")
    return _back(request, check.change.get_absolute_url())


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def cancel_bisection(request: HttpRequest, pk: int) -> HttpResponse:
    bisection = _act(request, BISECTION_ACTIONS, "cancel", get_object_or_404(Bisection, pk=pk))
    return _back(request, bisection.start.get_absolute_url())


@require_http_methods(["GET", "HEAD", "POST"])
@permission_required("dashboard.add_mute", raise_exception=True)
def mute_case(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository, name=name)
    typed = request.POST if request.method == "POST" else None
    form = muting.NewMuteForm(typed, initial=request.GET.dict(), instance=Mute(repository=repository))
    if form.is_valid():
        mute = muting.mute(request, form)
        messages.success(request, f"{mute}: muted until {mute.expires_at:%Y-%m-%d}.")
        return _back(request, repository.get_absolute_url())
    context = {"repository": repository, "form": form, "next": named_page(request)}
    return render(request, "access/mute.html", context)


@require_POST
@permission_required("dashboard.delete_mute", raise_exception=True)
def unmute(request: HttpRequest, pk: int) -> HttpResponse:
    if (mute := Mute.objects.filter(pk=pk).first()) is None:
        messages.info(request, "That mute had been ended already.")
        return HttpResponseRedirect(shown_page(request))
    muting.unmute(request, mute)
    if others := muting.overlapping(mute):
        messages.warning(request, f"{mute}: this mute is ended, but that of {others[0]} still holds.")
    else:
        messages.success(request, f"{mute}: no longer muted.")
    return _back(request, mute.repository.get_absolute_url())


def _act(
    request: HttpRequest, actions: Mapping[str, Action[Subject]], name: str, subject: Subject
) -> Subject:
    if name not in actions:
        raise Http404
    actions[name].apply(request, [subject])
    return subject


def _back(request: HttpRequest, otherwise: str) -> HttpResponse:
    return HttpResponseRedirect(named_page(request) or otherwise)
