"""Reading what changes did to coverage, and storing it."""

from collections.abc import Iterator, Sequence

from django.db import transaction

from changes.git import GitError
from dashboard.coverage.models import Assessment, CellMove, TouchedOp
from dashboard.coverage.reported_ops import reported_ops
from dashboard.coverage.scanner import Scanner
from dashboard.exercised import watching
from dashboard.models import Branch, Change, Repository
from dashboard.queue.locks import lock_repository
from opcheck.registry.impact import Impact, Move, basis_of

BATCH = 100
MOST_UNRESOLVED = 50


def scanner_for(repository: Repository) -> Scanner:
    return Scanner(repository.git, repository.preset, more_ops=reported_ops(repository))


def assessment_of(change: Change) -> Assessment:
    """Raises GitError where none is stored and the repository cannot be read. A stale one beats none."""
    stored = Assessment.objects.filter(change=change).first()
    if stored and stored.basis == current_basis(change.repository):
        return stored
    try:
        assess(scanner_for(change.repository), [change])
    except GitError:
        if stored is None:
            raise
    return Assessment.objects.get(change=change)


def assess_branch(branch: Branch) -> Iterator[int]:
    """Assess what is new or stale, newest first. Yields each batch's size, so the caller can stop."""
    placed = Change.objects.filter(placements__branch=branch).select_related("head")
    scanner, basis = None, current_basis(branch.repository)
    while batch := list(placed.exclude(assessment__basis=basis).order_by("-placements__position")[:BATCH]):
        scanner = scanner or scanner_for(branch.repository)
        if batch[0].head.sha == branch.tip:
            scanner.inventory(branch.tip).tests()  # so that the matrix finds them in the cache
        assess(scanner, batch)
        basis = scanner.basis  # a report may have brought a new op just now
        yield len(batch)


def current_basis(repository: Repository) -> str:
    """That of `scanner_for`, without opening the repository."""
    from opcheck.ops import OPS  # loads NumPy

    return basis_of(repository.preset, [*(op.name for op in OPS), *reported_ops(repository)])


def assess(scanner: Scanner, changes: Sequence[Change]) -> None:
    # At the edge of a shallow clone every file would look new.
    readable = [change for change in changes if change.file_count is not None]
    steps = [(change.head.sha, compared_with(scanner, change)) for change in readable]
    impacts = dict(zip(readable, scanner.impacts(steps), strict=True))
    basis = scanner.basis
    with transaction.atomic():
        # A page, or another task, may have got to some of them in the meantime.
        for repository_id in {change.repository_id for change in changes}:
            lock_repository(repository_id)
        stored = Assessment.objects.filter(change__in=changes)
        # What was read once stays, where the clone no longer has the commits.
        stored.filter(change__in=[change for change in changes if not impacts.get(change)]).update(
            basis=basis
        )
        stored.exclude(basis=basis).delete()
        done = set(stored.values_list("pk", flat=True))
        _store({change.pk: impacts.get(change) for change in changes if change.pk not in done}, basis)


def compared_with(scanner: Scanner, change: Change) -> str:
    return watching.compared_with(change, scanner.git)


def _store(impacts: dict[int, Impact | None], basis: str) -> None:
    known = {pk: impact for pk, impact in impacts.items() if impact}
    Assessment.objects.bulk_create(
        Assessment(
            pk=pk,
            basis=basis,
            shared=impact.shared,
            unresolved=impact.unresolved[:MOST_UNRESOLVED],
            functions=impact.functions,
        )
        if impact
        else Assessment(
            pk=pk,
            basis=basis,
            shared=True,
            problem="The clone lacks what this change would be compared with.",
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
