"""One process of the embedded stack: `web FD`, `worker`, or `runner ARGUMENTS`."""

import os
import signal
import sys
import threading
import warnings


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent never writes: this returns when it is gone
    os.killpg(0, signal.SIGKILL)


def _serve_web(descriptor: str) -> None:
    from gunicorn.app.wsgiapp import run

    sys.argv = [
        "gunicorn", "opwatch.wsgi", "--bind", f"fd://{descriptor}", "--threads", "8", "--timeout", "120",
        "--log-level", "warning", "--no-control-socket",
    ]  # fmt: skip
    run()


def _work() -> None:
    from celery.beat import Scheduler, Service

    from opwatch.celery import app

    worker = app.Worker(
        pool="threads",
        concurrency=8,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    # This scheduler keeps no file: every scheduled task may run early, or twice.
    threading.Thread(target=Service(app, scheduler_cls=Scheduler).start, daemon=True).start()
    worker.start()


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Celery advises --uid to root, and these processes have no such option.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    match sys.argv[1:]:
        case ["web", descriptor]:
            _serve_web(descriptor)
        case ["worker"]:
            _work()
        case _:
            from opwatch import cli

            cli.main()


if __name__ == "__main__":
    main()
