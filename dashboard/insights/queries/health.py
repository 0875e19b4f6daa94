"""Is the branch healthy, and if not, since which change?"""

from collections import defaultdict
from dataclasses import dataclass

from dashboard.insights.models import Reading
from dashboard.insights.packing import FAILING, STATUSES, WORKING, places_of
from dashboard.insights.queries.culprits import Onset, Origin, onsets, origins
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, standings
from dashboard.insights.queries.mutes import mute_of, mutes_in_force
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch, CaseMove
from opcheck.core.verdict import Move


@dataclass(frozen=True)
class BrokenCase:
    id: str
    status: str
    variants: list[str]


@dataclass(frozen=True)
class Incident:
    """What is still broken of all that broke at one place."""

    origin: Origin
    cases: list[BrokenCase]
    no_import: list[str]
    """The variants on which the framework has not imported since."""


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


@dataclass(frozen=True)
class Health:
    state: str
    """healthy, unhealthy or unknown"""
    variants: list[VariantHealth]
    incidents: list[Incident]
    """Newest first."""
    inherited: list[BrokenCase]

    @property
    def newest(self) -> VariantHealth | None:
        return min(self.variants, key=lambda each: each.behind, default=None)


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
    tips = refs_at(branch, (each.latest.position for each in current))
    cases: dict[Onset | None, list[tuple[str, str, str]]] = defaultdict(list)
    no_import: dict[Onset, list[str]] = defaultdict(list)
    variants = []
    for standing in current:
        name, latest, layout, letters = standing.variant, standing.latest, standing.layout, standing.letters
        found = onsets(standing.lanes, standing.unwell, latest.position)
        statuses = {layout.ids[at]: STATUSES[letters[at]] for at in places_of(letters, FAILING)}
        statuses |= {id: standing.unwell[id] for id in found}
        kinds: list[str] = []
        for id, status in statuses.items():
            if mutes and mute_of(mutes, id, name):
                kinds.append("muted")
            elif (name, id) in flaky:
                kinds.append("flaky")
            else:
                kinds.append("broken" if id in found else "inherited")
                cases[found.get(id)].append((id, status, name))
        if not latest.imports and (onset := _import_onset(standing)):
            no_import[onset].append(name)
        checked = _checked(letters) - sum(_checked(letters[layout.of_op(op)]) for op in standing.inherited)
        narrowed = all(each.narrowed for each in standing.readings)
        behind = branch.length - 1 - latest.position
        counts = map(kinds.count, ("broken", "inherited", "muted", "flaky"))
        variants.append(
            VariantHealth(name, tips[latest.position], behind, latest.imports, narrowed, checked, *counts)
        )

    inherited = _by_case(cases.pop(None, []))
    places = origins(branch, {*filter(None, cases), *no_import})
    together: dict[Origin, list[Onset]] = defaultdict(list)
    for onset in sorted(places, key=lambda each: (-each.position, each.check_id)):
        together[places[onset]].append(onset)
    incidents = [
        Incident(
            origin,
            _by_case([case for onset in own for case in cases[onset]]),
            [name for onset in own for name in no_import[onset]],
        )
        for origin, own in together.items()
    ]
    if incidents or not all(each.imports for each in variants):
        return Health("unhealthy", variants, incidents, inherited)
    # A missing compiler fails every case from the first day, which must not read as health.
    working = all(any(letter in each.letters for letter in WORKING) for each in current)
    return Health("healthy" if working else "unknown", variants, incidents, inherited)


def _checked(letters: str) -> int:
    return len(letters) - sum(letters.count(each) for each in STATUSES if each not in WORKING + FAILING)


def _import_onset(standing: Standing) -> Onset | None:
    readings = Reading.objects.filter(lane=standing.latest.lane_id).order_by("position")
    last_good = readings.filter(imports=True).values_list("position", flat=True).last()
    since = readings.filter(position__gt=-1 if last_good is None else last_good)
    position, check_id, blamed = since.values_list("position", "of", "breakages__blamed")[0]
    if blamed:
        return Onset(position, None, check_id)
    return None if last_good is None else Onset(position, last_good, check_id)


def _by_case(rows: list[tuple[str, str, str]]) -> list[BrokenCase]:
    variants = defaultdict(list)
    for id, status, variant in rows:
        variants[id, status].append(variant)
    return [BrokenCase(id, status, names) for (id, status), names in sorted(variants.items())]
