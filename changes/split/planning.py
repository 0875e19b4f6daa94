"""From a change's edits to its parts, without touching git."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from changes.hunks import Hunk
from changes.split import wording
from changes.split.affinity import affinities
from changes.split.crumbs import fold_crumbs
from changes.split.cutting import slices
from changes.split.drafts import Draft, Entry, Topic
from changes.split.edits import NO_MODE, Edit
from changes.split.facts import read_facts
from changes.split.kinds import kind_of
from changes.split.names import Vocabulary
from changes.split.needs import Need, find_needs
from changes.split.packing import Batch, batches, pack
from changes.split.past import Past
from changes.split.paths import folders
from changes.split.patterns import describe_pattern, find_patterns
from changes.split.pieces import Piece
from changes.split.placing_tests import tests_last
from changes.split.stack import Kind, Limits
from changes.split.topics import file_topics, share_out
from changes.split.untangling import untangle

_EXCUSES = {
    Kind.CODE: "It is one block of lines, with no hunk or definition to cut between.",
    Kind.RENAME: "It only moves files.",
    Kind.FORMAT: "It only reformats one file.",
    Kind.REPEATED: "It is one edit, repeated: review the pattern and its exceptions.",
    Kind.GENERATED: "It is one generated file.",
    Kind.DELETION: "These files must go before others can take their paths.",
    Kind.ABSENT: "Files that this clone lacks cannot be cut apart.",
}


@dataclass(frozen=True)
class Context:
    """What is known beyond the diff."""

    vocabulary: Vocabulary
    past: Past
    own_commits: Sequence[Collection[str]]
    """The paths of each of the change's commits that stands for one thing."""


def plan(edits: Sequence[Edit], tree: str, context: Context, limits: Limits) -> list[Draft]:
    """`tree` is what all the edits lead to."""
    pieces, patterns = _pieces(edits, context)
    # These two cannot be placed freely: what frees a path goes first, and what cannot be read goes last.
    first = in_the_way(pieces)
    last = [piece for piece in pieces if piece.kind == Kind.ABSENT]
    placed = {piece.edit for piece in (*first, *last)}
    pieces = share_out([piece for piece in pieces if piece.edit not in placed], context.vocabulary)
    pieces = [
        cut for piece in pieces for cut in (slices(piece, limits) if piece.kind == Kind.CODE else [piece])
    ]

    code = [piece for piece in pieces if piece.kind == Kind.CODE]
    quick = defaultdict(list)
    places = {path: place for place, path in enumerate(patterns)}  # a definition comes first
    for piece in sorted(pieces, key=lambda piece: places.get(piece.path, -1)):
        if piece.kind != Kind.CODE:
            quick[piece.topic, piece.kind, patterns.get(piece.path)].append(piece)
    start = [
        *([piece] for piece in code),
        *(run for alike in quick.values() for run in batches(alike, limits)),
    ]
    needs = find_needs(pieces, context.vocabulary)
    ties = affinities(code, needs, context.vocabulary)
    packed, needs, ties = untangle(pack(start, needs, ties, limits), needs, ties, limits)
    packed = tests_last(fold_crumbs(packed, needs, ties, limits), needs, limits)
    drafts = drafts_of([batch for batch in (first, *packed, last) if batch], needs, context)
    if last:
        drafts[-1] = replace(drafts[-1], entries={}, tree=tree)
    return drafts


def _pieces(edits: Sequence[Edit], context: Context) -> tuple[list[Piece], dict[str, int]]:
    """A piece for each file, and by path the pattern that a file follows."""
    files = [read_facts(edit) for edit in edits]
    kinds = [kind_of(edit, file) for edit, file in zip(edits, files, strict=True)]
    found = find_patterns([file for file, kind in zip(files, kinds, strict=True) if kind == Kind.CODE])
    patterns = {file.path: number for number, following in enumerate(found) for file in following}
    paths = {file.path for file in files}
    together = [{file.path for file in following} for following in found]
    together += filter(None, map(paths.intersection, context.own_commits))
    topics = file_topics(files, together, context.vocabulary, context.past)
    pieces = [
        Piece(edit, file, edit.hunks, topics[file.path], Kind.REPEATED if file.path in patterns else kind)
        for edit, file, kind in zip(edits, files, kinds, strict=True)
    ]
    return pieces, patterns


def in_the_way(pieces: Sequence[Piece]) -> Batch:
    """Files that leave a path where a folder comes, and files that leave a folder where a file comes."""
    made = {piece.path for piece in pieces if piece.facts.status in "AR"}
    made_folders = {folder for path in made for folder in folders(path)}
    leaving = [
        piece
        for piece in pieces
        if piece.facts.status in "DR"
        and (piece.facts.old_path in made_folders or not made.isdisjoint(folders(piece.facts.old_path)))
    ]
    if {piece.kind for piece in leaving} in ({Kind.DELETION}, {Kind.RENAME}):
        return leaving
    return [replace(piece, kind=Kind.CODE) for piece in leaving]


def drafts_of(parts: Sequence[Batch], needs: Sequence[Need], context: Context) -> list[Draft]:
    home = {piece: index for index, batch in enumerate(parts) for piece in batch}
    needs_of = defaultdict(list)
    for need in needs:
        needs_of[home[need.then]].append(need)
    topics = _topic_titles(parts)
    applied: dict[Edit, list[Hunk]] = defaultdict(list)
    drafts: list[Draft] = []
    for index, batch in enumerate(parts):
        kind = batch[0].kind
        pattern = describe_pattern([piece.facts for piece in batch]) if kind == Kind.REPEATED else None
        inner = [need for need in needs_of[index] if home[need.first] == index]
        earlier = sorted({home[need.first] for need in needs_of[index] if home[need.first] < index})
        for piece in batch:
            applied[piece.edit] += piece.hunks
        drafts.append(
            Draft(
                title=wording.title(batch, pattern),
                kind=kind,
                topic=topics[batch[0].topic],
                reason=wording.reason(batch, inner, context.vocabulary, context.past),
                excuse=_EXCUSES[kind],
                entries={
                    path: entry for each in batch for path, entry in entries_of(each.edit, applied[each.edit])
                },
                needs=[drafts[other] for other in earlier],
                pattern=pattern,
                pieces=batch,
                wants=needs_of[index],
            )
        )
    return drafts


def _topic_titles(parts: Sequence[Batch]) -> dict[int, Topic]:
    pieces: dict[int, Batch] = defaultdict(list)
    for batch in parts:
        pieces[batch[0].topic] += batch
    return {number: Topic(wording.topic_title(own)) for number, own in pieces.items()}


def entries_of(edit: Edit, applied: Sequence[Hunk]) -> Iterator[tuple[bytes, Entry | None]]:
    file = edit.file
    mode, blob = file.modes[1], file.objects[1]
    if file.raw_old_path:
        yield file.raw_old_path, None
    if mode == NO_MODE:
        yield file.raw_path, None
    else:
        yield file.raw_path, (mode, blob if tuple(applied) == edit.hunks else edit.after(applied))
