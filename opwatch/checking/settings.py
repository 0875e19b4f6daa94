"""Django's settings where one process is the server, its worker and its runners."""

from opwatch.settings import *  # noqa: F403

OPWATCH_BROKER_URL = OPWATCH_RUNNER_BROKER_URL = "memory://localhost"
OPWATCH_LEASE_SECONDS = 365 * 86400.0  # the runners have no heartbeat, and a laptop may sleep
MIDDLEWARE = []
