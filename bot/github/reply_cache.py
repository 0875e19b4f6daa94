"""GitHub's last reply to each read, so that any process can ask for it again at no cost to the rate limit."""

from collections.abc import Callable, Mapping

from django.core.cache.backends.filebased import FileBasedCache

from bot.github import credentials
from bot.github.transport import Response


def revalidated(key: str, ask: Callable[[Mapping[str, str]], Response]) -> Response:
    """Never stale: GitHub is always asked, with these headers, and says whether the kept reply stands."""
    cache = _cache()
    kept = cache.get(key)
    response = ask({"If-None-Match": kept[0]["etag"]} if kept else {})
    if kept and response.status == 304:
        return Response(200, *kept)
    if "etag" in response.headers:
        cache.set(key, (dict(response.headers), response.body))
    return response


def forget(key: str) -> None:
    _cache().delete(key)


def _cache() -> FileBasedCache:
    limits = {"TIMEOUT": 86400, "OPTIONS": {"MAX_ENTRIES": 3000}}
    return FileBasedCache(str(credentials.folder() / "replies"), limits)
