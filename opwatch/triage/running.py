"""Running the command, and printing its report."""

import gc
import json
import os
from collections.abc import Callable
from pathlib import Path

from django.core.management import CommandError, load_command_class

from opcheck.core.errors import BadInput
from opwatch.triage.reports import report_on
from opwatch.triage.requests import Request, Scan


def run_directly(arguments: list[str]) -> bool:
    """As Django would, less the loading of its apps, which takes longer than a small change does."""
    gc.disable()  # the scan makes many objects and no cycles, and the process ends with it
    command = load_command_class("opwatch", "triage")
    # Not run_from_argv, which reads the settings that the environment names, perhaps another project's.
    options = command.create_parser("opwatch", "triage").parse_args(arguments)
    try:
        command.execute(**vars(options))
    except CommandError as error:
        raise BadInput(str(error)) from None
    return True


def output_of(request: Request, scan: Callable[[], Scan]) -> str:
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
