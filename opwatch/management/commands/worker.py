from typing import Any

from opwatch.management.base import OpwatchCommand
from opwatch.operation import processes


class Command(OpwatchCommand):
    help = "Do the server's background work: fetch, analyse, judge, and talk to GitHub."

    def handle(self, *args: Any, **options: Any) -> None:
        processes.work()
