"""Code that a change keeps in the file but takes out of the program."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from changes.hunks import Hunk
from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.sharing import shared
from changes.triage.source import Language, Source, Span, squeezed, squeezed_lines

_COMMENTED = re.compile(
    r"(//|#(?!include))[^\n]{0,200}?([(=;]|return|raise|assert|import|with|break|continue|@)"
)
_ENCLOSED = re.compile(r"""/\*(?!\w+=?\*/)|\"\"\"|\'\'\'|if\W*+(constexpr\W*+)?(0|[Ff]alse)\b""")
_NEVER = re.compile(r"if\s*(constexpr\s*)?\(?\s*(0|[Ff]alse)\s*(\)|:|&&[^|]*$|and\b(?!.*\bor\b))", re.DOTALL)
_STRING = re.compile(r'[rRuUbBfF]{0,2}"')
_NEVER_COMPILED = {"0", "false", "(0)", "!(1)"}
_MARKERS = re.compile(r"""^(?:\s*+(?://++|/\*++|\#++(?!include\b)|\*(?=\s)|\"\"\"|\'\'\'))*+""")
_TRAILING = re.compile(r"""(?<=[;{},)\]:])\s*+(//|#|/\*).*|(\*/|\"\"\"|\'\'\')$""")
_CODE = re.compile(r"\w.*[(=;]|^(return|raise|assert|import|from|del|with|break|continue|\#include|@)")
_MOST_WRAPPED_LINES = 4


class Line(NamedTuple):
    number: int
    code: str


@dataclass(frozen=True)
class Silenced:
    """Adjacent lines of the new file that ran in the old one."""

    file: File
    lines: list[Line]

    def first(self, sign: re.Pattern[str] = _CODE) -> Line | None:
        return next((line for line in self.lines if sign.search(line.code)), None)


@shared
def silenced(change: Change) -> list[Silenced]:
    return [
        block
        for file in change.files
        if file.old.text
        and (_ENCLOSED.search(file.added) or (file.removed and _COMMENTED.search(file.added)))
        for block in _blocks(file)
        if block.first()
    ]


def still_silenced(finding: Finding, later: Later) -> bool:
    """Restoring the line mends it, and so does removing it."""
    code = finding.subject.partition(" ")[2]
    then, now = (
        sum(squeezed(line.code)[:240] == code for line in _lines_of(source, _dead_spans(source)))
        for source in (later.original(finding), later.successor(finding))
    )
    return now >= then


def subject_of(source: Source, line: Line) -> str:
    return f"{source.scope_at(source.span_of(line.number).end)} {squeezed(line.code)[:240]}"


def commented_lines(source: Source) -> list[Line]:
    return _lines_of(source, source.comments)


def _blocks(file: File) -> Iterator[Silenced]:
    old_spans, new_spans = (
        _dead_spans(source) if _ENCLOSED.search(file.added) else source.comments
        for source in (file.old, file.new)
    )
    dead = _lines_of(file.new, new_spans)
    fresh = Counter(squeezed(line.code) for line in dead)
    was_dead = _lines_of(file.old, old_spans)
    fresh -= Counter(squeezed(line.code) for line in was_dead)
    if not fresh:
        return
    lost = _live(file.old, old_spans) - _live(file.new, new_spans)
    rewrapped: dict[Hunk | None, str] = defaultdict(str)  # by hunk, the comments that it removes
    for line in was_dead:
        if hunk := file.removing(line.number):
            rewrapped[hunk] += squeezed(line.code)
    lines: list[Line] = []
    for index, line in enumerate(dead):
        if index and line.number > dead[index - 1].number + 2 and lines:
            yield Silenced(file, lines)
            lines = []
        is_comment = (
            file.new.text[slice(*file.new.span_of(line.number))][:200].lstrip().startswith(("//", "#"))
        )
        if fresh[squeezed(line.code)] and (file.adding(line.number) or not is_comment):
            # A formatter may have wrapped the line, now that it is longer.
            parts = [squeezed(each.code) for each in dead[index : index + _MOST_WRAPPED_LINES]]
            ran = any(lost["".join(parts[:count])] for count in range(1, len(parts) + 1))
            if ran and parts[0] not in rewrapped[file.adding(line.number)]:
                lines.append(line)
    yield Silenced(file, lines)


def _dead_spans(source: Source) -> list[Span]:
    """Comments, `#if 0`, `if (false)`, and strings that stand alone."""
    spans = list(source.comments)
    spans += (
        Span(branch.start, following.start)
        for branch, following in pairwise(source.branches)
        if not _NEVER_COMPILED.isdisjoint(branch.conditions)
    )
    if source.language is Language.PYTHON or re.search(r"if\s*(constexpr\s*)?\(\s*(0|false)\b", source.code):
        for statement in source.outline.statements:
            if _NEVER.match(source.code, statement.start, min(statement.end, statement.start + 400)):
                spans.append(Span(statement.end, statement.stop))
            elif source.language is Language.PYTHON and _STRING.match(source.code, statement.start):
                spans.append(Span(statement.start, statement.end))
    return _outermost(spans)


def _outermost(spans: list[Span]) -> list[Span]:
    outermost: list[Span] = []
    for span in sorted(spans):
        if not outermost or span.start >= outermost[-1].end:
            outermost.append(span)
    return outermost


def _lines_of(source: Source, spans: list[Span]) -> list[Line]:
    return [
        Line(number, code)
        for start, end in spans
        for number, text in enumerate(source.text[start:end].split("\n"), source.line_at(start))
        if (code := _TRAILING.sub("", _MARKERS.sub("", text[:1000].rstrip())).strip())
    ]


def _live(source: Source, dead: list[Span]) -> Counter[str]:
    edges = [0, *(edge for span in _outermost(dead + source.long_strings) for edge in span), len(source.bare)]
    pieces = (source.bare[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Counter(squeezed_lines("".join(pieces)))
