"""The runner's process: a Celery worker on its backend's queue, and a heartbeat."""

import logging
import os
import signal
import threading

from celery.signals import worker_shutting_down

from opcheck.errors import BadInput
from runner import broker
from runner.client import ServerError, TokenRefused
from runner.host import Host
from runner.protocol import Welcome
from runner.settings import RunnerSettings

logger = logging.getLogger(__name__)


def attach(settings: RunnerSettings) -> None:
    """Work until a signal ends it. Raises BadInput if the host cannot attach, or its token is revoked."""
    host = Host(settings)
    try:
        welcome = host.hello()
    except ServerError as error:
        raise BadInput(str(error)) from None
    devices = ", ".join(device.name for device in host.devices)
    logger.info("Attached as %s for %s, %d at a time: %s", welcome.name, host.backend, host.slots, devices)

    app = broker.connect(settings.broker_url or welcome.broker_url)

    @app.task(name=broker.WAKE, shared=False)
    def wake() -> None:
        host.work()

    refused = threading.Event()
    worker_shutting_down.connect(lambda **_: host.stop(), weak=False)
    threading.Thread(target=_beat, args=[host, welcome, refused], daemon=True).start()
    try:
        app.Worker(
            queues=[broker.queue_name(host.backend)],
            pool="threads",  # CUDA does not survive a fork
            concurrency=host.slots,
            quiet=True,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()
    finally:
        host.stop()
    if refused.is_set():
        raise BadInput("this runner's token was revoked")


def _beat(host: Host, welcome: Welcome, refused: threading.Event) -> None:
    """Stay listed as attached. The answer also makes up for a message that went to the wrong runner."""
    while True:
        if welcome.work_waiting:
            host.work_in_free_slots()
        if host.stopping.wait(welcome.heartbeat_seconds):
            return
        host.self_test.retry_if_due()
        try:
            welcome = host.hello()
        except TokenRefused:
            refused.set()
            os.kill(os.getpid(), signal.SIGTERM)
            return
        except (ServerError, BadInput) as error:
            logger.warning("%s", error)
