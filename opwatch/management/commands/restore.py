import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from opcheck.core.errors import BadInput
from opwatch.management.base import OpwatchCommand, schema_lock
from opwatch.operation.backups.restoring import restore


class Command(OpwatchCommand):
    help = "Restore a backup into an empty database of either kind, and bring it up to this release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="what `opwatch backup` wrote, or - for standard input")
        parser.add_argument("--json", action="store_true", help="print the counts as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with _opened(options["file"]) as file, schema_lock():
                contents = restore(file)
        except OSError as error:
            raise BadInput(f"cannot restore {options['file']}: {error.strerror}") from None
        if options["json"]:
            self.write_json(contents.summary)
        else:
            said = "Restored {rows:,} rows of {tables} tables, as of {:%F %T} UTC. Mirrors: {mirrors}"
            self.stdout.write(said.format(contents.taken_at, **contents.summary))


@contextmanager
def _opened(typed: str) -> Iterator[IO[bytes]]:
    if typed != "-":
        with Path(typed).expanduser().open("rb") as file:
            yield file
        return
    with tempfile.TemporaryFile(dir=settings.OPWATCH_HOME) as copy:  # a zip file is read from its end
        shutil.copyfileobj(sys.stdin.buffer, copy)
        yield copy
