"""Keeping the words of titles and authors."""

from django.db import connection, transaction

from dashboard.insights.models import Word, WordMark
from dashboard.insights.words import indexed_words
from dashboard.models import Change

BATCH = 2000


@transaction.atomic
def index_words(repository_id: int) -> bool:
    """Take in a batch of changes. False when there was none left."""
    mark, _ = WordMark.objects.select_for_update().get_or_create(repository_id=repository_id)
    unindexed = Change.objects.filter(repository=repository_id, pk__gt=mark.last_change).order_by("pk")
    changes = list(unindexed.values_list("pk", "title", "author", "pull_request__author")[:BATCH])
    if not changes:
        return False
    rows = [
        (repository_id, word, pk)
        for pk, title, author, login in changes
        for word in indexed_words(title) | indexed_words(f"{author} {login or ''}")
    ]
    with connection.cursor() as cursor:  # models for them would take ten times as long
        cursor.executemany(
            f"INSERT INTO {Word._meta.db_table} (repository_id, text, change_id) VALUES (%s, %s, %s)"
            " ON CONFLICT DO NOTHING",
            sorted(rows),
        )
    mark.last_change = changes[-1][0]
    mark.save(update_fields=["last_change"])
    return True


def rewind_words(repository_id: int, change_id: int) -> None:
    """A long ingest can commit after changes with later ids have been indexed."""
    WordMark.objects.filter(pk=repository_id, last_change__gte=change_id).update(last_change=change_id - 1)
