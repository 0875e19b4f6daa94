"""Printing the report, for Django's command and for the short way round it."""

import gc
import json
import os
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from opcheck.core.errors import BadInput
from opwatch.triage.forking import in_child
from opwatch.triage.options import HELP, add_arguments
from opwatch.triage.requests import Request, Scan


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(message)


def run_directly(arguments: list[str]) -> bool:
    """False where they hold an option that only Django knows."""
    parser = _Parser(prog="opwatch triage", description=HELP)
    add_arguments(parser)
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        return False
    gc.disable()  # the scan makes many objects and no cycles, and the process ends with it
    request = Request.of(options, home_folder())
    print(output_of(request, in_child(request.scan)))
    return True


def output_of(request: Request, scan: Callable[[], Scan]) -> str:
    from opwatch.triage.reports import report_on  # while the scan is under way

    report = report_on(request, scan)
    if request.options.json:
        return json.dumps(report.as_json(), indent=2)
    from bot.publishing.preview import preview

    return preview(
        request.options.language,
        report.sha,
        findings=report.findings,
        routing=report.routing,
        lineage=report.lineage,
        impact=report.impact,
        parts=[part.title for part in report.parts],
        bundled=report.bundled,
    )


def home_folder() -> Path:
    """As `Environ` has it, which takes longer to import than a small change takes to triage."""
    home = Path(os.environ.get("OPWATCH_HOME") or "~/.opwatch").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot use OPWATCH_HOME: {error}") from None
    return home
