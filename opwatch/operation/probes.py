"""Whether this process lives, and whether all that it needs is there."""

import functools

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard import disk
from runner import broker


@require_safe
@never_cache
def livez(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@require_safe
@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    """Anyone may ask, so it names the part at fault and leaves the cause to `opwatch doctor`."""
    parts = {
        "database": _database(),
        "broker": _broker(settings.OPWATCH_BROKER_URL),
        "wake_broker": _broker(settings.OPWATCH_RUNNER_BROKER_URL),
    }
    if (room := disk.state()) != "ok":
        parts["disk"] = room
    return JsonResponse(parts, status=200 if set(parts.values()) <= {"ok", "low"} else 503)


def _database() -> str:
    try:
        applied = MigrationRecorder(connection).applied_migrations()
    except DatabaseError:
        return "down"
    return "ok" if _latest_migrations() <= applied.keys() else "not migrated"


@functools.cache
def _latest_migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.leaf_nodes())


def _broker(url: str) -> str:
    return "down" if broker.problem_with(url) else "ok"
