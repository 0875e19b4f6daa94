"""Changes that are on no branch: an open pull request's head, or a commit that CI built."""

from django.db import transaction

from changes.diffs import read_diffs
from changes.history import change_between
from dashboard.ingest.storing import create_changes
from dashboard.ingest.survey import summarise
from dashboard.models import Change, Repository
from dashboard.queue.locks import lock_repository


def proposed_change(repository: Repository, base: str, head: str) -> Change:
    """Both commits must be in the repository's git store already."""
    same = repository.changes.filter(head__sha=head, base=base)
    if known := same.first():
        return known
    git = repository.git
    change = change_between(git, base, head)
    fork = git.merge_base(base, head) or base
    touched = {sha: summarise(files) for sha, files in read_diffs(git, [(head, fork)])}
    with transaction.atomic():
        lock_repository(repository.pk)  # another may be making the same
        if not same.exists():
            create_changes(repository, [change], touched)
            same.update(needs_sandbox=True)  # until someone vouches for its author
        return same.get()
