"""What changes are known to have broken, and which later changes mended it."""

from collections.abc import Collection, Iterable, Mapping

from django.db.models import Q

from changes.lineage.entries import Entry
from changes.lineage.family import Broken
from dashboard.lineage.archive import StoredArchive
from dashboard.models import CaseMove, Change, Check
from opcheck.core.verdict import Move, Verdict

_IMPORT = ""
"""In place of a case, where the framework no longer imported."""


def regressions_of(archive: StoredArchive, entries: Iterable[Entry]) -> Mapping[Entry, Broken]:
    landed = {entry.id: entry for entry in entries if entry.landed_on}
    found: dict[Entry, dict[str, Entry | None]] = {}
    # One that shares the blame with changes that did not run is not known to regress.
    for check in Check.objects.filter(change__in=landed, verdict=Verdict.REGRESSION, passed_over=None):
        entry = landed[check.change_id]
        broken = found.setdefault(entry, {})
        for case, fix in _fixes(archive, entry, check).items():
            if case not in broken or fix is None:  # a case that one variant still fails is not mended
                broken[case] = fix
    return found


def regressions_at(commits: Collection[str]) -> dict[str, Broken]:
    """By commit, in whichever repository holds it."""
    found = {}
    regressing = Change.objects.filter(verdict=Verdict.REGRESSION, head__sha__in=commits)
    for change in regressing.select_related("repository").order_by("pk"):
        archive = StoredArchive(change.repository)
        for entry, broken in regressions_of(archive, archive.entries([change.pk]).values()).items():
            found[entry.commit] = broken
    return found


def _fixes(archive: StoredArchive, entry: Entry, check: Check) -> Broken:
    branch = archive.trunk if entry.on_trunk else entry.landed_on[0]
    later = Check.objects.filter(
        Q(change__placements__branch__name=branch, change__placements__position__gt=entry.places[branch]),
        change__repository=archive.repository,
        variant=check.variant,
    )
    cases = check.moves.filter(move=Move.REGRESSED).values_list("case_id", flat=True)
    if cases:
        mending = CaseMove.objects.filter(found_by__in=later, move=Move.FIXED, case_id__in=cases)
        pairs = list(mending.values_list("case_id", "found_by__change"))
    else:
        # Only a change at which the framework imports gets one of these verdicts.
        importing = later.filter(verdict__in=(Verdict.FIXED, Verdict.UNCHANGED))
        first = importing.order_by("change__placements__position").values_list("change", flat=True)[:1]
        pairs = [(_IMPORT, pk) for pk in first]
    fixers = archive.entries({pk for _, pk in pairs})
    latest_first = sorted(pairs, key=lambda pair: -fixers[pair[1]].places.get(branch, 0))
    return dict.fromkeys(cases or [_IMPORT]) | {case: fixers[pk] for case, pk in latest_first}
