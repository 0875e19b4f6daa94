"""Code that a change keeps in the file but takes out of the program."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.source import Language, Source, Span, squeezed

_HINT = re.compile(r"""//|/\*|\*/|#|\"\"\"|'''|\bif\b.*\b(0|[Ff]alse)\b""")
_NEVER = re.compile(r"if\s*(constexpr\s*)?\(?\s*(0|[Ff]alse)\s*(\)|:|&&[^|]*$|and\b(?!.*\bor\b))", re.DOTALL)
_MARKERS = re.compile(r"""\s*+(?:(?://++|/\*++|\#++(?!include\b)|\*(?=\s)|\"\"\"|''')\s*+)*+""")
_TRAILING = re.compile(r"(?<=[;{},)\]:])\s*+(//|#|/\*).*")
_CODE = re.compile(r"[(=;]|^(return|raise|assert|import|from|del|with|break|continue|\#include|@)")
_MOST_WRAPPED_LINES = 4


@dataclass(frozen=True)
class Silenced:
    """Adjacent lines, each with its number in the new file."""

    file: File
    lines: list[tuple[int, str]]

    def first(self, sign: re.Pattern[str]) -> tuple[int, str] | None:
        return next((line for line in self.lines if sign.search(line[1])), None)


class _Side:
    """One version of a file, parted into what runs and what does not."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def unreachable(self) -> list[Span]:
        source, spans = self.source, []
        ends = [branch.start for branch in source.branches[1:]] + [len(source.text)]
        for branch, end in zip(source.branches, ends, strict=False):
            if not {"0", "false", "(0)", "!(1)"}.isdisjoint(branch.conditions):
                spans.append(Span(branch.start, end))
        if re.search(r"""\bif\W*(constexpr\W*)?(0|[Ff]alse)\b|\"\"\"|'''""", source.text):
            for statement in source.outline.statements:
                if _NEVER.match(source.code, statement.start, min(statement.end, statement.start + 400)):
                    spans.append(Span(statement.end, statement.stop))
                elif source.language is Language.PYTHON and source.code[statement.start] == '"':
                    spans.append(Span(statement.start, statement.end))
        merged: list[Span] = []
        for span in sorted(spans):
            if not merged or span.start >= merged[-1].end:
                merged.append(span)
        return merged

    def is_unreachable(self, offset: int) -> bool:
        index = bisect_right(self.unreachable, offset, key=lambda span: span.start)
        return bool(index) and offset < self.unreachable[index - 1].end

    @cached_property
    def live(self) -> Counter[str]:
        source = self.source
        lines = source.lines_in(0, len(source.text))
        return Counter(squeezed(source.bare[a:b]) for a, b in lines if not self.is_unreachable((a + b) // 2))

    @cached_property
    def dead(self) -> list[tuple[int, str]]:
        source = self.source
        spans = self.unreachable + [span for span in source.comments if not self.is_unreachable(span.start)]
        lines = (line for span in sorted(spans) for line in source.lines_in(*span))
        return [(source.line_at(a), text) for a, b in lines if (text := _uncommented(source.text[a:b]))]


def silenced(change: Change) -> list[Silenced]:
    return [
        block for file in change.files if file.old.text and _HINT.search(file.added) for block in _in(file)
    ]


def still_silenced(finding: Finding, later: Later) -> bool:
    """Restoring the line mends it, and so does removing it."""
    then, now = (
        sum(subject_of(text) == finding.subject.partition(" ")[2] for _, text in _Side(source).dead)
        for source in (later.original(finding), later.successor(finding))
    )
    return now >= then


def subject_of(line: str) -> str:
    return squeezed(line)[:240]


def _in(file: File) -> Iterator[Silenced]:
    old, new = _Side(file.old), _Side(file.new)
    fresh = Counter(squeezed(text) for _, text in new.dead)
    fresh.subtract(squeezed(text) for _, text in old.dead)
    if not any(count > 0 for count in fresh.values()):
        return
    lost = old.live - new.live
    removed = {squeezed(file.old.bare[slice(*file.old.span_of(line))]) for line in _removed_lines(file)}
    block: list[tuple[int, str]] = []
    previous, found = -2, False
    for index, (number, text) in enumerate(new.dead):
        if number > previous + 2:
            if found:
                yield Silenced(file, block)
            block, found = [], False
        previous = number
        if fresh[squeezed(text)] <= 0:
            continue
        # A formatter may have wrapped the line, now that it is longer.
        joined = ""
        for _, part in new.dead[index : index + _MOST_WRAPPED_LINES]:
            joined += squeezed(part)
            if lost[joined] and (file.adding(number) or joined not in removed or _is_enclosed(file, number)):
                found = found or (len(joined) > 4 and bool(_CODE.search(joined)))
                block.append((number, text))
                break
    if found:
        yield Silenced(file, block)


def _removed_lines(file: File) -> Iterator[int]:
    return (line + 1 for hunk in file.hunks for line in range(hunk.old_start, hunk.old_stop))


def _is_enclosed(file: File, number: int) -> bool:
    """An untouched line with no comment marker of its own is dead by what was put around it."""
    return not file.new.text[slice(*file.new.span_of(number))].lstrip().startswith(("//", "#"))


def _uncommented(line: str) -> str:
    line = line[:1000]
    markers = _MARKERS.match(line)
    text = line[markers.end() if markers else 0 :].rstrip()
    for closing in ("*/", '"""', "'''"):
        text = text.removesuffix(closing)
    return _TRAILING.sub("", text).strip()
