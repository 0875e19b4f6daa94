"""kombu's SQLAlchemy transport, made quick on SQLite."""

import sqlite3

from kombu.transport import sqlalchemy
from sqlalchemy import Engine, event


class Transport(sqlalchemy.Transport):
    polling_interval = 0.1  # as a transport option this would reach SQLAlchemy, which refuses it


@event.listens_for(Engine, "connect")
def _do_not_wait_for_the_disk(connection: sqlite3.Connection, _: object) -> None:
    """A power cut may then lose the last messages, which the sweep makes up for."""
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
