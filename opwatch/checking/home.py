"""A home for each clone in the user's cache, which stands in for all of a server's state."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.apps import apps
from django.db import DatabaseError

from opcheck.core.errors import BadInput
from opwatch.checking.clone import Clone
from opwatch.startup import set_up_django
from runner.locks import try_lock


def home_of(clone: Clone) -> Path:
    """A clone's worktrees share one."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().resolve()
    return cache / "opwatch" / "check" / hashlib.sha256(bytes(clone.path("objects"))).hexdigest()[:16]


@contextmanager
def held(home: Path) -> Iterator[None]:
    """One check at a time has it."""
    with ExitStack() as stack:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / ".gitignore").write_text("*\n")  # the cache may lie inside the clone
            lock = stack.enter_context((home / "check.lock").open("w"))
        except OSError as error:
            raise BadInput(f"cannot use the cache; XDG_CACHE_HOME names another: {error}") from None
        if not try_lock(lock):
            print("Waiting for another check of this clone.", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        except DatabaseError as error:
            raise BadInput(f"cannot use the cache in {home}, which is safe to delete: {error}") from None


def start_django(home: Path) -> None:
    """No variable of a server's is heeded: they name its database, its brokers and its GitHub."""
    if apps.ready:
        raise RuntimeError("Django has started already, perhaps on a server's database")
    for name in list(os.environ):
        if name.upper().startswith("OPWATCH_") and not name.upper().startswith("OPWATCH_RUNNER_"):
            del os.environ[name]
    os.environ["OPWATCH_HOME"] = str(home)
    set_up_django(settings="opwatch.checking.settings")

    from opwatch.celery import app
    from opwatch.management.base import migrate

    app.conf.update(task_always_eager=True, task_eager_propagates=True)
    migrate()
