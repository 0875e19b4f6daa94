"""What a piece does to the names that other files use: it adds them, removes them, or alters their calls."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changes.git import text
from changes.hunks import Hunk
from changes.split.names import identifiers
from changes.split.paths import Role, role
from changes.split.pieces import Piece
from changes.split.syntax import Definition, touched_definitions

_LONGEST_SIGNATURE = 60
"""Lines."""
_PUNCTUATION = re.compile(rb"[(\[{}\]),]")
_TEMPLATE = re.compile(rb"<[^<>()]*>")
_COMMENT = re.compile(rb"(#|//).*")
_WORD = re.compile(rb"[*/]*\w*")
_C_NAME = re.compile(rb"(?<=[\w&*])\s*\b\w+$")
_IMPORTED = re.compile(rb"^(?:from \S+ )?import (\([^()]*\)|.*)", re.MULTILINE)
_UNPACKED = re.compile(rb"^(\w+,[\w, ]+)=", re.MULTILINE)
_ASSIGNED_TO_SELF = re.compile(rb"^[ \t]+(self\.[^=(\n]*)=", re.MULTILINE)
_ATTRIBUTE = re.compile(rb"self\.(\w+)")
_FIELD = re.compile(rb"\s*\w+\s*:")


class Interface(NamedTuple):
    added: frozenset[str]
    removed: frozenset[str]
    altered: frozenset[str]
    """A call that was right may now be wrong."""


class _Parameter(NamedTuple):
    label: bytes
    """Its name in Python, and its type in C++."""
    optional: bool


_Signatures = dict[str, list[list[_Parameter]]]


def interface_of(piece: Piece) -> Interface:
    edit, facts = piece.edit, piece.facts
    undone = [Hunk(each.new_start, each.new_stop, each.old_start, each.old_stop) for each in piece.hunks]
    before = touched_definitions(facts.old_path, edit.old, undone)
    # A source's signatures reach other files through a header.
    public = before and role(piece.path) != Role.SOURCE
    after = touched_definitions(facts.path, edit.new, piece.hunks) if public else []
    lost = {line for hunk in piece.hunks for line in range(hunk.old_start, hunk.old_stop)}
    python = role(piece.path) == Role.PYTHON
    old, new = _signatures(edit.old, before, python), _signatures(edit.new, after, python)
    removed = {each.name for each in before if each.line in lost} - {each.name for each in facts.defined}
    added = {each.name for each in piece.defined} - {each.name for each in before}
    if python:
        added |= (_bound(piece.path, edit.added_by(piece.hunks)) | _keywords(new, old)) & facts.fresh
        removed |= (_bound(piece.path, edit.removed_by(piece.hunks)) | _keywords(old, new)) & facts.gone
    return Interface(
        added=frozenset(added),
        removed=frozenset(removed),
        altered=frozenset(
            name
            for name in old.keys() & new.keys()
            if len(old[name]) == len(new[name]) and not all(map(_accepts, new[name], old[name]))
        ),
    )


def imported_names(lines: bytes) -> set[str]:
    return set(identifiers(b" ".join(_IMPORTED.findall(lines))))


def _bound(path: str, lines: bytes) -> set[str]:
    """Names that are not parsed as definitions: attributes, unpacked tuples, and what a package passes on."""
    attributes = _ATTRIBUTE.findall(b" ".join(_ASSIGNED_TO_SELF.findall(lines)))
    names = set(identifiers(b" ".join([*attributes, *_UNPACKED.findall(lines)])))
    return names | imported_names(lines) if path.endswith("__init__.py") else names


def _keywords(ours: _Signatures, theirs: _Signatures) -> set[str]:
    """The parameters of the functions that both sides have."""
    shared = (signature for name in ours.keys() & theirs.keys() for signature in ours[name])
    return {text(parameter.label) for signature in shared for parameter in signature}


def _signatures(source: Sequence[bytes], definitions: Sequence[Definition], python: bool) -> _Signatures:
    """By the name that is called. A Python class takes what its `__init__` does, or else its fields."""
    signatures: _Signatures = defaultdict(list)
    owner = ""
    for each in definitions:
        line = source[each.line]
        if python and line.lstrip().startswith(b"class "):
            signatures[owner := each.name].append([])
        elif python and each.depth and owner and _FIELD.match(line):
            signatures[owner][-1].append(_parameter(line, python))
        elif (rest := line.partition(each.name.encode())[2]).startswith(b"("):
            lines = [rest, *source[each.line + 1 : min(each.stop, each.line + _LONGEST_SIGNATURE)]]
            name = owner if each.name == "__init__" else each.name
            signatures[name].append([_parameter(one, python) for one in _listed(b"".join(lines))])
    return signatures


def _listed(code: bytes) -> Iterator[bytes]:
    """What stands between the commas of the bracket that `code` opens with."""
    code = _TEMPLATE.sub(lambda found: found[0].replace(b",", b" "), _COMMENT.sub(b"", code))
    depth, start = 0, 1
    for mark in _PUNCTUATION.finditer(code):
        depth += (mark[0] in b"([{") - (mark[0] in b")]}")
        if not depth or (depth == 1 and mark[0] == b","):
            if one := code[start : mark.start()].strip():
                yield one
            start = mark.end()
        if not depth:
            return


def _parameter(code: bytes, python: bool) -> _Parameter:
    declared, default, _ = code.strip().partition(b"=")
    label = _WORD.findall(declared)[0] if python else b"".join(_C_NAME.sub(b"", declared.strip()).split())
    return _Parameter(label, bool(default) or label.startswith((b"*", b"/")))


def _accepts(new: Sequence[_Parameter], old: Sequence[_Parameter]) -> bool:
    return (
        len(new) >= len(old)
        and all(
            now.label == was.label and now.optional >= was.optional
            for now, was in zip(new, old, strict=False)
        )
        and all(each.optional for each in new[len(old) :])
    )
