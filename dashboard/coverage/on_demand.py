"""What a request needs of a scan, as it is stored or else from a worker. Each raises NotReady or GitError."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest

from changes.git import GitError
from dashboard.coverage.assessing import assess, current_basis, scanner_for
from dashboard.coverage.comparisons import Comparison, keep_comparison
from dashboard.coverage.models import Assessment
from dashboard.coverage.scan_results import NotScanned, ScanResult
from dashboard.coverage.snapshots import Snapshot, keep_snapshot
from dashboard.models import Change, Repository
from dashboard.on_demand.asking import NotReady, have_done


def snapshot_for(request: HttpRequest | None, repository: Repository, sha: str) -> Snapshot:
    snapshot: Snapshot = _scanned(request, scan_commit, repository, sha)
    return snapshot


def comparison_for(request: HttpRequest, repository: Repository, base: str, head: str) -> Comparison:
    comparison: Comparison = _scanned(request, compare_commits, repository, base, head)
    return comparison


def assessment_for(request: HttpRequest | None, change: Change) -> Assessment:
    """A stale one beats none."""
    stored = Assessment.objects.filter(change=change).first()
    if stored and stored.basis == current_basis(change.repository):
        return stored
    try:
        have_done(request, assess_change, change.pk)
    except (GitError, NotReady):
        if stored is None:
            raise
    return Assessment.objects.get(change=change)


def scan_commit(repository_id: int, sha: str) -> None:
    keep_snapshot(Repository.objects.get(pk=repository_id), sha)


def compare_commits(repository_id: int, base: str, head: str) -> None:
    keep_comparison(Repository.objects.get(pk=repository_id), base, head)


def assess_change(change_id: int) -> None:
    change = Change.objects.get(pk=change_id)
    assess(scanner_for(change.repository), [change])


def _scanned(
    request: HttpRequest | None, scan: Callable[..., None], repository: Repository, *commits: str
) -> Any:
    with suppress(NotScanned):
        return ScanResult.of(repository, *commits).read()
    have_done(request, scan, repository.pk, *commits)
    try:
        return ScanResult.of(repository, *commits).read()
    except NotScanned:  # a report has brought a new op meanwhile
        raise NotReady(0) from None
