"""kombu's SQLAlchemy transport, polling ten times a second where it would once."""

from kombu.transport import sqlalchemy


class Transport(sqlalchemy.Transport):
    polling_interval = 0.1  # as a transport option this would reach SQLAlchemy, which refuses it
