from collections.abc import Sequence

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from dashboard.access.resubmission import not_again
from dashboard.models.tokens import TokenHolder


def show_tokens(request: HttpRequest, commands: Sequence[tuple[TokenHolder, str]]) -> HttpResponse:
    """A page of its own, since a message would put the token in a cookie."""
    not_again(request, request.path.removesuffix("add/"))
    context = admin.site.each_context(request) | {"title": "New token", "commands": commands}
    return TemplateResponse(request, "admin/tokens.html", context)
