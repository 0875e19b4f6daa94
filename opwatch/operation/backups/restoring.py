"""Restoring a backup into an empty database: all of it, or nothing."""

import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from dashboard.models import Repository
from opcheck.core.errors import BadInput
from opwatch.operation.backups import folders, manifest, mirrors, tables

_SEEDED = {"django_content_type", "auth_permission", "auth_group", "auth_group_permissions"}
"""Migrating fills these, so a database with rows in no others is empty."""


def restore(file: IO[bytes]) -> manifest.Manifest:
    with _reading("the backup"):
        archive = ZipFile(file)
        contents = manifest.Manifest.model_validate_json(archive.read(manifest.NAME))
    folder = settings.OPWATCH_HOME / "mirrors"
    folder.mkdir(exist_ok=True)
    with archive, tempfile.TemporaryDirectory(dir=folder) as scratch:
        absent = [name for name in contents.mirrors if not (folder / name).exists()]
        # SQLite changes tables only with its checks off, and switches them only outside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _drop_empty_tables()
            _load(archive, contents)
            call_command("migrate", verbosity=0, skip_checks=True)  # for what apps do after migrating
            for name in contents.mirrors:
                with _reading(f"the mirror {name}"):
                    if name in absent:
                        mirrors.read(Path(scratch, name), archive)
                    else:
                        mirrors.add_kept_heads(folder / name, archive)
            unpacked = _unpack_folders(archive, contents, Path(scratch))
        for name in absent:
            Path(scratch, name).rename(folder / name)
        for path in unpacked:
            shutil.move(path, settings.OPWATCH_HOME)
    return contents


def _unpack_folders(archive: ZipFile, contents: manifest.Manifest, scratch: Path) -> list[Path]:
    """Those that this home lacks. Their repositories are read from this home from now on."""
    unpacked = []
    for name, before in contents.folders.items():
        now = settings.OPWATCH_HOME / name
        Repository.objects.filter(source=before).update(source=str(now))
        if not now.exists():
            with _reading(f"the folder {name}"):
                unpacked.append(folders.read(name, archive, scratch))
    return unpacked


def _drop_empty_tables() -> None:
    """Any command may have created them, in a later form than the backup's."""
    loader = MigrationLoader(connection)
    if not loader.applied_migrations:
        return
    models = tables.models_after(loader, loader.applied_migrations.keys() & loader.graph.nodes.keys())
    with connection.schema_editor() as editor:
        for name, model in models.items():
            if name not in _SEEDED and model._base_manager.exists():
                raise BadInput(f"the database is in use ({name} has rows): restore into an empty one")
        for name in [*models, MigrationRecorder.Migration._meta.db_table]:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


def _load(archive: ZipFile, contents: manifest.Manifest) -> None:
    loader = MigrationLoader(connection)
    graph = loader.graph
    if any(each not in graph.nodes for each in contents.migrations):
        raise BadInput(f"the backup is from a later release ({contents.version}): upgrade Opwatch first")
    # As a target, one that is applied already would mean "undo those after it".
    followed = {parent.key for each in contents.migrations for parent in graph.node_map[each].parents}
    _migrate([each for each in contents.migrations if each not in followed])
    models = tables.models_after(loader, contents.migrations)
    with connection.cursor() as cursor:
        for name, model in models.items():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
            with _reading(f"the table {name}"), archive.open(f"tables/{name}.jsonl") as member:
                tables.read(model, contents.tables[name], member)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    with _reading("the backup"):
        connection.check_constraints()
    _migrate(graph.leaf_nodes())


def _migrate(targets: list[tuple[str, str]]) -> None:
    def settle(*_: object) -> None:
        """As a commit would: PostgreSQL alters no table whose checks are pending, and defers them anew."""
        if connection.vendor == "postgresql":
            connection.check_constraints()

    MigrationExecutor(connection, settle).migrate(targets)


@contextmanager
def _reading(part: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, ValidationError, DatabaseError) as error:
        cause = str(error).partition("\n")[0]
        raise BadInput(f"cannot restore {part}, and nothing was changed: {cause}") from None
