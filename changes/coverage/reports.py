"""Line coverage reports, in lcov's format and in Cobertura's. They are read a piece at a time."""

import codecs
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from xml.parsers import expat

from changes.coverage.file_lines import FileLines

SIZE_LIMIT = 64 << 20
MOST_FILES = 200_000
LONGEST_LINE = 1 << 20
"""Of lcov; in XML, of a tag, a comment or a root."""

_LCOV_HITS = re.compile(
    r"\s*(\d{1,9})\s*,\s*(-?\d{1,30}(?:\.\d+)?(?:e\+?\d{1,2})?)\s*(?:,.*)?", re.ASCII | re.I
)
_LCOV_OTHER = re.compile(r"[A-Za-z]{2,4}:|#")
_DEEPEST = 32
_MOST_NAMES = 1000
_MOST_ROOTS = 1000
_PIECE = 64 << 10


class ReportError(Exception):
    """The message is one line, and names the line of the report where there is one."""


@dataclass
class Report:
    """`files` says of each measured line whether it ran. Its paths may be relative to one of `roots`."""

    format: str
    files: Mapping[str, Mapping[int, bool]] = field(default_factory=lambda: defaultdict(dict))
    roots: list[str] = field(default_factory=list)


def read_report(content: bytes) -> Report:
    return stream_report(io.BytesIO(content).read, len(content))


def stream_report(read: Callable[[int], bytes], size: int) -> Report:
    if size > SIZE_LIMIT:
        raise ReportError(f"The report is larger than {SIZE_LIMIT >> 20} MiB.")
    pieces, blank_lines, first = _text(read), 0, ""
    for piece in pieces:
        first = piece.lstrip()
        blank_lines += piece.count("\n", 0, len(piece) - len(first))
        if first:
            break
    rest = chain([first], pieces)
    report = _Cobertura(blank_lines).read(rest) if first.startswith("<") else _read_lcov(rest, blank_lines)
    if not any(report.files.values()):
        raise ReportError("The report measures no lines.")
    return report


def _text(read: Callable[[int], bytes]) -> Iterator[str]:
    """In pieces, with every kind of line end as a line feed."""
    chunk, line = read(_PIECE), 1
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))()
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    while True:
        try:
            piece = newlines.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise ReportError(
                f"Line {line} is not UTF-8 text. Upload lcov or Cobertura XML, uncompressed."
            ) from None
        yield piece
        if not chunk:
            return
        chunk, line = read(_PIECE), line + piece.count("\n")


def _lines_of(files: dict[str, FileLines], path: str) -> FileLines:
    if path not in files:
        if len(files) == MOST_FILES:
            raise ReportError(f"The report has more than {MOST_FILES:,} files.")
        files[path] = FileLines()
    return files[path]


def _numbered_lines(pieces: Iterable[str], number: int) -> Iterator[tuple[int, str]]:
    begun = ""
    for piece in chain(pieces, ["\n"]):
        *lines, begun = (begun + piece).split("\n")
        yield from enumerate(map(str.strip, lines), number)
        number += len(lines)
        if len(begun) > LONGEST_LINE:
            raise ReportError(f"Line {number} is longer than {LONGEST_LINE >> 20} MiB.")


def _read_lcov(pieces: Iterable[str], blank_lines: int) -> Report:
    files: dict[str, FileLines] = {}
    lines: FileLines | None = None
    opened = 0
    for number, line in _numbered_lines(pieces, blank_lines + 1):
        line = line.removeprefix("\ufeff")  # where reports were joined with `cat`
        tag, _, value = line.partition(":")
        match tag.upper():
            case "DA" if lines is not None and (hits := _LCOV_HITS.fullmatch(value)):
                lines.add(int(hits[1]), float(hits[2]) > 0)
            case "DA":
                problem = "comes before any SF: line" if lines is None else "should read DA:LINE,HITS"
                raise ReportError(f"Line {number}: {line[:60]!r} {problem}.")
            case "SF":
                lines, opened = _lines_of(files, value.strip()), number
            case "END_OF_RECORD":
                lines = None
            case _ if line and not _LCOV_OTHER.match(line):
                raise ReportError(f"Line {number}: {line[:60]!r} is neither lcov nor Cobertura XML.")
    if lines is not None:
        raise ReportError(
            f"Line {opened}: this file's record has no end_of_record. Was the report cut short?"
        )
    return Report("lcov", files)


class _Cobertura:
    """Expat, used directly: it knows the line of each element, and fetches no DTD unless asked to."""

    def __init__(self, blank_lines: int) -> None:
        self._files: dict[str, FileLines] = {}
        self._roots: list[str] = []
        self._open: list[str] = []
        self._lines = FileLines()
        self._root = ""
        self._blank_lines = blank_lines
        self._names: dict[str, str] = {}
        self._parser = expat.ParserCreate(intern=self._names)
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        # A default value is repeated for each element, much as an entity is.
        self._parser.EntityDeclHandler = self._parser.AttlistDeclHandler = self._refuse_declaration

    def read(self, pieces: Iterable[str]) -> Report:
        given = 0
        try:
            for piece in pieces:
                self._parser.Parse(piece)
                given += len(piece.encode())
                # Expat keeps all of a tag that it has begun, and every name that it has met.
                if max(given - self._parser.CurrentByteIndex, len(self._root)) > LONGEST_LINE:
                    raise self._broken(f"a tag, a comment or a root is longer than {LONGEST_LINE >> 20} MiB")
                if len(self._names) > _MOST_NAMES:
                    raise self._broken(
                        f"there are more than {_MOST_NAMES:,} names of elements and attributes"
                    )
            self._parser.Parse("", True)
        except expat.ExpatError as error:
            raise self._broken(f"not well-formed XML: {expat.ErrorString(error.code)}") from None
        return Report("cobertura", self._files, self._roots)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        match self._open:
            case [root] if root != "coverage":
                raise self._broken(f"a Cobertura report begins with <coverage>, not <{root[:60]}>")
            case [*_, "source"]:
                self._parser.CharacterDataHandler = self._add_to_root
            case [*_, "class"]:
                if not attributes.get("filename"):
                    raise self._broken("<class> has no filename")
                self._lines = _lines_of(self._files, attributes["filename"].strip())
            case [*_, "class", "lines", "line"]:
                if not (hits := _LCOV_HITS.fullmatch(f"{attributes.get('number')},{attributes.get('hits')}")):
                    raise self._broken("<line> needs whole numbers for number and hits")
                self._lines.add(int(hits[1]), float(hits[2]) > 0)
            case _ if len(self._open) > _DEEPEST:
                raise self._broken("elements are nested too deeply")

    def _end(self, name: str) -> None:
        if self._open.pop() == "source":
            self._parser.CharacterDataHandler = None
            if len(self._roots) < _MOST_ROOTS:
                self._roots.append(self._root.strip())
            self._root = ""

    def _add_to_root(self, text: str) -> None:
        self._root += text

    def _refuse_declaration(self, *_: object) -> None:
        raise self._broken("the report declares an entity or an attribute, which Opwatch does not expand")

    def _broken(self, problem: str) -> ReportError:
        return ReportError(f"Line {self._parser.CurrentLineNumber + self._blank_lines}: {problem}.")
