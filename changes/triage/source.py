"""One version of a file, with its code told from its comments and strings."""

import re
from bisect import bisect_right
from collections.abc import Container
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from posixpath import basename
from typing import NamedTuple

from changes.split.paths import Role, role
from changes.triage.outline import Outline, Statement, by_braces, by_indentation
from changes.triage.preprocessor import Branch, branches

LONGEST_STATEMENT = 4000
"""Characters. The rest of a longer one is not read."""


class Language(Enum):
    C = auto()
    PYTHON = auto()
    CMAKE = auto()


_QUOTED = r""""(?:[^"\\\n]|\\.)*+"?"""
_TOKENS = {
    Language.C: rf"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?<=R")(\w{{0,16}})\(.*?(?:\)\1"|\Z)|{_QUOTED}"""
    r"|'(?:[^'\\\n]|\\.[0-9a-f]{0,3})'",
    Language.PYTHON: r'''\#[^\n]*|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'''
    rf"""|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|{_QUOTED}|'(?:[^'\\\n]|\\.)*+'?""",
    Language.CMAKE: r'\#\[\[.*?(?:\]\]|\Z)|\#[^\n]*|"(?:[^"\\]|\\.)*+"?',
}
_LAYOUT = str.maketrans("'", '"', " \t\r\n\f\v\\\ufeff")


class Span(NamedTuple):
    start: int
    end: int


class _Lexed(NamedTuple):
    bare: str
    code: str
    comments: list[Span]
    long_strings: list[Span]


def language_of(path: str) -> Language | None:
    if basename(path) == "CMakeLists.txt" or path.endswith(".cmake"):
        return Language.CMAKE
    return {Role.HEADER: Language.C, Role.SOURCE: Language.C, Role.PYTHON: Language.PYTHON}.get(role(path))


def squeezed(code: str) -> str:
    """Without what a formatter changes: spaces, the kind of quotes, and trailing commas."""
    return code.translate(_LAYOUT).replace(",)", ")").replace(",]", "]")


def squeezed_lines(code: str) -> list[str]:
    return squeezed(code.replace("\0", "").replace("\n", "\0")).split("\0")


def mostly_among(code: str, known: Container[str]) -> bool:
    """Whether most of its lines, squeezed, are known. Short ones are in any code, and do not count."""
    lines = [line for line in squeezed_lines(code) if len(line) > 12]
    return 2 * sum(line in known for line in lines) > len(lines)


class Source:
    """`text`, `bare` and `code` have the same length, so an offset means the same in each."""

    def __init__(self, path: str, content: bytes = b"") -> None:
        self.path = path
        self.language = language_of(path)
        text = content.decode("utf-8-sig", errors="replace")
        self.text = text.replace("\r\n", "\n").replace("\r", " ").replace("\0", " ")

    @property
    def bare(self) -> str:
        """With comments blanked."""
        return self._lexed.bare

    @property
    def code(self) -> str:
        """With the insides of strings blanked too."""
        return self._lexed.code

    @property
    def comments(self) -> list[Span]:
        return self._lexed.comments

    @property
    def long_strings(self) -> list[Span]:
        """Those of several lines."""
        return self._lexed.long_strings

    @cached_property
    def outline(self) -> Outline:
        return by_braces(self.code) if self.language is Language.C else by_indentation(self.code)

    @cached_property
    def branches(self) -> list[Branch]:
        return branches(self.bare) if self.language is Language.C else []

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def span_of(self, line: int) -> Span:
        line = max(1, min(line, len(self._line_starts) - 1))
        return Span(self._line_starts[line - 1], self._line_starts[line] - 1)

    def said(self, statement: Statement) -> str:
        """Of a block, only its header."""
        return self.bare[statement.start : min(statement.end, statement.start + LONGEST_STATEMENT)]

    def whole(self, statement: Statement) -> str:
        return self.bare[statement.start : statement.stop]

    def scope_at(self, offset: int) -> str:
        statement = self.outline.at(offset)
        return statement.scope if statement else ""

    def definition_at(self, offset: int) -> Statement | None:
        statement = self.outline.at(offset)
        return statement and statement.definition

    def conditions_at(self, offset: int) -> list[str]:
        """The preprocessor's."""
        index = bisect_right(self.branches, offset, key=lambda branch: branch.start)
        return list(self.branches[index - 1].conditions) if index else []

    def guards_at(self, offset: int) -> list[str]:
        """The headers of the branches that lead there, within its function."""
        if not (statement := self.outline.at(offset)):
            return []
        headers = [self.said(statement)[: offset - statement.start]]
        for outer in statement.ancestors():
            if outer.name:
                break
            headers.append(self.said(outer))
        return [each for each in headers if re.match(r"(if|elif|else|except|catch|case|switch)\b", each)]

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    @cached_property
    def _lexed(self) -> _Lexed:
        bare, code, position = list[str](), list[str](), 0
        comments, long_strings = list[Span](), list[Span]()
        for token in re.finditer(_TOKENS[self.language or Language.PYTHON], self.text, re.DOTALL):
            before, found, position = self.text[position : token.start()], token[0], token.end()
            if found[0] in "#/":
                comments.append(Span(*token.span()))
                found = hidden = "\n".join(" " * len(line) for line in found.split("\n"))
            else:
                hidden = f'"{" " * (len(found) - 2)}"'[: len(found)]
                if "\n" in found:
                    long_strings.append(Span(*token.span()))
            bare += before, found
            code += before, hidden
        rest = self.text[position:]
        return _Lexed("".join(bare) + rest, "".join(code) + rest, comments, long_strings)
