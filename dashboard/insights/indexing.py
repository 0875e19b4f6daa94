"""Keeping the words of titles and authors."""

from collections import defaultdict

from django.db import connection, transaction

from dashboard.insights.models import Word, WordMark
from dashboard.insights.words import indexed_words
from dashboard.models import Change

BATCH = 2000
EDITION = 1
"""Raise it when a change has more words than before, and the history is indexed again."""


@transaction.atomic
def index_words(repository_id: int) -> bool:
    """Take in a batch of changes. False when there was none left."""
    mark, _ = WordMark.objects.select_for_update().get_or_create(repository_id=repository_id)
    done = mark.last_change if mark.edition == EDITION else 0
    unindexed = Change.objects.filter(repository=repository_id, pk__gt=done).order_by("pk")
    changes = list(unindexed.values_list("pk", "title", "author", "pull_request__author")[:BATCH])
    if not changes:
        return False
    people = _people([pk for pk, *_ in changes])
    rows = [
        (repository_id, word, pk)
        for pk, title, author, login in changes
        for word in indexed_words(title) | indexed_words(f"{author} {login or ''}") | people[pk]
    ]
    with connection.cursor() as cursor:  # models for them would take ten times as long
        cursor.executemany(
            f"INSERT INTO {Word._meta.db_table} (repository_id, text, change_id) VALUES (%s, %s, %s)"
            " ON CONFLICT DO NOTHING",
            sorted(rows),
        )
    mark.last_change, mark.edition = changes[-1][0], EDITION
    mark.save(update_fields=["last_change", "edition"])
    return True


def _people(change_ids: list[int]) -> dict[int, set[str]]:
    """The words of the names of those who wrote or co-wrote each change's commits."""
    commits = Change.commits.through.objects.filter(change__in=change_ids)
    names: dict[int, set[str]] = defaultdict(set)
    for pk, author, others in commits.values_list("change", "commit__author_name", "commit__co_authors"):
        names[pk].update([author, *(each["name"] for each in others)])
    return {pk: set[str]().union(*map(indexed_words, names[pk])) for pk in change_ids}


def rewind_words(repository_id: int, change_id: int) -> None:
    """A long ingest can commit after changes with later ids have been indexed."""
    WordMark.objects.filter(pk=repository_id, last_change__gte=change_id).update(last_change=change_id - 1)
