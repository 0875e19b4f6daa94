"""Telling SQLite's query planner how large the tables are. PostgreSQL finds that out by itself."""

from django.db import connection

from dashboard.models import Change

_FEW_CHANGES = 1000
"""With no more than these, any plan is quick."""


def refresh_statistics() -> None:
    """Without them, it walks all of a repository's changes to find the few that another index would give."""
    if connection.vendor == "sqlite" and Change.objects.filter(pk__gt=_FEW_CHANGES).exists():
        with connection.cursor() as cursor:
            # Rows of each index, so that it takes milliseconds.
            cursor.execute("PRAGMA analysis_limit = 1000")
            cursor.execute("ANALYZE")
