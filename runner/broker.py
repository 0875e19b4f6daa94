"""The runners' broker. A message on it carries nothing but "claim the next run"."""

import sqlite3
import ssl
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celery import Celery

if TYPE_CHECKING:
    from celery.apps.worker import Worker
    from redis import Redis

WAKE = "runner.wake"
SQLITE = "sqlite:///"
_PATIENCE_SECONDS = 2  # a webhook waits for the broker, and GitHub waits ten seconds for the webhook


def is_sqlite(url: str) -> bool:
    return url.startswith(SQLITE)


def is_redis(url: str) -> bool:
    return url.startswith(("redis://", "rediss://"))


def queue_name(backend: str) -> str:
    return f"runs.{backend}"


def broker_options(url: str) -> dict[str, Any]:
    """Celery settings for a broker that only wakes workers, while the state lives in the database."""
    options: dict[str, Any] = {
        "broker_url": url,
        "accept_content": ["json"],
        "task_ignore_result": True,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_redirect_stdouts": False,
        "worker_prefetch_multiplier": 1,
        "worker_enable_prefetch_count_reduction": False,
        "worker_cancel_long_running_tasks_on_connection_loss": True,  # none of ours; unset, Celery warns
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
    }
    if is_redis(url):
        options["task_publish_retry_policy"] = {"max_retries": 1}  # for a connection that has gone stale
        options["broker_transport_options"] = {
            "max_retries": 0,
            "max_connections": 64,
            "priority_steps": [0],
            "socket_connect_timeout": _PATIENCE_SECONDS,
            "socket_timeout": _PATIENCE_SECONDS,
        }
    if url.startswith("rediss://") and "ssl_" not in url:
        options["broker_use_ssl"] = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # kombu's default checks nothing
    if is_sqlite(url):
        options["broker_transport"] = "runner.sqlite_transport:Transport"
        # Not from the URL, in which SQLAlchemy would read a % or a ? of the path as syntax.
        opener = partial(sqlite3.connect, url.removeprefix(SQLITE), timeout=30, check_same_thread=False)
        options["broker_transport_options"] = {"creator": opener, "max_overflow": -1}
        # On a polled transport a worker whose prefetch is full stalls for two seconds.
        options["worker_prefetch_multiplier"] = 0
    return options


def connect(url: str) -> Celery:
    app = Celery("runner", set_as_current=False, fixups=[])
    app.conf.update(broker_options(url))
    return app


def worker(app: Celery, threads: int) -> "Worker":
    """Threads, since CUDA does not survive a fork. On SIGTERM it finishes the tasks that it has begun."""
    # Celery advises --uid to root, and these processes have no such option.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    return app.Worker(
        pool="threads",
        concurrency=threads,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )


def redis_client(url: str) -> "Redis":
    from redis import Redis  # slow to import, and of no use to most commands

    return Redis.from_url(
        url, decode_responses=True, socket_connect_timeout=_PATIENCE_SECONDS, socket_timeout=_PATIENCE_SECONDS
    )


def problem_with(url: str) -> str:
    """Empty if the broker answers."""
    if is_sqlite(url) and not Path(url.removeprefix(SQLITE)).exists():
        return "its file is not on this host"
    try:
        with connect(url).connection_for_read() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has errors of its own
        return str(error).partition("\n")[0] or type(error).__name__
    return ""
