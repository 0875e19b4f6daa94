"""Reading JSON that may be huge and a stranger's, a window at a time.

`json` decodes each value. This only steps into one that is larger than the window, and counts what it holds:
three bytes of JSON can take a hundred of memory.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

WINDOW = 256 << 10
MOST_VALUES = 600_000
_DEEPEST = 8
"""Of values within each other that are all larger than the window."""
_ESCAPE = len(r"\u0000")
_NOT_SPACE = re.compile(r"[^ \t\n\r]")
_UNFINISHED_NUMBER = re.compile(r"(?:\.|[eE][+-]?)?\Z")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class TooManyValues(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it holds more than {MOST_VALUES:,} values in one place")


def text_of(source: str | Readable) -> Iterator[str]:
    """In pieces. A file may be in any encoding that `json.loads` takes."""
    if isinstance(source, str):
        starts = range(source.startswith("\ufeff"), len(source), WINDOW)
        yield from (source[start : start + WINDOW] for start in starts)
        return
    chunk = source.read(max(WINDOW, 4))
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))("surrogatepass")
    while chunk:
        yield decoder.decode(chunk)
        chunk = source.read(WINDOW)
    yield decoder.decode(b"", final=True)


class JsonStream:
    """Its methods raise ValueError, or RecursionError."""

    def __init__(self, pieces: Iterable[str], members: Callable[[list[tuple[str, Any]]], Any] = dict) -> None:
        self._pieces, self._members = iter(pieces), members
        self._decode = json.JSONDecoder(object_pairs_hook=members).raw_decode
        self._text, self._at, self._ended = "", 0, False
        self._lines_before = self._characters_before = 0
        self._allowance = MOST_VALUES

    def peek(self) -> str:
        """The next character that is no space. Empty at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def value(self, depth: int = 0) -> Any:
        first = self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if self._ended:
                    raise self._mistake(error.msg, error.pos) from None
            else:
                if self._ended or first in '"[{' or not _UNFINISHED_NUMBER.match(self._text, end):
                    break
            if len(self._text) - self._at >= WINDOW and first in '"[{':
                return self._large_value(first, depth)
            if len(self._text) - self._at >= WINDOW + 10_000:  # longer than any number that Python reads
                raise self._mistake("Expecting value", self._at)
            self._read_on()
        inside = sum(self._text.count(mark, self._at, end) for mark in ",[{") if first in "[{" else 0
        self._at, self._allowance = end, self._allowance - 1 - inside
        if self._allowance < 0:
            raise TooManyValues
        return value

    def names(self) -> Iterator[str]:
        """Of an object's members. The caller reads each one's value."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._mistake("Expecting a name in double quotes", self._at)
            name = self.value()
            self._take(":")
            yield name

    def items(self) -> Iterator[Any]:
        """Of a list of any length. Each may hold as many values as the document may."""
        allowance = self._allowance
        for _ in self._entries("[", "]"):
            yield self.value()
            self._allowance = allowance

    def end(self) -> None:
        if self.peek():
            raise self._mistake("Extra data", self._at)

    def _large_value(self, first: str, depth: int) -> Any:
        if first == '"':
            return "".join(self._parts_of_a_string())
        if depth == _DEEPEST:
            raise RecursionError
        if first == "[":
            return [self.value(depth + 1) for _ in self._entries("[", "]")]
        return self._members([(name, self.value(depth + 1)) for name in self.names()])

    def _parts_of_a_string(self) -> Iterator[str]:
        self._at += 1
        while True:
            part, end, cut = self._string_so_far()
            if end <= cut:
                self._at = end
                yield part
                return
            if "\ud800" <= part[-1:] <= "\udbff" and part[-1] != self._text[cut - 1]:
                part, cut = part[:-1], cut - _ESCAPE  # the other half of its pair may follow
            self._at = cut
            yield part
            if not self._read_on():
                raise self._mistake("Unterminated string", self._at)

    def _string_so_far(self) -> tuple[str, int, int]:
        """With where it ends, and where the window was cut so as to split no escape."""
        mistakes = []
        for cut in range(len(self._text), max(self._at, len(self._text) - 2 * _ESCAPE) - 1, -1):
            try:
                part, length = self._decode(f'"{self._text[self._at : cut]}"')
                return part, self._at + length - 1, cut
            except json.JSONDecodeError as error:
                mistakes.append(self._mistake(error.msg, self._at + error.pos - 1))
        raise mistakes[0]

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self._mistake(f"Expecting {' or '.join(map(repr, marks))}", self._at)
        self._at += 1
        return mark

    def _read_on(self) -> bool:
        if (piece := next(self._pieces, None)) is None:
            self._ended = True
            return False
        self._lines_before += self._text.count("\n", 0, self._at)
        self._characters_before += self._at
        self._text, self._at = self._text[self._at :] + piece, 0
        return True

    def _mistake(self, words: str, at: int) -> ValueError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return ValueError(f"{words}: line {line} (char {self._characters_before + at})")


def load(source: str | Readable) -> Any:
    stream = JsonStream(text_of(source))
    value = stream.value()
    stream.end()
    return value
