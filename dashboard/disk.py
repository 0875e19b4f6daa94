"""The room on the server's disks, and the writes that found none."""

import errno
import math
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from runner.disk import Room

FULL = "The server's disk is full."
RETRY_SECONDS = 5
_POSTGRESQL_DISK_FULL = "53100"


def rooms() -> dict[str, Room]:
    """By the server's folder, one for each file system. PostgreSQL's disk cannot be seen from here."""
    folders = {"home": settings.OPWATCH_HOME, "mirrors": settings.OPWATCH_HOME / "mirrors"}
    if connection.vendor == "sqlite" and (database := Path(connection.settings_dict["NAME"])).is_absolute():
        folders["database"] = database
    found: dict[int, tuple[str, Room]] = {}
    for name, folder in folders.items():
        room = Room.at(folder)
        found.setdefault(room.device, (name, room))
    return dict(found.values())


def is_full() -> bool:
    return any(room.is_full for room in rooms().values())


def state() -> str:
    """`ok`, `low` or `full`. A quota, and PostgreSQL's disk, show only in the writes that they refuse."""
    if is_full() or seconds_since_refusal() < 2 * RETRY_SECONDS:
        return "full"
    return "low" if any(room.is_low for room in rooms().values()) else "ok"


def had_no_room(error: BaseException | None) -> bool:
    if isinstance(error, DatabaseError):
        cause = error.__cause__
        return (
            getattr(cause, "sqlstate", "") == _POSTGRESQL_DISK_FULL
            or (code := getattr(cause, "sqlite_errorname", "")) == "SQLITE_FULL"
            # Of a journal that it cannot create or extend, SQLite says only that it could not.
            or (code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) and is_full())
        )
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def note_refusal() -> None:
    """For every process to see. It is kept in a file's time, which takes no room."""
    with suppress(OSError):
        _marker().touch()


def seconds_since_refusal() -> float:
    try:
        return time.time() - _marker().stat().st_mtime
    except FileNotFoundError:
        return math.inf


def _marker() -> Path:
    path: Path = settings.OPWATCH_HOME / "disk-was-full"
    return path
