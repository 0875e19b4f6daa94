"""The admin's pages for GitHub's manifest flow, and for going live."""

import json
import secrets
from functools import partial

from csp.decorators import csp_update
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.debug import sensitive_variables
from django.views.decorators.http import require_POST

from bot import manifest
from bot.connecting import going_live, offers, tasks
from bot.connecting.forms import OwnerForm
from bot.github import accounts, credentials
from bot.github.errors import GitHubError
from bot.models import Link
from dashboard.access.audit import record

_CONNECT = "admin:bot_link_connect"
_STATE = "github_app_state"


def connect(request: HttpRequest) -> HttpResponseBase:
    _require_superuser(request)
    form = None if settings.OPWATCH_GITHUB_APP_ID else OwnerForm(request.POST or None)
    if form and form.is_valid():
        may_post_to_github = csp_update({"form-action": [settings.OPWATCH_GITHUB_URL.rstrip("/")]})
        return may_post_to_github(partial(_offer_app, form=form))(request)
    context: dict[str, object] = {"form": form, "has_app": credentials.has_app()}
    if context["has_app"]:
        try:
            context["app"] = accounts.app()
            context["offers"] = offers.offers()
        except GitHubError as error:
            context["problem"] = str(error)
    return _page(request, "connect", "Connect GitHub", context)


def _offer_app(request: HttpRequest, form: OwnerForm) -> HttpResponse:
    owner = form.cleaned_data["owner"]
    organisation = owner if form.is_organisation else ""
    request.session[_STATE] = state = secrets.token_urlsafe()
    back = (request.build_absolute_uri(reverse(name)) for name in ("admin:bot_link_created", _CONNECT))
    wanted = manifest.for_new_app(owner, *back)
    context = {
        "owner": owner,
        "organisation": organisation,
        "action": f"{manifest.form_url(organisation)}?state={state}",
        "manifest": json.dumps(wanted),
        "wanted": wanted,
        "public_url": settings.OPWATCH_PUBLIC_URL,
        "by_hand": manifest.registration_url(organisation),
    }
    return _page(request, "create", "Create the App", context)


@sensitive_variables()
def created(request: HttpRequest) -> HttpResponse:
    """Where GitHub sends the browser back. Without the state, a link could plant another's App here."""
    _require_superuser(request)
    state = request.session.get(_STATE)
    if not (state and constant_time_compare(state, request.GET.get("state", ""))):
        messages.error(request, "That App was not asked for in this browser. Start again here.")
        return redirect(_CONNECT)
    try:
        app = accounts.redeem(request.GET.get("code", ""))
    except GitHubError as error:
        messages.error(request, f"The App's key could not be had. It is given once, within an hour. {error}")
        return redirect(_CONNECT)
    credentials.connect(credentials.App(id=str(app.id), key=app.pem, webhook_secret=app.webhook_secret))
    del request.session[_STATE]
    Link.objects.update(installation_id=None)
    assert request.user.is_authenticated
    record(request, request.user, f"Connected the GitHub App {app.slug}")
    return redirect(app.install_url)


@require_POST
def watch(request: HttpRequest) -> HttpResponse:
    _require_superuser(request)
    try:
        chosen = [each for each in offers.offers() if str(each.repo.id) == request.POST.get("id")]
    except GitHubError as error:
        messages.error(request, str(error))
        return redirect(_CONNECT)
    if not chosen:
        messages.error(request, "The App is not installed on that repository.")
        return redirect(_CONNECT)
    repo = chosen[0].repo
    repository = chosen[0].repository or offers.add_repository(repo)
    record(request, repository, "Watched through the GitHub App")
    tasks.link_repository.delay(repository.pk, repo.full_name)
    messages.success(
        request, f"{repo.full_name} is linked, in dry run, as soon as its history has been read."
    )
    return redirect(_CONNECT)


def live(request: HttpRequest, id: int) -> HttpResponse:
    if not request.user.has_perm("bot.change_link"):
        raise PermissionDenied
    link = get_object_or_404(Link, pk=id)
    if request.method != "POST":
        context = {
            "link": link,
            "open": going_live.open_pulls(link).count(),
            "unposted": going_live.unposted(link).count(),
            "an_hour": going_live.PULLS_AN_HOUR,
        }
        return _page(request, "live", f"{link} is {'live' if link.live else 'in dry run'}", context)
    if not link.live:
        link.update(live=True)
        going_live.note_switch(link)
        record(request, link, "Went live")
    if "catch_up" in request.POST:
        going_live.start_catching_up(link)
        record(request, link, "Asked for comments on the open pull requests")
        tasks.catch_up.delay()
    return redirect(request.path)


def _require_superuser(request: HttpRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied


def _page(request: HttpRequest, name: str, title: str, context: dict[str, object]) -> HttpResponse:
    shared = {**admin.site.each_context(request), "title": title}
    return render(request, f"admin/bot/link/{name}.html", shared | context)
