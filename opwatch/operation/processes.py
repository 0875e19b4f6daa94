"""The server's three kinds of process. On SIGTERM each finishes what it has begun, and exits with 0."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from celery.beat import Scheduler, SchedulingError, Service
from celery.signals import after_task_publish, task_prerun, worker_shutting_down
from django.conf import settings

from opcheck.core.errors import BadInput
from opwatch.celery import app
from opwatch.embedded import Child
from opwatch.operation.lanes import THREADS, Lanes
from opwatch.queues import QUEUES, Queue
from runner import broker

GRACE_SECONDS = 25
SWITCH_SECONDS = 0.0005

logger = logging.getLogger(__name__)


def loaded_application() -> WSGIApplication:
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
            return Lanes(loaded_application())

    # After each query a request waits this long for every busy thread: by default, 5 ms.
    sys.setswitchinterval(SWITCH_SECONDS)
    Web().run()


def work(names: Collection[str] = QUEUES) -> None:
    """The most urgent of these queues in this process, and each other one in a child."""
    own, *others = (queue for queue in QUEUES.values() if queue.name in names)
    with _children_for(others):
        task_prerun.connect(_show_life)
        consume([own])


def consume(queues: Sequence[Queue]) -> None:
    _collect_less()
    app.amqp.queues.select([queue.on_broker for queue in queues])
    worker = broker.worker(app, max(queue.threads for queue in queues))
    if niceness := min(queue.niceness for queue in queues):
        _give_way(niceness)
    worker.start()


class _Scheduler(Scheduler):
    def apply_async(self, *args: Any, **kwargs: Any) -> Any:
        """With a broker away or on a full disk, Celery would log four tracebacks a task: a gigabyte a day."""
        try:
            return super().apply_async(*args, **kwargs)
        except SchedulingError as error:
            logger.warning("%s", str(error).partition("\n")[0])
            return None


def scheduler() -> Service:
    """It keeps no file, and two do no harm: every scheduled task may run early, or twice."""
    app.loader.import_default_modules()  # some of them add to the schedule
    return Service(app, scheduler_cls=_Scheduler)


def schedule() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    after_task_publish.connect(_show_life)
    scheduler().start()


@contextmanager
def _children_for(queues: Sequence[Queue]) -> Iterator[None]:
    """They are started again when they end, and stopped with this process."""
    stopping = threading.Event()

    def keep_running() -> None:
        while not stopping.wait(1):
            for child in children:
                try:
                    child.keep_running()
                except BadInput as error:  # verdicts go on, and the queue's age shows it
                    logger.error("Starting again in a while: %s", error)
                    stopping.wait(GRACE_SECONDS)
        for child in children:
            child.ask_to_stop()

    with ExitStack() as cleanup:
        children = [Child(["worker", queue.name], {}) for queue in queues]
        for child in children:
            cleanup.callback(child.stop)
        worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
        keeper = threading.Thread(target=keep_running, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            stopping.set()
            keeper.join()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in children:
            child.wait(deadline)


def _give_way(niceness: int) -> None:
    """Linux may share the processor among sessions first, and heed a niceness only within each."""
    os.nice(niceness)
    if os.getsid(0) == os.getpid():  # else the session is a shell's
        for _ in range(5):
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text(str(niceness))
                return
            time.sleep(0.1)  # it takes one such write in that time


def _collect_less() -> None:
    """A report is thousands of objects. Each would bring a walk over all that is imported nearer."""
    gc.freeze()
    gc.set_threshold(20_000)


def _show_life(**_: object) -> None:
    if settings.OPWATCH_ALIVE_FILE:
        settings.OPWATCH_ALIVE_FILE.touch()
