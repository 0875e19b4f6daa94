"""The server's three kinds of process. On SIGTERM each finishes what it has begun, and exits with 0."""

import gc
import signal
import sys

from celery.beat import Scheduler, Service
from celery.signals import after_task_publish, task_prerun
from django.conf import settings

from opwatch.celery import app
from runner import broker

GRACE_SECONDS = 25
THREADS = 8


def loaded_application() -> object:
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver

    _ = get_resolver().url_patterns  # imports every view, so that no request waits for that
    application = get_wsgi_application()
    _collect_less()
    return application


def serve_web(address: str, processes: int = 1) -> None:
    from gunicorn.app.base import BaseApplication

    options = {
        "bind": address,
        "workers": processes,
        "threads": THREADS,
        "timeout": 120,
        "graceful_timeout": GRACE_SECONDS,
        "control_socket_disable": True,
        "preload_app": True,
        "logconfig_dict": {
            **settings.LOGGING,
            "loggers": {
                **settings.LOGGING["loggers"],
                "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
                "gunicorn.access": {"handlers": [], "level": "WARNING", "propagate": False},
            },
        },
    }

    class Web(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> object:
            return loaded_application()

    Web().run()


def work() -> None:
    task_prerun.connect(_show_life)
    _collect_less()
    broker.worker(app, THREADS).start()


def scheduler() -> Service:
    """It keeps no file, and two do no harm: every scheduled task may run early, or twice."""
    app.loader.import_default_modules()  # some of them add to the schedule
    return Service(app, scheduler_cls=Scheduler)


def schedule() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    after_task_publish.connect(_show_life)
    scheduler().start()


def _collect_less() -> None:
    """A report is thousands of objects. Each would bring a walk over all that is imported nearer."""
    gc.freeze()
    gc.set_threshold(20_000)


def _show_life(**_: object) -> None:
    if settings.OPWATCH_ALIVE_FILE:
        settings.OPWATCH_ALIVE_FILE.touch()
