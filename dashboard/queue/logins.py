"""Each runner's own user on the runners' Redis. It can wait for a message on one queue, and nothing else.

Redis forgets its users when it restarts. A login is derived from the token, so the next heartbeat brings
back the same one.
"""

import functools
import logging
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.crypto import salted_hmac

from dashboard.models import Runner
from runner import broker

if TYPE_CHECKING:
    from redis import Redis

logger = logging.getLogger(__name__)
_PREFIX = "opwatch-runner-"
_COMMANDS = ("+brpop", "+ping", "+select")


def grant(runner: Runner) -> str:
    """The broker's address for this runner."""
    url = settings.OPWATCH_RUNNER_BROKER_URL
    if not broker.is_redis(url):
        return url
    user, password = _login(runner)
    queue = broker.queue_name(runner.backend)
    _ask("ACL SETUSER", user, "reset", "on", f">{password}", f"~{queue}", *_COMMANDS)
    public = urlsplit(settings.OPWATCH_RUNNER_BROKER_PUBLIC_URL or url)
    address = public.netloc.rpartition("@")[2]
    return public._replace(netloc=f"{user}:{password}@{address}", path=urlsplit(url).path).geturl()


def end_revoked() -> None:
    """Delete the users whose token is revoked or replaced, which also closes their connections."""
    if not broker.is_redis(settings.OPWATCH_RUNNER_BROKER_URL):
        return
    users = {user for user in _ask("ACL USERS") or () if user.startswith(_PREFIX)}
    if ended := users - {_login(runner)[0] for runner in Runner.objects.exclude(token_digest="")}:
        _ask("ACL DELUSER", *ended)


def _login(runner: Runner) -> tuple[str, str]:
    digest = salted_hmac(__name__, runner.token_digest, algorithm="sha256").hexdigest()
    return f"{_PREFIX}{runner.pk}-{digest[:16]}", digest[16:]


def _ask(*command: str) -> list[str] | None:
    """Runners work without their broker, so trouble with it fails no request."""
    from redis import RedisError

    try:
        reply: list[str] = _client(settings.OPWATCH_RUNNER_BROKER_URL).execute_command(*command)  # type: ignore[no-untyped-call]
    except RedisError as error:
        logger.warning("The runners' broker did not do %s: %s", command[0], type(error).__name__)
        return None
    return reply


@functools.cache
def _client(url: str) -> "Redis":
    return broker.redis_client(url)
