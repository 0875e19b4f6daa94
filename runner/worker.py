"""The runner's process: a heartbeat, and a Celery worker on its backend's queue where that is in reach."""

import logging
import os
import signal
import threading
import time

from celery.signals import worker_shutting_down
from kombu import Queue

from opcheck.core.errors import BadInput
from runner import broker, retention
from runner.client import ServerError, TokenRefused
from runner.host import Host
from runner.protocol import Welcome
from runner.settings import RunnerSettings

logger = logging.getLogger(__name__)
_BROKER_RETRY_SECONDS = 60
_TIDY_SECONDS = 3600


def attach(settings: RunnerSettings) -> None:
    """Work until a signal ends it. Raises BadInput if the host cannot attach, or its token is revoked."""
    host = Host(settings)
    try:
        welcome = host.hello()
    except (ServerError, OSError) as error:
        raise BadInput(str(error)) from None
    devices = ", ".join(device.name for device in host.devices)
    logger.info("Attached as %s for %s, %d at a time: %s", welcome.name, host.backend, host.slots, devices)

    refused = threading.Event()
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: host.stop())
    threading.Thread(target=_beat, args=[host, welcome, refused], daemon=True).start()
    threading.Thread(target=_tidy, args=[settings], daemon=True).start()
    try:
        url = settings.broker_url or welcome.broker_url
        if _await_broker(host, url):
            _consume(host, url)
    finally:
        host.stop()
        host.wait_until_idle()
    if refused.is_set():
        raise BadInput("this runner's token was revoked")


def _await_broker(host: Host, url: str) -> bool:
    """False if the runner is stopped first."""
    if problem := broker.problem_with(url):
        logger.info("Taking runs at each heartbeat, as the broker is out of reach: %s", problem)
    while problem and not host.stopping.wait(_BROKER_RETRY_SECONDS):
        problem = broker.problem_with(url)
    return not host.stopping.is_set()


def _consume(host: Host, url: str) -> None:
    app = broker.connect(url)
    app.conf.task_queues = [Queue(broker.queue_name(host.backend), no_declare=not broker.is_sqlite(url))]
    if broker.is_redis(url):
        from kombu.transport.redis import Channel

        # Both would put messages back, and a runner's login cannot write.
        app.conf.broker_transport_options["ack_emulation"] = Channel.do_restore = False

    @app.task(name=broker.WAKE, shared=False)
    def wake() -> None:
        host.work()

    worker_shutting_down.connect(lambda **_: host.stop(), weak=False)
    worker = broker.worker(app, threads=host.slots)
    if not host.stopping.is_set():
        worker.start()


def _beat(host: Host, welcome: Welcome, refused: threading.Event) -> None:
    """Stay listed as attached. The answer also makes up for a message that went to the wrong runner."""
    while True:
        if welcome.work_waiting:
            host.work_in_free_slots()
        if host.stopping.wait(welcome.heartbeat_seconds):
            return
        try:
            host.self_test.retry_if_due()
            welcome = host.hello()
        except TokenRefused:
            refused.set()
            os.kill(os.getpid(), signal.SIGTERM)
            return
        except (ServerError, BadInput) as error:
            logger.warning("%s", error)
        except Exception:  # as on a full disk; without this thread the runner would stay away for good
            logger.exception("A heartbeat failed")


def _tidy(settings: RunnerSettings) -> None:
    while True:
        try:
            retention.remove_old(settings)
        except OSError as error:
            logger.warning("Could not remove old files: %s", error)
        time.sleep(_TIDY_SECONDS)
