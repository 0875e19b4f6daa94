"""Copying the newest part of an ingested history into the benchmark's own database."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management.color import no_style
from django.db import connection
from django.db.models import BooleanField, Model

from dashboard.models import Branch, Change, Commit, Diff, Placement, PullRequest, Repository

NAME = "benchmark-data"


def copy_history(source: Path, share: float) -> Branch:
    """The first branch of the SQLite database at `source`, cut to that share of its length."""
    with closing(sqlite3.connect(f"file:{source}?mode=ro", uri=True)) as old:
        branch, repository, length = old.execute(
            "SELECT id, repository_id, length FROM dashboard_branch ORDER BY id"
        ).fetchone()
        dropped = length - round(length * share)
        placed = f"branch_id = {branch} AND position >= {dropped}"
        changes = f"SELECT change_id FROM dashboard_placement WHERE {placed}"
        through = Change.commits.through
        tables: dict[type[Model], str] = {
            Repository: f"id = {repository}",
            Branch: f"id = {branch}",
            Commit: f"id IN (SELECT commit_id FROM {through._meta.db_table} WHERE change_id IN ({changes}))",
            PullRequest: f"id IN (SELECT pull_request_id FROM dashboard_change WHERE id IN ({changes}))",
            Change: f"id IN ({changes})",
            through: f"change_id IN ({changes})",
            Diff: f"change_id IN ({changes})",
            Placement: placed,
        }
        for model, which in tables.items():
            fields = model._meta.concrete_fields
            columns = [str(field.column) for field in fields]
            read = [f"position - {dropped}" if each == "position" else f'"{each}"' for each in columns]
            rows = old.execute(f"SELECT {', '.join(read)} FROM {model._meta.db_table} WHERE {which}")
            flags = [isinstance(field, BooleanField) for field in fields]
            typed = (
                [bool(each) if flag else each for each, flag in zip(row, flags, strict=True)] for row in rows
            )
            insert(model, columns, typed)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
            cursor.execute(statement)
    Branch.objects.update(length=length - dropped)
    Repository.objects.update(name=NAME, watched=False)
    return Branch.objects.get()


def insert(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    into = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", rows)  # type: ignore[arg-type]
