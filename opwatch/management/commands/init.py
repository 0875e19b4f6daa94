import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from opwatch.advice import pasteable
from opwatch.management.parsing import PlainCommand
from opwatch.starter.starting import NotReady, start


class Command(PlainCommand):
    help = (
        "Find the framework in a clone, write its settings and a starter adapter, try them, and say how to "
        "get a first verdict. It runs the clone's code, outside any sandbox. Files that are there already "
        "are tried as they are. Exits 1 if the framework cannot be run yet."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", nargs="?", type=Path, metavar="PATH", help="a clone (default: the one you are in)"
        )
        parser.add_argument(
            "--python",
            metavar="PATH",
            help="the interpreter that has the framework's dependencies (default: that of the clone's "
            ".venv or venv, else Opwatch's own)",
        )
        parser.add_argument(
            "--package",
            metavar="NAME",
            help="the package to test, even if a preset fits (default: found among the tracked files)",
        )
        parser.add_argument(
            "--build", metavar="COMMAND", default="", help="builds the framework; it goes into the settings"
        )
        parser.add_argument(
            "--to-tensor",
            metavar="CODE",
            default="",
            help="an expression for a tensor of `array`, `dtype` and `requires_grad` (default: guessed)",
        )
        parser.add_argument(
            "--to-numpy",
            metavar="CODE",
            default="",
            help="an expression for the values of `tensor` as an array (default: guessed)",
        )
        parser.add_argument(
            "--output", type=Path, metavar="FOLDER", help="for the two files (default: the clone's top)"
        )
        parser.add_argument(
            "--force", action="store_true", help="write both anew, and keep those that were there as NAME.old"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            start(Namespace(**options))
        except NotReady as reason:
            print(pasteable(reason))
            sys.exit(1)
