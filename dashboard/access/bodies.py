"""How large a request's body may be, and reading JSON from one in little memory."""

import io
import re
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, errors
from ninja.parser import Parser
from pydantic import ValidationError

from dashboard.access.middleware import View
from opcheck.core import json_stream

MOST_BYTES = 16 << 20
"""A form with settings, an adapter and an op file, or a plan, with every byte escaped."""
MOST_ANONYMOUS_BYTES = 1 << 20
_MOST_MISTAKES = 1000
_STREAMED = re.compile(
    r"/(runner/v1/leases/[^/]+/report|api/v1/repositories/[^/]+/(reports|coverage)|github/webhook)"
)
_READ_AFTER_THE_TOKEN = ("/api/", "/runner/")


def limit_bodies(get_response: View) -> View:
    """Django holds a form in memory many times over, and reads it before it knows who has sent it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (size := size_of(request)) > MOST_ANONYMOUS_BYTES and not _STREAMED.fullmatch(request.path_info):
            is_known = request.path_info.startswith(_READ_AFTER_THE_TOKEN) or request.user.is_authenticated
            limit, of = (MOST_BYTES, "this address") if is_known else (MOST_ANONYMOUS_BYTES, "no login")
            if size > limit:
                said = f"The body is larger than {limit >> 20} MiB, the limit with {of}."
                return JsonResponse({"detail": said}, status=413)
        return get_response(request)

    return middleware


def check_size(request: HttpRequest) -> None:
    """For a view that streams the body. Django checks this limit only where it reads one whole."""
    if size_of(request) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        raise RequestDataTooBig("The body is too large.")


def size_of(request: HttpRequest) -> int:
    """Django reads no more than this."""
    try:
        return int(request.META.get("CONTENT_LENGTH", ""))
    except ValueError:
        return 0


def refusal_of(error: ValidationError) -> errors.ValidationError:
    if (count := error.error_count()) > _MOST_MISTAKES:
        return errors.ValidationError([{"type": "too_many", "loc": [], "msg": f"{count:,} mistakes"}])
    mistakes = error.errors(include_url=False, include_context=False, include_input=False)
    return errors.ValidationError([dict(each) for each in mistakes])


class _BoundedParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        document: dict[str, Any] = json_stream.load(io.BytesIO(request.body))
        return document


class BoundedAPI(NinjaAPI):
    """A body can hold only so many values, and a refusal names only so many mistakes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(parser=_BoundedParser(), **options)

    def validation_error_from_error_contexts(
        self, error_contexts: list[errors.ValidationErrorContext[Any]]
    ) -> errors.ValidationError:
        for each in error_contexts:
            if each.pydantic_validation_error.error_count() > _MOST_MISTAKES:
                return refusal_of(each.pydantic_validation_error)
        return super().validation_error_from_error_contexts(error_contexts)
