"""An edit as pairs of old and new statements. Outside of them, only the layout changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from changes.hunks import Hunk
from changes.split.edits import Edit
from changes.split.guesses import guesses
from changes.split.rules import Template
from changes.split.stack import Replacement
from changes.split.statements import Source, Statement, Tokens, readable

_MOST_TOKENS = 1000
_MOST_STATEMENTS = 200  # matching is quadratic
_ALIKE = 0.5
_NEXT_WITHIN_LINES = 20

Run = Sequence[Statement]


@dataclass(frozen=True, eq=False)
class Passage:
    tokens: tuple[Tokens, Tokens] | None
    """Old and new. None where no rule could say what happens, as when Python is indented anew."""
    text: Replacement
    new_lines: range
    lines: int
    """How many of its lines the diff removes or adds."""

    @cached_property
    def guesses(self) -> set[Template]:
        return guesses(*self.tokens) if self.tokens else set()


def read_passages(edit: Edit) -> list[Passage]:
    old, new = Source(edit.path, edit.old), Source(edit.path, edit.new)
    removed = {line for hunk in edit.hunks for line in range(hunk.old_start, hunk.old_stop)}
    added = {line for hunk in edit.hunks for line in range(hunk.new_start, hunk.new_stop)}
    passages = []
    for span in _widened(edit.hunks, old, new):
        for before, after, line in _paired(span, old, new):
            gone, come = (range(run[0].start, run[-1].stop) if run else range(0) for run in (before, after))
            text = Replacement(_text(old, gone), _text(new, come), line + 1)
            if before or all(each.is_import or each.is_comment for each in after):
                tokens = _tokens(before, after)
            else:  # code that is added is told by what it stands before
                following = next(old.statements(line, line + _NEXT_WITHIN_LINES), None)
                tokens = _tokens([following], [*after, following]) if following else None
            lines = len(removed.intersection(gone)) + len(added.intersection(come))
            passages.append(Passage(tokens, text, come, max(lines, 1)))
    return passages


def _text(source: Source, lines: range) -> str:
    return readable("\n".join(source.lines[lines.start : lines.stop]))


def _widened(hunks: Sequence[Hunk], old: Source, new: Source) -> Iterator[Hunk]:
    """To whole statements, and to whole runs of imports."""

    def amid_imports(line: int, shift: int) -> bool:
        return all(old.imports_at(each) or new.imports_at(each + shift) for each in (line - 1, line))

    def bound(lines: range, shift: int) -> int | None:
        shared = (line for line in lines if line in old.bounds and line + shift in new.bounds)
        return next((line for line in shared if not amid_imports(line, shift)), None)

    start, floor = None, 0
    for index, hunk in enumerate(hunks, 1):
        if start is None:
            shift = hunk.new_start - hunk.old_start
            line = bound(range(hunk.old_start, floor, -1), shift) or floor
            start = line, line + shift
        shift = hunk.new_stop - hunk.old_stop
        ceiling = hunks[index].old_start if index < len(hunks) else len(old.lines)
        if (stop := bound(range(hunk.old_stop, ceiling + 1), shift)) is not None:
            yield Hunk(start[0], stop, start[1], stop + shift)
            start, floor = None, stop


def _paired(span: Hunk, old: Source, new: Source) -> Iterator[tuple[Run, Run, int]]:
    """Each pair with the old file's line at which it stands."""
    before = list(old.statements(span.old_start, span.old_stop))
    after = list(new.statements(span.new_start, span.new_stop))
    starts = [*(each.start for each in before), span.old_stop]
    changes = list(_changes(before, after))
    if all(each.is_import for each in (*before, *after)) and len(before) + len(after) <= _MOST_STATEMENTS:
        gone = [each for ours, _ in changes for each in before[ours]]
        come = {each: starts[ours.start] for ours, theirs in changes for each in after[theirs]}
        for each in gone:
            heir = max(come, key=lambda other: _likeness(each, other), default=None)
            heirs = [heir] if heir and _likeness(each, heir) > _ALIKE else []
            come = {other: line for other, line in come.items() if other not in heirs}
            yield [each], heirs, each.start
        yield from (([], [each], line) for each, line in come.items())
        return
    for ours, theirs in changes:
        if len(before[ours]) == len(after[theirs]):
            pairs = zip(before[ours], after[theirs], strict=True)
            yield from (([one], [other], one.start) for one, other in pairs if _key(one) != _key(other))
        else:
            yield before[ours], after[theirs], starts[ours.start]


def _key(statement: Statement) -> tuple[str, Tokens]:
    return statement.indent, statement.tokens


def _changes(before: Run, after: Run) -> Iterator[tuple[slice, slice]]:
    if max(len(before), len(after)) > _MOST_STATEMENTS:
        yield slice(0, len(before)), slice(0, len(after))
        return
    matcher = SequenceMatcher(None, [*map(_key, before)], [*map(_key, after)], autojunk=False)
    for tag, *ends in matcher.get_opcodes():
        if tag != "equal":
            yield slice(*ends[:2]), slice(*ends[2:])


def _likeness(one: Statement, another: Statement) -> float:
    """Of the words alone. An import that only moves is dropped and added, since its order may matter."""
    ours, theirs = (set(filter(str.isidentifier, each.tokens)) for each in (one, another))
    return 2 * len(ours & theirs) / len([*ours, *theirs]) * (one.tokens != another.tokens)


def _tokens(before: Run, after: Run) -> tuple[Tokens, Tokens] | None:
    """Indentation is told from the first line's, which must stay."""
    indent = (before or after)[0].indent
    sides = []
    for run in (before, after):
        if run and (run[0].indent != indent or not all(each.indent.startswith(indent) for each in run)):
            return None
        tokens = [token for each in run for token in (f"\n{each.indent[len(indent) :]}", *each.tokens)]
        sides.append(tuple(tokens[1:]))
    return (sides[0], sides[1]) if max(map(len, sides)) <= _MOST_TOKENS else None
