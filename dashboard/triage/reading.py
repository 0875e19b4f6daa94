"""Running the rules and the routing on a stored change."""

import logging
from dataclasses import asdict

from django.conf import settings

from changes.git import GitError
from changes.routing.routes import Context, MovedCell, Routing, route
from changes.triage.examining import examine
from changes.triage.findings import Finding, Untested
from dashboard.coverage.assessing import assessment_of
from dashboard.coverage.scanner import fork_point
from dashboard.models import Change, PullRequest
from dashboard.splits.models import parts_of
from dashboard.triage.bases import Basis, basis_of
from dashboard.triage.finding_keys import with_lasting_keys
from dashboard.triage.models import Reading
from opcheck.ops import OPS

MOST_FINDINGS = 500

logger = logging.getLogger(__name__)


def reading_of(change: Change) -> Reading:
    """Up to date, which can take seconds: keep it out of transactions. Raises GitError."""
    basis = basis_of(change)
    reading = Reading.objects.filter(pk=change.pk).first() or Reading(change=change)
    if basis.holds_for(reading):
        return reading
    # At the edge of a shallow clone every file would look new.
    base = fork_point(change.repository.git, change.base, change.head.sha) if change.file_count else None
    if reading.found_with != basis.found_with:
        reading.found = [asdict(each) for each in _examine(change, base, basis)] if base else []
    if reading.routed_with != basis.routed_with:
        reading.routed = asdict(Routing() if base is None else _route(change, base, basis))
    reading.found_with, reading.routed_with = basis.found_with, basis.routed_with
    fields = ["found", "found_with", "routed", "routed_with"]
    Reading.objects.bulk_create([reading], update_conflicts=True, unique_fields=["pk"], update_fields=fields)
    return reading


def try_reading(change: Change) -> Reading | None:
    """For callers with more to do: a verdict must not wait on a source that a rule cannot read."""
    try:
        return reading_of(change)
    except GitError as error:
        logger.info("Triage of %s waits: %s", change, error)
    except Exception:
        logger.exception("Triage of %s failed", change)
    return None


def _examine(change: Change, base: str, basis: Basis) -> list[Finding]:
    untested = [
        Untested(move.op, move.kernel, move.backend, move.dtype, move.path, move.line)
        for move in assessment_of(change).moves.filter(untested=True)
    ]
    repository = change.repository
    found = examine(
        repository.git,
        _branch_tip(change, base) or base,
        change.head.sha,
        description=basis.description,
        rules=repository.config.triage.rules,
        untested=untested,
        preset=repository.preset,
    )
    return with_lasting_keys(change, found[:MOST_FINDINGS])


def _branch_tip(change: Change, base: str) -> str | None:
    """Of an open pull request. Given that, the rules pass over what a bad rebase copied from the branch."""
    names = change.current_of.filter(state=PullRequest.State.OPEN).values("base_branch")
    branch = change.repository.branches.filter(name__in=names).first()
    forks_there = branch and change.repository.git.merge_base(branch.tip, change.head.sha) == base
    return branch.tip if branch and forks_there else None


def _route(change: Change, base: str, basis: Basis) -> Routing:
    assessment = assessment_of(change)
    context = Context(
        title=basis.title,
        author=change.pull_request.author if change.pull_request else "",
        touched_ops=[each.op for each in assessment.ops.all()],
        known_ops=[op.name for op in OPS],
        cells=[MovedCell(move.dtype, move.devices) for move in assessment.moves.all()],
        parts=[
            [file["path"] for file in files] for files in parts_of(change).values_list("files", flat=True)
        ],
        areas=change.repository.config.triage.areas,
    )
    return route(change.repository.git, base, change.head.sha, context, settings.OPWATCH_HOME)
