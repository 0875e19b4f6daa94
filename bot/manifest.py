"""What the GitHub App needs."""

import ipaddress
import json
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings

_MANIFEST = json.loads((files("bot") / "app-manifest.json").read_text())
CHECK_NAME = "Opwatch"
PERMISSIONS: dict[str, str] = _MANIFEST["default_permissions"]
EVENTS: list[str] = _MANIFEST["default_events"]
FOR_MERGE_QUEUES = ("merge_queues", "merge_group")
"""The permission and the event that an App can do without, where no branch has a queue."""
_LONGEST_NAME = 34


def for_new_app(owner: str, redirect_url: str, setup_url: str) -> dict[str, Any]:
    """GitHub sends the browser to `redirect_url` with the App, and to `setup_url` once that is installed."""
    site = settings.OPWATCH_PUBLIC_URL
    wanted = {
        **_MANIFEST,
        "name": f"{_MANIFEST['name']} for {owner}"[:_LONGEST_NAME],  # no two Apps may have the same
        "url": site,
        "hook_attributes": {"url": f"{site}/github/webhook"},
        "redirect_url": redirect_url,
        "setup_url": setup_url,
        "setup_on_update": True,
    }
    if not _github_reaches(site):  # it would refuse the whole manifest
        del wanted["hook_attributes"], wanted["default_events"]
    return wanted


def form_url(organisation: str) -> str:
    """Without an organisation, for the personal account of whoever is logged in."""
    account = f"/organizations/{organisation}" if organisation else ""
    return f"{settings.OPWATCH_GITHUB_URL.rstrip('/')}{account}/settings/apps/new"


def registration_url(organisation: str = "") -> str:
    """GitHub's form for a new App, filled in, for those who keep its key themselves."""
    site = settings.OPWATCH_PUBLIC_URL
    form = {"name": _MANIFEST["name"], "url": site, "public": "false", "webhook_active": "true"}
    form |= {"webhook_url": f"{site}/github/webhook", **PERMISSIONS}
    return f"{form_url(organisation)}?{urlencode({**form, 'events[]': EVENTS}, doseq=True)}"


def _github_reaches(site: str) -> bool:
    host = urlsplit(site).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] != "localhost"
    is_enterprise = urlsplit(settings.OPWATCH_GITHUB_URL).hostname != "github.com"
    return address.is_global or (is_enterprise and not address.is_loopback)
