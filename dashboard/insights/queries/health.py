"""Is the branch healthy, and if not, since which change?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, QuerySet

from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import FAILING, STATUSES, WORKING, places_of
from dashboard.insights.queries.culprits import Onset, Origin, onsets, origins
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, standings
from dashboard.insights.queries.mutes import muted_among, mutes_in_force
from dashboard.insights.queries.provenance import Dating, Provenance
from dashboard.insights.queries.refs import ChangeRef
from dashboard.models import Branch, CaseMove
from opcheck.core.report import Status
from opcheck.core.verdict import Move


@dataclass(frozen=True)
class BrokenCase:
    id: str
    status: str
    variants: list[str]
    last_run: ChangeRef | None = None
    """Where it was last run, unless that is the tip."""


class _Sighting(NamedTuple):
    id: str
    status: str
    variant: str
    position: int


@dataclass(frozen=True)
class Incident:
    """What is still broken of all that broke at one place."""

    origin: Origin
    cases: list[BrokenCase]
    no_import: list[str]
    """The variants on which the framework has not imported since."""
    last_run: ChangeRef | None = None
    """Where any of this was last seen, unless that is the tip."""

    @property
    def not_run_at_tip(self) -> int:
        return sum(bool(case.last_run) for case in self.cases)


@dataclass(frozen=True)
class VariantHealth:
    """`broken` cases got worse on this branch. `inherited` ones have not been seen to work."""

    variant: str
    at: ChangeRef
    behind: int
    """How many later changes have no results."""
    imports: bool
    narrowed: bool
    checked: int
    broken: int
    inherited: int
    muted: int
    flaky: int
    provenance: Provenance | None = None


@dataclass(frozen=True)
class Health:
    state: str
    """healthy, unhealthy or unknown. It is unknown where what broke was not run with the latest results."""
    variants: list[VariantHealth]
    incidents: list[Incident]
    """Newest first."""
    inherited: list[BrokenCase]

    @property
    def newest(self) -> VariantHealth | None:
        return min(self.variants, key=lambda each: each.behind, default=None)

    @property
    def broken_at_tip(self) -> bool:
        seen = any(each.last_run is None for each in self.incidents)
        return seen or any(not (each.imports or each.behind) for each in self.variants)

    @property
    def lagging(self) -> list[VariantHealth]:
        """The variants whose latest results are older than another's."""
        return [each for each in self.variants if self.newest and each.behind > self.newest.behind]


def health(branch: Branch) -> Health:
    current = standings(lanes_by_variant(branch))
    if not current:
        return Health("unknown", [], [], [])
    mutes = mutes_in_force(branch.repository)
    checks = [reading.of_id for each in current for reading in each.readings]
    flaky = set(
        CaseMove.objects.filter(found_by__in=checks, move=Move.FLAKY).values_list(
            "found_by__variant", "case_id"
        )
    )
    dating = Dating(branch, current)
    cases: dict[Onset | None, list[_Sighting]] = defaultdict(list)
    no_import: dict[Onset, list[_Sighting]] = defaultdict(list)
    variants, still_broken = [], False
    for standing in current:
        name, latest, layout, letters = standing.variant, standing.latest, standing.layout, standing.letters
        statuses, found = known_failures(standing)
        muted = muted_among(mutes, statuses, name)
        kinds: list[str] = []
        for id, status in statuses.items():
            if id in muted:
                kinds.append("muted")
            elif (name, id) in flaky:
                kinds.append("flaky")
            else:
                kinds.append("broken" if id in found else "inherited")
                position = standing.last_run(id)
                cases[found.get(id)].append(_Sighting(id, status, name, position))
                still_broken |= id in found and position == latest.position
        if not latest.imports and (onset := _import_onset(standing)):
            no_import[onset].append(_Sighting("", Status.ERROR, name, latest.position))
        checked = _checked(letters) - sum(_checked(letters[layout.of_op(op)]) for op in standing.inherited)
        ran = [each for each in standing.readings if each.imports] or standing.readings
        variants.append(
            VariantHealth(
                name,
                dating.changes[latest.position],
                behind=branch.length - 1 - latest.position,
                imports=latest.imports,
                narrowed=all(each.narrowed for each in ran),
                checked=checked,
                provenance=dating.provenance(standing),
                **{kind: kinds.count(kind) for kind in ("broken", "inherited", "muted", "flaky")},
            )
        )

    inherited = _by_case(cases.pop(None, []), dating)
    places = origins(branch, {*filter(None, cases), *no_import})
    together: dict[Origin, list[Onset]] = defaultdict(list)
    for onset in sorted(places, key=lambda each: (-each.position, each.check_id)):
        together[places[onset]].append(onset)
    incidents = [
        Incident(
            origin,
            _by_case([case for onset in own for case in cases[onset]], dating),
            [each.variant for onset in own for each in no_import[onset]],
            dating.unless_tip(each.position for onset in own for each in cases[onset] + no_import[onset]),
        )
        for origin, own in together.items()
    ]
    if still_broken or not all(each.imports for each in variants):
        return Health("unhealthy", variants, incidents, inherited)
    # A missing compiler fails every case from the first day, which must not read as health.
    working = all(any(letter in each.letters for letter in WORKING) for each in current)
    return Health("healthy" if working and not incidents else "unknown", variants, incidents, inherited)


def known_failures(standing: Standing) -> tuple[dict[str, Status], dict[str, Onset]]:
    """The cases that failed, or were worse than before, when they last ran; and since when, where known."""
    found = onsets(standing.lanes, standing.last_unwell, standing.latest.position)
    ids, letters = standing.layout.ids, standing.letters
    statuses = {ids[at]: STATUSES[letters[at]] for at in places_of(letters, FAILING)}
    return statuses | {id: standing.last_unwell[id] for id in found}, found


def _checked(letters: str) -> int:
    return len(letters) - sum(letters.count(each) for each in STATUSES if each not in WORKING + FAILING)


def _import_onset(standing: Standing) -> Onset | None:
    def in_lane(lane: Lane) -> QuerySet[Reading]:
        return lane.readings.filter(position__lt=standing.latest.position, imports=True).order_by("-position")

    good = (at for lane in standing.lanes for at in in_lane(lane).values_list("position", flat=True)[:1])
    last_good = max(good, default=None)
    since = Reading.objects.filter(
        lane__in=standing.lanes, imports=False, position__gt=-1 if last_good is None else last_good
    )
    first = since.order_by("position", F("breakages__blamed").desc(nulls_last=True))
    position, check_id, blamed = first.values_list("position", "of", "breakages__blamed")[0]
    if blamed:
        return Onset(position, None, check_id)
    return None if last_good is None else Onset(position, last_good, check_id)


def _by_case(sightings: Sequence[_Sighting], dating: Dating) -> list[BrokenCase]:
    alike = defaultdict(list)
    for each in sightings:
        alike[each.id, each.status].append(each)
    return [
        BrokenCase(*key, [each.variant for each in own], dating.unless_tip(each.position for each in own))
        for key, own in sorted(alike.items())
    ]
