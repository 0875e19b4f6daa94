"""What some pieces add, remove, rename, move and change, by name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from changes.git import text
from changes.hunks import Hunk
from changes.split.names import identifiers
from changes.split.paths import Role, role
from changes.split.pieces import Piece
from changes.split.syntax import Definition

_MACRO_CALL = re.compile(rb"[A-Z][A-Z\d_]+\(\w+")
_CODE_NAME = re.compile(r"[^_]_[^_]|[a-z][A-Z]")
_LINES_A_USE = 4
"""A rename outweighs the callers that it changes, each by a line removed and a line added."""


class Deed(NamedTuple):
    verb: str
    name: str
    """With its class, if it has one."""
    path: str = ""
    """The file that owns it, if no class does."""


def deeds(pieces: Sequence[Piece]) -> Counter[Deed]:
    """Each with its weight in lines."""
    found: Counter[Deed] = Counter()
    uses = Counter(name for piece in pieces for name in identifiers(piece.edit.added_by(piece.hunks)))
    for piece in pieces:
        own: Counter[Deed] = Counter()
        for deed, lines in _to_definitions(piece, uses):
            own[deed] += lines
        if piece.facts.status == "A" and Deed("add", "main", piece.path) in own:
            own.clear()  # a program goes by its file's name
        found.update(own or {_to_file(piece): piece.added + piece.deleted + 1})
    return _joined(found)


def _to_definitions(piece: Piece, uses: Mapping[str, int]) -> Iterator[tuple[Deed, int]]:
    edit = piece.edit
    removed = {line: hunk for hunk in piece.hunks for line in range(hunk.old_start, hunk.old_stop)}
    added = {line: hunk for hunk in piece.hunks for line in range(hunk.new_start, hunk.new_stop)}
    before = [each for each in piece.facts.earlier if each.line in removed]
    after = [each for each in piece.facts.defined if each.line in added]
    kept = {(each.owner, each.name) for each in before} & {(each.owner, each.name) for each in after}
    gone, come = ([each for each in side if (each.owner, each.name) not in kept] for side in (before, after))

    for old, new in _renames(piece, {removed[each.line]: each for each in gone[::-1]}, come, added):
        deed = _deed("rename", old, piece, edit.old)
        yield deed._replace(name=f"{deed.name} to {new.name}"), _LINES_A_USE * max(uses.get(new.name, 0), 1)
        gone.remove(old)
        come.remove(new)
    for verb, whole, around, lines, source in (
        ("remove", gone, piece.facts.earlier, removed, edit.old),
        ("add", come, piece.facts.around, added, edit.new),
    ):
        # A line counts for the outermost definition that comes or goes, or else for the innermost.
        holders = {line: ("change", each) for each in around for line in range(each.start, each.stop)}
        holders |= {line: (verb, each) for each in whole[::-1] for line in range(each.start, each.stop)}
        for (done, each), count in Counter(holders[line] for line in lines if line in holders).items():
            yield _deed(done, each, piece, source), count


def _renames(
    piece: Piece, gone: dict[Hunk, Definition], come: Sequence[Definition], added: Mapping[int, Hunk]
) -> list[tuple[Definition, Definition]]:
    """A definition that takes another's place, and keeps some of its lines or all but its name."""
    pairs = []
    for new in come:
        if (old := gone.get(added[new.line])) and old.owner == new.owner:
            before = b"".join(piece.edit.old[old.start : old.stop]).replace(old.name.encode(), b"")
            after = b"".join(piece.edit.new[new.start : new.stop]).replace(new.name.encode(), b"")
            stays = (piece.edit.new[line] for line in range(new.line, new.stop) if line not in added)
            if before.split() == after.split() or any(map(identifiers, stays)):
                pairs.append((gone.pop(added[new.line]), new))
    return pairs


def _deed(verb: str, definition: Definition, piece: Piece, source: Sequence[bytes]) -> Deed:
    is_python = role(piece.path) == Role.PYTHON
    if definition.owner:
        return Deed(verb, f"{definition.owner}{'.' if is_python else '::'}{definition.name}")
    if not is_python and (call := _MACRO_CALL.match(source[definition.line])):  # TEST(Suite, …) {
        return Deed(verb, f"{text(call[0])})", piece.path)
    return Deed(verb, definition.name, piece.path)


def _to_file(piece: Piece) -> Deed:
    """Of a file whose definitions stay or cannot be read, such as a build file or a table of ops."""
    if piece.facts.status in "AD":
        return Deed("add" if piece.facts.status == "A" else "remove", basename(piece.path))
    gone, come = (
        next((name for name in identifiers(lines) if name in names and _CODE_NAME.search(name)), "")
        for lines, names in (
            (piece.edit.removed_by(piece.hunks), piece.facts.gone),
            (piece.edit.added_by(piece.hunks), piece.facts.fresh),
        )
    )
    if role(piece.path) == Role.PROSE or not (gone or come):
        return Deed("change", basename(piece.path))
    if gone and come:
        return Deed("replace", f"{gone} with {come}", piece.path)
    return Deed("add" if come else "remove", come or gone, piece.path)


def _joined(found: Counter[Deed]) -> Counter[Deed]:
    """A header's and its source's are one, as are a new class and its methods, and the two ends of a move."""
    done = {(deed.verb, deed.name) for deed in found}
    homes: dict[tuple[str, str], str] = {}
    joined: Counter[Deed] = Counter()
    for (verb, name, path), lines in sorted(found.most_common(), key=lambda each: each[0].verb != "add"):
        if verb in ("add", "remove") and (verb, owner := name.partition("::")[0]) in done:
            name = owner
        if verb in ("add", "remove") and {("add", name), ("remove", name)} <= done:
            verb = "move"
        joined[Deed(verb, name, homes.setdefault((verb, name), path))] += lines
    return joined
