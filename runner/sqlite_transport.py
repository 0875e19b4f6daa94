"""kombu's SQLAlchemy transport, made quick on SQLite."""

import sqlite3
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy import Engine, event, text

_WAITING = text(
    "SELECT 1 FROM kombu_message JOIN kombu_queue ON queue_id = kombu_queue.id WHERE visible AND name = :name"
)


class Channel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """kombu takes the write lock even to find a queue empty, and an idle worker would hold up others."""
        with self.session.get_bind().engine.connect() as connection:
            if not connection.scalar(_WAITING, {"name": queue}):
                raise Empty
        return super()._get(queue)


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.1  # as a transport option this would reach SQLAlchemy, which refuses it


@event.listens_for(Engine, "connect")
def _do_not_wait_for_the_disk(connection: sqlite3.Connection, _: object) -> None:
    """A power cut may then lose the last messages, which the sweep makes up for."""
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
