"""Between a plan's units and the drafts and pieces that they stand for."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from changes.diffs import FileChange
from changes.hunks import Hunk
from changes.split.drafts import Draft
from changes.split.edits import Edit
from changes.split.facts import Facts
from changes.split.pieces import Piece
from changes.split.planning import in_the_way
from changes.split.plans import ABSENT, FREE, IN_THE_WAY, Plan, PlannedPart, Unit
from changes.split.stack import Kind


def pull_units(pulls: Mapping[Draft, Sequence[FileChange]]) -> dict[Unit, Draft]:
    return {
        Unit(
            f"#{draft.pull_request}",
            _digest(draft.pull_request, [(file.raw_path, file.modes, file.objects) for file in files]),
            None,
            sum(file.added or 0 for file in files),
            sum(file.deleted or 0 for file in files),
            stage,
        ): draft
        for stage, (draft, files) in enumerate(pulls.items(), IN_THE_WAY - len(pulls))
    }


def plan_of(base: str, head: str, drafts: Sequence[Draft], pulls: Mapping[Unit, Draft]) -> Plan:
    pieces = [piece for draft in drafts for piece in draft.pieces]
    stages = {piece.edit: ABSENT for piece in pieces if piece.kind == Kind.ABSENT}
    stages |= {piece.edit: IN_THE_WAY for piece in in_the_way(pieces)}
    hunks: dict[Edit, list[Hunk]] = defaultdict(list)
    for piece in pieces:
        hunks[piece.edit] += piece.hunks
    units = {
        (edit, unit.hunk): unit
        for edit, own in hunks.items()
        for unit in _units(edit, sorted(own), stages.get(edit, FREE))
    }
    bundled = {draft: (unit,) for unit, draft in pulls.items()}
    topics = {topic: number for number, topic in enumerate(dict.fromkeys(draft.topic for draft in drafts))}
    parts = (
        PlannedPart(
            draft.title,
            bundled.get(draft)
            or tuple(units[piece.edit, hunk] for piece in draft.pieces for hunk in piece.hunks or [None]),
            draft.kind,
            topics[draft.topic],
            draft.reason,
            draft.excuse,
        )
        for draft in drafts
    )
    return Plan(base, head, tuple(topic.title for topic in topics), tuple(parts))


def _units(edit: Edit, hunks: Sequence[Hunk], stage: int) -> Iterator[Unit]:
    file = edit.file
    about = file.raw_path, file.raw_old_path, file.modes
    if not hunks:
        content = file.objects if len(set(file.objects)) > 1 else ()
        yield Unit(edit.path, _digest(about, content), None, file.added or 0, file.deleted or 0, stage)
    seen: Counter[str] = Counter()
    for hunk in hunks:
        # The line above tells the same edit in another place apart.
        above = (edit.old[line] for line in reversed(range(hunk.old_start)) if not edit.old[line].isspace())
        digest = _digest(about, next(above, b""), edit.removed_by([hunk]), edit.added_by([hunk]))
        seen[digest] += 1
        yield Unit(edit.path, _digest(digest, seen[digest]), hunk, hunk.added, hunk.deleted, stage)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]


def hunks_of(units: Iterable[Unit]) -> dict[str, list[Hunk]]:
    """By path, in the order of their lines."""
    hunks: dict[str, list[Hunk]] = defaultdict(list)
    for unit in units:
        if not unit.bundled:
            hunks[unit.path] += [unit.hunk] if unit.hunk else []
    return {path: sorted(own) for path, own in hunks.items()}


def pieces_of(part: PlannedPart, files: Mapping[str, tuple[Edit, Facts]]) -> list[Piece]:
    """One for each file."""
    pieces = []
    for path, own in hunks_of(part.units).items():
        edit, facts = files[path]
        whole = own and edit.after(own) == b"".join(edit.new)
        pieces.append(Piece(edit, facts, edit.hunks if whole else tuple(own), part.topic, part.kind))
    return pieces
