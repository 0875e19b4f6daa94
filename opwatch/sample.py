"""The sample repository, for a first look. What GitHub would say of its pull requests is said here."""

import shutil

from django.db import transaction

from changes.reviews.promises import promise_in
from changes.reviews.remarks import Said
from changes.reviews.stacks import Proposal, chained_stack
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import ingest
from dashboard.judging.requests import check_change
from dashboard.lineage.tracing import lineage_of
from dashboard.models import Change, PullRequest, Repository
from dashboard.models.repositories import sample_folder
from dashboard.splits.asking import is_huge, limits_of
from dashboard.splits.tasks import split_soon
from dashboard.triage.followup_creation import record_followup
from dashboard.triage.followup_reminders import remind
from dashboard.triage.reading import try_reading
from dashboard.triage.review_status import note_standing, restate
from opcheck.core.selection import Selection
from opcheck.sample import create_project
from opcheck.sample.pulls import MERGED, OPEN, Pull

QUICK = Selection()
"""The touched ops' full tier would make a first look take minutes."""


def add_sample() -> Repository | None:
    """Generate it and queue its changes, on a first start only: a deleted sample stays deleted."""
    path = sample_folder()
    done = path / ".git" / "opwatch-ingested"
    if done.exists() or Repository.objects.filter(name="sample").exists():
        return None
    shutil.rmtree(path, ignore_errors=True)
    create_project(path)
    repository = Repository(name="sample", source=str(path), preset="sample")
    with transaction.atomic():
        ingest(repository, None)
        # As the list shows them, so that its top has verdicts first.
        history = list(repository.changes.exclude(base="").order_by("-id"))
        for told in MERGED:
            _merge(repository, told)
        proposed = [_open(repository, told) for told in OPEN]
        split_soon(repository, (change for change in proposed if is_huge(change, limits_of(repository))))
        for change in (*proposed, *history):
            check_change(change, QUICK)
    done.touch()
    return repository


def _merge(repository: Repository, told: Pull) -> None:
    change = repository.changes.get(pull_request__number=told.number)
    at = change.head.committed_at
    pull = _store(told, change, state=PullRequest.State.MERGED, merge_sha=change.head.sha, merged_at=at)
    if promise := promise_in(told.comment):
        record_followup(pull, Said("comment", pull.author, told.comment, at), promise, ())


def _open(repository: Repository, told: Pull) -> Change:
    base, head = repository.git.words("rev-parse", told.base, told.branch)
    change = proposed_change(repository, base, head)
    proposals = {each: Proposal(each.number, each.branch, each.base) for each in OPEN}
    stack = chained_stack(proposals[told], proposals.values())
    pull = _store(told, change, state=PullRequest.State.OPEN, stack=stack if len(stack) > 1 else [])
    change.pull_request, change.needs_sandbox = pull, False
    change.save(update_fields=["pull_request", "needs_sandbox"])

    try_reading(change)
    remind(pull, change)
    lacks_fix = bool(lineage_of(change).hazards)
    note_standing(pull, opened_at=pull.updated_at, active_at=pull.updated_at, lacks_fix=lacks_fix)
    restate(pull.pk)
    return change


def _store(told: Pull, change: Change, **state: object) -> PullRequest:
    fields = {
        "title": told.title,
        "body": told.description,
        "draft": told.draft,
        "base_branch": told.base,
        "head_branch": told.branch,
        "author": change.author,
        "head_sha": change.head.sha,
        "updated_at": change.head.committed_at,
        "current": change,
    }
    return change.repository.pull_requests.update_or_create(number=told.number, defaults=fields | state)[0]
