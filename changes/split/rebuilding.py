"""From a plan back to drafts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from changes.split.drafts import Draft, Topic
from changes.split.edits import Edit
from changes.split.facts import Facts
from changes.split.needs import find_needs
from changes.split.planning import Context, drafts_of, entries_of
from changes.split.plans import ABSENT, Plan, Unit
from changes.split.stack import Kind
from changes.split.units import hunks_of, pieces_of
from changes.split.wording import listed

_STEP = Draft("A step of the change", Kind.CODE, Topic(""), "To be checked.", "", {})


def adds_up(units: Sequence[Unit], pulls: Mapping[Unit, Draft], edits: Mapping[str, Edit]) -> bool:
    hunks = hunks_of(units)
    return (
        [unit for unit in units if unit.bundled] == list(pulls)
        and hunks.keys() == edits.keys()
        and all(edit.after(hunks[path]) == b"".join(edit.new) for path, edit in edits.items())
    )


def rebuilt(
    plan: Plan,
    pulls: Mapping[Unit, Draft],
    files: Mapping[str, tuple[Edit, Facts]],
    context: Context,
    tree: str,
) -> list[Draft]:
    """One for each part. `tree` is what they lead to."""
    batches = [pieces_of(part, files) for part in plan.parts]
    pieces = sorted(chain(*batches), key=lambda piece: (piece.edit.file.raw_path, piece.hunks))
    worded = iter(
        drafts_of([each for each in batches if each], find_needs(pieces, context.vocabulary), context)
    )
    topics = [Topic(title) for title in plan.topics]
    drafts: dict[Draft, Draft] = {}
    for part, batch in zip(plan.parts, batches, strict=True):
        sources = [pulls[unit] for unit in part.units if unit.bundled] + ([next(worded)] if batch else [])
        draft = _together(sources)
        draft = replace(
            draft,
            title=part.title if part.reason or part.named else draft.title,
            reason=part.reason or draft.reason,
            kind=part.kind,
            topic=topics[part.topic],
            excuse=part.excuse,
            needs=[drafts[other] for other in draft.needs],
        )
        drafts[sources[-1]] = _completed(draft, part.units, tree)
    return list(drafts.values())


def applied(
    units: Collection[Unit], pulls: Mapping[Unit, Draft], edits: Mapping[str, Edit], tree: str
) -> Draft:
    """All these units at once, on top of the base."""
    entries = {
        path: entry for name, own in hunks_of(units).items() for path, entry in entries_of(edits[name], own)
    }
    draft = _together(
        [*(pull for unit, pull in pulls.items() if unit in units), replace(_STEP, entries=entries)]
    )
    return _completed(replace(_STEP, entries=draft.entries, tree=draft.tree), units, tree)


def _together(drafts: Sequence[Draft]) -> Draft:
    """Bundled pull requests, and then perhaps one other draft."""
    if len(drafts) == 1:
        return drafts[0]
    numbers = listed([f"#{draft.pull_request}" for draft in drafts if draft.pull_request])
    return replace(
        drafts[-1],
        title=f"{drafts[-1].title}, with {numbers}" if drafts[-1].pieces else f"Merge {numbers}",
        reason=f"It holds {numbers}, reviewed already.",
        # Those that have a tree come first, and have no entries.
        entries={path: entry for draft in drafts for path, entry in draft.entries.items()},
        tree=next((draft.tree for draft in reversed(drafts) if draft.tree), None),
        pull_request=None,
        origin=None,
    )


def _completed(draft: Draft, units: Collection[Unit], tree: str) -> Draft:
    """Only a whole tree can name blobs that the clone lacks."""
    return replace(draft, entries={}, tree=tree) if any(unit.stage == ABSENT for unit in units) else draft
