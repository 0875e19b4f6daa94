"""`opwatch runner`. It loads no Django, and needs no database."""

import logging.config
import os
import shutil
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from opcheck.cli import Parser
from opcheck.core.errors import BadInput
from runner import logs
from runner.settings import RunnerSettings
from runner.worker import attach


def interpreter_path(typed: str) -> str:
    """Absolute, and with its symlinks kept: they are what makes a virtual environment."""
    if found := shutil.which(os.path.expanduser(typed)):  # noqa: PTH111
        return os.path.abspath(found)  # noqa: PTH100
    raise BadInput(f"no such interpreter: {typed}")


def build_parser() -> Parser:
    parser = Parser(
        prog="opwatch runner",
        description="Attach this host to an Opwatch server. The token is read from OPWATCH_RUNNER_TOKEN.",
    )
    parser.add_argument("--url", help="the server's address")
    parser.add_argument(
        "--backend", help="cpu, cuda, rocm or a label of your own (default: the GPUs' if any)"
    )
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        metavar="[REPOSITORY=]PATH",
        help="the interpreter in which frameworks run, or one repository's (default: this one)",
    )
    parser.add_argument(
        "--jobs", type=int, help="runs at a time; a GPU always takes one (default: 2 on a CPU)"
    )
    parser.add_argument(
        "--sandbox", metavar="COMMAND", help="bubblewrap, or your own; a stranger's pull request needs one"
    )
    return parser


def main(arguments: Sequence[str]) -> None:
    options: dict[str, Any] = vars(build_parser().parse_args(arguments))
    pythons = {
        name: interpreter_path(path) for name, _, path in (each.rpartition("=") for each in options["python"])
    }
    options |= {"python": pythons.pop("", None), "pythons": pythons or None}
    try:
        settings = RunnerSettings(**{key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        mistake = error.errors()[0]
        key = str(mistake["loc"][0])
        flag = f" or --{key}" if key in options else ""
        raise BadInput(f"OPWATCH_RUNNER_{key.upper()}{flag}: {mistake['msg']}") from None

    logging.config.dictConfig(logs.configuration(settings.log_format, {"runner": settings.log_level}))
    attach(settings)
