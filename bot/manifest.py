"""What the GitHub App needs."""

import json
from importlib.resources import files
from urllib.parse import urlencode

from django.conf import settings

_MANIFEST = json.loads((files("bot") / "app-manifest.json").read_text())
CHECK_NAME = "Opwatch"
PERMISSIONS: dict[str, str] = _MANIFEST["default_permissions"]
EVENTS: list[str] = _MANIFEST["default_events"]


def registration_url() -> str:
    """GitHub's form for a new App, filled in."""
    site = settings.OPWATCH_PUBLIC_URL
    form = {"name": _MANIFEST["name"], "url": site, "public": "false", "webhook_active": "true"}
    form |= {"webhook_url": f"{site}/github/webhook", **PERMISSIONS}
    query = urlencode({**form, "events[]": EVENTS}, doseq=True)
    return f"{settings.OPWATCH_GITHUB_URL}/settings/apps/new?{query}"
