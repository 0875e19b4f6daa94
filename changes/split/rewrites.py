"""A hunk as replacements of tokens, which compare equal across files however the lines are wrapped."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from changes.git import text
from changes.hunks import Hunk
from changes.split.edits import Edit

_TOKEN = re.compile(r"\w+|\S")
_NAME = re.compile(r"\b[^\W\d]\w*")
_BETWEEN_TOKENS = re.compile(r" (?=\W)|(?<=[^\w,]) ")
_MOST_LINES = 24
_MOST_TOKENS = 240  # matching is quadratic
_BRIDGED_TOKENS = 4


class Rewrite(NamedTuple):
    old: str
    new: str

    @property
    def motif(self) -> "Rewrite":
        """The first name that goes and the first that comes: `0` to `f<T>(0)` is like `1` to `f<int>(1)`."""
        if not all(self):
            return self
        old, new = _NAME.findall(self.old), _NAME.findall(self.new)
        gone = next((n for n in old if n not in new), "")
        come = next((n for n in new if n not in old), "")
        return Rewrite(gone, come) if gone or come else self

    @property
    def has_name(self) -> bool:
        return any(map(_NAME.search, self))


def rewrites(edit: Edit, hunk: Hunk) -> list[Rewrite] | None:
    """None for a hunk that is too large to be mechanical."""
    if max(hunk.added, hunk.deleted) > _MOST_LINES or len(edit.file.blobs) < 2:
        return None
    before, after = text(edit.removed_by([hunk])), text(edit.added_by([hunk]))
    if not (before.strip() and after.strip()):
        removed, added = ([" ".join(line.split()) for line in side.splitlines()] for side in (before, after))
        return [Rewrite(line, "") for line in removed if line] + [Rewrite("", line) for line in added if line]
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    if max(len(old), len(new)) > _MOST_TOKENS:
        return None
    return [Rewrite(_spelled(old[gone]), _spelled(new[come])) for gone, come in _differences(old, new)]


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Differences that nearly touch are one: `x` becomes `f(x)`, rather than gaining `f(` and `)`."""
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for group in matcher.get_grouped_opcodes(_BRIDGED_TOKENS // 2):
        changed = [opcode for opcode in group if opcode[0] != "equal"]
        yield slice(changed[0][1], changed[-1][2]), slice(changed[0][3], changed[-1][4])


def _spelled(tokens: Sequence[str]) -> str:
    return _BETWEEN_TOKENS.sub("", " ".join(tokens))
