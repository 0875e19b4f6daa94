import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from opcheck.core.errors import BadInput
from opwatch.management.base import OpwatchCommand
from opwatch.operation.backups.manifest import Manifest
from opwatch.operation.backups.taking import back_up

_SECRETS = {"admin-password": "the admin's generated password", "github": "the GitHub App's key"}


class Command(OpwatchCommand):
    help = (
        "Write the database, the git mirrors and the sample to a new zip file. The server may go on working."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="where to write it, or - for standard output")
        parser.add_argument("--no-mirrors", action="store_true", help="leave the mirrors to be fetched again")
        parser.add_argument("--json", action="store_true", help="print the counts as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        with_mirrors = not options["no_mirrors"]
        piped = options["file"] == "-"
        if piped and (options["json"] or sys.stdout.isatty()):
            raise BadInput("with -, standard output carries the backup alone, to a file or a pipe")
        try:
            if piped:
                contents = back_up(sys.stdout.buffer, with_mirrors=with_mirrors)
            else:
                contents = _to_new_file(Path(options["file"]).expanduser(), with_mirrors)
        except OSError as error:
            raise BadInput(f"cannot write {options['file']}: {error.strerror}") from None
        if options["json"]:
            self.write_json(contents.summary)
        else:
            said = "Backed up {rows:,} rows of {tables} tables. Mirrors: {mirrors}".format(**contents.summary)
            print(said, file=sys.stderr)
            for name, secret in _SECRETS.items():
                if (path := settings.OPWATCH_HOME / name).exists():
                    print(f"It lacks {secret}: keep a copy of {path}.", file=sys.stderr)


def _to_new_file(path: Path, with_mirrors: bool) -> Manifest:
    """It gets its name only when it is whole, and only its owner can read it."""
    if path.exists():
        raise BadInput(f"{path} exists already")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        partial = Path(scratch, path.name)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            contents = back_up(file, with_mirrors=with_mirrors)
            file.flush()
            os.fsync(file)
        partial.rename(path)
    return contents
