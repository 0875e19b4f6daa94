"""What the text of one file's edit says about it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from sys import intern

from changes.hunks import Hunk
from changes.split.edits import Edit
from changes.split.names import identifiers
from changes.split.passages import Passage, read_passages
from changes.split.rewrites import Rewrite, rewrites
from changes.split.syntax import Definition, touched_definitions

_IMPORT = re.compile(rb"\n[ \t]*(?:#[ \t]*include|import|from)[ \t]([^\n]*)")
_SHORTEST_TELLING_LINE = 12


@dataclass(frozen=True)
class Facts:
    path: str
    old_path: str
    status: str
    added: int
    deleted: int
    content: frozenset[str]
    """Every identifier of the file, before or after."""
    touched: frozenset[str]
    """Those on a changed line."""
    changed: frozenset[str]
    """Those that occur more or less often than before."""
    fresh: frozenset[str]
    """Those that the file did not have."""
    gone: frozenset[str]
    """Those that it no longer has."""
    imports: frozenset[str]
    lines: frozenset[bytes]
    defined: tuple[Definition, ...]
    """The definitions whose name is on an added line."""
    around: tuple[Definition, ...]
    """The definitions that hold a hunk, or that a hunk holds."""
    rewrites: Mapping[Hunk, Sequence[Rewrite] | None]
    edit: Edit | None = field(default=None, repr=False, compare=False)

    @cached_property
    def passages(self) -> Sequence[Passage]:
        return read_passages(self.edit) if self.edit else ()

    @cached_property
    def earlier(self) -> Sequence[Definition]:
        """The old file's definitions, in the blocks that lose a line."""
        if not self.edit:
            return ()
        undone = (
            Hunk(h.new_start, h.new_stop, h.old_start, h.old_stop) for h in self.edit.hunks if h.deleted
        )
        return touched_definitions(self.old_path, self.edit.old, undone)


def read_facts(edit: Edit) -> Facts:
    removed_text, added_text = edit.removed_by(edit.hunks), edit.added_by(edit.hunks)
    source = b"".join(edit.new)
    removed, added, now = (Counter(identifiers(each)) for each in (removed_text, added_text, source))
    touched = frozenset(removed.keys() | added.keys())
    changed_lines = map(bytes.strip, (removed_text + b"\n" + added_text).splitlines())

    is_added, is_touched = bytearray(len(edit.new) + 1), bytearray(len(edit.new) + 1)
    for hunk in edit.hunks:
        is_added[hunk.new_start : hunk.new_stop] = b"\1" * hunk.added
        is_touched[hunk.new_start] = 1
    definitions = touched_definitions(edit.path, edit.new, edit.hunks)
    return Facts(
        path=edit.path,
        old_path=edit.file.old_path or edit.path,
        status=edit.file.status,
        added=edit.file.added or 0,
        deleted=edit.file.deleted or 0,
        content=frozenset(map(intern, touched.union(now))),
        touched=touched,
        changed=frozenset(name for name in touched if added[name] != removed[name]),
        fresh=frozenset(name for name in added if added[name] == now[name] and name not in removed),
        gone=frozenset(name for name in removed if name not in now),
        imports=frozenset(identifiers(b" ".join(_IMPORT.findall(b"\n" + (source or removed_text))))),
        lines=frozenset(line for line in changed_lines if len(line) >= _SHORTEST_TELLING_LINE),
        defined=tuple(each for each in definitions if is_added[each.line]),
        around=tuple(
            each for each in definitions if is_added[each.start] or 1 in is_touched[each.start : each.stop]
        ),
        rewrites={hunk: rewrites(edit, hunk) for hunk in edit.hunks},
        edit=edit,
    )
