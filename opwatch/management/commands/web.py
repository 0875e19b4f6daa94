import os
from argparse import ArgumentParser
from typing import Any

from gunicorn.util import parse_address

from opcheck.core.errors import BadInput
from opwatch.management.base import OpwatchCommand
from opwatch.operation import processes


class Command(OpwatchCommand):
    help = "Serve the pages, webhooks and runners with gunicorn."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s"
        )
        parser.add_argument(
            "--processes",
            type=int,
            default=min(4, os.cpu_count() or 1),
            metavar="N",
            help="default: one a core, up to 4",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["processes"] < 1:
            raise BadInput("--processes must be at least 1")
        try:
            parse_address(options["bind"])
        except RuntimeError as error:
            raise BadInput(f"--bind: {error}") from None
        processes.serve_web(options["bind"], options["processes"])
