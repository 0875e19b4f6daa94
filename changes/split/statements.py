"""A file as statements of tokens, which compare equal however the code is wrapped."""

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from changes.split.paths import Role, role

Tokens = tuple[str, ...]
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
INERT = "\0"
"""Precedes a bracket or comma that is only text, as in a string."""

_STRING, _COMMENT = "\1", "\2"
_QUOTED = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_C_TEXT = re.compile(rf'//[^\n]*|/\*.*?(?:\*/|\Z)|R"(\w*)\(.*?(?:\)\1"|\Z)|{_QUOTED}', re.DOTALL)
_PYTHON_TEXT = re.compile(rf"""#[^\n]*|('''|\"\"\")(?:\\.|.)*?(?:\1|\Z)|{_QUOTED}""", re.DOTALL)
_TOKEN = re.compile(
    r"(?:\d|(?<![\w.])\.\d)(?:[eEpP][-+]\d|[\w.])*|\w+|\s+|::|->|\+\+|--|&&|\|\||\*\*|//|<<|[-+*/%&|^<>=!:]=|."
)
_IMPORT = re.compile(r"#\s*include\b|import\s|from\s+[\w.]+\s+import\b")
_LONGEST = 16
"""Lines. A longer statement, such as a table, is taken item by item."""
_DEEPEST = 8


class Spaced(str):
    """A token after a space. That matters only when it is spelled."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Statement:
    """It takes up lines `start:stop`."""

    start: int
    stop: int
    indent: str
    tokens: Tokens
    is_import: bool
    is_comment: bool


class Source:
    """In a language that is not parsed, a line is a statement and every space in it counts."""

    def __init__(self, path: str, lines: Sequence[bytes]) -> None:
        self._is_c, self._is_python = role(path) <= Role.SOURCE, role(path) == Role.PYTHON
        text = b"".join(lines).decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
        self.lines = text.split("\n")[: len(lines)]
        self._text = text if text.endswith("\n") else f"{text}\n"
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        if self._is_c or self._is_python:
            self._masked = (_C_TEXT if self._is_c else _PYTHON_TEXT).sub(_mask, self._text)
            self.bounds = {0, len(lines), *_bounds(self._levels())}
        else:
            self._masked = "".join(f"{_STRING * len(line)}\n" for line in self.lines)
            self.bounds = set(range(len(lines) + 1))

    def _levels(self) -> list[int]:
        """For each line, 0 if a statement ends with it, and more the deeper within one it ends."""
        codes = np.frombuffer(self._masked.encode("ascii", "replace"), np.uint8)
        steps = np.zeros(256, np.int8)
        steps[list(b"([" if self._is_c else b"([{")] = 1
        steps[list(b")]" if self._is_c else b")]}")] = -1
        depths = steps[codes].cumsum()[np.array(self._offsets[1:], np.intp) - 1].clip(0, _DEEPEST)
        code = (self._masked[start:stop].strip(f" \t\n{_COMMENT}") for start, stop in pairwise(self._offsets))
        return [2 * depth + self._goes_on(line) for depth, line in zip(depths.tolist(), code, strict=True)]

    def _goes_on(self, code: str) -> bool:
        return code.endswith("\\") or (self._is_c and code[-1:] not in ";{}:" and code[0] != "#")

    def imports_at(self, line: int) -> bool:
        return 0 <= line < len(self.lines) and _IMPORT.match(self.lines[line]) is not None

    def statements(self, start: int, stop: int) -> Iterator[Statement]:
        """Those between two bounds. Blank lines are none."""
        for first, last in pairwise(line for line in range(start, stop + 1) if line in self.bounds):
            line = self.lines[first]
            indent = "" if self._is_c else line[: len(line) - len(line.lstrip())]
            begin, end = self._offsets[first] + len(indent), self._offsets[last] - 1
            blank_in_string = ("\n",) if self._masked[end] == _STRING else ()
            if tokens := _without_last_commas(self._tokens(begin, end)) or blank_in_string:
                is_comment = not self._masked[begin:end].strip(f" \t\n{_COMMENT}")
                yield Statement(first, last, indent, tokens, self.imports_at(first), is_comment)

    def _tokens(self, begin: int, end: int) -> Iterator[str]:
        spaced = False
        for found in _TOKEN.finditer(self._text, begin, end):
            token, at = found[0], found.start()
            if self._masked[at] in (_STRING, _COMMENT):
                token = INERT + token if token in "()[]{}," else token
            elif token.isspace():
                if "\n" in token and self._needs_its_break(at):
                    yield "\n"
                spaced = True
                continue
            yield Spaced(token) if spaced else token
            spaced = False

    def _needs_its_break(self, at: int) -> bool:
        line = self._masked[self._masked.rfind("\n", 0, at) + 1 : at]
        return line.endswith(_COMMENT) or line.lstrip().startswith("#")


def is_name(token: str) -> bool:
    return token.isidentifier() and not keyword.iskeyword(token)


def readable(text: str) -> str:
    return text.replace(INERT, "").encode(errors="surrogateescape").decode(errors="replace")


def _mask(found: re.Match[str]) -> str:
    return (_COMMENT if found[0][0] in "/#" else _STRING) * len(found[0])


def _bounds(levels: Sequence[int]) -> Iterator[int]:
    ends = [line for line, level in enumerate(levels, 1) if not level]
    yield from ends
    pending = list(pairwise([0, *ends, len(levels)]))
    while pending:
        start, stop = pending.pop()
        if stop - start > _LONGEST:
            lowest = min(levels[start : stop - 1])
            ends = [line for line in range(start + 1, stop) if levels[line - 1] == lowest]
            yield from ends
            pending += pairwise([start, *ends, stop])


def _without_last_commas(tokens: Iterator[str]) -> Tokens:
    """A formatter adds one to a call that it wraps. In a tuple it means something."""
    kept: list[str] = []
    calls = []
    for token in tokens:
        if token == "(":
            calls.append(bool(kept) and is_name(kept[-1]))
        elif token == ")" and calls and calls.pop() and kept[-1] == ",":
            kept.pop()
        kept.append(token)
    return tuple(kept)
