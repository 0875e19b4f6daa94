"""Removing what this host keeps between runs, once it is old. All of it can be fetched or made again."""

import shutil
import time

from runner.checkout import forget_blobs
from runner.settings import RunnerSettings


def remove_old(settings: RunnerSettings) -> None:
    before = time.time() - settings.keep_days * 86400
    settings.shelf.remove_unused_since(before)
    for store in settings.folder.glob("repositories/*/blobs-*.git"):
        forget_blobs(store, before)
    for cache in settings.folder.glob("repositories/*/cache-*"):
        if cache.stat().st_mtime < before:  # each run touches its cache
            shutil.rmtree(cache, ignore_errors=True)
