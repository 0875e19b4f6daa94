"""One process of the embedded stack: `web FD`, `worker [QUEUE...]`, or `runner ARGUMENTS`."""

import os
import signal
import sys
import threading

from opwatch.collector import collect_less


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent never writes: this returns when it is gone
    os.killpg(0, signal.SIGKILL)


def _serve(arguments: list[str]) -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "opwatch.settings"
    django.setup()
    from opwatch.operation import processes
    from opwatch.queues import QUEUES, VERDICTS

    match arguments:
        case ["web", descriptor]:
            processes.serve_web(f"fd://{descriptor}")
        case [_, *names]:
            queues = [QUEUES[name] for name in names or QUEUES]
            if VERDICTS in queues:
                threading.Thread(target=processes.scheduler().start, daemon=True).start()
            processes.consume(queues)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.argv[1] == "runner":
        from opwatch import cli

        cli.main()
    else:
        collect_less()
        _serve(sys.argv[1:])


if __name__ == "__main__":
    main()
