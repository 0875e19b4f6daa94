"""Carrying a plan over to its change's next head."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from changes.split.plans import FREE, Plan, PlannedPart, Unit


def carry_over(edited: Plan, fresh: Plan) -> Plan:
    """`fresh`, the new head's own plan, in the parts, order and titles of `edited`.

    A part whose diff is the same keeps its key. A new hunk joins the part that has its file, and new files
    make new parts.
    """
    known = {unit.digest: index for index, part in enumerate(edited.parts) for unit in part.units}
    present = {unit.digest for unit in fresh.units}
    by_path = defaultdict(list)
    for unit in edited.units:
        by_path[unit.path].append(unit)

    def home(unit: Unit) -> int | None:
        """A rewritten hunk takes the place of one that is gone."""
        if unit.digest in known or unit.path not in by_path:
            return known.get(unit.digest)
        nearest = min(
            by_path[unit.path], key=lambda old: (old.digest in present, abs(_line(old) - _line(unit)))
        )
        return known[nearest.digest]

    taken: list[list[PlannedPart]] = [[] for _ in edited.parts]
    new: dict[int, list[PlannedPart]] = defaultdict(list)
    # What changed may need the new files that `fresh` puts before it.
    first_changed = len(edited.parts)
    for part in reversed(fresh.parts):
        shares = defaultdict(set)
        for unit in part.units:
            shares[index := home(unit)].add(unit)
            if index is not None and unit.digest not in known:
                first_changed = min(first_changed, index)
        for index, units in shares.items():
            (new[first_changed] if index is None else taken[index]).insert(0, part.only(units))

    parts = []
    for index, old in enumerate(edited.parts):
        parts += new[index]
        if taken[index]:
            parts.append(_continued(old, taken[index]))
    return fresh.with_parts(_staged([*parts, *new[len(edited.parts)]]))


def _line(unit: Unit) -> int:
    return unit.hunk.old_start if unit.hunk else 0


def _continued(old: PlannedPart, shares: Sequence[PlannedPart]) -> PlannedPart:
    part = shares[0]
    for share in shares[1:]:
        part = part.plus(share)
    if part.key == old.key:
        order = {unit.digest: position for position, unit in enumerate(old.units)}
        return replace(
            old, units=tuple(sorted(part.units, key=lambda unit: order[unit.digest])), topic=part.topic
        )
    return replace(part, title=old.title, named=True) if old.named else part


def _staged(parts: Sequence[PlannedPart]) -> Iterator[PlannedPart]:
    """Takes what has a fixed place out of the parts that no longer stand there."""
    stages = [unit.stage for part in parts for unit in sorted(part.units, key=lambda unit: unit.stage)]
    if stages == sorted(stages) and all(unit.stage <= FREE for part in parts[:-1] for unit in part.units):
        yield from parts
        return
    for stage in sorted(set(stages)):
        shares = [part.only({unit for unit in part.units if unit.stage == stage}) for part in parts]
        shares = [share for share in shares if share.units]
        yield from shares if stage == FREE else [_continued(shares[0], shares)]
