"""How Opwatch's commands read their arguments. It needs no apps, so a command may run before they load."""

from typing import Any, NoReturn

from django.core.management import BaseCommand, CommandParser

from opcheck.core.errors import BadInput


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


def _refuse(message: str) -> NoReturn:
    raise BadInput(message)
