"""GitHub's names, as people type or paste them."""

import re
from urllib.parse import urlsplit

from django.conf import settings

_PARTS = re.compile(
    r"(?:orgs/)?([A-Za-z0-9][\w-]*)(?:/(?!\.+(?:[/?#]|$))([\w.-]+?)(?:\.git)?)?([/?#].*)?", re.ASCII
)


def owner_and_name(typed: str) -> tuple[str, str]:
    """From `owner`, `owner/name`, or any address under them on our GitHub. What is not there is empty."""
    host = re.escape(urlsplit(settings.OPWATCH_GITHUB_URL).hostname or "")
    site = rf"(?i)^(?:\w+://)?(?:[^/@]*@)?(?:www\.)?{host}(?::\d+/|[:/])"
    path, is_address = re.subn(site, "", typed.strip())
    parts = _PARTS.fullmatch(path.rstrip("/"))
    if not parts or (parts[3] and not is_address):
        return "", ""
    return parts[1], "" if path.startswith("orgs/") else parts[2] or ""


def full_name(typed: str) -> str:
    owner, name = owner_and_name(typed)
    return name and f"{owner}/{name}"


def clone_url(name: str) -> str:
    return f"{settings.OPWATCH_GITHUB_URL.rstrip('/')}/{name}.git"
