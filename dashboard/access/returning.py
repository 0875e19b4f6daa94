"""The page to go back to after a form, or after the login that it turned out to need."""

from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


def named_page(request: HttpRequest) -> str:
    """What the form or the address gives as `next`."""
    return _on_this_site(request.POST.get("next") or request.GET.get("next") or "")


def shown_page(request: HttpRequest) -> str:
    """The one that the user sees. A form's own address may take nothing but a POST."""
    if request.method in ("GET", "HEAD"):
        return request.get_full_path()
    return named_page(request) or _referrer(request) or reverse("repositories")


def _referrer(request: HttpRequest) -> str:
    address = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(address, request.get_host()):
        return ""
    return _on_this_site(urlsplit(address)._replace(scheme="", netloc="").geturl())


def _on_this_site(path: str) -> str:
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else ""
