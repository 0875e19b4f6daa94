"""A form that arrives twice, by a double click or a reload, is carried out once.

Django masks the CSRF token anew for each page. So two POSTs that agree in it, and in all else, are one
form sent twice, and no form needs a field of its own for this.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac

from dashboard.access.models import Submission
from dashboard.access.returning import shown_page

DOUBLE_CLICK = timedelta(seconds=10)
"""A reload does not repeat a form that was answered with a redirect, so a later repeat is meant."""
LONGEST_REQUEST = timedelta(minutes=5)
"""After this, the process that took the form is taken for dead."""
_WAIT_SECONDS = 20


def not_again(request: HttpRequest, then: str) -> None:
    """For a view that acts and answers with a page. Reloading that leads to `then` instead."""
    _leads_to(request, then, timedelta(seconds=settings.SESSION_COOKIE_AGE))


class OncePerForm:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._get_response(request)
        if isinstance(response, HttpResponseRedirect):
            _leads_to(request, response.url, DOUBLE_CLICK)
        elif first := vars(request).get("submission"):  # it was refused, or only asked for a confirmation
            Submission.objects.filter(pk=first.pk).delete()
        return response

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False) or not _is_from_a_page(request):
            return None
        Submission.objects.filter(expires_at__lte=timezone.now()).delete()
        digest, deadline = _digest(request), time.monotonic() + _WAIT_SECONDS
        while time.monotonic() < deadline:
            first, is_new = Submission.objects.get_or_create(
                digest=digest, defaults={"expires_at": timezone.now() + LONGEST_REQUEST}
            )
            if is_new:
                vars(request)["submission"] = first
                return None
            if first.led_to:
                messages.info(request, "That form had been sent already, so nothing more was done.")
                return HttpResponseRedirect(first.led_to)
            time.sleep(0.1)
        messages.info(request, "That form had been sent already, and is still being carried out.")
        return HttpResponseRedirect(shown_page(request))


def _is_from_a_page(request: HttpRequest) -> bool:
    """A script may send the cookie's unmasked token, which is the same each time."""
    token = request.POST.get("csrfmiddlewaretoken", "") if request.user.is_authenticated else ""
    return len(token) == int(CSRF_TOKEN_LENGTH)


def _digest(request: HttpRequest) -> str:
    """Keyed, since a form may hold a password."""
    files = [(field, file.name, file.size) for field, each in request.FILES.lists() for file in each]
    sent = (request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files)
    return salted_hmac(__name__, ascii(sent), algorithm="sha256").hexdigest()


def _leads_to(request: HttpRequest, address: str, lasting: timedelta) -> None:
    if first := vars(request).pop("submission", None):
        Submission.objects.filter(pk=first.pk).update(led_to=address, expires_at=timezone.now() + lasting)
