"""Removing what the server no longer needs. Reports and verdicts stay for good."""

import shutil
import time
import zlib
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db.models.functions import Length
from django.utils import timezone

from bot.models import Delivery
from changes.git import NETWORK_TIMEOUT_SECONDS
from changes.sources import Source
from dashboard.models import Attempt, Repository
from runner.locks import try_lock

REMOVED_LOG = "This log was removed because of its age."
ORPHAN_DAYS = 7  # a server that is started on an empty database by mistake knows none of its mirrors
_LOCK_SECONDS = NETWORK_TIMEOUT_SECONDS  # no git of ours runs longer
_BATCH = 500  # on SQLite, everyone else waits for each write


def remove_old() -> None:
    _remove_logs()
    before = timezone.now() - timedelta(days=settings.OPWATCH_KEEP_WEBHOOK_DAYS)
    while old := list(Delivery.objects.filter(handled_at__lt=before).values_list("pk", flat=True)[:_BATCH]):
        Delivery.objects.filter(pk__in=old).delete()
    SessionStore.clear_expired()
    _remove_mirrors()
    _unlock_mirrors()


def _remove_logs() -> None:
    note = zlib.compress(REMOVED_LOG.encode())
    before = timezone.now() - timedelta(days=settings.OPWATCH_KEEP_LOG_DAYS)
    old = Attempt.objects.alias(size=Length("packed_log")).filter(ended_at__lt=before, size__gt=len(note))
    ids = list(old.values_list("pk", flat=True))
    for start in range(0, len(ids), _BATCH):
        Attempt.objects.filter(pk__in=ids[start : start + _BATCH]).update(packed_log=note)


def _remove_mirrors() -> None:
    """Those of repositories that were deleted, or given another source."""
    folder = settings.OPWATCH_HOME / "mirrors"
    before = time.time() - ORPHAN_DAYS * 86400
    for mirror in folder.glob("*.git"):
        # Each fetch writes the lock file, and a first ingest holds it until its repository is stored.
        lock_file = mirror.with_suffix(".lock")
        with lock_file.open("a") as lock:
            if lock_file.stat().st_mtime < before and try_lock(lock):
                sources = Repository.objects.values_list("source", flat=True)
                if mirror not in {Source(source).mirror(folder) for source in sources}:
                    shutil.rmtree(mirror)


def _unlock_mirrors() -> None:
    """A git that is killed can leave a lock, and every later fetch of that ref fails on it."""
    before = time.time() - _LOCK_SECONDS
    for pattern in ("mirrors/*.git/*.lock", "mirrors/*.git/refs/**/*.lock"):
        for lock in settings.OPWATCH_HOME.glob(pattern):
            with suppress(FileNotFoundError):
                if lock.stat().st_mtime < before:
                    lock.unlink()
