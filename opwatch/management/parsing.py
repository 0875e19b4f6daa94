"""How Opwatch's commands read their arguments. It needs no apps, so a command may run before they load."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any, NoReturn

from django.core.management import BaseCommand, CommandParser

from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier


class PlainCommand(BaseCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath",
        "--traceback", "--no-color", "--force-color",
    }  # fmt: skip

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.error = _refuse  # type: ignore[method-assign]
        return parser


def add_run_arguments(parser: ArgumentParser, default_tier: str) -> None:
    """Those of the commands that run and judge changes. `default_tier` is in words."""
    parser.add_argument("--python", metavar="PATH", help="the interpreter in which the framework runs")
    parser.add_argument(
        "--tier", type=str.lower, choices=list(map(str, Tier)), help=f"by default {default_tier}"
    )
    parser.add_argument("-k", dest="keyword", metavar="TEXT", default="", help="cases whose id contains this")
    parser.add_argument(
        "--op", action="append", default=[], metavar="NAME", help="only this op; may be repeated"
    )
    parser.add_argument(
        "--fail-on-inconclusive",
        action="store_true",
        help="also exit 1 if a change is inconclusive, or is left pending",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def selection_of(options: Mapping[str, Any]) -> Selection:
    ops = tuple(sorted(set(options["op"])))
    return Selection(Tier(options["tier"] or Tier.QUICK), options["keyword"], ops=ops)


def _refuse(message: str) -> NoReturn:
    raise BadInput(message)
