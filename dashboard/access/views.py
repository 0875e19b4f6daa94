"""A user's own page. It needs no access to the admin."""

from django.contrib import messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.access.audit import record
from dashboard.access.models import ApiToken
from dashboard.access.resubmission import not_again

TokenForm = modelform_factory(ApiToken, fields=["name"])


class LoggedInRequest(HttpRequest):
    user: User


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
@never_cache
def account(request: LoggedInRequest) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None, instance=ApiToken(user=request.user))
    secret = ""
    if form.is_valid():
        secret = form.save().issue_token()
        record(request, form.instance, "Issued the token")
        not_again(request, request.path)
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.api_tokens.all()}
    return render(request, "access/account.html", context)


@require_POST
@login_required
def revoke_token(request: LoggedInRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=pk)
    record(request, token, "Revoked the token")
    token.delete()
    messages.success(request, f"{token}: revoked.")
    return redirect("account")


class PasswordChange(SuccessMessageMixin, auth_views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "access/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."
