"""What Opwatch's commands have in common."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rich.progress
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console

from dashboard import disk
from dashboard.ingest.survey import Progress
from opcheck.core.errors import BadInput
from opwatch.management.parsing import PlainCommand


class OpwatchCommand(PlainCommand):
    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except OperationalError as error:
            cause = "its disk is full" if disk.had_no_room(error) else str(error).strip().splitlines()[0]
            raise BadInput(f"cannot use the database: {cause}") from None

    def write_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, indent=2))


@contextmanager
def schema_lock() -> Iterator[None]:
    """Commands that start together take turns."""
    with (settings.OPWATCH_HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def migrate() -> None:
    """Create or upgrade the database."""
    with schema_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line for every tenth of a step that has a length."""
    console = Console(stderr=True)
    bar = rich.progress.Progress(
        *rich.progress.Progress.get_default_columns(),
        rich.progress.MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    tasks: dict[str, rich.progress.TaskID] = {}
    logged: dict[str, int] = {}

    def tell(doing: str, done: int, total: int) -> None:
        if doing not in tasks:
            for earlier in tasks.values():
                bar.update(earlier, visible=False)
            tasks[doing] = bar.add_task(doing, total=total or None)
        bar.update(tasks[doing], completed=done)
        if bar.disable and total and (tenth := 10 * done // total) > logged.get(doing, -1):
            logged[doing] = tenth
            console.print(f"{doing}: {done:,} of {total:,}", highlight=False)

    with bar:
        yield tell
