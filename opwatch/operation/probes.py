"""Whether this process lives, and whether all that it needs is there."""

import functools
import math

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard import disk
from opwatch.operation import task_ages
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
    ready = set(parts.values()) <= {"ok", "low"}
    # Late tasks are no reason to send runners and webhooks away.
    return JsonResponse(parts | _late_tasks(), status=200 if ready else 503)


def _late_tasks() -> dict[str, str]:
    return {
        f"{queue.name}_tasks": f"{age:.0f} s late" if age < math.inf else "not started"
        for queue, age in task_ages.ages().items()
        if age > queue.late_after_seconds
    }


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
