"""Scanning for the kernels that a change's compiled files hold, while its head is run."""

from celery import shared_task
from django.db import transaction

from changes.coverage.files import files_before
from changes.diffs import read_diff
from changes.git import GitError
from dashboard.exercised.plans import Plan
from dashboard.exercised.storing import KERNELS
from dashboard.exercised.watching import compared_with
from dashboard.judging.verdicts import sum_up
from dashboard.models import Change, EditedCode
from dashboard.queue.locks import lock_repository

MOST_FILES = 500


@shared_task
def scan_kernels(change_id: int) -> None:
    """Does nothing the second time. It may take some seconds, so keep it out of transactions."""
    from dashboard.coverage.assessing import scanner_for  # the scan's libraries are slow to import

    unscanned = EditedCode.objects.filter(change=change_id, kernels__isnull=True)
    if not ((edited := unscanned.first()) and (paths := Plan.model_validate(edited.plan).compiled)):
        return
    change = edited.change
    try:
        scanner = scanner_for(change.repository)
        after = scanner.inventory(change.head.sha)
        files = read_diff(scanner.git, compared_with(change, scanner.git), change.head.sha)
        before = after.edited(files_before(files))
        found = {path: list(after.edited_kernels(before, path)) for path in paths[:MOST_FILES]}
    except GitError:
        return
    with transaction.atomic():
        lock_repository(change.repository_id)
        if unscanned.update(kernels=KERNELS.dump_python(found, mode="json")):
            sum_up(Change.objects.get(pk=change_id))
