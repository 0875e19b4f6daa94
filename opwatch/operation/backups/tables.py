"""Any model's rows as JSON lines, which are the same on every database."""

import base64
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from typing import IO, Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.utils.duration import duration_iso_string

from dashboard.bulk import insert_rows
from opwatch.operation.backups.manifest import Table

_ROWS_AT_ONCE = 100  # a row may hold a report of megabytes

Models = dict[str, type[models.Model]]


def models_after(loader: MigrationLoader, migrations: Iterable[tuple[str, str]]) -> Models:
    """By table, as these migrations leave them, whatever the code says today."""
    state = loader.project_state(list(migrations)) if migrations else ProjectState()
    found = state.apps.get_models(include_auto_created=True)
    return {each._meta.db_table: each for each in found if each._meta.managed and not each._meta.proxy}


def write(model: type[models.Model], file: IO[bytes]) -> Table:
    fields = model._meta.local_concrete_fields
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields))
    count = 0
    for row in rows.iterator(_ROWS_AT_ONCE):
        file.write(json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n")
        count += 1
    return Table(columns=[str(field.column) for field in fields], rows=count)


def read(model: type[models.Model], table: Table, file: IO[bytes]) -> None:
    """Not through the model, which would give `auto_now` fields the time of the restore."""
    fields = {field.column: field for field in model._meta.local_concrete_fields}
    readers = [_reader(fields[column]) for column in table.columns]
    rows: Iterator[list[Any]] = (
        [reader(value) for reader, value in zip(readers, json.loads(line), strict=True)] for line in file
    )
    while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        insert_rows(model, table.columns, batch)
    if (found := model._base_manager.count()) != table.rows:
        raise ValueError(f"it has {found} rows of {table.rows}")


def _as_text(value: object) -> str:
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
        case _:
            return str(value)


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    database = connection.cursor().db  # the proxy's look-up would be half of the work

    def read(value: Any) -> Any:
        if value is None and isinstance(field, models.JSONField) and not field.null:
            return database.ops.adapt_json_value(None, None)
        if database.vendor == "postgresql":
            value = _without_nul(value)
        return field.get_db_prep_save(field.to_python(value), database)

    return read


def _without_nul(value: Any) -> Any:
    """SQLite stores it, and PostgreSQL cannot."""
    match value:
        case str():
            return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
        case list():
            return list(map(_without_nul, value))
        case dict():
            return {_without_nul(key): _without_nul(each) for key, each in value.items()}
        case _:
            return value
