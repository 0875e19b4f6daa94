"""Taking a backup while the server goes on working."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from changes.sources import Source
from dashboard.models import Repository
from opcheck.core.errors import BadInput
from opwatch.operation.backups import folders, manifest, mirrors, tables


def back_up(file: IO[bytes], *, with_mirrors: bool = True) -> manifest.Manifest:
    """The database is not migrated first, so a new release can back up what the last one left."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with _snapshot():
            taken_at, loader = timezone.now(), MigrationLoader(connection)
            applied = sorted(loader.applied_migrations)
            if unknown := [each for each in applied if each not in loader.graph.nodes]:
                raise BadInput(f"the database is from a later release: it has {'.'.join(unknown[0])}")
            models = tables.models_after(loader, applied)
            if Repository._meta.db_table not in models:
                raise BadInput("the database is empty: check OPWATCH_HOME and OPWATCH_DATABASE_URL")
            written = {}
            for name, model in models.items():
                with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                    written[name] = tables.write(model, member)
            sources = set(Repository.objects.values_list("source", flat=True))
        # After the rows, so that every commit that they name is there.
        mirrored = sorted(Source(source).mirror(settings.OPWATCH_HOME / "mirrors") for source in sources)
        kept = [
            each.name for each in mirrored if with_mirrors and each.exists() and mirrors.write(each, archive)
        ]
        made = {name: path for name in folders.NAMES if (path := settings.OPWATCH_HOME / name).is_dir()}
        for path in made.values():
            folders.write(path, archive)
        contents = manifest.Manifest(
            version=version("opwatch"),
            taken_at=taken_at,
            migrations=applied,
            tables=written,
            mirrors=kept,
            folders={name: str(path) for name, path in made.items()},
        )
        archive.writestr(manifest.NAME, contents.model_dump_json(indent=2))
    return contents


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the same moment, and no writer waits."""
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        else:  # ours begin by taking the write lock
            cursor.execute("COMMIT")
            cursor.execute("BEGIN DEFERRED")
        yield
