"""A C++ file cut down to its registrations and the directives that bear on them.

A preprocessor written in Python needs minutes for Paddle's kernels, and a second or two for their outlines.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from opcheck.registry.paddle.macros import BUILT_IN

MARK = re.compile(r"__line_(\d+)__")
"""Stands before each call in an outline, and survives preprocessing."""

_LITERAL_OR_COMMENT = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|R"(\w{0,16})\(.*?(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)[ \t]*(\w*)(?:[^\n\\]+|\\[ \t]*\n?)*+", re.MULTILINE)
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_CAPITALS = re.compile(r"\b[A-Z_][A-Za-z0-9_]*[A-Z0-9]\b")
_SOUNDS_REGISTERING = re.compile(r"(?=\w*REGISTER)\w*_KERNEL(?!_NAME)\w*")
_CALLER = re.compile(r"\b\w+\s*\([\w\s,]*\Z")
_OPENING = re.compile(r"\s*\(")
_BRACKET = re.compile(r"[()]")


class _Directive(NamedTuple):
    start: int
    end: int
    word: str
    macro: str
    text: str


@dataclass(frozen=True)
class Outline:
    text: str
    rest: str
    """The file without its calls and comments."""
    defined: frozenset[str]
    conditions: frozenset[str]
    """The names in the outline's conditions."""


def without_comments(source: str) -> str:
    """Lines keep their numbers. Strings stay, unless they could be taken for code."""

    def blank(found: re.Match[str]) -> str:
        text = found[0]
        if text[0] == "/":
            return " " + "\\\n" * text.count("\n")
        return (
            text if text[1:-1].isidentifier() and "REGISTER" not in text else '""' + "\\\n" * text.count("\n")
        )

    return _LITERAL_OR_COMMENT.sub(blank, source)


def outline(source: str) -> Outline:
    text = without_comments(source)
    directives = [
        _Directive(*found.span(), found[1], found[2], found[0]) for found in _DIRECTIVE.finditer(text)
    ]
    code = _DIRECTIVE.sub(lambda found: " " * len(found[0]), text)
    # Paddle's own macros are read by `macros`, and their expansion is of no use.
    definitions = [d for d in directives if d.word in ("define", "undef") and not BUILT_IN.fullmatch(d.macro)]
    bodies: dict[str, set[str]] = defaultdict(set)
    for each in definitions:
        bodies[each.macro].update(_NAME.findall(each.text))
    blocks = _blocks(directives)
    starts = list(_call_starts(code, bodies))
    regions = list(_regions(code, starts, blocks))

    calls = " ".join(code[start:end] for start, end in regions)
    needed = _reachable(_NAME.findall(calls), bodies)
    conditional: list[_Directive] = []
    for _ in range(4):  # a condition may test a macro that is itself defined under a condition
        kept = [each for each in definitions if each.macro in needed]
        spans = sorted([*regions, *((each.start, each.end) for each in kept)])
        conditional = [each for block in blocks if _overlaps(block, spans) for each in block]
        tested = {name for each in conditional for name in _NAME.findall(each.text)[1:]} - {"defined"}
        if tested.intersection(bodies) <= needed:
            break
        needed = _reachable(needed | tested, bodies)

    pieces = [(each.start, f"\n{each.text}\n") for each in (*kept, *conditional)]
    pieces += _marked(text, code, starts, regions, [each.start for each in conditional])
    edges = [0, *(edge for region in regions for edge in region), len(text)]
    rest = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    joined = "".join(piece for _, piece in sorted(pieces))
    return Outline(re.sub(r"\\[ \t]*\n", " ", joined), rest, frozenset(bodies), frozenset(tested))


def _reachable(names: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached = set(names)
    pending = list(reached)
    while pending:
        more = edges.get(pending.pop(), set()) - reached
        reached |= more
        pending += more
    return reached


def _call_starts(code: str, bodies: Mapping[str, set[str]]) -> Iterator[int]:
    """Where a macro is called that registers, or wraps one that does, or is handed one."""
    users: dict[str, set[str]] = defaultdict(set)
    for macro, body in bodies.items():
        for name in body:
            users[name].add(macro)
    names = {*users, *_CAPITALS.findall(code)}.difference(bodies)
    registering = _reachable(filter(_SOUNDS_REGISTERING.fullmatch, names), users)
    previous = -1
    for found in (_NAME if registering & set(bodies) else _CAPITALS).finditer(code):
        if found[0] in registering:
            start = found.start()
            if not _OPENING.match(code, found.end()) and (caller := _CALLER.search(code, start - 200, start)):
                start = caller.start()
            if start > previous:
                yield (previous := start)


def _blocks(directives: list[_Directive]) -> list[list[_Directive]]:
    """The directives of each `#if`, down to its `#endif`."""
    blocks: list[list[_Directive]] = []
    unclosed = []
    for each in directives:
        if each.word in ("if", "ifdef", "ifndef"):
            blocks.append([each])
            unclosed.append(blocks[-1])
        elif each.word in ("elif", "else", "endif") and unclosed:
            (unclosed.pop() if each.word == "endif" else unclosed[-1]).append(each)
    return blocks


def _regions(code: str, starts: list[int], blocks: list[list[_Directive]]) -> Iterator[tuple[int, int]]:
    openings, end = [block[0].start for block in blocks], 0
    for start in starts:
        if start < end:
            continue
        end = _end_of_call(code, start)
        # Each branch of an `#if` that opens among the arguments may close the call in its own way.
        inside = blocks[bisect_right(openings, start) : bisect_right(openings, end)]
        end = max([end, *(block[-1].end for block in inside)])
        yield start, end


def _end_of_call(code: str, start: int) -> int:
    name = _NAME.match(code, start)
    end, depth = name.end() if name else start, 0
    if not _OPENING.match(code, end):
        return end
    for bracket in _BRACKET.finditer(code, end):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return bracket.end()
    return len(code)


def _overlaps(block: list[_Directive], spans: list[tuple[int, int]]) -> bool:
    before = bisect_right(spans, (block[-1].end, 0))
    return before > 0 and spans[before - 1][1] > block[0].start


def _marked(
    text: str, code: str, starts: list[int], regions: list[tuple[int, int]], cuts: list[int]
) -> Iterator[tuple[int, str]]:
    """The code of the regions in pieces, so that directives can go between them."""
    line, counted, marks = 1, 0, {}
    for start in starts:
        line, counted = line + text.count("\n", counted, start), start
        marks[start] = f"\n__line_{line}__ "
    breaks = sorted([*starts, *(cut + 1 for cut in cuts)])
    for start, end in regions:
        edges = [start, *breaks[bisect_right(breaks, start) : bisect_right(breaks, end - 1)], end]
        for left, right in pairwise(edges):
            yield left, marks.get(left, " ") + " ".join(code[left:right].replace("\\", " ").split())
