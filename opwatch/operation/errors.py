"""The answer to a request that failed inside the server."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.log import log_response
from django.views import defaults

from dashboard import disk


def server_error(request: HttpRequest) -> HttpResponse:
    """Where a disk was full, the sender is told to try again. Middleware's errors come here too."""
    if not disk.had_no_room(error := sys.exception()):
        return defaults.server_error(request)
    disk.note_refusal()
    said = f"{disk.FULL} Send this again when there is room."
    response = (
        HttpResponse(f"{said}\n", content_type="text/plain; charset=utf-8")
        if request.get_preferred_type(["application/json", "text/html"]) == "text/html"
        else JsonResponse({"detail": said})
    )
    response.status_code, response["Retry-After"] = 503, disk.RETRY_SECONDS
    # In place of Django's traceback, which would go to the same disk for each try of each runner.
    log_response("No room for %s: %s", request.path, error, response=response, request=request)
    return response
