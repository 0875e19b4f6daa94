from argparse import ArgumentParser
from typing import Any

from opwatch.management.base import OpwatchCommand
from opwatch.operation import processes
from opwatch.queues import QUEUES


class Command(OpwatchCommand):
    help = "Do the server's background work: fetch, analyse, judge, and talk to GitHub."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = (
            "Each queue gets a process. `verdicts` is fetching, judging and the bot. `background` is what no "
            "verdict waits for, such as scans and splits. `visitors` is what pages ask for."
        )
        parser.add_argument(
            "--queue", action="append", choices=list(QUEUES), help="may be repeated (default: all)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        processes.work(options["queue"] or QUEUES)
