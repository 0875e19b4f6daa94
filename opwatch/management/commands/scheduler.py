from typing import Any

from opwatch.management.base import OpwatchCommand
from opwatch.operation import processes


class Command(OpwatchCommand):
    help = "Send the worker its periodic tasks."

    def handle(self, *args: Any, **options: Any) -> None:
        processes.schedule()
