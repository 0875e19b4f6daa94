"""What holds for every route."""

from collections.abc import Callable

from django.contrib.auth import SESSION_KEY
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.http import urlencode

from dashboard.access.returning import shown_page

View = Callable[[HttpRequest], HttpResponse]


def without_nul(get_response: View) -> View:
    """PostgreSQL and git raise on a NUL. No stored text has one, so an address with one names nothing."""

    def middleware(request: HttpRequest) -> HttpResponse:
        query = request.META.get("QUERY_STRING", "")
        cleaned = query.replace("\0", "%00").replace("%00", "%EF%BF%BD")
        if request.path_info.startswith("/api/") and (cleaned != query or "\0" in request.path_info):
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        if "\0" in request.path_info:
            raise Http404
        if cleaned != query:
            request.META["QUERY_STRING"] = cleaned
            vars(request).pop("GET", None)
        return get_response(request)

    return middleware


def back_to_the_page(get_response: View) -> View:
    """Django would return from the login to the address of the form that needed it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.method == "POST" and response.status_code == 302:
            target = response["Location"].partition("?")[0]
            if target in (reverse("login"), reverse("admin:login")):
                response["Location"] = f"{target}?{urlencode({'next': shown_page(request)})}"
        return response

    return middleware


def private_when_logged_in(get_response: View) -> View:
    """Keeps what a login can see out of a proxy's cache."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if "Authorization" in request.headers or (
            request.session.accessed and SESSION_KEY in request.session
        ):
            patch_cache_control(response, private=True)
        return response

    return middleware
