"""A file as a tree of statements.

Not a parser: it takes any text, so a syntax error, a macro or a newer dialect costs only the statements near
it, and it is several times as fast as one. Its input has comments and strings blanked.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

DEEPEST = 60
"""Blocks nested deeper are read as siblings."""

_DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+(\w+)")
_DIRECTIVE = re.compile(r"^[ \t]*+#(?:\\\n|[^\n])*+", re.MULTILINE)
_PUNCTUATION = re.compile(r"[;{}()]")
_CONTROL = re.compile(r"(if|else|for|while|do|switch|case|default|try|catch|return|namespace|extern)\b")
_BEFORE_BLOCK = re.compile(
    r"(^|[)\]:}]|\b(else|do|try|const|override|final|noexcept|mutable)|->[\w:<>&* ]+)$"
)
_TYPE = re.compile(r"\b(?:class|struct|union|namespace|extern)\b\s*(\w*)[^(=]*$")
_PREAMBLE = re.compile(r"\btemplate\s*<[^{}]*?>\s|\b__(launch_bounds|attribute)__\s*\([^)]*\)+")
_GTEST = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)")
_CALLED = re.compile(r"\b(\w+)\s*+(?:<[^()]*>\s*)?\(")
_VISIBLE = re.compile(r"\S")


@dataclass(slots=True, eq=False)
class Statement:
    """A block's header ends at `end`, and its body at `stop`. `kind` is def, class, test or empty."""

    start: int
    end: int
    stop: int
    parent: "Statement | None"
    kind: str = ""
    name: str = ""
    children: list["Statement"] = field(default_factory=list)
    decorators: tuple["Statement", ...] = ()

    def ancestors(self) -> Iterator["Statement"]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent

    def descendants(self) -> Iterator["Statement"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    @property
    def definition(self) -> "Statement | None":
        """The innermost one that it is, or is in."""
        return next((each for each in (self, *self.ancestors()) if each.name), None)

    @property
    def is_local(self) -> bool:
        """Whether it stands in a function's body."""
        outer = self.parent and self.parent.definition
        return bool(outer and outer.kind != "class")

    @property
    def scope(self) -> str:
        return ".".join(reversed([each.name for each in (self, *self.ancestors()) if each.name]))[-150:]


@dataclass(frozen=True)
class Outline:
    statements: list[Statement] = field(default_factory=list)
    """All of them, in the file's order."""

    def before(self, offset: int) -> Statement | None:
        """The last one that starts there or earlier."""
        index = bisect_right(self.statements, offset, key=lambda each: each.start)
        return self.statements[index - 1] if index else None

    def at(self, offset: int) -> Statement | None:
        """The innermost one that spans it."""
        found = self.before(offset)
        while found and found.stop < offset:
            found = found.parent
        return found

    @cached_property
    def definitions(self) -> dict[str, Statement]:
        """By dotted name. Of two with one name, the last."""
        return {each.scope: each for each in self.statements if each.name}

    def add(self, start: int, end: int, parent: Statement | None) -> Statement:
        statement = Statement(start, end, end, parent)
        self.statements.append(statement)
        if parent:
            parent.children.append(statement)
        return statement

    def closed(self) -> "Outline":
        for statement in reversed(self.statements):
            if statement.parent:
                statement.parent.stop = max(statement.parent.stop, statement.stop)
        return self


def by_indentation(code: str) -> Outline:
    outline = Outline()
    blocks: list[tuple[int, Statement]] = []
    decorators: list[Statement] = []
    for indent, start, end in _logical_lines(code):
        while blocks and blocks[-1][0] >= indent:
            blocks.pop()
        statement = outline.add(start, end, blocks[-1][1] if blocks else None)
        if code[start] == "@":
            decorators.append(statement)
        elif definition := _DEFINITION.match(code, start):
            statement.kind, statement.name = definition.groups()
            statement.decorators, decorators = tuple(decorators), []
        if code[end - 1] == ":" and len(blocks) < DEEPEST:
            blocks.append((indent, statement))
    return outline.closed()


def _logical_lines(code: str) -> Iterator[tuple[int, int, int]]:
    offset = depth = indent = end = 0
    start = None
    for line in code.split("\n"):
        if content := line.strip():
            if start is not None and _DEFINITION.match(content):  # a bracket was left open
                yield indent, start, end
                start = None
            if start is None:
                indent, depth = len(line) - len(line.lstrip()), 0
                start = offset + indent
            end = offset + len(line.rstrip())
            depth += sum(map(content.count, "([{")) - sum(map(content.count, ")]}"))
            if depth <= 0 and content[-1] != "\\":
                yield indent, start, end
                start = None
        offset += len(line) + 1
    if start is not None:
        yield indent, start, end


def by_braces(code: str) -> Outline:
    code = _DIRECTIVE.sub(lambda directive: " " * len(directive[0]), code)
    outline = Outline()
    blocks: list[Statement] = []
    position = parentheses = initializers = 0

    def start_before(end: int) -> int:
        visible = _VISIBLE.search(code, position, end)
        return visible.start() if visible else end

    for mark in _PUNCTUATION.finditer(code):
        sign, at = mark[0], mark.start()
        if sign in "()":
            parentheses += 1 if sign == "(" else -1
            continue
        if initializers and sign != ";":
            initializers += 1 if sign == "{" else -1
            continue
        start = position = start_before(at)
        parent = blocks[min(len(blocks), DEEPEST) - 1] if blocks else None
        if sign == ";":
            if parentheses > 0 and code.startswith(("for", "if"), start):
                continue
            outline.add(start, at + 1, parent)
        elif sign == "{":
            header = code[max(start, at - 4000) : at].rstrip()
            if not (_BEFORE_BLOCK.search(header[-80:]) or _TYPE.search(header[-300:])):
                initializers = 1
                continue
            blocks.append(outline.add(start, at, parent))
            if parentheses <= 0 and not blocks[-1].is_local:
                blocks[-1].kind, blocks[-1].name = _defined_by(header)
        elif blocks:
            blocks.pop().stop = at + 1
        position, parentheses, initializers = at + 1, 0, 0
    return outline.closed()


def _defined_by(header: str) -> tuple[str, str]:
    if _CONTROL.match(header) and not header.endswith(")"):
        return "", ""
    if test := _GTEST.search(header):
        return "test", f"{test[1]}.{test[2]}"
    header = _PREAMBLE.sub("", header)
    if called := _CALLED.search(header):
        return ("", "") if _CONTROL.fullmatch(called[1]) else ("def", called[1])
    named = _TYPE.search(header[-300:])
    return ("class", named[1]) if named and named[1] else ("", "")
