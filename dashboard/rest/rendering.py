"""The API's JSON, and the page that describes it."""

import json
from typing import Any

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.openapi.docs import Swagger
from ninja.renderers import JSONRenderer


class StrictJson(JSONRenderer):
    """A wrong result is often NaN or infinite. JSON has no such numbers, so they are written as strings."""

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> str:
        try:
            return json.dumps(data, cls=self.encoder_class, allow_nan=False)
        except ValueError:
            return json.dumps(json.loads(json.dumps(data, cls=self.encoder_class), parse_constant=str))


class LocalSwagger(Swagger):
    """Ninja's own page uses a CDN unless it is an installed app, which every command would have to import."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = self.settings | {"url": self.get_openapi_url(api, kwargs), "docExpansion": "list"}
        return render(request, "access/api.html", {"options": options})


def documenting(view: Any) -> Any:
    """Swagger UI has its icons inside its style sheet."""
    return require_safe(csp_update({"img-src": ["data:"]})(view))
