"""Limits on guessing passwords. The counts are rows, so every web process sees them.

A limit on an account would let a stranger keep its owner out. So a browser that has logged in to an account
gets a signed cookie, and from then on only its own failures count against it.
"""

import secrets
import unicodedata
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from ipaddress import IPv6Address, ip_address, ip_network
from math import ceil

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from dashboard.access.models import Strike

WINDOW = timedelta(minutes=15)
TRIES = 5
"""For one account, from one address or one known browser."""
TRIES_IN_ALL = 25
"""For one account from anywhere, and for any accounts from one address."""
BROWSER_REMEMBERED = timedelta(days=365)

View = Callable[[HttpRequest], HttpResponse]


def throttled(login: View) -> View:
    """For a view that answers a right password, and nothing else that is posted, with a redirect."""

    @wraps(login)
    def view(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD"):
            return login(request)
        account = _digest(unicodedata.normalize("NFKC", request.POST.get("username", "").strip()))
        cookie = f"known_{account[:16]}"
        browser = request.get_signed_cookie(cookie, "", max_age=BROWSER_REMEMBERED)
        limits = _limits(account, client_address(request), browser)
        # Counted before the password is looked at, so that guesses sent side by side see each other.
        Strike.objects.filter(at__lte=timezone.now() - WINDOW).delete()
        strikes = Strike.objects.bulk_create(Strike(against=key) for key in limits)
        this_try = Strike.objects.filter(pk__in=[strike.pk for strike in strikes])
        if seconds := max(_wait(key, limit) for key, limit in limits.items()):
            this_try.delete()
            refusal = render(
                request, "registration/throttled.html", {"minutes": ceil(seconds / 60)}, status=429
            )
            refusal["Retry-After"] = seconds
            return refusal
        response = login(request)
        if response.status_code == 302:
            (this_try | Strike.objects.filter(against=next(iter(limits)))).delete()
            response.set_signed_cookie(
                cookie,
                secrets.token_hex(16),
                max_age=BROWSER_REMEMBERED,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    return view


def client_address(request: HttpRequest) -> str:
    """Each proxy appends its peer to X-Forwarded-For. What stands before that, the client wrote itself."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    try:
        address = ip_address(hops[-1 - settings.OPWATCH_PROXY_COUNT].strip())
    except (IndexError, ValueError):
        return str(hops[-1])
    if isinstance(address, IPv6Address):  # one subscriber has a whole /64
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


def _limits(account: str, address: str, browser: str | None) -> dict[str, int]:
    """The narrowest is first."""
    if browser:
        return {_digest(f"browser {browser}"): TRIES}
    return {
        _digest(f"pair {account} {address}"): TRIES,
        _digest(f"account {account}"): TRIES_IN_ALL,
        _digest(f"address {address}"): TRIES_IN_ALL,
    }


def _wait(key: str, limit: int) -> int:
    """Seconds until there is room for another try."""
    beyond = Strike.objects.filter(against=key).order_by("-at")[limit:].first()
    return max(ceil((beyond.at + WINDOW - timezone.now()).total_seconds()), 1) if beyond else 0


def _digest(text: str) -> str:
    """Keyed, since people type their password into the field for the name."""
    return salted_hmac(__name__, text.encode(errors="replace"), algorithm="sha256").hexdigest()
