"""Row locks, taken in this order. On SQLite they do nothing, as one transaction writes at a time.

Neither excludes a row that only points at the locked one, or every insert would wait for them.
"""

from django.db import connection
from django.db.models import QuerySet

from dashboard.models import Repository, Run


def lock_repository(repository_id: int) -> None:
    """The first step of a transaction that decides from, or writes, several rows of a repository.

    Neighbouring changes share runs, commits and conversations, and reach them in no common order.
    """
    _lock(Repository.objects.all(), repository_id)


def lock_run(run_id: int) -> None:
    """Keeps its attempts from ending, and so its result from changing.

    Without the repository's lock, a transaction may take only one of these.
    """
    _lock(Run.objects.all(), run_id)


def _lock(rows: QuerySet[Repository] | QuerySet[Run], pk: int) -> None:
    if connection.features.has_select_for_update:
        list(rows.select_for_update(no_key=True).filter(pk=pk).values_list("pk"))
