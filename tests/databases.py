"""Emptying the database between tests, on SQLite and PostgreSQL alike."""

from django.db import connection, transaction

# They describe the models. Django's own flush empties them, and fills them again in a tenth of a second.
_KEPT = {"auth_permission", "django_content_type"}


def empty_tables():
    """By DELETE, since PostgreSQL's TRUNCATE makes new files for every table and index."""
    with transaction.atomic(), connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.django_table_names(only_existing=True)) - _KEPT):
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
