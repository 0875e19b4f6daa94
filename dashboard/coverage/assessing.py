"""Reading what changes did to coverage, and storing it."""

from collections.abc import Iterator, Sequence

from django.db import transaction

from changes.history import Kind
from dashboard.coverage.models import Assessment, CellMove, TouchedOp
from dashboard.coverage.revisions import fork_point
from dashboard.coverage.scanner import Scanner
from dashboard.models import Branch, Change, Repository
from dashboard.queue.locks import lock_repository
from opcheck.registry.impact import Impact, Move

BATCH = 100
MOST_UNRESOLVED = 50


def scanner_for(repository: Repository) -> Scanner:
    return Scanner(repository.git, repository.preset)


def assessment_of(change: Change) -> Assessment:
    """Raises GitError where it is not stored and the repository cannot be read."""
    if not Assessment.objects.filter(change=change).exists():
        assess(scanner_for(change.repository), [change])
    return Assessment.objects.get(change=change)


def assess_branch(branch: Branch) -> Iterator[int]:
    """Assess what is left of a branch, newest first. Yields each batch's size, so the caller can stop."""
    left = Change.objects.filter(placements__branch=branch, assessment=None).select_related("head")
    scanner = None
    while batch := list(left.order_by("-placements__position")[:BATCH]):
        scanner = scanner or scanner_for(branch.repository)
        if batch[0].head.sha == branch.tip:
            scanner.inventory(branch.tip).tests()  # so that the matrix finds them in the cache
        assess(scanner, batch)
        yield len(batch)


def assess(scanner: Scanner, changes: Sequence[Change]) -> None:
    # At the edge of a shallow clone every file would look new.
    readable = [change for change in changes if change.file_count is not None]
    steps = [(change.head.sha, compared_with(scanner, change)) for change in readable]
    impacts = dict(zip(readable, scanner.impacts(steps), strict=True))
    with transaction.atomic():
        # A page, or another task, may have got to some of them in the meantime.
        for repository_id in {change.repository_id for change in changes}:
            lock_repository(repository_id)
        done = set(Assessment.objects.filter(change__in=changes).values_list("pk", flat=True))
        _store({change.pk: impacts.get(change) for change in changes if change.pk not in done})


def compared_with(scanner: Scanner, change: Change) -> str:
    return fork_point(scanner.git, change.base, change.head.sha) if change.kind == Kind.RANGE else change.base


def _store(impacts: dict[int, Impact | None]) -> None:
    known = {pk: impact for pk, impact in impacts.items() if impact}
    Assessment.objects.bulk_create(
        Assessment(pk=pk, shared=impact.shared, unresolved=impact.unresolved[:MOST_UNRESOLVED])
        if impact
        else Assessment(
            pk=pk, shared=True, problem="The clone lacks what this change would be compared with."
        )
        for pk, impact in impacts.items()
    )
    TouchedOp.objects.bulk_create(
        TouchedOp(assessment_id=pk, op=op, checked_by=checked_by)
        for pk, impact in known.items()
        for op, checked_by in impact.ops.items()
    )
    CellMove.objects.bulk_create(
        as_row(move, added=added, assessment_id=pk)
        for pk, impact in known.items()
        for added, moves in ((True, impact.added), (False, impact.removed))
        for move in moves
    )


def as_row(move: Move, *, added: bool, assessment_id: int | None = None) -> CellMove:
    return CellMove(
        assessment_id=assessment_id,
        added=added,
        op=move.op,
        **move.cell._asdict(),
        profiles=" ".join(sorted(move.site.profiles)),
        path=move.site.path,
        line=move.site.line,
        untested=move.untested,
    )
