"""The runners' broker. A message on it carries nothing but "claim the next run"."""

from typing import Any

from celery import Celery

WAKE = "runner.wake"
SQLITE = "sqlite:///"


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
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
    }
    if url.startswith(SQLITE):
        options["broker_transport"] = "runner.sqlite_transport:Transport"
        options["broker_transport_options"] = {"connect_args": {"timeout": 30}, "max_overflow": -1}
        # On a polled transport a worker whose prefetch is full stalls for two seconds.
        options["worker_prefetch_multiplier"] = 0
    return options


def connect(url: str) -> Celery:
    app = Celery("runner", set_as_current=False, fixups=[])
    app.conf.update(broker_options(url))
    return app
